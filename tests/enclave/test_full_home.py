"""A BOLTED_HOME that really is full."""

import subprocess
import sys

from support import CHECKOUT

SCRIPT = """
import pathlib, sys
from ansible_collections.bolted.metal.plugins.module_utils import files
path = pathlib.Path(sys.argv[1], "enclave.json")
files.write(path, "old")
try:
    files.write(path, bytes(1 << 20))
except OSError as error:
    names = [one.name for one in path.parent.iterdir()]
    print(error.strerror, error.filename, path.read_text(), names, sep="|", end="")
"""


def test_the_error_names_the_file_which_stays_as_it_was_and_nothing_is_left_beside_it(tmp_path):
    script = 'mount -t tmpfs -o size=64k full "$2" && PYTHONPATH=collections "$0" -c "$1" "$2"'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, sys.executable, SCRIPT, tmp_path]
    said = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=True).stdout
    assert said.split("|") == ["No space left on device", f"{tmp_path}/enclave.json", "old", "['enclave.json']"]
