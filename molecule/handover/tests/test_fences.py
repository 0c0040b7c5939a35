"""The lab's router, with its filter opened, and then with the rules that site_deploy wrote."""

from contextlib import contextmanager

from harness.tenants import deploy, play

from emulator import controller, plan, processes
from emulator.paths import RUN


def on_the_router(*words, rules=None):
    return processes.run(*controller.in_lab(), "nft", *words, stdin=rules)


@contextmanager
def opened():
    whole = "flush ruleset\n" + on_the_router("list", "ruleset")
    on_the_router("insert", "rule", "inet", "router", "forward", "ip", "saddr", "172.30.12.2", "accept")
    try:
        yield
    finally:
        on_the_router("--file", "-", rules=whole)


def test_an_open_fence_fails_an_audit_and_a_deploy_until_the_shipped_rules_close_it():
    play("provider", "site_audit").succeeded()
    with opened():
        result = play("provider", "site_audit").failed("gateway-physics, where a tenant is root, reaches the BMC of")
        for path in (
            f"the BMC of node1, at {plan.node('node1')['bmc']['address']} on IPMI port 623",
            f"the BMC of node3, at {plan.node('node3')['bmc']['address']} on TCP port 443",
            "the switch switch1, at 172.30.4.2",
            "the gateway gateway-genomics, at 172.30.13.2 on TCP port 22",
        ):
            assert path in result.text
        assert "gateway-genomics, where" not in result.text
        assert "Write each person's bundle" not in deploy(hosts="gateway-physics").failed("where a tenant is root").text
        on_the_router("--file", "-", rules=(RUN / "site/router.nft").read_text())
        play("provider", "site_audit").succeeded()
