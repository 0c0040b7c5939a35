"""Connects a switch driver to its switch."""

import json
import re
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml
from ansible.errors import AnsibleError
from ansible.module_utils.connection import Connection, ConnectionError
from ansible.plugins.action import ActionBase

from ..module_utils.switch import cli, config, converge, ovs
from ..module_utils.switch.model import Driver, Rejected, SwitchError, Wanted
from ..modules.switch_state import DOCUMENTATION

# The vendors' own patterns match anywhere, so a port's description could pass for an error.
REFUSAL = r"(?m)^(% ?(Invalid|Incomplete|Ambiguous|Error|Unavailable|Bad|Authoriz)|Command (rejected|authoriz)).*"
SSH_FAILED = 255


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _, arguments = self.validate_argument_spec(yaml.safe_load(DOCUMENTATION)["options"])
        try:
            driver = self._driver(arguments)
            wanted = Wanted.parse(json.loads(json.dumps(arguments["wanted"])), driver.channel_prefix)
            report = (converge.inspect if self._task.check_mode else converge.apply)(driver, wanted)
            result = {"changed": bool(report.sent), "report": asdict(report)}
        except (SwitchError, ConnectionError, AnsibleError) as error:
            result = {"failed": True, "msg": " ".join(str(error).split())}
        if arguments["report"]:
            Path(arguments["report"]).write_text(json.dumps(result))
        return result

    def _driver(self, arguments: dict[str, Any]) -> Driver:
        if arguments["driver"] == "ovs":
            return ovs.Ovs(arguments["bridge"], self._vsctl)
        self._cli = Connection(self._connection.socket_path)
        self._cli.set_option("terminal_stderr_re", [{"pattern": REFUSAL}])
        return cli.Cli(config.DIALECTS[arguments["driver"]], self._show, self._configure)

    def _vsctl(self, arguments: list[str]) -> str:
        done = self._low_level_execute_command(shlex.join(["ovs-vsctl", "--timeout=30", *arguments]), sudoable=False)
        if done["rc"]:
            raise (SwitchError if done["rc"] == SSH_FAILED else Rejected)(done["stderr"].strip())
        return str(done["stdout"])

    def _show(self, command: str) -> str:
        try:
            return str(self._cli.get(command))
        except ConnectionError as error:
            raise _refusal(error) from None

    def _configure(self, lines: list[str]) -> None:
        try:
            self._cli.edit_config(candidate=lines)
        except ConnectionError as error:
            refusal = _refusal(error)
            if isinstance(refusal, Rejected) and "(config" in str(self._cli.get_prompt()):
                self._cli.get("end")
            raise refusal from None


def _refusal(error: Exception) -> SwitchError:
    said = re.search(REFUSAL, str(error).replace(r"\r\n", "\n"))  # network_cli quotes the bytes that it got
    return Rejected(said[0].strip()) if said else SwitchError(str(error))
