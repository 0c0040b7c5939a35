"""The maker of the lab's TPMs, which certifies each one's endorsement key."""

import shutil
from pathlib import Path

from .paths import RUN, inside
from .processes import run

FOLDER = RUN / "vendor"
ROOTS = RUN / "ek_roots"


def make_tpm(state: Path) -> None:
    state.mkdir(parents=True, exist_ok=True)
    run(
        "swtpm_setup", "--tpm2", "--tpmstate", state, "--pcr-banks", "sha256", "--overwrite", "--create-ek-cert",
        "--config", inside(FOLDER) / "setup.conf",
    )  # fmt: skip


def found() -> None:
    """Its first TPM makes its CA, which the provider is then given."""
    folder = inside(FOLDER)
    folder.mkdir()
    (folder / "setup.conf").write_text(
        f"create_certs_tool={shutil.which('swtpm_localca')}\ncreate_certs_tool_config={folder}/ca.conf\n"
        f"create_certs_tool_options={folder}/ca.options\n"
    )
    (folder / "ca.conf").write_text(
        f"statedir={folder}\nsigningkey={folder}/key.pem\nissuercert={folder}/issuer.pem\ncertserial={folder}/serial\n"
    )
    (folder / "ca.options").write_text("--platform-manufacturer Lab\n--platform-version 1\n--platform-model Emulated\n")
    make_tpm(folder / "first")
    ROOTS.mkdir()
    shutil.copy(folder / "issuer.pem", ROOTS)
