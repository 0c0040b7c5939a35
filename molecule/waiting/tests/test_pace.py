"""Good nodes do not wait for a dead or a hung one."""

from harness import observe
from harness.tenants import finish, read_until

from emulator import faults


def test_status_has_the_good_member_before_a_hung_agent_is_given_up(enclave):
    faults.inject("light1", "dead")
    faults.inject("light2", "hang")
    three = enclave("physics", "three", "light1", "light2", "light3")
    creating = three.start("create")
    assert "three-3: SSH answers" in read_until(creating, "light2: never answered")
    assert three.placed["three-3"] == ("light3", "trusted")
    faults.inject("light1", "none")
    for button in ("0", "1"):
        observe.press("light1", button)
    finish(creating).failed("three has 2 members of the 3")
    assert three.placed == {"three-1": ("light1", "trusted"), "three-3": ("light3", "trusted")}


def test_the_loser_is_handed_back(enclave):
    faults.inject("light1", "dead")
    two = enclave("physics", "two", "light1", "light2", "light3", nodes=2)
    assert "light1: handed back, since another node was ready first" in two.run("create").succeeded().text
    assert two.placed == {"two-1": ("light3", "trusted"), "two-2": ("light2", "trusted")}
    observe.assert_only(two)
