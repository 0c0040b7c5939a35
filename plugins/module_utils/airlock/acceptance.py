"""Shows a tenant what the provider publishes for some nodes, and records that it accepts exactly that."""

import base64
import json
from collections.abc import Mapping
from typing import Any

from .. import check_mode, files, values
from ..client import node_names
from ..client.home import own_folder
from ..client.site import Site
from ..errors import BoltedError
from ..evidence import baseline_logs
from ..judge import explain
from ..judge.policy import BASELINE_PCRS, Baseline
from . import tenant_trust


def _lines(name: str, new: dict[str, Any], old: dict[str, Any] | None, logs: explain.Logs, preview: bool) -> list[str]:
    def mark(known: bool) -> str:
        return "" if known or not old else "  (CHANGED)"

    news = "not accepted yet" if preview else "accepted again" if old else "accepted"
    lines = [f"{name}: {'accepted already' if old == new else news}"]
    earlier = baseline_logs.parsed(old["baselines"] if old else [])
    digest = files.sha256(base64.b64decode(new["ek"]))
    lines.append(f"  endorsement key, SHA-256 {digest}{mark(bool(old and old['ek'] == new['ek']))}")
    for number, published in enumerate(new["baselines"], 1):
        baseline = Baseline.parse(published, f"a published baseline of {name}")
        for pcr, value in baseline.pcrs.items():
            known = any(one.pcrs[pcr] == value for one in earlier)
            lines.append(f"  baseline {number}, PCR {pcr} {value} {BASELINE_PCRS[pcr]}{mark(known)}")
        more = [*explain.comparison(earlier, baseline, logs), *explain.allowances(baseline, logs, earlier)]
        lines += [f"  baseline {number}, {line}" for line in more]
    return lines


def _changes(known: Mapping[str, Any], offered: Mapping[str, Any]) -> tuple[list[str], str]:
    """Return the accepted nodes whose values have changed, and a digest of their new values."""
    changed = {name: new for name, new in sorted(offered.items()) if known.get(name, new) != new}
    return list(changed), files.sha256(json.dumps(changed, sort_keys=True).encode())


def accept(site: Site, given: object, preview: bool = False, digest: str | None = None) -> bool:
    names, nodes = values.nodes(given, "a node in node_accept_nodes"), site.service.nodes()
    if not names:
        raise BoltedError("node_accept_nodes must name the nodes to accept: node_list shows them")
    node_names.check(names, nodes, "node_accept_nodes")
    if hidden := [name for name in names if nodes[name].state == "unavailable"]:
        raise BoltedError(
            f"only free nodes and your own can be accepted, so nothing was: leave out {', '.join(hidden)} for now"
        )
    if bare := [name for name in names if not (nodes[name].ek and nodes[name].baselines)]:
        raise BoltedError(f"no key and baseline are published for {', '.join(bare)}, so nothing was accepted")
    consent = tenant_trust.Consent(site.config)
    altered, needed = _changes(consent.nodes, {name: tenant_trust.published(nodes[name]) for name in names})
    if altered and not preview and (digest or "").strip().lower() != needed:
        since = "previewed" if digest else "accepted"
        raise BoltedError(
            f"the published values of {', '.join(altered)} have changed since you {since} them, so nothing was "
            "accepted. Look at them with -e node_accept_preview=true, and give the node_accept_digest that it prints"
        )
    # The provider drops the events of a baseline that it has withdrawn, so the tenant keeps those that it accepted.
    paths = {name: own_folder(site.config.name) / f"logs/{name}.json" for name in names}
    lines, kept = [], {}
    for name, path in paths.items():
        new, logs = tenant_trust.published(nodes[name]), baseline_logs.fetch(site, name)
        logs += baseline_logs.decode(files.read_document(path).get("logs")) if path.exists() else []
        lines += _lines(name, new, consent.nodes.get(name), explain.Logs(logs), preview or check_mode.active)
        if consent.nodes.get(name) != new and not preview:
            check_mode.skips(f"accept {name}")
        kept[path], consent.nodes[name] = baseline_logs.needed(logs, baseline_logs.parsed(new["baselines"])), new
    changed = not preview and consent.save()
    for path in () if preview else kept:
        files.write_document(path, {"logs": baseline_logs.encode(kept[path])})
    for line in lines:
        site.say(line)
    if altered and preview:
        site.say(f"To accept these changes, run this again with no preview and -e node_accept_digest={needed}")
    return changed
