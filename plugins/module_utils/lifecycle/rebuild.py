"""Deploying a project's gateway from its bundle, and giving it back its state."""

import shlex
from typing import Any

from .. import keys
from ..client.gateway import ALIAS, quoted
from ..client.home import SiteConfig, home
from ..client.site import Site
from ..errors import BoltedError
from . import lock, plan, record


def gateway_variables(site: SiteConfig) -> dict[str, Any]:
    if not site.ceph or not all(site.gateway_settings.values()):
        raise BoltedError(
            f"site {site.name} in sites.yml lacks its ceph or gateway settings: ask the provider for a new bundle"
        )
    known_hosts = f"UserKnownHostsFile={quoted(site.gateway_host_key)}"
    return {
        "ansible_host": site.gateway_address,
        "ansible_port": site.gateway_port,
        "ansible_user": site.gateway_user,
        "ansible_private_key_file": str(site.gateway_key),
        "ansible_ssh_common_args": shlex.join(
            ["-o", known_hosts, "-o", f"HostKeyAlias={ALIAS}", "-o", "StrictHostKeyChecking=yes"]
        ),
        "gateway_ceph": {**site.ceph, "keyring": str(home() / site.ceph["keyring"])},
        "gateway_login_keys": [keys.public_ssh(site.gateway_key.read_text())],
        **{f"gateway_{key}": value for key, value in site.gateway_settings.items()},
    }


def restore(site: Site, playbook: int) -> list[str]:
    restored = []
    for name in record.names():
        if record.load(name).spec.site == site.config.name:
            with lock.held(name, playbook):
                session, changed = plan.existing(site, name)
                if session.declare() or changed:
                    restored.append(name)
    return restored
