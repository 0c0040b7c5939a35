"""Making a watched member misbehave, and seeing who has dropped it."""

import re
import subprocess
import tempfile

from . import observe
from .observe import eventually, gateway

# A member with IPsec keeps its NIC and its tunnels in a network namespace of their own.
OUTSIDE = "nsenter --net --target $(pgrep -f ^@charon) "
UNLISTED = "/tmp/unlisted"  # on a tmpfs


def plant(member):
    """Return the digest of a program that no image has. It is not run."""
    return member.check_output(f"(cat /usr/bin/true; echo) > {UNLISTED}; chmod +x {UNLISTED}; sha256sum {UNLISTED}")[
        :64
    ]


def violate(member):
    """The program runs a moment later, so that SSH is not cut off in mid-command."""
    digest = plant(member)
    member.check_output(f"(sleep 1; {UNLISTED}) < /dev/null > /dev/null 2>&1 &")
    return digest


def violate_light(enclave, number):
    """A light node must be told what it ran. This returns once its disk has closed."""
    enclave.member(number).check_output(f"echo x > {UNLISTED}; (sleep 1; echo ran {UNLISTED} > /run/ima) >&- 2>&- &")
    eventually(lambda: f"{enclave.name}-{number}" not in observe.targets(enclave.project))


def await_tunnel(enclave, number, other):
    """The packet that starts a tunnel is lost."""
    eventually(lambda: enclave.member(number).check_output(f"ping -c 1 {enclave.name}-{other}"), 90)


def knows(enclave, number, other):
    """Whether a member's kernel has a tunnel to another, or would take one."""
    return enclave.address(other) in enclave.member(number).check_output(f"{OUTSIDE}sh -c 'ip xfrm state; ip xfrm pol'")


def certificate(member):
    return member.file("/run/bolted/tls/cert.pem").content_string


def refuses(member, other):
    """Whether OpenSSL, with a member's CA and CRL, finds a certificate revoked. Any other fault in it is an error."""
    with tempfile.NamedTemporaryFile("w") as trust:
        print(member.check_output("cd /run/bolted/tls; cat ca.pem crl.pem"), file=trust, flush=True)
        command = ["openssl", "verify", "-x509_strict", "-crl_check", "-CAfile", trust.name]
        done = subprocess.run(command, input=other, capture_output=True, text=True, check=False)
    assert done.returncode == 0 or "certificate revoked" in done.stderr, done.stderr
    return done.returncode != 0


def connections(enclave, number):
    """A member's iSCSI connection and its IKE SA, as the gateway has them. Each is new if it was ever lost."""
    machine = gateway(enclave.project)
    sockets = machine.check_output(
        f"ss -Htn state established sport ge 21000 sport le 32767 dst {enclave.address(number)}"
    ).split()[3:]
    tunnels = machine.check_output("swanctl --list-sas --uri unix:///run/bolted-ipsec/vici")
    return sockets + re.findall(rf"^{enclave.name}-{number}\.\w+: (#\d+), ESTABLISHED", tunnels, re.M)


def is_on(node):
    return observe.chassis(node).strip() == "power:1"


def await_disk_and_power(enclave, number, node):
    eventually(lambda: f"{enclave.name}-{number}" not in observe.targets(enclave.project), 60)
    eventually(lambda: not is_on(node), 60)


def await_quotes(enclave, number, count=3):
    """Wait until the verifier has passed some more of a member's quotes."""
    serial = enclave.record["members"][f"{enclave.name}-{number}"]["identity"]["serial"]
    seen = set()

    def passed():
        seen.add(gateway(enclave.project).check_output(f"readlink /run/bolted-watch/pulses/{serial}.heard"))
        return len(seen) > count

    eventually(passed, 60)
