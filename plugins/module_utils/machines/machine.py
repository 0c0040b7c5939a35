"""One project's gateway as a libvirt machine."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from xml.sax.saxutils import escape

POOL = "bolted.gateways"
HOSTS_USER = "bolted-gateway.hosts"
FOLDER = Path("/etc/bolted-machines")
DOMAINS = FOLDER / "domains"
CEPH = Path("/etc/ceph")
CEPH_CONF = CEPH / "bolted-machines.conf"
KERNELS = Path("/var/lib/libvirt/images/bolted")  # where libvirt's AppArmor helper lets a machine read
OVERHEAD = 256  # MiB that QEMU and its Ceph client use besides the machine's own
LIMITS = "throttling.bps-total=125000000,throttling.iops-total=2000"  # of each disk
WRITES, READS = "discard=unmap", "readonly=on"
PROCESSORS = {
    "kvm": "<cpu mode='host-model'><feature policy='disable' name='vmx'/><feature policy='disable' name='svm'/></cpu>",
    "emulated": "<cpu mode='custom'><model>qemu64</model>"
    + "".join(f"<feature name='{one}'/>" for one in ("aes", "pclmuldq", "ssse3", "sse4.1", "sse4.2", "rdrand"))
    + "</cpu>",
}
# Open vSwitch's userspace datapath does not finish checksums that were left to the NIC.
NO_OFFLOADS = "<driver><host csum='off' gso='off' tso4='off' tso6='off' ecn='off' ufo='off'/></driver>"


@dataclass(frozen=True)
class Host:
    accelerator: str
    apparmor: bool
    datapath: str


@dataclass(frozen=True)
class Machine:
    """The machine is restarted when any of this changes."""

    project: str
    identity: str
    number: int
    address: str
    cpus: int
    memory: int  # MiB
    kernel_arguments: str
    born: str  # A project that comes back to a machine must not find the state that it left there.
    generation: int  # how often its system has been installed anew by request
    image: str

    @property
    def space(self) -> str:
        """Its disks' namespace in Ceph, which a later project of the same name does not share."""
        return f"{self.project}.{self.identity}"

    @property
    def account(self) -> str:
        return f"bolted-machine{self.number}"

    @property
    def root(self) -> str:
        return f"root.{self.image}.{self.generation}"

    @property
    def state(self) -> str:
        return f"state.{self.born}"

    @property
    def file(self) -> Path:
        """Pacemaker restarts a machine when this changes."""
        return DOMAINS / f"{self.project}.{hashlib.sha256(json.dumps(asdict(self)).encode()).hexdigest()[:12]}.xml"

    @property
    def ceph_conf(self) -> Path:
        """It holds the machine's key, so only its account may read it. libvirt's AppArmor profile allows the place."""
        return CEPH / f"bolted-machine.{self.space}.conf"

    def _disks(self) -> Iterator[str]:
        """These are QEMU's own arguments, since Debian 13's libvirt cannot name a namespace in Ceph."""
        ceph = f"file.driver=rbd,file.pool={POOL},file.namespace={self.space},file.conf={self.ceph_conf}"
        for slot, (image, use) in enumerate({self.root: WRITES, self.state: WRITES, "settings": READS}.items(), 16):
            source = f"{ceph},file.user=bolted-{self.project}.machine,file.image={image}"
            yield from ("-drive", f"if=none,id=disk{slot},driver=raw,cache=none,{use},{LIMITS},{source}")
            yield from ("-device", f"virtio-blk-pci,drive=disk{slot},bus=pci.0,addr={slot:#x}")

    def _nic(self, tap: str, index: int, more: str = "") -> str:
        return f"""
    <interface type='ethernet'>
      <mac address='02:b0:17:ee:{index:02x}:{self.number:02x}'/><target dev='{tap}{self.number}' managed='no'/>
      <model type='virtio'/><rom enabled='no'/>{more}
    </interface>"""

    def domain(self, host: Host) -> str:
        """It has no device but these, and its process runs as an account that no other machine has."""
        arguments = f"root=/dev/vda rw console=ttyS0 quiet panic=1 net.ifnames=0 {self.kernel_arguments}"
        disks = "".join(f"\n    <qemu:arg value='{one}'/>" for one in self._disks())
        nics = self._nic("gwuplink", 0) + self._nic("gwtrunk", 1, NO_OFFLOADS * (host.datapath == "netdev"))
        return f"""\
<domain type='{"kvm" if host.accelerator == "kvm" else "qemu"}' xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'>
  <name>gateway.{self.project}</name>
  <title>{self.space}</title>
  <memory unit='MiB'>{self.memory}</memory>
  <vcpu>{self.cpus}</vcpu>
  {PROCESSORS[host.accelerator]}
  <os>
    <type arch='x86_64' machine='pc'>hvm</type>
    <kernel>{KERNELS}/{self.image}/vmlinuz</kernel>
    <initrd>{KERNELS}/{self.image}/initrd</initrd>
    <cmdline>{escape(arguments.strip())}</cmdline>
  </os>
  <features><acpi/></features>
  <devices>{nics}
    <serial type='file'><source path='/var/log/libvirt/qemu/gateway.{self.project}.console.log' append='on'/></serial>
    <rng model='virtio'><rate bytes='4096' period='1000'/><backend model='random'>/dev/urandom</backend></rng>
    <controller type='usb' model='none'/>
    <memballoon model='none'/>
  </devices>
  <qemu:commandline>{disks}
  </qemu:commandline>
  <seclabel type='static' model='dac' relabel='no'><label>{self.account}:{self.account}</label></seclabel>
  {"<seclabel type='dynamic' model='apparmor' relabel='yes'/>" * host.apparmor}
</domain>
"""


@dataclass(frozen=True)
class Described:
    """What site_deploy has put on this host."""

    fences: dict[str, list[dict[str, str]]]  # by host, in the order in which they are tried
    trunks: dict[str, list[str]]
    machines: dict[str, Machine]
    keys: dict[str, str]  # each machine's, for Ceph

    @classmethod
    def read(cls, image: str) -> "Described":
        found = json.loads((FOLDER / "cluster.json").read_bytes())
        machines = {name: Machine(**one, image=image) for name, one in found["machines"].items()}
        return cls(found["fences"], found["trunks"], machines, found["keys"])
