"""An OVMF with room for LinuxBoot: Debian's source, built for a flash chip of 8 MiB. It plays a board maker's ROM."""

import re
import shutil
import tempfile
from pathlib import Path

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.build import debian
from ansible_collections.bolted.metal.plugins.module_utils.build.sandbox import JOBS

from .caches import BUILD
from .paths import CACHE, CHECKOUT

MORE = 4 << 20
# How the layout of a 4 MiB chip changes. The variable store keeps its size, so the packaged OVMF's fits.
LAYOUT = {
    "FW_BASE_ADDRESS": -MORE, "CODE_BASE_ADDRESS": -MORE, "FW_SIZE": MORE, "CODE_SIZE": MORE, "FVMAIN_SIZE": MORE,
    "SECFV_OFFSET": MORE, "FW_BLOCKS": MORE >> 12, "CODE_BLOCKS": MORE >> 12,
}  # fmt: skip
TOOLS = "Common DevicePath GenFfs GenFv GenFw GenSec LzmaCompress VfrCompile"
SCRIPT = f"""
export PYTHON_COMMAND=/usr/bin/python3
make --silent {JOBS} -C BaseTools/Source/C {TOOLS}
. ./edksetup.sh
build --silent -a X64 -t GCC -b RELEASE -p OvmfPkg/OvmfPkgX64.dsc -D TPM2_ENABLE -D TPM1_ENABLE=FALSE \\
    -D CC_MEASUREMENT_ENABLE=FALSE -D NETWORK_ISCSI_ENABLE=FALSE
"""


def roomy() -> Path:
    pin = files.read_document(CHECKOUT / "firmware/flash/inputs.json")["edk2"]["edk2"]
    rom = CACHE / "ovmf" / f"{files.sha256(repr((pin, LAYOUT, SCRIPT)).encode())[:16]}.fd"
    if not rom.exists():
        with tempfile.TemporaryDirectory() as scratch:
            files.run("tar", "-xf", debian.download(pin, BUILD, None), "--strip-components=1", "-C", scratch)
            _prepare(Path(scratch))
            files.run("bash", "-ec", f"exec >&2; {SCRIPT}", cwd=Path(scratch))
            rom.parent.mkdir(exist_ok=True)
            shutil.move(next(Path(scratch).glob("Build/*/*/FV/OVMF_CODE.fd")), rom)
    return rom


def _prepare(tree: Path) -> None:
    layout = tree / "OvmfPkg/Include/Fdf/OvmfPkgDefines.fdf.inc"
    layout.write_text(
        re.sub(
            rf"(DEFINE ({'|'.join(LAYOUT)}) += )(\w+)",
            lambda found: f"{found[1]}{int(found[3], 16) + LAYOUT[found[2]]:#x}",
            layout.read_text(),
        )
    )
    # Debian leaves out the submodules that OVMF does not use, but the build wants their folders of headers.
    for package in tree.glob("*Pkg/*.dec"):
        for section in re.findall(r"^\[Includes[^\]]*\]([^[]*)", package.read_text(), re.M):
            for folder in re.findall(r"^ *([\w/.-]+)", section, re.M):
                (package.parent / folder).mkdir(parents=True, exist_ok=True)
