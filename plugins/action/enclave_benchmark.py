"""Measure enclaves on their own members."""

from typing import Any

from ..module_utils import values
from ..module_utils.enclave.commands import benchmark
from ..module_utils.errors import BoltedError
from ..modules.enclave_benchmark import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result

PREFIX = "enclave_benchmark_"


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        jobs = values.names(arguments["jobs"], f"{PREFIX}jobs")
        request = benchmark.Request(
            enclaves=values.names(arguments["enclaves"], f"{PREFIX}enclaves"),
            jobs=[values.choice(job, f"{PREFIX}jobs", benchmark.TOOLS) for job in jobs],
            command=(arguments["command"] or "").strip(),
            folder=arguments["folder"].strip(),
            size=values.size(arguments["size"], f"{PREFIX}size"),
            seconds=values.number(arguments["seconds"], f"{PREFIX}seconds", 1, 3600),
            rounds=values.number(arguments["rounds"], f"{PREFIX}rounds", 1, 100),
        )
        if not request.enclaves:
            raise BoltedError(f"say what to measure with enclave_name, or what to compare with {PREFIX}enclaves")
        if not (request.jobs or request.command):
            raise BoltedError(f"there is nothing to measure: give {PREFIX}jobs or {PREFIX}command")
        return benchmark.run(request, self.path(arguments["file"]) if arguments["file"] else None, self.say)
