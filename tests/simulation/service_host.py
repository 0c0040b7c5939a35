"""The real isolation service with its HTTP application, on fakes of the switches and BMCs."""

import json
from functools import cache
from types import SimpleNamespace

from isolation.api import create_app
from isolation.service import Service
from isolation.store import Store

from . import layout
from .scheduler import Process

RESTART_SECONDS = 2
ROUND_SECONDS = 30
# Most requests are these. Their answers are kept until the database changes or a switch is run, to save time.
LISTINGS = ("/v1/nodes", "/v1/caller")


class Part:
    """A part of whichever service is answering. The application takes long to build, so all services share one."""

    service = None

    def __init__(self, name):
        self._name = name

    def __getattr__(self, attribute):
        return getattr(getattr(Part.service, self._name), attribute)


@cache
def _application():
    parts = {name: Part(name) for name in ("site", "store", "fabric", "nodes", "power", "auditor", "actors")}
    return create_app(SimpleNamespace(follow_projects=lambda: None, **parts))


def _exchange(method, target, body, token):
    """One request, by ASGI. Routes run in the caller's task, so nothing here waits for an event loop."""
    path, _, query = target.partition("?")
    body, answer = (body or "").encode(), []
    headers = {"authorization": token, "content-type": "application/json", "content-length": str(len(body))}
    scope = {
        "type": "http", "method": method, "path": path, "query_string": query.encode(),
        "headers": [(name.encode(), value.encode()) for name, value in headers.items()],
    }  # fmt: skip

    async def receive():
        return {"type": "http.request", "body": body}

    async def send(message):
        answer.append(message)

    try:
        _application()(scope, receive, send).send(None)
    except StopIteration:
        return answer[0]["status"], b"".join(message["body"] for message in answer[1:])
    raise AssertionError("the service waited for a real event loop")


class ServiceHost:
    def __init__(self, site):
        self._site, self._scheduler = site, site.scheduler
        self._database, self.restores = site.folder / "isolation.0.db", 0
        self.process = self._listening = Process("nothing", alive=False)
        self.is_up, self.store, self.description = False, None, layout.DESCRIPTION
        self.power_on()

    def power_on(self):
        self.is_up = True
        self._start()

    def power_off(self):
        self.is_up = self.process.alive = False

    def kill(self):
        """systemd starts it again."""

        def restart():
            self._scheduler.pause(RESTART_SECONDS)
            self._start()

        self.process.alive = False
        self._scheduler.spawn(self._site.world, restart)

    def restore(self, backup):
        self.power_off()
        self.restores += 1
        self._database = self._database.with_name(f"isolation.{self.restores}.db")
        self._database.write_bytes(backup)
        self.power_on()

    def _start(self):
        if self.is_up and not self.process.alive:
            self.process, self.store = Process("isolation service", self), Store(self._database, self.description)
            self.store._db.execute("PRAGMA journal_mode = MEMORY")  # No fault strikes inside a commit.
            self._scheduler.spawn(self.process, self._serve)

    def _serve(self):
        """As the service's `main` does."""
        site, self._listings = self._site, {}
        self.service = service = Service(
            self.description,
            self.store,
            self._run_switch,
            lambda bmc: site.bmcs[bmc.address],
        )
        self._listening = self.process
        while True:
            service.nodes.tidy()
            service.fabric.sync(service.site.switches)
            self._scheduler.sleep(ROUND_SECONDS)

    def _run_switch(self, switch, wanted, change):
        self._listings.clear()
        return self._site.switches[switch].run(wanted, change)

    def is_listening(self):
        return self._listening.alive

    def ask(self, method, target, body, token):
        def answer():
            Part.service = self.service
            if method != "GET" or target not in LISTINGS:
                return _exchange(method, target, body, token)
            key = target, token, self.store._db.total_changes
            if key not in self._listings:
                self._listings[key] = _exchange(method, target, body, token)
            return self._listings[key]

        what = f"service {method} {target.partition('?')[0].removeprefix('/v1/')}"
        if body and target.endswith("/moves"):
            what += " " + " ".join(f"{order['move']} {node}" for node, order in json.loads(body)["nodes"].items())
        return self._scheduler.call(lambda: self._listening, what, answer)

    def rows(self, query):
        """What the database says, for an observer."""
        return self.store._db.execute(query).fetchall()

    def enrol(self, node, record):
        with self.store.transaction() as db:
            db.execute("UPDATE nodes SET enrolment = ? WHERE name = ?", (json.dumps(record), node))

    def close(self):
        self.store._db.close()
