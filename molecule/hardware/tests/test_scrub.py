"""Each half of the scrub is needed, in a machine with two CPUs and with memory above 4 GiB."""

import re

import pytest

from emulator import scrub


@pytest.mark.parametrize(("begun", "finished"), [(True, True), (True, False), (False, True)])
def test_only_both_halves_of_the_scrub_leave_nothing(begun, finished):
    left = scrub.boot(scrub.image(begun, f"init_on_free={finished:d}"), cpus=2, mebibytes=3072).left
    assert (left == 0) == (begun and finished)
    assert left < 64 << 20


@pytest.mark.parametrize("begun", [True, False])
def test_the_table_that_linux_never_frees_is_moved_out_of_usable_memory(begun):
    """An OVMF that fills what is freed leaves nothing beside the table, so the search for secrets would not tell."""
    console = scrub.boot(scrub.image(begun, "init_on_free=1"), cpus=1, mebibytes=1024).console
    table = int(re.search(r"MEMATTR=(\w+)", console)[1], 16)
    assert any(start <= table < end for start, end in scrub.usable(console)) != begun
    assert "Unexpected EFI Memory Attributes" not in console
