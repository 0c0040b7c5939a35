"""The public interface, as the tree has it now. `python -m support.interface` writes docs/reference.md from it."""

import importlib
import re
from functools import cache
from pathlib import Path

import yaml

from ansible_collections.bolted.metal.plugins.module_utils.site import machine_entry, node_entry, project_entry

from . import CHECKOUT

PLUGINS = "ansible_collections.bolted.metal.plugins"
MODULES = {
    "enclave_info": "[describes the project's enclaves](tenant.md#what-the-project-has), or one of them",
    "node_info": "lists the nodes that the project has or may take",
    "image_info": "lists the images that the project has or may take",
    "eventlog_info": "[reads a TPM event log](evidence.md#read-an-event-log)",
}
# The public roles that have no playbook, since they are applied to members.
ON_MEMBERS = ("container", "guest")
# What the provider sets in its inventory, among what site_deploy passes to these roles.
INVENTORY = ("site", "switch", "ceph", "gateway", "gateway_host", "filer_host")
PASSED = {
    "switch_site", "ceph_site", "ceph_monitors", "filer_host_site", "gateway_service", "gateway_ceph", "gateway_mtu",
    "gateway_login_keys", "gateway_retired_keys", "gateway_host_site",
}  # fmt: skip
# The keys within the inventory's large variables. The provider's guide describes them.
INVENTORY_KEYS = {
    "site_nodes": [
        *("mac", "switch", "port", *node_entry.NODE_KEYS),
        *(f"bmc.{key}" for key in ("address", "username", "password", *node_entry.BMC_KEYS)),
    ],
    "site_projects": ["gateway", "switch", "port", *project_entry.PROJECT_KEYS],
    "site_machines": ["addresses", *machine_entry.SITE_KEYS],
}
# Public names that are in no argument spec. To add one there would change which variables the roles accept.
OTHERS = yaml.safe_load(Path(__file__).with_name("interface.yml").read_bytes())


@cache
def entry_points(role):
    return yaml.safe_load((CHECKOUT / f"roles/{role}/meta/argument_specs.yml").read_bytes())["argument_specs"]


@cache
def playbooks():
    """The role and entry point that the controller runs for each, or None if it is a deploy, which has many."""
    found = {}
    for path in sorted(CHECKOUT.glob("playbooks/*.yml")):
        plays = yaml.safe_load(path.read_bytes())
        last = plays[0 if path.stem == "project_retire" else -1]  # whose later plays are a deploy and what follows it
        is_one_role = last["hosts"] == "localhost" and not path.stem.endswith(("_deploy", "_preflight"))
        call = last["tasks"][0]["ansible.builtin.import_role"] if is_one_role else None
        found[path.stem] = call and (call["name"].rpartition(".")[2], call.get("tasks_from", "main"))
    return found


def inventory_variables():
    options = {name: one for role in INVENTORY for name, one in entry_points(role)["main"]["options"].items()}
    options["switch_driver"] = entry_points("switch")["apply"]["options"]["switch_driver"]
    options |= {name: {"description": text} for name, text in OTHERS["inventory"].items()}
    return {name: options[name] for name in sorted(options.keys() - PASSED)}


def hooks():
    """Each variable that names a file of the tenant's tasks, with the variables that the role gives to those tasks."""
    found = {}
    for path in sorted(CHECKOUT.glob("roles/enclave/tasks/*.yml")):
        for task in yaml.safe_load(path.read_bytes()):
            if hook := re.match(r"\{\{ __enclave_plan.hooks.(\w+)", task.get("ansible.builtin.include_tasks", "")):
                found[f"enclave_{hook[1]}"] = list(task["vars"])
    return found


def plugin(path):
    """The options that a public plugin takes, and the results that it returns."""
    module = importlib.import_module(f"{PLUGINS}.{path}")
    described = yaml.safe_load(module.DOCUMENTATION)
    options = described["options"]
    if "bolted.metal.site" in described.get("extends_documentation_fragment", ()):
        site = importlib.import_module(f"{PLUGINS}.doc_fragments.site").ModuleDocFragment
        options |= yaml.safe_load(site.DOCUMENTATION)["options"]
    return options, dict(_flat(yaml.safe_load(getattr(module, "RETURN", "{}"))))


def _flat(results, prefix=""):
    for name, one in results.items():
        yield prefix + name, one
        yield from _flat(one.get("contains", {}), f"{prefix}{name}[].")


def names():
    """The lines of tests/promises/public.txt, except for those of the isolation service's API."""
    found = {f"inventory {name}" for name in inventory_variables()}
    found |= {f"inventory {name} key {key}" for name, keys in INVENTORY_KEYS.items() for key in keys}
    for playbook, place in playbooks().items():
        found.add(f"playbook {playbook}")
        if place:
            found |= {f"role {' '.join(place)} {name}" for name in entry_points(place[0])[place[1]]["options"]}
    found |= {f"role {role} main {name}" for role in ON_MEMBERS for name in entry_points(role)["main"]["options"]}
    found |= {f"playbook gateway_deploy takes {name}" for name in OTHERS["gateway_deploy"]}
    found |= {f"hook {hook} sees {name}" for hook, seen in hooks().items() for name in seen}
    plugins = {f"module {name}": f"modules.{name}" for name in MODULES}
    plugins |= {f"inventory {name}": f"inventory.{name}" for name in ("enclave", "netbox")}
    for prefix, path in plugins.items():
        options, results = plugin(path)
        found |= {f"{prefix} takes {name}" for name in options}
        found |= {f"{prefix} returns {name}" for name in results}
    for part in ("inventory group", "inventory enclave sets", "result", "environment", "status.json"):
        found |= {f"{part} {name}" for name in OTHERS[part]}
    return found


