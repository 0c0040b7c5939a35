"""What a provider does as a term begins and ends."""

import json
import re
import shutil
import subprocess

import yaml
from harness import observe, provider
from harness.hardware import install_anew
from harness.observe import host
from harness.tenants import Enclave, deploy, deployed, play, recover

from ansible_collections.bolted.metal.plugins.module_utils.machines import status
from emulator import inventory, lifecycle, plan
from emulator.extras import PROMTOOL
from emulator.paths import CHECKOUT, RUN

MONITORING = CHECKOUT / "examples/monitoring"
FILL = """import cephfs
files = cephfs.LibCephFS(rados_inst=c); files.mount(b"/", b"bolted")
files.mkdirs("/bolted-genomics/share/folder", 0o755)
file = files.open("/bolted-genomics/share/folder/file", "w", 0o644); files.write(file, b"data", 0); files.close(file)
files.mkdir("/bolted-genomics/share/.snap/monday", 0o755); files.shutdown()"""


def service_pid():
    return host("isolation").check_output("systemctl show --value --property=MainPID bolted-isolation")


def pools():
    return set(host("ceph1").check_output("ceph osd pool ls").split())


def test_discovery_sends_the_login_only_to_an_approved_certificate():
    node, by_openssl = plan.node("light3"), (RUN / "bmc.sha256").read_text()
    certificate = by_openssl.partition("=")[2].strip().replace(":", "").lower()
    login = {key: node["bmc"][key] for key in ("username", "password")}
    asked = {"addresses": [node["bmc"]["address"]], **login}
    inventory.write(lambda site, _: site["site_nodes"].pop("light3"))
    try:
        first = play("provider", "site_preflight", "-vvv", site_discover=asked).succeeded()
        assert f"has the certificate {certificate}" in first.text and not (RUN / "site/discovered.yml").exists()
        second = play("provider", "site_preflight", "-vvv", site_discover=asked | {"approved": by_openssl}).succeeded()
    finally:
        deploy().succeeded()
    (entry,) = yaml.safe_load((RUN / "site/discovered.yml").read_text())["site_nodes"].values()
    assert (entry["mac"], entry["bmc"]["certificate"]) == (node["mac"], certificate)
    assert login["password"] not in re.sub(r"extra.vars.*", "", first.output + second.output)


def test_a_person_and_a_project_join_with_no_restart_and_a_label_has_a_quota(enclave):
    def more(site, _):
        site["site_projects"]["physics"] |= {"people": ["physics", "dora"], "max_labelled": {"rack=b": 0}}
        site["site_projects"]["course"] = {"gateway": "own", "switch": "switch1", "port": "swp45"}

    before = service_pid()
    with deployed(more):
        for person in ("physics/people/dora", "course/people/course"):
            token = (RUN / f"site/secrets/projects/{person}/token").read_text()
            assert observe.service("physics", token).get("caller").json()["person"] == person.rpartition("/")[2]
        enclave("physics", "racked", "light4").run("create").failed("The quota of nodes with rack=b is 0")
        assert service_pid() == before
    deploy(hosts="bolted_ceph,gateway-physics").succeeded()  # since Dora's leaving has changed its keys
    lifecycle.unpack_bundles()


def test_a_project_is_retired_only_once_it_is_said_what_goes():
    def without(site, groups):
        del site["site_projects"]["genomics"], groups["bolted_gateways"]["hosts"]["gateway-genomics"]

    def retire(**more):
        limit = "--limit=localhost,bolted_isolation,bolted_ceph"
        return play("provider", "project_retire", limit, project_retire_name="genomics", **more)

    last, before = Enclave("genomics", "last", "light1"), pools()
    last.run("create").succeeded()
    provider.in_pool("genomics", FILL)
    retire(project_retire_confirm="genomics").failed("First remove genomics from site_projects")
    inventory.write(without)
    said = retire().failed("add -e project_retire_confirm=genomics").text
    assert all(words in said for words in ("its use of light1", "disk.last-1", "the pool bolted.files.genomics"))
    assert pools() == before and observe.states()["light1"] == "allocated"

    retire(project_retire_confirm="genomics").succeeded()
    assert before - pools() == {"bolted-genomics", "bolted.files.genomics"}
    assert observe.states()["light1"] == "rejected"
    observe.eventually(lambda: "genomics" not in observe.vlans(), 60)
    assert host("ceph1").check_output("ceph config get mon mon_allow_pool_delete") == "false"

    # Its name is free again, and the lab gets its project back.
    shutil.rmtree(last.folder)
    install_anew("gateway-genomics")
    deploy(hosts="bolted_isolation,bolted_ceph,gateway-genomics").succeeded()
    lifecycle.unpack_bundles()
    recover()


def test_the_alerts_pass_their_tests_and_ask_only_for_metrics_that_the_service_has(tmp_path):
    subprocess.run([PROMTOOL, "test", "rules", "alerts.test.yml"], cwd=MONITORING, check=True)
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    rules = [{"record": "panel", "expr": target["expr"]} for panel in panels for target in panel["targets"]]
    (tmp_path / "panels.yml").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    subprocess.run([PROMTOOL, "check", "rules", "--lint=none", tmp_path / "panels.yml"], check=True)
    asked = set(re.findall(r"\bbolted_\w+", json.dumps(rules) + (MONITORING / "alerts.yml").read_text()))
    of_gateway_hosts = "\n".join(status.metrics({"hosts": {}, "gateways": {}}))
    assert asked <= set(re.findall(r"# TYPE (\w+)", observe.service("provider").get("metrics").text + of_gateway_hosts))
