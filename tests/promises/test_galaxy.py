"""The collection as Galaxy would get it, under the community's own checks."""

import os
import subprocess
import sys
import tarfile
from importlib.resources import files

import pytest

from support import CHECKOUT

# The others download a pip of their own.
OFFLINE = (
    "action-plugin-docs", "compile", "empty-init", "ignores", "line-endings", "no-assert", "no-get-exception",
    "no-illegal-filenames", "no-smart-quotes", "replace-urlopen", "shebang", "symlinks", "use-argspec-type-path",
    "use-compat-six",
)  # fmt: skip
SANITY = files("ansible_test") / "_util/controller/sanity"


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    root = tmp_path_factory.mktemp("galaxy")
    folder = root / "ansible_collections/bolted/metal"
    environment = dict.fromkeys(("HOME", "ANSIBLE_COLLECTIONS_PATH"), root)
    environment |= {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}

    def run(*command, cwd=folder):
        done = subprocess.run(command, cwd=cwd, env=environment, input="", capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("ansible-galaxy", "collection", "build", "--output-path", root, cwd=CHECKOUT)
    with tarfile.open(next(root.glob("*.tar.gz"))) as archive:
        archive.extractall(folder)
    return run


def test_the_sanity_tests_that_need_no_network(check):
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    assert check("ansible-test", "sanity", "--python", version, *(f"--test={name}" for name in OFFLINE)).count(
        "Running sanity test"
    ) == len(OFFLINE)


def test_modules_match_their_documentation(check):
    modules = [str(path.relative_to(CHECKOUT)) for path in CHECKOUT.glob("plugins/modules/*.py")]
    collection = ["--collection", "ansible_collections/bolted/metal", "--collection-version=0.2.0"]
    assert check(sys.executable, SANITY / "validate-modules/validate.py", "--arg-spec", *collection, *modules) == ""


def test_the_documentation_and_the_changelog_pass_antsibulls_lint(check):
    assert check("antsibull-docs", "lint-collection-docs", "--plugin-docs", "--skip-rstcheck", ".") == ""
    assert check("antsibull-changelog", "lint-changelog-yaml", "--strict", "changelogs/changelog.yaml") == ""
