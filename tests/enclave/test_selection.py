"""Choosing nodes by their hardware, and an enclave's further networks."""

from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import text
from ansible_collections.bolted.metal.plugins.module_utils.airlock import hardware
from ansible_collections.bolted.metal.plugins.module_utils.client.isolation import Caller
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request import networks
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.judge.reader import BadEvidence

SENT = {
    "cpu": "AMD EPYC 7763\x1b[2J",
    "cpus": 128,
    "memory": 512 << 30,
    "disks": [
        {"name": "nvme0n1", "model": "ssd", "serial": "S1", "size": 2 << 40},
        {"name": "sda", "model": "boot", "serial": "", "size": 1 << 38},
    ],
    "nics": [{"mac": "a", "speed": 25000, "link": True}, {"mac": "b", "speed": 1000, "link": True}],
    "pci": [
        {"class": "030000", "id": "1a03:2000", "driven": False},
        {"class": "030200", "id": "10de:2330", "driven": False},
        {"class": "020700", "id": "15b3:101b", "driven": True},
        {"class": "020000", "id": "8086:1572", "driven": True},
        {"class": "020000", "id": "1077:8070", "driven": False},
        {"class": "010802", "id": "144d:a80a", "driven": True},
        {"class": "010400", "id": "8086:28c0", "driven": False},
    ],
}
CALLER = Caller("physics", False, None, 3, None, {"e": 100, "e.fast": 101}, {"campus": 50}, 9000)
MEMBERS = ["e-1", "e-2"]


def test_a_bmcs_vga_is_no_gpu_and_what_we_do_not_isolate_is_listed():
    found = hardware.parse(SENT)
    assert (found["gpus"], found["cpu"]) == (["10de:2330"], "AMD EPYC 7763?[2J")
    assert [found[key] for key in ("fabrics", "undriven_nics", "undriven_storage")] == [
        ["InfiniBand"], ["1077:8070"], ["8086:28c0"],
    ]  # fmt: skip


@pytest.mark.parametrize("sent", [None, {}, SENT | {"cpus": "many"}, SENT | {"disks": [1]}, SENT | {"memory": 1e999}])
def test_a_list_of_hardware_that_makes_no_sense(sent):
    with pytest.raises(BadEvidence):
        hardware.parse(sent)


@pytest.mark.parametrize(
    ("fits", "too_much", "lacking"),
    [
        ({"cpu": "Epyc"}, {"cpu": "xeon"}, "cpu"),
        ({"cpus": "128"}, {"cpus": 129}, "cpus"),
        ({"memory": "512 GiB"}, {"memory": "1T"}, "memory"),
        ({"disks": 2}, {"disks": 2, "disk_size": "1T"}, "disks"),
        ({"disk_size": "2T"}, {"disk_size": "3T"}, "disks"),
        ({"nics": 2}, {"nics": 2, "nic_speed": 10000}, "nics"),
        ({"gpu": "10DE"}, {"gpu": "1002"}, "gpus"),
        ({"gpus": 1}, {"gpus": 2}, "gpus"),
        ({"labels": {"Rack": "A"}}, {"labels": {"rack": "b"}}, "labels"),
    ],
)
def test_selection(fits, too_much, lacking):
    def misfit(wanted):
        return hardware.misfit(hardware.selector(hardware.selector(wanted)), hardware.parse(SENT), {"rack": "a"}, "ab")

    assert (misfit(fits), misfit(too_much)) == ("", lacking)


def test_what_a_member_is_told_of_its_networks():
    wanted = networks.parse(
        [
            {"name": "fast", "subnet": "10.50.0.0/24", "nic": "2"},
            {"name": "campus", "provider": "yes", "subnet": "192.0.2.0/24", "addresses": {"e-1": "192.0.2.7"}},
        ],
        MEMBERS,
    )
    assert networks.parse(wanted, MEMBERS) == wanted
    node = SimpleNamespace(macs=["a", "b"], bonded=False)
    assert [networks.links("e", f"e-{number}", number, wanted, node, CALLER)["networks"] for number in (1, 2)] == [
        [
            {"name": "fast", "mac": "b", "address": "10.50.0.2/24"},
            {"name": "campus", "vlan": 50, "address": "192.0.2.7/24"},
        ],
        [{"name": "fast", "mac": "b", "address": "10.50.0.3/24"}, {"name": "campus", "vlan": 50}],
    ]


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        (["a", "A"], "have the same name"),
        ([{"name": "a", "nic": 2}, {"name": "b", "nic": 2}], "or the same NIC"),
        ("eth0", "would clash"),
        ({"name": "a", "subnet": "10.0.0.0/30"}, "has no room for 2"),
        ({"name": "a", "subnet": "10.0.0.0/29"}, "has no room for 6"),
        ({"name": "a", "subnet": "10.128.1.0/24"}, "the subnets of enclave_subnet and a overlap"),
        ({"name": "a", "addresses": {"e-1": "10.0.0.1"}}, "must be in its subnet"),
        ({"name": "campus", "provider": True, "subnet": "10.0.0.0/24"}, "list the addresses"),
        ({"name": "campos", "provider": True}, "not been granted the network campos: did you mean campus?"),
        (["a", "b"], "would have 4 networks, and its quota is 3"),
    ],
)
def test_a_mistake_in_enclave_networks(wanted, message):
    with pytest.raises(BoltedError) as error:
        networks.check("e", "10.128.0.0/22", networks.parse(wanted, MEMBERS), CALLER, 6)
    assert message in str(error.value)


def test_a_console_cannot_drive_the_readers_terminal():
    assert text.console_lines("one\r\n\x1b[2J\x1b[01;01Htwo\x07\x1b]0;title\r\n\r\nthree", 2) == [
        "two??]0;title",
        "three",
    ]
