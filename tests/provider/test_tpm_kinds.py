"""The real agent on swtpm, with each kind of endorsement key and PCR bank, against the controller's own code."""

import base64
import hmac
import json
import os
import shutil
import socket
import ssl
import struct
import subprocess
import tempfile
import threading
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.build import firmware
from ansible_collections.bolted.metal.plugins.module_utils.judge import tpm
from ansible_collections.bolted.metal.plugins.module_utils.judge.reader import BadEvidence
from ansible_collections.bolted.metal.plugins.module_utils.provider.endorsement import Roots
from emulator import vendor
from emulator.processes import wait_for
from support import CHECKOUT
from support.node import Node, sized

RSA, P256, P384 = 0x01C00002, 0x01C0000A, 0x01C00016
CHAIN = 0x01C00100
OWNER, PLATFORM = 0x40000001, 0x4000000C
SECRET = os.urandom(32)


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    cache, program = CHECKOUT / ".lab/cache/build", tmp_path_factory.mktemp("agent") / "agent"
    go = firmware.toolchain(CHECKOUT / "firmware", cache)
    files.run(
        go, "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", program, "./agent/testdata/standalone",
        cwd=CHECKOUT / "firmware",
        env={"CGO_ENABLED": "0", "GOTOOLCHAIN": "local", "GOCACHE": str(cache / "go"), "GOROOT": str(go.parents[1])},
    )  # fmt: skip
    return program


@pytest.fixture(scope="module")
def maker(tmp_path_factory):
    """The lab's vendor, with a TPM for light2 and one like every other node's."""
    folder = tmp_path_factory.mktemp("maker")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"FOLDER": folder / "ca", "ROOTS": folder / "roots", "inside": lambda path: path}.items():
            patch.setattr(vendor, name, value)
        vendor.found()
        vendor.make_tpm(folder / "light2/tpm")
    return SimpleNamespace(
        usual=folder / "ca/first", light2=folder / "light2/tpm", roots=Roots.load(folder / "roots"), ca=folder / "ca"
    )


@pytest.fixture
def state(maker, tmp_path):
    return shutil.copytree(maker.usual, tmp_path / "tpm")


def store(state, index, data, hierarchy=PLATFORM):
    """Define an index that anyone can read, and fill it."""
    attributes = 0x02040000 | (0x40000001 if hierarchy == PLATFORM else 0x2)
    public = struct.pack(">IHIHH", index, tpm.SHA256, attributes, 0, len(data) or 1)
    vendor.command(state, 0x12A, (hierarchy,), sized(b"") + sized(public))
    if data:
        vendor.command(state, 0x137, (hierarchy, index), sized(data) + bytes(2))


class Gateway(BaseHTTPRequestHandler):
    """Serves the claim, and registers the agent with a credential of the controller's making."""

    def answer(self, document):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def body(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def do_GET(self):
        self.answer({"format": 1, "mode": self.server.mode, "agent_id": "n", "key": encode(bytes(32))})

    def do_POST(self):
        body, node = self.body(), self.server.node
        node.ek, node.ak = base64.b64decode(body["ek_tpm"]), base64.b64decode(body["aik_tpm"])
        self.answer({"results": {"blob": encode(tpm.make_credential(node.ek, node.ak, SECRET))}})

    def do_PUT(self):
        self.server.node.activated = (
            self.body()["auth_tag"] == hmac.new(encode(SECRET).encode(), b"n", "sha384").hexdigest()
        )
        self.answer({})


def encode(data):
    return base64.b64encode(data).decode()


@contextmanager
def booted(agent, state, mode="inspect"):
    """The node, once its agent waits for the controller or has stopped."""
    node = SimpleNamespace(console="", ek=None, activated=False)
    with ExitStack() as stack:
        wire = Path(stack.enter_context(tempfile.TemporaryDirectory()), "tpm")

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, **options))
            stack.callback(process.kill)
            return process

        gateway = stack.enter_context(HTTPServer(("127.0.0.1", 0), Gateway))
        gateway.mode, gateway.node = mode, node
        threading.Thread(target=gateway.serve_forever, args=[0.01]).start()
        stack.callback(gateway.shutdown)
        start("swtpm", "socket", "--tpm2", "--tpmstate", f"dir={state}", "--flags", "not-need-init,startup-clear",
              "--server", f"type=unixio,path={wire}")  # fmt: skip
        wait_for(wire.exists, "swtpm")
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/bolted/v1"
        node.http = stack.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=60))
        process = start(
            agent, wire, f"127.0.0.1:{gateway.server_port}", stdin=listener, stderr=subprocess.PIPE, text=True
        )
        for line in process.stderr:
            node.console += line
            if "waiting for the controller" in line or "trying again" in line:
                break
        yield node


def certificate(node):
    return base64.b64decode(node.http.get("hardware").json()["results"]["ek_certificate"] or "")


def assert_activates(node, bits):
    assert node.activated, node.console
    assert tpm.endorsement_key(node.ek).key_size == bits
    for_another = tpm.make_credential(node.ek, Node().ak(), SECRET)
    assert (
        "activating the credential" in node.http.post("activate", json={"blob": encode(for_another)}).json()["status"]
    )


def test_rsa_is_preferred_and_ecc_serves_where_only_it_is_certified(agent, maker):
    seen = []
    for state, bits in ((maker.usual, 2048), (maker.light2, 384)):
        with booted(agent, state) as node:
            assert_activates(node, bits)
            assert maker.roots.check(certificate(node), node.ek) == "CN=swtpm-localca"
            seen.append((certificate(node), node.ek))
    for (stored, _), (_, ek) in (seen, seen[::-1]):
        with pytest.raises(BadEvidence, match="is for another key"):
            maker.roots.check(stored, ek)


