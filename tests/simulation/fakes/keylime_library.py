"""The parts of Keylime's and Tornado's Python packages that Bolted's module for the verifier imports."""

import sys
from types import SimpleNamespace

states = SimpleNamespace(
    START=1, GET_QUOTE=3, GET_QUOTE_RETRY=4, PROVIDE_V=5, FAILED=7, TERMINATED=8, INVALID_QUOTE=9, TENANT_FAILED=10
)
# The misspelling is Keylime's own.
Component = SimpleNamespace(QUOTE_VALIDATION="qoute_validation", PCR_VALIDATION="pcr_validation", INTERNAL="internal")


class Failure:
    def __init__(self, component):
        self._component, self.highest_severity_event = component, None

    def add_event(self, name, context, recoverable):
        self.highest_severity_event = SimpleNamespace(event_id=f"{self._component}.{name}")
        return self

    def __bool__(self):
        return self.highest_severity_event is not None


# The three functions that Bolted wraps. Each hands over to the fake verifier that the agent belongs to.


def _process_quote_response(agent, mb_policy, policy, answer, state, **_):
    return agent["verifier"].check_quote(agent, answer, state)


async def _invoke_get_quote(agent, mb_policy, policy, need_pubkey, timeout=0):
    agent["verifier"].get_quote(agent, need_pubkey)


async def _process_agent(agent, state, failure=None):
    agent["verifier"].process(agent, state, failure)


common = SimpleNamespace(process_quote_response=_process_quote_response)
tornado = SimpleNamespace(invoke_get_quote=_invoke_get_quote, process_agent=_process_agent)


def install():
    """Make them importable. Nothing else in the development tools has these names."""
    modules = {
        "keylime": SimpleNamespace(cloud_verifier_common=common, cloud_verifier_tornado=tornado),
        "keylime.common": SimpleNamespace(states=states),
        "keylime.failure": SimpleNamespace(Component=Component, Failure=Failure),
        "tornado.httpclient": SimpleNamespace(AsyncHTTPClient=SimpleNamespace(configure=lambda *_, **__: None)),
    }
    for name, module in modules.items():
        sys.modules.setdefault(name, module)
