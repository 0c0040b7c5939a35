"""Redfish, against the documents of real BMCs."""

import json
import threading
from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.airlock.visit import Refusal
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.provider import bios_encryption
from ansible_collections.bolted.metal.plugins.module_utils.site import preflight
from emulator import redfish
from isolation import survey
from isolation.bmc import set_power
from isolation.config import Bmc
from isolation.states import Refused
from support import captured


@pytest.fixture
def serve(tmp_path):
    servers = []

    def start(vendor=None, **settings):
        names = ("service_root", "systems", "system")
        documents = [json.loads(captured("redfish", f"{vendor}/{name}.json").read_text()) for name in names if vendor]
        pin = redfish.make_certificate(tmp_path / "bmc.pem").partition("=")[2].replace(":", "")
        redfish.factory_settings(tmp_path / "memory", "bolted")

        def power(on):
            bmc.on = bmc.on if on is None else on
            return bmc.on

        bmc = redfish.Bmc(documents or redfish.own_documents(), power, tmp_path / "memory")
        bmc.on = False
        servers.append(redfish.serve(bmc, ("127.0.0.1", 0), "bolted:secret", tmp_path / "bmc.pem"))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,)).start()
        login = {"address": "127.0.0.1", "port": servers[-1].server_port, "username": "bolted", "password": "secret"}
        bmc.config = Bmc(protocol="redfish", **{**login, "certificate": pin, **settings})
        return bmc, survey.connect(bmc.config)

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def boot(bmc):
    return [bmc.system["Boot"][f"BootSourceOverride{key}"] for key in ("Target", "Enabled", "Mode")]


@pytest.mark.parametrize("vendor", ["dell", "hpe", "supermicro"])
@pytest.mark.parametrize("quirk", ["", "resets-mode", "refuses-mode"])
def test_power_and_network_boot(serve, vendor, quirk):
    bmc, controller = serve(vendor)
    bmc.quirk, bmc.system["Boot"]["BootSourceOverrideMode"] = quirk, "Legacy"
    set_power(controller, True)
    assert (bmc.on, boot(bmc)) == (True, ["Pxe", "Once", "UEFI"])
    set_power(controller, False)
    assert not bmc.on


def test_reset_types_that_only_action_info_lists(serve):
    bmc, controller = serve("supermicro")
    bmc.reset_types = ["ForceOn", "GracefulShutdown"]
    set_power(controller, True)
    with pytest.raises(Refused, match="does not offer the reset type ForceOff"):
        set_power(controller, False)
    assert bmc.on


def test_a_server_that_stays_on_legacy_boot_is_not_powered_on(serve):
    bmc, controller = serve()
    bmc.quirk = "stays-legacy"
    with pytest.raises(Refused, match="does not read back as set to boot from the network by UEFI"):
        set_power(controller, True)
    assert not bmc.on


def test_another_certificate_is_refused_before_any_request(serve):
    bmc, controller = serve(certificate="ab" * 32)
    with pytest.raises(Refused, match="certificate is not the pinned one"):
        controller.is_on()
    assert bmc.requests == []


def test_with_no_pin_nothing_is_asked(serve):
    with pytest.raises(ValueError, match="needs certificate"):
        serve(certificate="")[1].is_on()


def test_a_link_to_another_address_is_not_followed(serve):
    other, _ = serve()
    bmc, controller = serve()
    bmc.systems["Members"] = [{"@odata.id": f"https://127.0.0.1:{other.config.port}{redfish.SYSTEM}"}]
    with pytest.raises(Refused):
        controller.is_on()
    assert other.requests == []


def test_a_wrong_password_and_a_wrong_system(serve):
    with pytest.raises(Refused, match="refuses the service's login"):
        serve(password="wrong")[1].is_on()
    with pytest.raises(Refused, match=r"set bmc\.system"):
        serve("dell", system="1")[1].is_on()
    assert serve("dell", system="System.Embedded.1")[1].is_on() is False