def _marked(text):
    """Put code marks around the names and the {key, key} forms in a plain description."""
    text = re.sub(r"\b[CO]\((\w+)\)", r"\1", text)
    return re.sub(r"\{[^}]*\}|(?<![\w/.])[A-Za-z]+(?:_[A-Za-z]+)+(?:\.images)?\b", r"`\g<0>`", text)


def _table(heading, rows):
    lines = [f"| {' | '.join(heading)} |", "|---" * len(heading) + "|"]
    lines += [f"| `{name}` | {' | '.join([*middle, _marked(meaning)])} |" for name, *middle, meaning in rows]
    return "\n".join(lines)


def _default(option):
    if option.get("required"):
        return "required"
    if option.get("default") in (None, "", [], {}):
        return ""
    return f"`{yaml.safe_dump([option['default']], default_flow_style=True).strip()[1:-1]}`"


def _options(options, kind="Variable"):
    rows = [(name, _default(one), one["description"]) for name, one in options.items()]
    return _table((kind, "Default", "Meaning"), rows)


def _others(part, kind="Variable"):
    return _table((kind, "Meaning"), OTHERS[part].items())


def _playbooks():
    for playbook, place in playbooks().items():
        if place:
            role, entry = place
            spec, tasks_from = entry_points(role)[entry], "" if entry == "main" else f", with `tasks_from: {entry}`"
            yield f"## {playbook}"
            yield f"{_marked(spec['description'])} The playbook runs the role `{role}`{tasks_from}."
            yield _options(spec["options"])
    for role in ON_MEMBERS:
        spec = entry_points(role)["main"]
        yield from (f"## The role {role}", _marked(spec["description"]), _options(spec["options"]))


def _hooks():
    rows = [
        (name, ", ".join(f"`{hook}`" for hook, seen in hooks().items() if name in seen), meaning)
        for name, meaning in OTHERS["hook"].items()
    ]
    return _table(("Variable", "Set for the tasks in", "Meaning"), rows)


def _modules():
    for name, job in MODULES.items():
        options, results = plugin(f"modules.{name}")
        yield f"## The module {name}"
        yield f"`bolted.metal.{name}` {job}. It changes nothing."
        yield _options(options, "Option")
        yield _table(("Result", "Meaning"), [(name, one["description"]) for name, one in results.items()])


def reference():
    paragraphs = [
        "# Reference",
        "<!-- `make reference` writes this page, from the roles' argument specs and tests/support/interface.yml. -->",
        "This page lists every playbook and variable, and then [the variables of hooks](#hooks), "
        "[the inventory plugin](#the-inventory-plugin), [the public modules](#the-module-enclave_info), "
        "[results](#results), [environment variables](#environment-variables) and "
        "[the fields of `status.json`](#statusjson). [The glossary](glossary.md) explains the terms, and "
        "[Limits](limits.md) gives the largest values.",
        "Run a playbook as `ansible-playbook bolted.metal.NAME`. "
        "`ansible-doc -t role bolted.metal.ROLE` shows the variables of its role too, with an example.",
        *_playbooks(),
        "## site_deploy and site_preflight",
        "`site_deploy` deploys a site, and `site_preflight` checks its servers beforehand. Both read the provider's "
        "inventory. [The provider's guide](provider.md#2-describe-the-site) lists the keys within `site_nodes` and "
        "`site_projects`. Every host needs an `ansible_host`, the address by which the other hosts reach it.",
        _others("inventory group", "Group"),
        _options(inventory_variables()),
        "## gateway_deploy",
        "Installs a project's gateway, and restores this controller's enclaves on it. It finds the gateway in your "
        "project bundle, or in [your description of your own gateway](sealed.md#1-attach-your-own-gateway).",
        _others("gateway_deploy"),
        "## Hooks",
        "[Your own tasks](tenant.md#your-own-tasks) can use these variables.",
        _hooks(),
        "## The inventory plugin",
        "`bolted.metal.enclave` [lists the admitted members](tenant.md#your-own-playbooks) of your enclaves. "
        "The name of its file must end in `bolted.yml` or `bolted.yaml`.",
        _options(plugin("inventory.enclave")[0], "Option"),
        "The plugin sets these variables for each member, besides those with which Ansible logs in.",
        _others("inventory enclave sets"),
        "## The inventory plugin for NetBox",
        "`bolted.metal.netbox` [describes a site's nodes and cabling](inventory-sources.md#netbox). "
        "The name of its file must end in `netbox.yml` or `netbox.yaml`.",
        _options(plugin("inventory.netbox")[0], "Option"),
        *_modules(),
        "## Results",
        "Some playbooks leave their results for later tasks, or for [later jobs](automation.md#awx-and-ci).",
        _others("result", "Name"),
        "## Environment variables",
        _others("environment"),
        "## status.json",
        "Each enclave's status is in `$BOLTED_HOME/enclaves/NAME/status.json`. In this table, `members[].name` means "
        "the field `name` of each entry in the list `members`. [Formats](formats.md#statusjson) has an example, and "
        "says what each value of `trust` means.",
        _others("status.json", "Field"),
    ]
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    (CHECKOUT / "docs/reference.md").write_text(reference())
