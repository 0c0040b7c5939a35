"""More hardware for a QEMU node, for the length of a test."""

import json
from contextlib import contextmanager

from emulator.paths import inside, node_folder

from . import observe
from .tenants import play


@contextmanager
def with_local_disk(node, *more):
    """Enrol the node anew, since a disk changes its boot options. The caller has made disk.img in its folder."""
    provider, folder = observe.service("provider"), node_folder(node)
    enrolled = provider.get(f"nodes/{node}/enrolment").json()
    variables = (folder / "variables.fd").read_bytes()
    drive = ("-drive", f"if=virtio,format=raw,file={inside(folder)}/disk.img")
    (folder / "extras.json").write_text(json.dumps([drive, *more]))
    try:
        play("provider", "node_enrol", node_enrol_nodes=node).succeeded()
        play("provider", "baseline_publish").succeeded()
        yield
    finally:
        for name in ("extras.json", "disk.img"):
            (folder / name).unlink()
        (folder / "variables.fd").write_bytes(variables)
        provider.put(f"nodes/{node}/enrolment", json=enrolled).raise_for_status()


def rebuild_gateway(project):
    """Install its host anew, and deploy it as the tenant would."""
    machine = observe.gateway(project)
    login = machine.check_output("grep bolted-controller /root/.ssh/authorized_keys")
    machine.check_output("touch /wipe")
    observe.reboot(f"gateway-{project}")
    assert not machine.file("/opt/bolted").exists
    machine.check_output("echo %s >> /root/.ssh/authorized_keys", login)  # as whoever reinstalls the host would
    play(project, "gateway_deploy").succeeded()
