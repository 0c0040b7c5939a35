"""Times the scrub of 8 GiB on two CPUs, as what it adds to a boot, against a program that zeroes as much on both."""

import re

from .. import scrub
from .runs import ROUNDS, Runs

CPUS, MEBIBYTES = 2, 8 << 10


def measure(runs: Runs) -> None:
    plain = scrub.image(begun=False, arguments="memset=yes")
    ways = {
        "scrub": scrub.image(begun=True, arguments="init_on_free=1"),
        "init_on_free alone": scrub.image(begun=False, arguments="init_on_free=1"),
        "memtest and init_on_free": scrub.image(begun=False, arguments="memtest=1 init_on_free=1"),
    }
    for _ in range(ROUNDS):
        unscrubbed = scrub.boot(plain, CPUS, MEBIBYTES)
        runs.add("memset", (MEBIBYTES << 20) / float(re.findall(r"zeroed (\d+) bytes", unscrubbed.console)[0]))
        for name, image in ways.items():
            done = scrub.boot(image, CPUS, MEBIBYTES)
            runs.add(name, done.seconds - unscrubbed.seconds)
            runs.add(f"bytes left by {name}", done.left)
