"""A saved container image is held to the digest that the tenant named."""

from hashlib import sha256

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.image import saved_container
from support.saved_containers import PROGRAM, write, write_oci


@pytest.fixture
def path(tmp_path):
    return tmp_path / "image.tar"


def read(path, digest):
    return saved_container.read(path, digest.removeprefix("sha256:"))


def test_each_digest_of_an_image_in_either_form_gives_the_same(path):
    image = read(path, write(path)["digest"])
    assert (image.entrypoint, image.command, image.environment) == (["/serve"], ["--quiet"], {"LANG": "C"})
    assert image.files == [sha256(PROGRAM).hexdigest()]
    assert [read(path, one) for one in write_oci(path)] == [image] * 3


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (b"image's program", b"image's programs"[1:], "a layer in .* has been changed"),
        (b"--quiet", b"--noisy", "does not have the image .* name that only if you trust it"),
        (b'"Layers"', b'"Lagers"', "is not a whole archive"),
    ],
)
def test_a_change_is_refused(path, old, new, said):
    digest = write(path)["digest"]
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(BoltedError, match=said):
        read(path, digest)


@pytest.mark.parametrize("changed", [b"--quiet", b'"layers": ['])
def test_a_manifest_or_an_index_vouches_only_for_what_it_names(path, changed):
    index = write_oci(path)[2]
    path.write_bytes(path.read_bytes().replace(changed, changed.replace(b"quiet", b"noisy").replace(b": [", b":[ ")))
    with pytest.raises(BoltedError, match="does not have the image"):
        read(path, index)


def test_another_processors_image_and_half_an_archive_are_named_as_such(path):
    with pytest.raises(BoltedError, match="has no image for Linux on amd64"):
        read(path, write_oci(path, "arm64")[0])
    digest = write(path)["digest"]
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(BoltedError, match="is not a whole archive"):
        read(path, digest)