@pytest.mark.parametrize(("kind", "bits"), [("usual", 2048), ("light2", 384)])
def test_power_cuts_do_not_lock_the_tpm(agent, maker, tmp_path, kind, bits):
    state = shutil.copytree(getattr(maker, kind), tmp_path / "tpm")
    for _ in range(5):
        with booted(agent, state) as node:
            assert_activates(node, bits)


def test_a_p256_key_is_certified_and_activates(agent, maker, state):
    vendor.remove_certificate(state, RSA)
    store(state, P256, b"not yet")
    with booted(agent, state) as node:
        key = tpm.endorsement_key(node.ek)
    vendor.remove_certificate(state, P256)
    issuer, now = x509.load_pem_x509_certificate((maker.ca / "issuer.pem").read_bytes()).subject, datetime.now(UTC)
    signer = serialization.load_pem_private_key((maker.ca / "key.pem").read_bytes(), None)

    def certify(key):
        name = x509.Name.from_rfc4514_string("CN=a TPM")
        signed = x509.CertificateBuilder(issuer, name, key, 1, now, now + timedelta(1)).sign(signer, hashes.SHA256())
        return signed.public_bytes(serialization.Encoding.DER)

    store(state, P256, certify(key) + b"\xff" * 9)
    with booted(agent, state) as node:
        assert_activates(node, 256)
        assert maker.roots.check(certificate(node), node.ek) == "CN=swtpm-localca"
    with pytest.raises(BadEvidence, match="is for another key"):
        maker.roots.check(certify(ec.generate_private_key(ec.SECP256R1()).public_key()), node.ek)


def test_a_chain_in_the_tpm_links_its_certificate_to_a_root_and_is_no_root_itself(agent, maker, state):
    link = x509.load_pem_x509_certificate((maker.ca / "issuer.pem").read_bytes()).public_bytes(
        serialization.Encoding.DER
    )
    store(state, CHAIN, link[:600])
    store(state, CHAIN + 1, link[600:] + b"\xff" * 9)
    store(state, CHAIN + 2, b"a tenant's", OWNER)
    with booted(agent, state) as node:
        chain, stored = base64.b64decode(node.http.get("hardware").json()["results"]["ek_chain"]), certificate(node)
    assert chain == link + b"\xff" * 9
    top = Roots.load(maker.ca / "swtpm-localca-rootca-cert.pem")
    assert top.check(stored, node.ek, chain) == "CN=swtpm-localca"
    for roots, links in ((top, b""), (Roots((ssl.DER_cert_to_PEM_cert(another_root()).encode(),)), chain)):
        with pytest.raises(BadEvidence, match="does not verify against node_enrol_ek_roots"):
            roots.check(stored, node.ek, links)


def another_root():
    key, name, now = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=x"), datetime.now(UTC)
    made = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(1)).sign(key, hashes.SHA256())
    return made.public_bytes(serialization.Encoding.DER)


def test_a_tenants_index_or_an_empty_one_does_not_change_the_key(agent, state):
    vendor.remove_certificate(state, RSA)
    store(state, RSA, b"a tenant wrote this", OWNER)
    store(state, P256, b"")
    with booted(agent, state) as node:
        assert_activates(node, 384)


def test_a_tpm_with_no_certificate_uses_rsa(agent, state):
    for index in (RSA, P384):
        vendor.remove_certificate(state, index)
    with booted(agent, state) as node:
        assert_activates(node, 2048)
        assert certificate(node) == b""


def ecc_key(name=tpm.SHA256, aes=128, curve=tpm.NIST_P256, damage=0):
    point = ec.generate_private_key(ec.SECP256R1()).public_key().public_numbers()
    head = struct.pack(">HHI7H", tpm.ECC, name, 0x300B2, 0, tpm.AES, aes, tpm.CFB, tpm.NULL, curve, tpm.NULL)
    return sized(head + sized(point.x.to_bytes(32)) + sized((point.y ^ damage).to_bytes(32)))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"name": 0x4}, "not a standard RSA-2048, P-256 or P-384 one"),
        ({"name": tpm.SHA384}, "not the standard P-384 endorsement key"),
        ({"aes": 256}, "not the standard P-256 endorsement key"),
        ({"curve": 0x10}, "not the standard P-256 endorsement key"),
        ({"damage": 1}, "not on its curve"),
    ],
)
def test_no_credential_is_made_for_an_odd_ecc_key(change, said):
    assert tpm.make_credential(ecc_key(), Node().ak(), SECRET)
    with pytest.raises(BadEvidence, match=said):
        tpm.make_credential(ecc_key(**change), Node().ak(), SECRET)


def with_banks(folder, banks):
    files.run("swtpm_setup", "--tpm2", "--tpmstate", folder, "--pcr-banks", banks)
    return folder


@pytest.mark.parametrize(("banks", "mode"), [("sha1", "inspect"), ("sha1", "attested"), ("sha384", "attested")])
def test_without_a_sha256_bank_the_refusal_names_the_bios_setting(agent, tmp_path, banks, mode):
    with booted(agent, with_banks(tmp_path, banks), mode) as node:
        assert node.ek is None
    assert "the TPM has no active SHA-256 PCR bank" in node.console and 'enable "SHA256 PCR Bank"' in node.console


@pytest.mark.parametrize(("banks", "mode"), [("sha1,sha256", "attested"), ("sha1", "open")])
def test_a_sha1_bank_is_no_obstacle_beside_sha256_or_in_open_mode(agent, tmp_path, banks, mode):
    with booted(agent, with_banks(tmp_path, banks), mode) as node:
        assert node.http.get("status").json()["results"]["state"] == "waiting"
        assert node.activated == (mode == "attested")
