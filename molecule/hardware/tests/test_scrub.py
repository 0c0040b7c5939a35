"""Each half of the scrub is needed, in a machine with two CPUs and with memory above 4 GiB."""

import pytest

from emulator import scrub


@pytest.mark.parametrize(("begun", "finished"), [(True, True), (True, False), (False, True)])
def test_only_both_halves_of_the_scrub_leave_nothing(begun, finished):
    left = scrub.boot(scrub.image(begun, f"init_on_free={finished:d}"), cpus=2, mebibytes=3072).left
    assert (left == 0) == (begun and finished)
    assert left < 64 << 20
