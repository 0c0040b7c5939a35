"""The command line of the fake tgt: what tgtadm accepts, and what it prints."""

import errno
from contextlib import suppress

from .ceph import Access, CephError

FAILED, TIMED_OUT = 22, 124

TARGET = """\
Target {tid}: {name}
    System information:
        Driver: iscsi
        State: ready
    I_T nexus information:
{sessions}\
    LUN information:
{units}\
    Account information:
{users}\
    ACL information:
{rules}\
"""
SESSION = """\
        I_T nexus: {0.number}
            Initiator: {0.initiator_name} alias: none
            Connection: 0
                IP Address: {0.address}
"""
UNIT = """\
        LUN: {lun}
            Type: {kind}
            SCSI ID: IET     {tid:04x}{lun:04x}
            SCSI SN: beaf{tid}{lun}
            Size: {megabytes} MB, Block size: {block}
            Online: Yes
            Removable media: No
            Prevent removal: No
            Readonly: {readonly}
            SWP: No
            Thin-provisioning: No
            Backing store type: {store}
            Backing store path: {path}
            Backing store flags:\x20
"""
CONTROLLER = {"lun": 0, "kind": "controller", "megabytes": 0, "block": 1, "readonly": "No", "store": "null"}


class Failure(Exception):
    """The daemon refused. The text is tgtadm's."""


def run(tgt, arguments):
    words = iter(arguments)
    options = {word.removeprefix("--"): word == "--force" or next(words) for word in words}
    mode, operation = options["mode"], options["op"]
    if operation != "show":
        tgt.edge(f"tgtadm {mode} {operation}")
    command = COMMANDS[mode, operation]
    if not tgt.stalled.requests:
        try:
            return 0, command(tgt, options) or "", ""
        except Failure as failure:
            return FAILED, "", f"tgtadm: {failure}\n"
        except CephError:
            pass

    def later():
        with suppress(Failure):
            command(tgt, options)

    if operation != "show":
        # The main loop finishes this before it hears that any initiator's command is done.
        tgt.stalled.hold(later, urgent=True)
    return TIMED_OUT, "", ""


def _target(tgt, options):
    if int(options["tid"]) not in tgt.targets:
        raise Failure("can't find the target")
    return tgt.targets[int(options["tid"])]


def _unit(tgt, options):
    luns = _target(tgt, options).luns
    if int(options["lun"]) not in luns:
        raise Failure("can't find the logical unit")
    return luns[int(options["lun"])]


def _user(tgt, options):
    if options["user"] not in tgt.accounts:
        raise Failure("can't find the account")
    return options["user"]


def _lines(indent, items):
    return "".join(f"{' ' * indent}{item}\n" for item in items)


def show_targets(tgt, options):
    return "".join(
        TARGET.format(
            tid=tid,
            name=target.name,
            sessions="".join(map(SESSION.format, target.sessions)),
            units=UNIT.format(tid=tid, path=None, **CONTROLLER) + _show_units(tid, target),
            users=_lines(8, target.users),
            rules=_lines(8, [*target.addresses, *target.initiator_names]),
        )
        for tid, target in sorted(tgt.targets.items())
    )


def _show_units(tid, target):
    return "".join(
        UNIT.format(
            tid=tid,
            lun=lun,
            kind="disk",
            megabytes=(unit.size + 500_000) // 1_000_000,
            block=512,
            readonly="Yes" if unit.readonly else "No",
            store="rbd",
            path=unit.path,
        )
        for lun, unit in sorted(target.luns.items())
    )


def new_target(tgt, options):
    tid, name = int(options["tid"]), options["targetname"]
    if tid in tgt.targets or any(target.name == name for target in tgt.targets.values()):
        raise Failure("this target already exists")
    tgt.add_target(tid, name)


def delete_target(tgt, options):
    """Units go from the highest number down. One with a command in flight stops that, even with --force."""
    target = _target(tgt, options)
    if target.sessions and "force" not in options:
        raise Failure("this target is still active")
    for lun in sorted(target.luns, reverse=True):
        if target.luns[lun].in_flight.requests:
            raise Failure("this logical unit is still active")
        target.luns[lun].access.writing()  # To Ceph, giving up a watch is a write.
        target.luns.pop(lun).close()
    target.close()
    del tgt.targets[int(options["tid"])]


def _access_list(tgt, options):
    target = _target(tgt, options)
    if "initiator-name" in options:
        return target.initiator_names, options["initiator-name"]
    return target.addresses, options["initiator-address"]


def bind_target(tgt, options):
    rules, rule = _access_list(tgt, options)
    if rule in rules:
        raise Failure("this access control rule already exists")
    rules.append(rule)


def unbind_target(tgt, options):
    rules, rule = _access_list(tgt, options)
    if rule not in rules:
        raise Failure("this access control rule does not exist")
    rules.remove(rule)


def new_unit(tgt, options):
    target, lun, path = _target(tgt, options), int(options["lun"]), options["backing-store"]
    if lun == 0 or lun in target.luns:
        raise Failure("this logical unit number already exists")
    user = dict(pair.split("=") for pair in options["bsopts"].split(";"))["id"]
    pool, _, name = path.partition("/")
    try:
        tgt.cluster.reach()
        if user not in tgt.cluster.users:
            raise Failure("unknown error")
        if pool not in tgt.cluster.pools or name not in tgt.cluster.pools[pool].images:
            raise Failure("invalid request")
        access = Access(tgt.cluster, user, tgt.cluster.pools[pool])
        access.writing()  # tgt takes a watch on the image, even for a unit that will be read-only.
    except CephError as error:
        if error.errno == errno.ETIMEDOUT:
            raise
        raise Failure("invalid request") from None
    tgt.add_unit(target, lun, access, path, access.pool.images[name])


def update_unit(tgt, options):
    unit, parameters = _unit(tgt, options), dict(pair.split("=") for pair in options["params"].split(","))
    if "readonly" in parameters:
        unit.readonly = parameters["readonly"] == "1"


def show_accounts(tgt, options):
    return "Account list:\n" + _lines(4, reversed(tgt.accounts)) if tgt.accounts else ""


def new_account(tgt, options):
    if options["user"] in tgt.accounts:
        raise Failure("this account already exists")
    tgt.accounts[options["user"]] = options["password"]


def delete_account(tgt, options):
    """A target that loses its last account is open to all that its access lists admit."""
    user = _user(tgt, options)
    del tgt.accounts[user]
    for target in tgt.targets.values():
        if user in target.users:
            target.users.remove(user)


def bind_account(tgt, options):
    target, user = _target(tgt, options), _user(tgt, options)
    if user in target.users:
        raise Failure("this account already exists")
    target.users.append(user)


COMMANDS = {
    ("target", "show"): show_targets,
    ("target", "new"): new_target,
    ("target", "delete"): delete_target,
    ("target", "bind"): bind_target,
    ("target", "unbind"): unbind_target,
    ("logicalunit", "new"): new_unit,
    ("logicalunit", "update"): update_unit,
    ("account", "show"): show_accounts,
    ("account", "new"): new_account,
    ("account", "delete"): delete_account,
    ("account", "bind"): bind_account,
}
