"""Each contract holds for the real part, as `make check` shows that it does for the fake."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from emulator.paths import CHECKOUT

SUITES = sorted(path.name for path in CHECKOUT.glob("tests/contracts/test_*.py"))
AT_ONCE = 4  # Each has namespaces of its own, and spends most of its time waiting for timeouts.


def run(suite):
    command = [sys.executable, CHECKOUT / "tests/contracts/real/sandbox.py", suite, "--quiet"]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=900)


@pytest.fixture(scope="module")
def runs(request):
    """The run of each suite that was selected."""
    chosen = [item.callspec.params["suite"] for item in request.session.items]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        yield {suite: pool.submit(run, suite) for suite in reversed(chosen)}  # tgt's is the longest


@pytest.mark.parametrize("suite", SUITES)
def test_the_real_part_keeps_the_contract(runs, suite):
    done = runs[suite].result()
    print(done.stdout)
    assert done.returncode == 0, "\n".join(done.stdout.splitlines()[-20:])
