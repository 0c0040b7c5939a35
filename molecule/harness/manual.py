"""The manual's own commands, so that tests run what readers will."""

import re

from emulator.paths import CHECKOUT


def commands(page, word):
    """The one block of a page that has the word."""
    blocks = re.findall(r"^```sh\n(.*?)^```", (CHECKOUT / "docs" / page).read_text(), re.M | re.S)
    (found,) = [block for block in blocks if word in block]
    return found
