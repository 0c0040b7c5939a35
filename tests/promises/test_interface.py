"""public.txt lists what users may rely on. A release only adds to it."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import yaml
from ansible.inventory.data import InventoryData
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.bolted.metal.plugins.inventory.enclave import InventoryModule
from ansible_collections.bolted.metal.plugins.module_utils import variables
from ansible_collections.bolted.metal.plugins.module_utils.client import project_bundle
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request import share_spec
from isolation.api import create_app
from isolation.config import Site
from isolation.service import Service
from isolation.store import Store
from simulation.simulation import simulation
from support import CHECKOUT, interface, saved_containers

PROMISED = set(Path(__file__).with_name("public.txt").read_text().splitlines())
# Pages for contributors name modules and other private things.
FOR_CONTRIBUTORS = ("architecture", "contributing", "lab", "member-states", "simulation", "tour")
PAGES = [CHECKOUT / "README.md", *(one for one in CHECKOUT.glob("docs/*.md") if one.stem not in FOR_CONTRIBUTORS)]
# These look like variables, but are a value of site_rotate, keys and fields, a sample misspelling, a table of
# nftables and the start of metrics' names.
NO_VARIABLES = {
    "switch_key", "disk_size", "node_hours", "baseline_logs", "gateway_hosts", "ceph_replica", "bolted_machines",
    "bolted_gateway_", "container_vs_podman", "guest_vs_bare_boot", *interface.MODULES,
}  # fmt: skip


def routes(folder):
    site = Site(format=1, vlans=[100], airlock_timeout=1, switches=[], nodes={}, projects={})
    api = create_app(Service(site, Store(folder / "database", site), None, None)).openapi()
    found = {f"route {method.upper()} {path}" for path, methods in api["paths"].items() for method in methods}
    for name, schema in api["components"]["schemas"].items():
        found |= {f"body {name} {key}" for key in schema.get("properties", schema.get("enum", ()))}
    return {line for line in found if "ValidationError" not in line}


def test_all_that_was_promised_is_there_and_all_that_is_there_is_promised(tmp_path):
    found = interface.names() | routes(tmp_path)
    assert sorted(PROMISED - found) == [], "users rely on these"
    assert sorted(found - PROMISED) == [], "add these to public.txt"


def test_the_reference_is_current():
    assert (CHECKOUT / "docs/reference.md").read_text() == interface.reference(), "run 'make reference'"


@pytest.mark.parametrize("place", [one for one in interface.playbooks().values() if one], ids=" ".join)
def test_each_public_role_has_an_example_that_it_accepts(place):
    role, entry = place
    spec = interface.entry_points(role)[entry]
    (task,) = yaml.safe_load(spec["examples"])
    call = task["ansible.builtin.import_role"]
    assert (call["name"], call.get("tasks_from", "main")) == (f"bolted.metal.{role}", entry)
    known = interface.entry_points(role)["main"]["options"] | spec["options"]
    assert ArgumentSpecValidator(known).validate(task.get("vars", {})).error_messages == []


def variables_in(text):
    """The words that start as Bolted's variables do, except for parts of paths."""
    roles = {path.name.partition("_")[0] for path in CHECKOUT.glob("roles/*")} - {"certificates", "python", "timer"}
    return set(re.findall(rf"(?<![\w/#-])(?:{'|'.join(roles)}|bolted|BOLTED)_\w+", text)) - NO_VARIABLES


def unlisted(names):
    """Those that public.txt or the reference lacks."""
    promised = {line.split()[-1] for line in PROMISED}
    headings_and_rows = re.findall(r"^## .*|^\| `\w+", (CHECKOUT / "docs/reference.md").read_text(), re.MULTILINE)
    listed = set(re.findall(r"\w+", " ".join(headings_and_rows)))
    return sorted(names - (promised & listed))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_variable_and_playbook_that_the_manual_shows_is_promised_and_in_the_reference(page):
    assert unlisted(variables_in(page.read_text())) == []


def test_a_variable_that_only_the_manual_has_is_noticed():
    text = "Set `enclave_colour`, `-e site_mtu=9000` and `$BOLTED_PLACE`. See `roles/site_paint`."
    assert unlisted(variables_in(text)) == ["BOLTED_PLACE", "enclave_colour"]


