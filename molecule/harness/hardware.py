"""More hardware for a QEMU node, for the length of a test."""

import json
from contextlib import contextmanager

from emulator.paths import inside, node_folder

from . import observe
from .tenants import play


def fit(node, *options):
    """Give the node these of QEMU's options, from its next boot."""
    (node_folder(node) / "extras.json").write_text(json.dumps(options))


@contextmanager
def enrolled_with(node, *options):
    """Enrol the node anew, since a disk changes its boot options. The caller has made the disks' files, as *.img."""
    provider, folder = observe.service("provider"), node_folder(node)
    enrolled = provider.get(f"nodes/{node}/enrolment").json()
    variables = (folder / "variables.fd").read_bytes()
    fit(node, *options)
    try:
        play("provider", "node_enrol", node_enrol_nodes=node).succeeded()
        play("provider", "baseline_publish").succeeded()
        yield
    finally:
        for path in (folder / "extras.json", *folder.glob("*.img")):
            path.unlink()
        (folder / "variables.fd").write_bytes(variables)
        provider.put(f"nodes/{node}/enrolment", json=enrolled).raise_for_status()


def with_local_disk(node, *more):
    return enrolled_with(node, ("-drive", f"if=virtio,format=raw,file={inside(node_folder(node))}/disk.img"), *more)


def install_anew(name):
    observe.host(name).check_output("touch /wipe")
    observe.reboot(name)
    assert not observe.host(name).file("/opt/bolted").exists


def rebuild_gateway(project):
    """Install its host anew, and deploy it as the tenant would.

    Only site_deploy stamps a host. The stamp is put back last, since other scenarios expect that to change nothing.
    """
    machine = observe.gateway(project)
    stamp = machine.check_output("cat /etc/bolted-project")
    login = machine.check_output("grep bolted-controller /root/.ssh/authorized_keys")
    install_anew(f"gateway-{project}")
    machine.check_output("echo %s >> /root/.ssh/authorized_keys", login)  # as whoever reinstalls the host would
    play(project, "gateway_deploy").succeeded()
    machine.check_output("echo %s | install --mode 0644 /dev/stdin /etc/bolted-project", stamp)