@pytest.mark.parametrize(
    ("vendor", "row"),
    [
        ("dell", ["Dell Inc. PowerEdge R750", "1.8.2", "UEFI", "TPM2_0, Enabled", "nothing"]),
        ("hpe", ["HPE ProLiant DL385 Gen10 Plus v2", "A42 v2.60 (08/11/2022)", "UEFI", "TPM2_0, Enabled", "nothing"]),
        (
            "supermicro",
            [
                "Supermicro SYS-821GE-TNHR",
                "1.4",
                "UEFI",
                "not reported",
                "check by hand that it has UEFI and a TPM 2.0 on",
            ],
        ),
    ],
)
def test_the_preflight_reads_and_changes_nothing(serve, vendor, row):
    bmc, controller = serve(vendor)
    assert preflight.rows({"n1": survey.describe(controller, bmc.config)})[1] == ["n1", *row]
    assert {request.split()[0] for request in bmc.requests} == {"GET"}


def test_the_preflight_says_what_to_change(serve):
    bmc, controller = serve()
    bmc.system["Boot"]["BootSourceOverrideMode"], bmc.system["TrustedModules"][0]["InterfaceType"] = "Legacy", "TPM1_2"
    bmc.memory.write_text(json.dumps(json.loads(bmc.memory.read_text()) | {"accounts": ["bolted", "root"]}))
    assert preflight.advice(survey.describe(controller, bmc.config)) == [
        "set the boot mode to UEFI",
        "fit a TPM 2.0, or switch this one to 2.0",
        "remove these BMC accounts, or list them in bmc.known_accounts: root",
    ]


def test_bios_settings_apply_at_the_next_boot(serve):
    bmc, controller = serve("dell")
    controller.set_bios({"Hyperthreading": "Disabled"})
    set_power(controller, True)
    assert survey.connect(bmc.config).survey().bios["Hyperthreading"] == "Disabled"


def encrypt_memory(serve, vendor, bios, wanted):
    """Return what the BMC was told to change."""
    bmc, controller = serve(vendor)
    bmc.memory.write_text(json.dumps(json.loads(bmc.memory.read_text()) | {"bios": bios}))

    def call(method, _, settings=None):
        return survey.describe(controller, bmc.config) if method == "GET" else controller.set_bios(settings)

    bios_encryption.switch_on(
        SimpleNamespace(service=SimpleNamespace(call=call), say=print), "n1", bios_encryption.parse(wanted)
    )
    return json.loads(bmc.memory.read_text())["pending"]


TSME, BYPASS = "TransparentSecureMemoryEncryption", "Processors_TotalMemoryEncryptionTMEBypass"


@pytest.mark.parametrize(
    ("vendor", "bios", "wanted", "sent"),
    [
        ("dell", redfish.BIOS, "True", {"MemoryEncryption": "SingleKey"}),
        ("dell", {"MemoryEncryption": "MultipleKeys"}, True, {}),
        ("hpe", {TSME: "Disabled"}, True, {TSME: "Enabled"}),
        (None, {"Processors_TotalMemoryEncryption": "Enabled", BYPASS: "Auto"}, True, {BYPASS: "Disabled"}),
        ("supermicro", {"TME": "Disabled", "Bypass": 0}, {"TME": "Enabled", "Bypass": 0}, {"TME": "Enabled"}),
    ],
)
def test_memory_encryption_is_switched_on(serve, vendor, bios, wanted, sent):
    assert encrypt_memory(serve, vendor, bios, wanted) == sent


@pytest.mark.parametrize(
    ("bios", "wanted", "message"),
    [
        ({}, True, "its BMC shows no BIOS settings"),
        ({"BootMode": "Uefi"}, True, "name the settings in node_enrol_memory_encryption"),
        ({"TSME": "Auto"}, {"TMSE": "Enabled"}, "its BIOS has no setting TMSE: did you mean TSME"),
    ],
)
def test_a_bios_that_lacks_the_setting(serve, bios, wanted, message):
    with pytest.raises(Refusal, match=f"^does not encrypt its memory: .*{message}"):
        encrypt_memory(serve, None, bios, wanted)


@pytest.mark.parametrize("wanted", ["perhaps", {}, {"TSME": ["Enabled"]}])
def test_a_mistake_in_asking_for_memory_encryption(wanted):
    with pytest.raises(BoltedError, match=r"^node_enrol_memory_encryption "):
        bios_encryption.parse(wanted)
