import pytest

from simulation.known_faults import KNOWN
from simulation.simulation import simulation


class StillThere(Exception):
    pass


@pytest.mark.xfail(strict=True, raises=StillThere, reason="the product still has this fault")
@pytest.mark.parametrize("kind", KNOWN, ids=lambda kind: KNOWN[kind].__name__)
def test_the_rules_hold(kind):
    with simulation() as site:
        KNOWN[kind](site)
    found = {breach.kind: breach.detail for breach in site.breaches}
    assert found.keys() <= KNOWN.keys(), found
    if kind in found:
        raise StillThere(found[kind])
