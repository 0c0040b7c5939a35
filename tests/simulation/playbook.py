"""Runs the collection's own playbooks and action plugins, with as little of Ansible as their tasks need."""

import importlib
import json
from functools import cache
from pathlib import Path

import yaml
from jinja2 import ChainableUndefined, Environment

from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.plugin_utils import controller
from support import CHECKOUT

COLLECTION, BUILTIN = "bolted.metal.", "ansible.builtin."
KEYWORDS = {"name", "when", "register", "vars", "loop", "loop_control", "changed_when", "throttle"}
JINJA = Environment(undefined=ChainableUndefined)
JINJA.filters |= {"expanduser": str, "realpath": str}
JINJA.globals |= {"query": lambda *_: [], "ansible_version": {"full": "simulated"}}


class TaskFailed(Exception):
    pass


@cache
def _load(path):
    return yaml.safe_load(path.read_text()) if path.exists() else {}


@cache
def _expression(text):
    return JINJA.compile_expression(text)


@cache
def _template(text):
    return JINJA.from_string(text)


@cache
def action(name):
    """Return an action plugin that needs no Ansible around it, and the defaults of its arguments."""
    plugin = importlib.import_module(f"ansible_collections.bolted.metal.plugins.action.{name}").ActionModule

    class Detached(plugin):
        def __init__(self, playbook, say):
            self.playbook, self.warn = playbook, say
            self.say = lambda *lines: [say(line) for line in lines]

    return Detached, {key: option.get("default") for key, option in controller._options(plugin.documentation).items()}


class Playbook:
    """One run of ansible-playbook. `number` stands for its process id, and `say` takes what it prints."""

    def __init__(self, number, say, variables):
        self._number, self._say = number, say
        # The simulated TPMs have no certificates.
        self._variables = {"node_enrol_ek_roots": "unchecked", **variables, "ansible_check_mode": False}
        self._folder, self.results = Path(), {}

    def run(self, name):
        (play,) = (one for one in _load(CHECKOUT / f"playbooks/{name}.yml") if one["hosts"] == "localhost")
        (imported,) = filter(None, (task.get(BUILTIN + "import_role") for task in play["tasks"]))
        self.role(imported, {})

    def role(self, chosen, given):
        outer, role = (self._variables, self._folder), CHECKOUT / "roles" / chosen["name"].removeprefix(COLLECTION)
        variables = self._variables | given
        settings = {key: value for key, value in variables.items() if key.startswith("enclave_")}
        self._variables = _load(role / "defaults/main.yml") | variables | {"__enclave_settings": settings}
        self._folder = role / "tasks"
        try:
            self._include(f"{chosen.get('tasks_from', 'main')}.yml")
        finally:
            self._variables, self._folder = outer

    def perform(self, name, /, **arguments):
        """Run one action plugin."""
        plugin, defaults = action(name)
        try:
            result = plugin(self._number, self._say).perform(defaults | json.loads(json.dumps(arguments)))
        except (BoltedError, OSError) as error:
            raise TaskFailed(str(error)) from None
        if result.get("failed"):
            raise TaskFailed(result["msg"])
        self.changed, self.results[name] = self.changed or bool(result.get("changed")), result
        return result

    changed = False

    def _value(self, value):
        if isinstance(value, dict):
            return {key: self._value(one) for key, one in value.items()}
        if not (isinstance(value, str) and "{{" in value):
            return value
        if value.startswith("{{") and value.endswith("}}") and value.count("{{") == 1:
            return _expression(value[2:-2])(self._variables)
        return _template(value).render(self._variables)

    def _include(self, file):
        if file != "stats.yml":  # which only hands status.json to Ansible
            self._tasks(_load(self._folder / Path(file)))

    def _tasks(self, tasks):
        for task in tasks:
            self._variables |= self._value(task.get("vars", {})) if BUILTIN + "include_role" not in task else {}
            if "when" in task and not _expression(task["when"])(self._variables):
                continue
            if "block" in task:
                self._block(task)
            elif "loop" in task:
                for item in self._value(task["loop"]):
                    self._variables[task.get("loop_control", {}).get("loop_var", "item")] = item
                    self._task(task)
            else:
                self._task(task)

    def _block(self, task):
        """Unlike `finally`, `always` does not run in a playbook that has been killed."""
        try:
            self._rescued(task)
        except TaskFailed as failure:
            self._say(str(failure))
            self._tasks(task.get("always", []))
            raise
        self._tasks(task.get("always", []))

    def _rescued(self, task):
        try:
            self._tasks(task["block"])
        except TaskFailed as failure:
            if "rescue" not in task:
                raise
            self._say(str(failure))
            self._variables["ansible_failed_result"] = {"msg": str(failure)}
            self._tasks(task["rescue"])

    def _task(self, task):
        (module,) = task.keys() - KEYWORDS
        arguments = self._value(task[module])
        if module.startswith(COLLECTION):
            self._variables[task.get("register")] = self.perform(module.removeprefix(COLLECTION), **arguments)
            self._variables.pop(None, None)
        elif module in (BUILTIN + "include_tasks", BUILTIN + "import_tasks"):
            self._include(arguments)
        elif module == BUILTIN + "include_role":
            self.role(arguments, self._value(task.get("vars", {})))
        elif module == BUILTIN + "debug":
            self._say(str(arguments["msg"]))
        elif module == BUILTIN + "fail":
            raise TaskFailed(arguments["msg"])
        elif module not in (BUILTIN + "add_host", BUILTIN + "set_fact"):
            raise NotImplementedError(f"the simulated site does not run {module}")
