"""Other switches in the lab."""

from emulator import lifecycle, switches

from . import observe


def await_health():
    """The service's own audit may have met a switch while it was down or out of date, and then needs repeating."""

    def is_healthy():
        problems = (service := observe.service("provider")).get("health").json()["problems"]
        if problems:
            service.post("audits")
        assert not problems, problems
        return True

    observe.eventually(is_healthy, 180)


def fit(kind):
    if switches.fitted() != kind:
        lifecycle.refit(kind)
    await_health()
