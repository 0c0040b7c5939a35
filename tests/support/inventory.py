"""An inventory, and ways to change it."""

import copy

import yaml

from ansible_collections.bolted.metal.plugins.module_utils.site import identity, inventory, machines, prepare
from ansible_collections.bolted.metal.plugins.module_utils.site.state import StateFolder
from isolation.config import Site

from . import CHECKOUT


def read(folder):
    """Return an inventory's variables, those again as the site's settings, and its hosts."""
    variables = yaml.safe_load((CHECKOUT / folder / "group_vars/all.yml").read_bytes())
    groups = yaml.safe_load((CHECKOUT / folder / "hosts.yml").read_bytes())
    hosts = {"gateways": {}} | {
        name.removeprefix("bolted_"): {host: group.get("vars", {}) | own for host, own in group["hosts"].items()}
        for name, group in groups.items()
        if name != "ungrouped"
    }
    return variables, {key.removeprefix("site_"): value for key, value in variables.items()}, hosts


EXAMPLE, SETTINGS, HOSTS = read("tests/support/two_switches")
FSID = "2f1c2f0e-0000-4000-8000-000000000000"


def parse(change=lambda site, hosts: None):
    site, hosts = copy.deepcopy((SETTINGS, HOSTS))
    change(site, hosts)
    return inventory.parse(site, hosts)


def node(name, **settings):
    return lambda site, _: site["nodes"][name].update(settings)


def project(**settings):
    return lambda site, _: site["projects"]["physics"].update(settings)


def whole(**settings):
    return lambda site, _: site.update(settings)


def settle(folder, site, rotate=None, adopt=None, anew=None):
    """Do what site_deploy does to the site's folder, and return its facts."""
    logins = {one.gateway: {"address": one.gateway, "port": 22, "user": ""} for one in site.projects.values()}
    machines.check_moves(folder, site)
    identities = identity.settle(folder, site, logins, adopt)
    machines.settle(folder, site, identities, anew)
    folder.rotate(site, rotate)
    left = identity.gateways_left(folder, site, identities)
    machines.accept_renewals(folder)
    identity.note_departures(folder, site, identities)
    folder.prune(site)
    hosts = {"ceph": {"ceph1": "10.0.0.1"}, "isolation": {"isolation": "10.0.0.2"}}
    facts = prepare.prepare(folder, site, hosts, {"airlock_timeout": 3600}, identities)
    return facts | {"gateways_left": left}


def deploy(root, site=None, rotate=None, adopt=None):
    folder, site = StateFolder(root), site or parse()
    facts = settle(folder, site, rotate, adopt)
    folder.write("tls/ca.pem", "a certificate")
    entry = {"url": "https://site", "gateway": {"address": "gateway"}, "ceph": {}}
    for name in site.projects:
        prepare.bundles(folder, name, "example", entry, "ssh-ed25519 AAAA comment")
    return folder, facts, Site.model_validate_json((root / "isolation/site.json").read_bytes())
