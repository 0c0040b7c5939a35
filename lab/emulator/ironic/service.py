"""Runs Ironic beside the BMCs, with its own DHCP and web server, on a VLAN that has only it and one node."""

import ctypes
import http.client
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import controller, plan, processes, switches
from ..paths import CACHE, LabError
from ..processes import run, wait_for
from . import roots

ADDRESS, NODE_ADDRESS, VLAN, PORT = "172.30.18.1", "172.30.18.2", 60, "swp39"
WEB, API = f"http://{ADDRESS}:8080", 6385

# Its waits are as short as they can be set, and it cleans nothing, gathers no logs and does not look into images.
SETTINGS = f"""\
[DEFAULT]
auth_strategy = noauth
rpc_transport = none
my_ip = {ADDRESS}
state_path = /srv
enabled_hardware_types = ipmi
enabled_boot_interfaces = ipxe
enabled_deploy_interfaces = direct
enabled_management_interfaces = ipmitool
enabled_power_interfaces = ipmitool
enabled_inspect_interfaces = no-inspect
enabled_vendor_interfaces = no-vendor
enabled_bios_interfaces = no-bios
enabled_raid_interfaces = no-raid
enabled_network_interfaces = noop
[api]
host_ip = {ADDRESS}
[database]
connection = sqlite:////srv/ironic.sqlite
sqlite_synchronous = false
[conductor]
automated_clean = false
sync_power_state_interval = 0
disable_deep_image_inspection = true
[service_catalog]
endpoint_override = http://{ADDRESS}:{API}
[dhcp]
dhcp_provider = none
[deploy]
http_url = {WEB}
http_root = /srv/web
[pxe]
tftp_root = /srv/tftp
tftp_master_path = /srv/cache
instance_master_path = /srv/cache
images_path = /srv/images
kernel_append_params = {{arguments}} ipa-ignore-bootloader-failure=1
[agent]
certificates_path = /srv/certificates
image_download_source = http
deploy_logs_collect = never
[ipmi]
min_command_interval = 1
[oslo_concurrency]
lock_path = /tmp
"""
DHCP = f"""\
port=0
user=root
interface=ironic
bind-interfaces
no-ping
leasefile-ro
dhcp-range={NODE_ADDRESS},static
dhcp-host={{mac}},{NODE_ADDRESS}
dhcp-option=option:mtu,{{mtu}}
dhcp-match=set:ipxe,175
dhcp-option-force=tag:!ipxe,60,HTTPClient
dhcp-boot=tag:!ipxe,{WEB}/snponly.efi
dhcp-boot=tag:ipxe,{WEB}/boot.ipxe
"""
NGINX = f"""\
user root; pid /tmp/nginx.pid; events {{}}
http {{ access_log /dev/fd/2; sendfile on; server {{ listen {ADDRESS}:8080; root /srv/web; }} }}
"""
START = """\
set -e
cp /usr/lib/ipxe/snponly.efi /srv/web/
dnsmasq --conf-file=/srv/dhcp.conf --pid-file=
nginx -e stderr -c /srv/nginx.conf
python3 -c 'from ironic.cmd.dbsync import main; main()' --config-file /srv/ironic.conf create_schema
exec python3 -c 'from ironic.cmd.singleprocess import main; main()' --config-file /srv/ironic.conf
"""


def _enter_network() -> None:
    with open(f"/proc/{controller.pid()}/root/run/netns/bmcs", "rb") as namespace:
        if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0):
            raise OSError(ctypes.get_errno(), "cannot enter the BMCs' network")


@dataclass(frozen=True)
class Ironic:
    web: Path  # the folder that it serves
    inside: ThreadPoolExecutor  # whose thread is in its network

    def call(self, method: str, path: str, body: object = None) -> Any:
        def send() -> Any:
            headers = {"Content-Type": "application/json", "X-OpenStack-Ironic-API-Version": "1.96"}
            with closing(http.client.HTTPConnection(ADDRESS, API, timeout=60)) as connection:
                connection.request(method, f"/v1/{path}", None if body is None else json.dumps(body), headers)
                answer = connection.getresponse()
                text = answer.read()
            if answer.status >= 400:
                raise LabError(f"Ironic refused {method} {path}: {text.decode()}")
            return json.loads(text or "null")

        return self.inside.submit(send).result()

    def is_ready(self) -> bool:
        with suppress(OSError):
            return bool(self.call("GET", "drivers")["drivers"])
        return False


def _ip(namespace: str, *commands: str) -> None:
    run(*controller.in_network(namespace), "ip", "-batch", "-", stdin="\n".join(commands))


@contextmanager
def _cabled(switch: str, mtu: int) -> Iterator[None]:
    if switches.make(switch) != "ovs":
        raise LabError("Ironic's benchmark needs Open vSwitch: run 'make lab LAB_SWITCH=ovs'")
    run(*controller.in_lab(), sys.executable, "-m", "emulator.cabling", switch, PORT, "bmcs", "ironic")
    try:
        _ip(switch, f"link set {PORT} mtu {mtu} up")
        _ip("bmcs", f"link set ironic mtu {mtu} up", f"address add {ADDRESS}/24 dev ironic")
        switches.move_by_hand(switch, PORT, VLAN)
        yield
    finally:
        run(*controller.on_host(switch), f"ovs-vsctl --if-exists del-port {PORT}")
        _ip("bmcs", "link delete ironic")


@contextmanager
def started(node: str) -> Iterator[Ironic]:
    lab, (nic, *_) = plan.variables(), plan.nics(plan.node(node))
    configuration = {
        "ironic.conf": SETTINGS.format(arguments=f"console=ttyS0 quiet net.ifnames=0 {lab['site_kernel_arguments']}"),
        "dhcp.conf": DHCP.format(mac=nic["mac"], mtu=lab["site_mtu"]), "nginx.conf": NGINX, "start": START,
    }  # fmt: skip
    with _cabled(nic["switch"], lab["site_mtu"]), tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        for name, text in configuration.items():
            Path(scratch, name).write_text(text)
        (web := Path(scratch, "web")).mkdir()
        for file in (roots.KERNEL, roots.RAMDISK):
            shutil.copy(file, web)
        mounts = ["--ro-bind", roots.SERVICE, "/", "--dev", "/dev", "--proc", "/proc", "--bind", scratch, "/srv"]
        mounts += [word for folder in ("/tmp", "/run", "/var/lib/nginx") for word in ("--tmpfs", folder)]
        sandbox = ["bwrap", "--unshare-pid", "--die-with-parent", *mounts, "env", "-i", "PATH=/usr/sbin:/usr/bin"]
        with (
            processes.start("ironic", *controller.in_network("bmcs"), *sandbox, "sh", "/srv/start") as daemons,
            ThreadPoolExecutor(1, initializer=_enter_network) as inside,
        ):
            try:
                wait_for((ironic := Ironic(web, inside)).is_ready, "Ironic", 120, every=1)
                yield ironic
            finally:
                daemons.kill()
