"""The lab's commands. The scripts in lab/ and the Makefile call them."""

import os
import signal
import sys
from typing import NoReturn

from . import boards, controller, faults, plan, switches
from .paths import LabError, node_folder

USAGE = {
    "run-as": "lab/run-as PROJECT COMMAND...",
    "fault": "lab/fault NODE|SWITCH KIND",
    "board": "lab/board NODE [WAY...]",
    "ssh": "lab/ssh HOST [COMMAND...]",
    "switch-config": "lab/switch-config",
}


def _become(command: list[str], environment: dict[str, str]) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execvpe(command[0], command, environment)


def main(arguments: list[str]) -> None:
    match arguments:
        case ["run-as", project, first, *rest]:
            environment = controller.environment(project)
            environment.pop("PYTHONPATH")
            if caller := environment.pop("CALLER_PYTHONPATH"):
                environment["PYTHONPATH"] = caller
            _become([*controller.in_network("controller"), "--", first, *rest], environment)
        case ["fault", node, kind]:
            faults.inject(node, kind)
        case ["board", node, *ways]:
            controller.pid()
            plan.node(node)
            if plan.is_light(node):
                raise LabError(f"{node} has no board: choose a QEMU node")
            boards.fit(node_folder(node), ways)
        case ["platforms"]:
            from . import platforms

            platforms.fill()
        case ["release"]:
            from . import release

            release.fill()
        case ["backports"]:
            from . import backports

            backports.fill()
        case ["kernel" | "netbox" | "promtool" as name]:
            from . import extras

            getattr(extras, name)()
        case ["gateway"]:
            from . import caches

            caches.gateway_image()
        case ["ironic"]:
            from .ironic import roots

            roots.fill()
        case ["workloads"]:
            from . import workloads

            workloads.fill()
        case ["cluster"]:
            from . import cluster

            cluster.fill()
        case ["ssh", host, *command]:
            _become([*controller.on_host(host), *command], dict(os.environ))
        case ["bench", *parts]:
            if "ironic" in parts:  # The lab has no route out.
                main(["ironic"])
            _become(
                [*controller.in_network("controller"), sys.executable, "-P", "-m", "emulator.bench", *parts],
                dict(os.environ),
            )
        case ["scenarios", *options]:
            from .suite import command as suite

            sys.exit(suite.main(options))
        case ["switch-config"]:
            for switch in plan.hosts("switches"):
                print(f"# {switch.name}\n{switches.configuration(switch.name)}")
        case ["up", "--for", "tests" | "demo" | "upgrade" as purpose]:
            from . import lifecycle

            lifecycle.up(purpose)
        case ["up" | "down" | "go" | "extras" | "newest" | "stock" | "machines" as command]:
            from . import caches, extras, lifecycle, machines, stock  # these load the collection, which is slow

            if command == "go":
                print(caches.go())
            else:
                fills = {"extras": extras.fill, "newest": extras.newest, "stock": stock.fill, "machines": machines.fill}
                {"up": lifecycle.up, "down": lifecycle.down, **fills}[command]()
        case _:
            raise LabError("usage: " + USAGE.get("".join(arguments[:1]), " | ".join(USAGE.values())))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except LabError as error:
        sys.exit(f"lab: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
