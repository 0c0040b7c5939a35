"""genomics leaves. Its name and its gateway's host then go to others, and at last it comes back. They run in order."""

import subprocess

import pytest
from harness import observe, store
from harness.hardware import install_anew
from harness.observe import host
from harness.tenants import Enclave, deploy, finish, start

from emulator import lifecycle
from emulator.paths import RUN

HOST, SHARED = "gateway-genomics", "bolted_isolation,bolted_ceph"
old = Enclave("genomics", "old", "light1")


def unpacked(name, folder):
    subprocess.run(["tar", "--extract", "--file", RUN / f"site/bundles/{name}.tar", "--directory", folder], check=True)
    return folder


def opens(bundle):
    """Whether a bundle opens the isolation service, the gateway and Ceph."""
    ssh = ["ssh", "-F", "/dev/null", "-o", "BatchMode=yes", "-o", f"UserKnownHostsFile={RUN / 'known_hosts'}"]
    login = subprocess.run([*ssh, "-i", bundle / "lab/gateway_key", "root@172.30.13.2", "true"], check=False)
    user, _, key = (bundle / "lab/ceph.keyring").read_text().partition("]")
    ceph = host("ceph1").run("rados --name %s --key %s lspools", user[1:], key.split()[2])
    token = (bundle / "lab/token").read_text()
    return observe.service("genomics", token).get("caller").is_success, login.returncode == 0, ceph.rc == 0


def without(site, groups):
    del site["site_projects"]["genomics"], groups["bolted_gateways"]["hosts"][HOST]


def with_a_course(site, _):
    site["site_projects"]["cs_101"] = site["site_projects"].pop("genomics") | {"people": ["alice@uni.example"]}
    site["site_nodes"]["r1-n01.dc.example"] = site["site_nodes"].pop("light2")


@pytest.fixture(scope="module")
def departed(tmp_path_factory):
    return unpacked("genomics", tmp_path_factory.mktemp("departed"))


def test_a_project_that_leaves_keeps_no_working_credential(departed):
    old.run("create").succeeded()
    deploy(without, SHARED).failed("genomics still has light1, so the inventory must name both")
    assert opens(departed) == (True, True, True)
    old.run("release").succeeded()
    deploy(without, SHARED).succeeded()
    assert opens(departed) == (False, False, False)


def test_a_project_with_its_name_gets_neither_its_pool_nor_its_host_nor_its_log():
    deploy(hosts=SHARED).failed("Ceph still has what an earlier project named genomics left: the pool bolted-genomics")
    assert "bolted-genomics" not in host("ceph1").check_output("ceph auth ls")
    deploy(hosts=HOST).failed(f"{HOST} was the gateway of an earlier project named genomics")
    token = (RUN / "site/secrets/projects/genomics/people/genomics/token").read_text()
    assert observe.service("genomics", token).get("log").json() == []
    assert "genomics" in {one["project"] for one in observe.service("provider").get("log").json()}


def test_another_project_gets_the_host_once_it_is_new(departed, tmp_path):
    def run(playbook, **variables):
        return finish(start("physics", playbook, env={"BOLTED_HOME": str(tmp_path)}, enclave_name="new", **variables))

    deploy(with_a_course, HOST).failed(f"{HOST} was the gateway of the project genomics")
    install_anew(HOST)
    deploy(with_a_course, f"{SHARED},{HOST}").succeeded()
    assert opens(unpacked("cs_101.alice@uni.example", tmp_path)) == (True, True, True)
    assert opens(departed) == (False, False, False)
    key = (tmp_path / "lab/ceph.keyring").read_text().split()[3]
    listing = f"rados --id bolted-cs_101 --key {key} ls --pool "
    assert [host("ceph1").run(listing + pool).rc for pool in ("bolted-cs_101", "bolted-genomics")] == [0, 1]
    settings = {"enclave_image": "debian", "enclave_nodes": 1, "enclave_placement": "R1-n01.dc.example"}
    assert (
        "r1-n01.dc.example: holds the keys"
        in run("enclave_create", **settings, enclave_profile="open").succeeded().text
    )
    run("enclave_release", enclave_delete_disks="new").succeeded()
    run(
        "image_import", image_import_name="Ubuntu-24.04", image_import_file=str(store.tiny(tmp_path / "tiny"))
    ).succeeded()
    assert "ubuntu-24.04 own" in run("image_list").succeeded().text
    run("image_delete", image_delete_name="ubuntu-24.04").succeeded()


def test_the_provider_hands_the_data_back_by_name():
    install_anew(HOST)
    deploy(hosts=f"{SHARED},{HOST}", site_adopt="genomics").succeeded()
    lifecycle.unpack_bundles()
    old.run("create").succeeded()
    assert observe.disks("genomics") == ["old-1"]
    old.delete()
