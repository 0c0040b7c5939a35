"""What a firmware build is made from, and the folder in which that can be kept."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from .. import files
from ..errors import BoltedError

Pins = Mapping[str, Mapping[str, Mapping[str, str]]]  # by group, then by package

LIBRARY = Path(__file__).resolve().parents[1]
BUILDER = (
    "errors", "files", "check_mode", "values", "image/__init__", "image/cpio", "image/drivers", "build/__init__",
    "build/__main__", "build/debian", "build/efi", "build/firmware", "build/golang", "build/inputs", "build/kernel",
    "build/measurements", "build/sandbox", "build/sbom", "build/tools",
)  # fmt: skip
RECORD = "saved.json"


def sources(source: Path) -> dict[str, bytes]:
    """Our own files, by their names in the collection. The compiler is shown no others."""
    code = [path for path in source.rglob("[!.]*") if path.suffix in (".go", ".s", ".h", ".asm")]
    code += [source / name for name in ("go.mod", "go.sum", "inputs.json", "flash/inputs.json", "flash/kernel.config")]
    found = {f"firmware/{path.relative_to(source)}": path for path in code}
    found |= {f"plugins/module_utils/{name}.py": LIBRARY / f"{name}.py" for name in BUILDER}
    return {
        name: found[name].read_bytes() for name in sorted(found) if "_test.go" not in name and "/testdata/" not in name
    }


def digests(contents: Mapping[str, bytes]) -> dict[str, str]:
    return {name: files.sha256(data) for name, data in contents.items()}


def stage(contents: Mapping[str, bytes], folder: Path) -> None:
    for name, data in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def package(folder: Path, pin: Mapping[str, str]) -> Path:
    """Where a cache, or a folder of saved inputs, has a package."""
    return folder / "packages" / Path(pin["file"]).name


def _all(pins: Pins) -> list[Mapping[str, str]]:
    return [pin for group in pins.values() for pin in group.values()]


def _differences(folder: Path, ours: Mapping[str, bytes]) -> list[str]:
    saved, here = files.read_document(folder / RECORD).get("sources"), digests(ours)
    saved = saved if isinstance(saved, dict) else {}
    return [name for name in sorted(saved.keys() | here.keys()) if saved.get(name) != here.get(name)]


def check_target(folder: Path, ours: Mapping[str, bytes]) -> None:
    taken = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if taken and (not (folder / RECORD).exists() or _differences(folder, ours)):
        raise BoltedError(f"{folder} holds something other than these inputs: save them to a new folder")


def save(folder: Path, ours: Mapping[str, bytes], pins: Pins, cache: Path) -> bool:
    """Copy our sources and Debian's packages, and say whether the folder is new."""
    folder.mkdir(parents=True, exist_ok=True)
    new = files.write_document(folder / RECORD, {"sources": digests(ours)}, 0o644)
    stage(ours, folder / "source")
    (folder / "packages").mkdir(exist_ok=True)
    for pin in _all(pins):
        shutil.copyfile(package(cache, pin), package(folder, pin))
    check(folder, ours, pins)
    return new


def check(folder: Path, ours: Mapping[str, bytes], pins: Pins) -> None:
    """The running code's own pins vouch for the packages, so the folder may come from anyone."""
    if not (folder / RECORD).is_file():
        raise BoltedError(f"{folder} has no {RECORD}: name a folder to which a build saved its inputs")
    if changed := _differences(folder, ours):
        raise BoltedError(
            f"{folder} was saved from other sources, in which {changed[0]!r} differs: "
            f"check out that version, or build with the copy in {folder}/source"
        )
    for pin in _all(pins):
        path = package(folder, pin)
        if not path.is_file() or files.sha256_file(path) != pin["sha256"]:
            raise BoltedError(f"{path} is missing, or does not have its pinned digest: get a good copy")
