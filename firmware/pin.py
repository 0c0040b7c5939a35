"""Moves each inputs.json on to Debian 13's packages and security updates, as `make pins`. apt checks signatures."""

import re
import tempfile
from pathlib import Path

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.build import debian
from ansible_collections.bolted.metal.plugins.module_utils.image import drivers

GO = ["golang-1.24-go", "golang-1.24-src"]
LINUX = "linux-source-6.12"
EARLY = [
    "open-iscsi", "libopeniscsiusr", "libisns0t64", "libkmod2", "libssl3t64", "libsystemd0", "libcap2",
    "fdisk", "libfdisk1", "libsmartcols1", "libreadline8t64", "libtinfo6", "libuuid1",
    "libmount1", "libblkid1", "libselinux1", "libpcre2-8-0", "libzstd1", "zlib1g", "liblzma5", "libc6",
    "cryptsetup-bin", "libcryptsetup12", "dmsetup", "libdevmapper1.02.1", "libjson-c5", "libpopt0", "libudev1",
    "e2fsprogs", "libext2fs2t64", "libcom-err2",
    "strongswan-charon", "strongswan-libcharon", "libstrongswan", "libstrongswan-standard-plugins", "libgcc-s1",
    "strongswan-swanctl",
]  # fmt: skip
# With all that they depend on, these compile the trimmed kernel and EDK II's tools, and read a ROM.
SANDBOX = [
    "gcc", "libc6-dev", "make", "flex", "bison", "bc", "libelf-dev", "python3", "uefitool-cli",
    "bash", "dash", "coreutils", "diffutils", "findutils", "grep", "mawk", "sed", "tar", "xz-utils",
]  # fmt: skip


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        main, *updates = debian.sources(None, components=["non-free-firmware"])
        if not updates:
            raise SystemExit("apt has no source for Debian's security updates: add one, and run apt-get update")
        Path(scratch, "sources.list").write_text("\n".join([main, f"deb-src{main.removeprefix('deb')}", *updates, ""]))
        settings = {
            "Dir::Etc::SourceList": f"{scratch}/sources.list",
            "Dir::Etc::SourceParts": "-",
            "Dir::State::Lists": tempfile.mkdtemp(dir=scratch),
            "Dir::State::Status": "/dev/null",
            "Dir::Cache": scratch,
        }
        options = [f"--option={key}={value}" for key, value in settings.items()]
        files.run("apt-get", *options, "update")

        def show(package: str) -> dict[str, str]:
            lines = files.run("apt-cache", *options, "--no-all-versions", "show", package).decode().splitlines()
            return dict(line.split(": ", 1) for line in lines if ": " in line)

        def pin(package: str) -> dict[str, str]:
            record = show(package)
            return {"file": record["Filename"], "sha256": record["SHA256"]}

        def closure(packages: list[str]) -> list[str]:
            plan = files.run("apt-get", *options, "--simulate", "--no-install-recommends", "install", *packages)
            return sorted(re.findall(r"^Inst (\S+)", plan.decode(), re.M))

        def upstream(package: str) -> dict[str, str]:
            record = files.run("apt-cache", *options, "--only-source", "showsrc", package).decode()
            digest, name = re.findall(r"^ (\w{64}) \d+ (\S+\.orig\.tar\.xz)$", record, re.M)[-1]
            return {"file": re.findall(r"^Directory: (.*)", record, re.M)[-1] + f"/{name}", "sha256": digest}

        groups = {
            "go": GO,
            "boot": [show("linux-image-amd64")["Depends"].split()[0], "systemd-boot-efi"],
            "early": EARLY,
            "nics": [package for package, *_ in drivers.NIC_FIRMWARE.values()],
            "tools": ["gzip", "kmod", "nasm"],  # they run on the early userspace's libraries
        }
        pins = {group: {package: pin(package) for package in packages} for group, packages in groups.items()}
        flash = {
            "linux": {LINUX: pin(LINUX)},
            "sandbox": {package: pin(package) for package in closure(SANDBOX)},
            "edk2": {"edk2": upstream("edk2")},
        }
    files.write_document(Path(__file__).with_name("inputs.json"), pins, 0o644)
    files.write_document(Path(__file__).parent / "flash/inputs.json", flash, 0o644)


if __name__ == "__main__":
    main()
