"""The site's nodes and uplinks come from NetBox, and its logins and projects from the inventory. They run in order."""

import json
import subprocess

import pytest
import yaml
from harness import netbox, observe, packages, racks
from harness.observe import host
from harness.tenants import deploy, play

from emulator import controller, inventory, plan
from emulator.extras import NETBOX
from emulator.paths import INVENTORY, RUN

pytestmark = pytest.mark.usefixtures("same_switches_afterwards")
DATABASES = plan.hosts("workstations")[0]
SCHEMA = NETBOX.parents[1] / "schema.sql"  # The first run keeps it, since the migrations take minutes.
START = f"""echo "listen_addresses = '*'" > $(echo /etc/postgresql/*/main)/conf.d/lab.conf
echo host all postgres {plan.CONTROLLER}/32 trust >> /etc/postgresql/*/main/pg_hba.conf
systemctl restart postgresql; redis-cli config set protected-mode no bind '*'; redis-cli flushall
runuser -u postgres -- dropdb --if-exists netbox
runuser -u postgres -- createdb --encoding=utf8 --template=template0 netbox"""
HOSTS = "bolted_switches,bolted_isolation"
SHARED = f"--limit=localhost,{HOSTS}"


def on_databases(command, **streams):
    subprocess.run([*controller.on_host(DATABASES.name), command], check=True, **streams)


@pytest.fixture(scope="module")
def token(tmp_path_factory):
    packages.install(host(DATABASES.name), "databases", "postgresql redis-server")
    on_databases("bash -e", input=START.encode())
    if SCHEMA.exists():
        on_databases("runuser -u postgres -- psql --quiet netbox > /dev/null", input=SCHEMA.read_bytes())
    with netbox.serving(tmp_path_factory.mktemp("netbox"), DATABASES.address) as token:
        if not SCHEMA.exists():
            SCHEMA.write_text(host(DATABASES.name).check_output("runuser -u postgres -- pg_dump netbox"))
        yield token
    on_databases("systemctl disable --now postgresql redis-server")


def from_netbox(token, **options):
    inventory.write()
    path = INVENTORY / "group_vars/all.yml"
    variables = yaml.safe_load(path.read_text())
    del variables["site_nodes"], variables["site_uplinks"]
    variables["site_node_settings"] = {"*": {"bmc": {"username": "lab", "password": "lab-bmc-password"}}}
    path.write_text(yaml.safe_dump(variables, sort_keys=False))
    chosen = {"nodes": {"site": "lab", "role": "server"}, "switches": {"site": "lab", "role": "leaf"}}
    source = {"plugin": "bolted.metal.netbox", "url": netbox.URL, "token": token, **chosen, **options}
    (INVENTORY / "netbox.yml").write_text(json.dumps(source))


@pytest.fixture(scope="module")
def documented(token):
    racks.fit("ovs")
    yield netbox.Documenter(token).lab((RUN / "bmc.sha256").read_text())
    (INVENTORY / "netbox.yml").unlink()
    deploy(hosts=HOSTS).succeeded()


def test_a_deploy_from_netbox_changes_nothing(documented, token):
    from_netbox(token)
    assert play("provider", "site_deploy", SHARED).succeeded().changed == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"nodes": {"site": "lab", "role": "server", "rack": "b"}},
            "answer lacks light1, light2, light3, node1",
        ),
        ({"nodes": {"rack": "spare"}}, "NetBox has no device that fits nodes"),
        ({"url": "http://127.0.0.1:8002"}, "NetBox could not be read"),
        ({"token": "nbt_wrong.token"}, "NetBox could not be read"),
    ],
)
def test_an_answer_that_is_partial_empty_or_failed_removes_no_node(documented, token, options, message):
    from_netbox(**{"token": token, **options})
    play("provider", "site_deploy", SHARED).failed(message)
    assert observe.states().keys() == plan.nodes().keys()


def test_a_node_leaves_only_when_netbox_says_that_it_does(documented, token):
    from_netbox(token)
    documented.dcim.interfaces.get(device="light2", name="eno2").cable.delete()
    assert "light2 is left out" in play("provider", "site_deploy", SHARED).failed("NetBox's answer lacks light2,").text
    documented.dcim.devices.get(name="light2").update({"status": "decommissioning"})
    play("provider", "site_deploy", SHARED).succeeded()
    assert plan.nodes().keys() - observe.states().keys() == {"light2"}
