"""What unit tests share."""

from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
CAPTURES = CHECKOUT.parent / "shared/data"

needs_captures = pytest.mark.skipif(not CAPTURES.is_dir(), reason="the folder of real captures is absent")
