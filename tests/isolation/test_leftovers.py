"""Trust rule 12 at the service: local disks, a departed project's name, and links that nothing isolates."""

import sqlite3
from contextlib import closing

import pytest

from isolation import store

ENROLMENT = {"ek": "AAAA", "baselines": [], "candidate": None}


def used(rack, project="red", node="n1"):
    rack.admit(project, node)
    assert rack.move(project, "hold", node) == {}


def restart(rack, **changes):
    for path, value in changes.items():
        kind, name, key = path.split("__")
        rack.description[kind][name][key] = value
    rack.start()


@pytest.mark.parametrize(("erased", "state"), [(True, "free"), (False, "rejected")])
def test_a_node_that_was_admitted_is_free_only_once_it_is_erased(rack, erased, state):
    used(rack)
    assert rack.move("red", "release", "n1", erased=erased) == {}
    assert (rack.view("n1")["state"], rack.view("n1")["data_of"]) == (state, "" if erased else "red")
    assert rack.move("blue", "take", "n1") == ({} if erased else {"n1": "illegal"})


def test_a_recovery_that_erases_nothing_frees_nothing(rack):
    used(rack)
    rack.move("red", "abandon", "n1")
    for erased, state in ((False, "rejected"), (True, "free")):
        assert rack.move("provider", "recover", "n1") == rack.move("provider", "release", "n1", erased=erased) == {}
        assert rack.view("n1")["state"] == state
    assert [one["person"] for one in rack.client("red").get("/v1/log").json() if one["action"] == "erased"] == [
        "provider/ann"
    ]


def test_not_even_the_provider_boots_on_a_reserved_nodes_data(rack):
    restart(rack, nodes__n1__reserved_for=["red"])
    used(rack)
    rack.move("red", "release", "n1")
    rack.client("provider").put("/v1/networks/net")
    assert rack.move("provider", "take", "n1") == {}
    assert rack.move("provider", "admit", "n1", network="net") == {"n1": "illegal"}
    assert rack.move("provider", "release", "n1") == {} and rack.view("n1", "red")["keeps_data"]


@pytest.mark.parametrize("inherits", [False, True])
def test_a_project_gets_nothing_with_a_departed_ones_name_unless_it_is_adopted(rack, inherits):
    restart(rack, nodes__n1__reserved_for=["red"], projects__red__identity="first")
    used(rack)
    rack.move("red", "release", "n1")
    restart(rack)
    log = rack.client("red").get("/v1/log").json()
    assert log and rack.view("n1")["state"] == "free"

    restart(rack, projects__red__identity="second", projects__red__inherits=inherits)
    assert rack.client("red").get("/v1/log").json() == (log if inherits else [])
    assert list(rack.client("red").get("/v1/usage").json()) == ["red"] * inherits
    assert rack.view("n1")["state"] == ("free" if inherits else "rejected")
    assert rack.client("provider").get("/v1/log").json() == log
    rack.move("red", "take", "n2")
    assert (
        rack.client("red").get("/v1/log").json()[-1]["subject"] == "n2" and rack.client("red").get("/v1/usage").json()
    )


@pytest.mark.parametrize(
    ("hardware", "link"),
    [
        ({"fabrics": ["InfiniBand"]}, "InfiniBand"),
        ({"nics": [{"mac": "aa:00:00:00:00:01", "link": True}]}, "aa:00:00:00:00:01"),
        ({"undriven_nics": ["1077:8070"]}, "1077:8070"),
    ],
)
def test_a_node_with_a_link_that_nothing_isolates_is_rented_only_once_that_is_accepted(rack, hardware, link):
    known = [{"mac": "52:54:00:00:00:01", "link": True}, {"mac": "aa:00:00:00:00:02", "link": False}]
    found = hardware | {"nics": known + hardware.get("nics", [])}
    rack.client("provider").put("/v1/nodes/n1/enrolment", json=ENROLMENT | {"hardware": found}).raise_for_status()
    assert (rack.view("n1", "red")["state"], rack.view("n1")["stray_links"]) == ("unavailable", [link])
    assert rack.move("red", "take", "n1") == {"n1": "illegal"}
    assert [link in one["message"] for one in rack.client("provider").post("/v1/audits").json()] == [True]
    restart(rack, nodes__n1__accept_links=[link.lower()])
    assert rack.move("red", "take", "n1") == {}


def test_the_first_format_is_migrated_only_at_a_start_and_its_used_disks_are_known(rack):
    disks, none = '{"hardware": {"disks": [{}]}}', '{"hardware": {"disks": []}}'
    rack.path = rack.path.with_name("old.db")
    with closing(sqlite3.connect(rack.path)) as db, db:
        db.executescript(store.FIRST_SCHEMA)
        nodes = [("n1", disks), ("n2", none), ("n3", "{}"), ("n4", disks)]
        db.executemany("INSERT INTO nodes (name, enrolment) VALUES (?, ?)", nodes)
        admissions = [("blue", "n1"), ("red", "n1"), ("red", "n2"), ("blue", "n3")]
        db.executemany("INSERT INTO log VALUES (NULL, 0, ?, '', 'admit', ?, '')", admissions)
    before = rack.path.read_bytes()
    store.check(rack.path, rack.service.site)
    assert rack.path.read_bytes() == before
    rack.start()
    assert [(one["state"], one["data_of"]) for one in rack.client("provider").get("/v1/nodes").json().values()] == [
        ("rejected", "red"), ("free", ""), ("rejected", "blue"), ("free", ""),
    ]  # fmt: skip


def test_a_node_that_is_renamed_is_known_by_its_tpm(rack):
    rack.client("provider").put("/v1/nodes/n1/enrolment", json=ENROLMENT).raise_for_status()
    used(rack)
    rack.move("red", "release", "n1")
    rack.description["nodes"]["renamed"] = rack.description["nodes"].pop("n1")
    rack.start()
    for node, ek, state in (("n2", "BBBB", "free"), ("renamed", "AAAA", "rejected")):
        assert rack.move("provider", "take", node) == {}
        rack.client("provider").put(f"/v1/nodes/{node}/enrolment", json=ENROLMENT | {"ek": ek}).raise_for_status()
        assert rack.move("provider", "release", node) == {} and rack.view(node)["state"] == state


def test_a_service_that_lost_its_database_and_has_no_backup_frees_no_node(rack):
    rack.admit("red", "n1")
    rack.path = rack.path.with_name("new.db")
    store.replace_lost(rack.path, rack.service.site)
    rack.start()
    views = rack.client("provider").get("/v1/nodes").json().values()
    assert ({(one["state"], one["data_of"]) for one in views}, rack.on, rack.vlans("n1")) == (
        {("rejected", "?")},
        set(),
        [],
    )
