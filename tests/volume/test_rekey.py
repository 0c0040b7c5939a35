"""A volume that a real kernel wrote, under a new key."""

import subprocess

import pytest
from volume.captures import CLOSED, KEY, PAGE, WRITES, Volume, expected, load, places

from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.volume import header, key_of, rekeyed, written
from ansible_collections.bolted.metal.plugins.module_utils.volume.crypt import Keys

DATA = (1 << 30) // PAGE
NEW = bytes(range(100, 196))


def under_new_key(volume, old=KEY):
    copy, extents = Volume(volume.pages), [(number * PAGE, PAGE) for number in volume.pages]
    for offset, data in rekeyed(volume.read, extents, old, NEW):
        assert len(data) <= 4 << 20
        copy.write(offset, data)
    return copy


def opened(volume, key):
    """The pages of the pool's metadata and first blocks that the key opens where they lie."""
    found = {page: places(page) for page in (*range(64), *range(DATA, DATA + 64))}
    return {
        page
        for page, (data, tag) in found.items()
        if Keys(key).opened(page, volume.read(data, PAGE), volume.read(tag, 32)) is not None
    }


@pytest.mark.parametrize("capture", [0, 1, 2, 9, len(WRITES), CLOSED])
def test_it_holds_the_same_and_no_page_that_the_old_key_opens(capture):
    old = load(capture)
    new = under_new_key(old)
    assert sorted(written(new.read, NEW, 128)) == expected(WRITES[:capture])
    assert (key_of(old.read, [NEW, KEY]), key_of(new.read, [KEY, NEW]), key_of(new.read, [KEY])) == (KEY, NEW, None)
    assert opened(new, KEY) == set() and opened(new, NEW) >= opened(old, KEY)
    assert capture < 9 or opened(old, KEY)


def test_cryptsetup_takes_the_new_key_and_not_the_old(tmp_path):
    def opens(volume, key):
        (tmp_path / "header").write_bytes(volume.read(0, 2 * header.SIZE))
        command = ["cryptsetup", "open", "--test-passphrase", "--disable-locks", "--key-file=-", tmp_path / "header"]
        done = subprocess.run(command, input=key, capture_output=True, check=False)
        assert (tmp_path / "header").read_bytes() == volume.read(0, 2 * header.SIZE), "it repaired the header"
        return done.returncode == 0

    new = under_new_key(load(CLOSED))
    assert (opens(new, KEY), opens(new, NEW)) == (False, True)


def test_a_page_that_storage_has_changed_is_not_made_authentic():
    old = load(CLOSED)
    old.flip(places(DATA)[0])
    with pytest.raises(BoltedError, match="fails its HMAC"):
        list(written(under_new_key(old).read, NEW, 128))


def test_nothing_is_written_with_the_wrong_key():
    with pytest.raises(BoltedError, match="the key is not this disk's"):
        next(rekeyed(load(CLOSED).read, [], NEW, KEY))
