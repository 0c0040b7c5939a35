"""Telling that a built firmware is older than this collection's."""

import itertools
import json
import subprocess

from ansible_collections.bolted.metal.plugins.module_utils.build import currency

VERSIONS = (
    "6.0.1-6", "6.0.1-6+deb13u7", "6.0.1-6+deb13u9", "6.0.1-6+deb13u10", "6.0.1-6~bpo13+1", "6.0.1~rc1-1", "6.0.10-1",
    "6.0.1a-1", "6.0.1+dfsg-1", "6.0", "6.0-0", "06.0-1", "20250410-2",
)  # fmt: skip


def test_versions_are_ordered_as_dpkg_orders_them():
    for one, other in itertools.product(VERSIONS, repeat=2):
        is_before = subprocess.run(["dpkg", "--compare-versions", one, "lt", other], check=False).returncode == 0
        assert currency._is_before(one, other) == is_before, (one, other)


def test_only_an_older_package_is_named():
    pins = json.loads((currency.SOURCE / "inputs.json").read_text())["early"]
    name = next(one for one in pins if "strongswan" in one)

    def warning(version):
        built = pins | {name: {"file": f"pool/{name}_{version}_amd64.deb"}}
        return currency.warning({"inputs": {"debian": built}}, "the gateway", "upgrade")

    ours = currency.versions(pins)[name]
    assert warning(ours) == warning("99-1") == []
    assert warning("5.9-1") == [
        f"the gateway serves firmware that is older than this collection's ({name} 5.9-1, not {ours}): upgrade"
    ]
