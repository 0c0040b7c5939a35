"""What image_build decides before it installs anything."""

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.build import debian_image
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from support.disks import MIB, tree


def built(tmp_path, monkeypatch, packages, script):
    monkeypatch.setattr(debian_image, "MIN_SIZE", MIB)
    debian_image._write(tree(tmp_path / "root", {"/a": b"a"}), tmp_path / "out", debian_image._recipe(packages, script))
    return tmp_path / "out"


def test_an_output_is_kept_only_for_the_same_packages_and_script(tmp_path, monkeypatch):
    output, script = built(tmp_path, monkeypatch, ["git", "vim"], b"true\n"), tmp_path / "script"
    script.write_bytes(b"true\r\n")
    for packages in (["git", "vim"], " Vim, git vim"):
        assert not debian_image.build(output, None, print, packages, script)
    for packages, text in ((["git"], b"true\n"), (["git", "vim"], b"false\n"), ([], b"")):
        script.write_bytes(text)
        with pytest.raises(BoltedError, match="built with other packages or another script: remove it"):
            debian_image.build(output, None, print, packages, script)


def test_a_plain_output_is_kept_only_for_a_plain_build(tmp_path, monkeypatch):
    output = built(tmp_path, monkeypatch, [], b"")
    assert not debian_image.build(output, None, print, None, None)
    with pytest.raises(BoltedError, match="built with other packages"):
        debian_image.build(output, None, print, ["git"])
    output.write_text("notes")
    with pytest.raises(BoltedError, match="exists, but the image has no partition table"):
        debian_image.build(output, None, print)


def test_a_bad_package_or_script_is_refused(tmp_path):
    (output := tmp_path / "out").touch()
    with pytest.raises(BoltedError, match="'--force' in image_build_packages is not a package"):
        debian_image.build(output, None, print, ["git", "--force"])
    with pytest.raises(BoltedError, match=r"image_build_script names .* not a file"):
        debian_image.build(output, None, print, [], tmp_path / "missing")