def test_each_variable_that_the_examples_use_is_promised():
    paths = [*CHECKOUT.glob("inventories/example/**/*.yml"), *CHECKOUT.glob("examples/**/*.yml")]
    paths = [path for path in paths if path.parent.name != "monitoring"]  # which names metrics
    assert unlisted(variables_in("\n".join(path.read_text() for path in paths))) == []


def test_each_bolted_name_in_the_roles_playbooks_and_plugins_is_promised():
    paths = [*CHECKOUT.glob("roles/**/*.yml"), *CHECKOUT.glob("playbooks/*.yml"), *CHECKOUT.glob("plugins/**/*.py")]
    found = variables_in("\n".join(path.read_text() for path in paths))
    assert unlisted({name for name in found if name.lower().startswith("bolted_")}) == []
    assert project_bundle.VARIABLE in interface.OTHERS["environment"]


def test_the_variables_that_no_argument_spec_has_are_read_and_are_not_taken_for_slips():
    for part, playbooks in {
        "inventory": ["site_deploy", "site_preflight"],
        "gateway_deploy": ["gateway_deploy"],
    }.items():
        text = "".join((CHECKOUT / f"playbooks/{playbook}.yml").read_text() for playbook in playbooks)
        assert [name for name in interface.OTHERS[part] if "{{ " + name not in text] == []
        assert interface.OTHERS[part].keys() <= variables.known()


def test_the_reference_describes_what_the_hooks_see():
    assert {name for seen in interface.hooks().values() for name in seen} == interface.OTHERS["hook"].keys()


def test_the_providers_guide_describes_each_key_of_a_node_and_a_project():
    guide = "".join((CHECKOUT / f"docs/{page}.md").read_text() for page in ("provider", "gateways"))
    first_cells = re.findall(r"^\| ([^|]*)", guide, re.MULTILINE)
    described = set(re.findall(r"`([\w.]+)`", " ".join(first_cells)))
    assert [key for keys in interface.INVENTORY_KEYS.values() for key in keys if key not in described] == []


@pytest.fixture(scope="module")
def status():
    """The status.json of a simulated enclave that has a trusted member, a revoked one, and a refusal."""
    with simulation() as simulated:
        simulated.fail("firmware n1")
        more = {
            "enclave_volumes": [{"name": "data", "size": "128M"}],
            "enclave_publish": [{"port": 8022, "member": "research-1", "sources": "10.0.0.0/8"}],
        }
        assert simulated.create("ann", "research", 2, enclave_watch=True, **more).ok
        first = simulated.site.people["ann"].read("research", "status.json")["members"][0]
        simulated.intrude(first["node"])
        simulated.wait(60)
        simulated.run("ann", "enclave_status", enclave_name="research")
        return simulated.site.people["ann"].read("research", "status.json")


def with_a_container():
    with simulation() as simulated, TemporaryDirectory() as scratch:
        assert simulated.create("ann", "research", 1, enclave_watch=True).ok
        image = saved_containers.write(Path(scratch, "web.tar"))
        assert simulated.apply("ann", "container", "research-1", name="web", **image).ok
        return simulated.site.people["ann"].read("research", "status.json")


def test_status_json_has_exactly_the_fields_that_are_promised(status):
    # The simulated site has no filers. status.json lists shares as the enclave's variables give them.
    status = status | {"shares": share_spec.parse([{"name": "data", "path": "/data", "size": "1G"}])}
    status["containers"] = with_a_container()["containers"]
    found = set(status)
    for name, value in status.items():
        entries = value if isinstance(value, list) else []
        found |= {f"{name}[].{key}" for entry in entries if isinstance(entry, dict) for key in entry}
    assert found == interface.OTHERS["status.json"].keys()


def test_the_inventory_plugin_sets_exactly_the_variables_that_are_promised(status, tmp_path, monkeypatch):
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path))
    (tmp_path / "enclaves/research").mkdir(parents=True)
    (tmp_path / "enclaves/research/status.json").write_text(json.dumps(status))
    plugin = InventoryModule()
    plugin.inventory = InventoryData()
    plugin._add("research")
    (host,) = plugin.inventory.hosts.values()
    assert {name for name in host.vars if name.startswith("bolted_")} == interface.OTHERS[
        "inventory enclave sets"
    ].keys()
