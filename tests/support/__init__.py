"""What unit tests share."""

from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
CAPTURES = CHECKOUT.parent / "shared/data"


def captured(*path):
    if not CAPTURES.is_dir():
        pytest.skip("the folder of real captures is absent")
    return CAPTURES.joinpath(*path)
