"""Check a site's inventory and prepare its secrets."""

from typing import Any

from ..module_utils import check_mode, values, variables
from ..module_utils.errors import counted
from ..module_utils.site import ceph, fences, identity, inventory, machines, netbox, prepare, summary
from ..module_utils.site.state import StateFolder
from ..modules.site_state import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result

# Of the variables that each kind of host takes.
PREFIXES = {
    "switches": ["switch_"], "isolation": ["isolation_"], "ceph": ["ceph_"], "filers": ["filer_host_"],
    "gateways": ["gateway_"], "gateway_hosts": ["gateway_host_", "switch_"],
}  # fmt: skip


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def check_names(self, task_vars: dict[str, Any]) -> None:
        variables.check(task_vars, ["site_"])
        for kind, names in self._task.args["groups"].items():
            for name in names:
                variables.check(task_vars["hostvars"][name], PREFIXES[kind])

    def perform(self, arguments: dict[str, Any]) -> Result:
        settings, by_key = arguments["settings"], arguments["variables"]
        hosts = {
            kind: {name: {key: by_host[name] for key, by_host in by_key.items()} for name in names}
            for kind, names in arguments["groups"].items()
        }
        site, folder = inventory.parse(settings, hosts), StateFolder(self.path(arguments["folder"]))
        netbox.check_nothing_is_lost(settings["netbox"], settings["remove_nodes"], site, folder)
        ceph.keep_shares(folder, site)
        for port, user in summary.new_ports(site, folder.root / "isolation/site.json").items():
            check_mode.skips(f"shut {port}, which has {user}")
        logins = inventory.logins(hosts["gateways"])
        machines.check_moves(folder, site)
        identities = identity.settle(folder, site, logins, settings["adopt"])
        if arguments["prune"]:
            machines.accept_renewals(folder)
        machines.settle(folder, site, identities, None if arguments["prune"] else settings["reinstall"])
        if arguments["prune"]:
            identity.note_departures(folder, site, identities)
            folder.prune(site)
        else:
            for project in folder.rotate(site, settings["rotate"]):
                self.warn(f"Somebody has left {project}, so its shared keys are new: give everybody there a new bundle")
        timers = {key: int(settings[key]) for key in ("airlock_timeout", "audit_interval")}
        addresses = {kind: {name: one["ansible_host"] for name, one in found.items()} for kind, found in hosts.items()}
        public = prepare.prepare(folder, site, addresses, timers, identities)
        fences.write(folder, site, logins, machines.places(folder, site))
        if "ceph/setup.sh" in folder.written and not check_mode.active:
            self.warn(
                f"Old Ceph keys work, and new ones do not, until its administrator runs {folder.root}/ceph/setup.sh"
            )
        if folder.written:
            check_mode.skips(f"write {counted(len(folder.written), 'file')} in {folder.root}")
        if (folder.written or check_mode.active) and not arguments["prune"]:
            self.say(*summary.lines(site))
        return {"changed": folder.changed, "site": public | {"reinstall": list(values.words(settings["reinstall"]))}}
