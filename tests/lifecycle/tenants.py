"""An enclave as its tenant handles it, with the same words as in Molecule's harness."""

import json

from simulation import layout
from simulation.variables import settings


def succeeded(run):
    assert run.ok, run.said
    return run


def failed(run, message):
    assert run.outcome == "failed", run.said
    assert message in run.said
    return run


def ask_service(site, person, method, path, body=None):
    """Call the isolation service with a person's token, and return its answer."""
    answers = []

    def call():
        token = f"Bearer {layout.token(person)}"
        answers.append(site.site.service.ask(method, f"/v1/{path}", body and json.dumps(body), token))

    site.site.scheduler.finish(site.site.scheduler.spawn(site.site.world, call))
    ((status, answer),) = answers
    assert status == 200, answer
    return json.loads(answer)


def _prefixed(variables):
    return {f"enclave_{key}": value for key, value in variables.items()}


class Enclave:
    """Settings are given without their prefix, `enclave_`. By default it has a member for each node of `placement`."""

    def __init__(self, site, name, *placement, person="ann", **more):
        self.site, self.name, self.person = site, name, person
        self.project, self._controller = layout.PEOPLE[person], site.site.people[person]
        self.folder = self._controller.folder(name)
        self.variables = settings(name, len(placement)) | _prefixed({"placement": list(placement), **more})

    def run(self, action, fault=None, **more):
        return self.site.run(self.person, f"enclave_{action}", fault, **(self.variables | _prefixed(more)))

    @property
    def status(self):
        return self._controller.read(self.name, "status.json")

    @property
    def record(self):
        return self._controller.read(self.name, "enclave.json")

    @property
    def wanted(self):
        """The variables with which the timer runs a create."""
        return self._controller.read(self.name, "wanted.json")

    @property
    def placed(self):
        return {one["name"]: (one["node"], one["trust"]) for one in self.status["members"]}

    def system(self, number=1):
        """The running system of a member, by its number, or by its group and number. Each boot is a new object."""
        (found,) = (one for one in self.site.site.systems() if one.name == f"{self.name}-{number}")
        return found
