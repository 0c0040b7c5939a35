"""What an enclave's members may run, and who would fail that."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ... import files, values
from ...airlock.airlocks import THREADS
from ...client.agent import WATCH_PORT, Agent, NoAnswer
from ...client.site import Site
from ...client.warden.arguments import Watch
from ...errors import BoltedError, not_none, printable
from ...image import contents
from ...judge import runtime
from ...judge.reader import BadEvidence
from ..member import disks
from ..request import user_data
from ..request.spec import Spec
from ..state import record
from ..state.enclave import Enclave
from ..state.member import Member

FILE = "allowlist.json"
READERS = {"files": contents.of_tree, "packages": contents.of_package, "containers": contents.of_container}
SUFFIXES = {"packages": "*.deb", "containers": "*.tar"}
MAX_DIGESTS = 800_000
SHOWN = 10


def _of_images(site: Site, enclave: Enclave) -> dict[str, dict[str, str]]:
    """The files in the image of each group, and in that of each member that is running."""
    members = [one for one in enclave.members.values() if one.boot and one.has_disk]
    records = {one.image: one.boot for one in members if one.node or one.image == enclave.group(one).image}
    for group in enclave.spec.all_groups():
        records[group.image] = records.get(group.image) or disks.image(site, enclave.spec, group)
    found = {}
    for name, boot in records.items():
        listing = base64.b64decode(site.warden.boot_file(digest=not_none(boot)["contents"]["sha256"]))
        if files.sha256(listing) != not_none(boot)["contents"]["sha256"]:
            raise BoltedError(f"the list of the files in image {name} has been altered: import it again")
        found[name] = contents.read_listing(listing)
    return found


def compute(site: Site, enclave: Enclave) -> bytes:
    spec, images = enclave.spec, _of_images(site, enclave)
    digests, named = {digest for image in images.values() for digest in image.values()}, {}
    digests.update(map(files.sha256, user_data.programs(enclave.user_data)))
    for kind, paths in spec.allow.items():
        for path in map(Path, paths):
            for one in path.rglob(SUFFIXES[kind]) if kind in SUFFIXES and path.is_dir() else [path]:
                digests |= READERS[kind](one)
    for name, copies in spec.watch_files.items():
        if not (originals := {image[name] for image in images.values() if name in image}):
            raise BoltedError(f"{name} in enclave_watch_files is not a regular file in image {' or '.join(images)}")
        named[name] = sorted({*originals, *(one for copy in copies for one in contents.of_tree(Path(copy)))})
    if len(digests) > MAX_DIGESTS:
        raise BoltedError(f"the image and enclave_allow have more than {MAX_DIGESTS:,} files: allow less")
    return json.dumps({"format": files.FORMAT, "digests": sorted(digests), "files": named}).encode()


def order(site: Site, enclave: Enclave, allowlist: bytes) -> Watch:
    spec = enclave.spec
    return {
        "allowlist": files.sha256(allowlist),
        "enforce": spec.watch_mode == "enforce",
        "interval": spec.watch_interval,
        "grace": values.duration(spec.watch_grace, "enclave_watch_grace"),
        "boot_grace": site.config.boot_timeout,
    }


def only_adds(enclave: Enclave, digest: str, allowlist: bytes) -> bool:
    """Say whether a new list allows all that the list with `digest` does."""
    path = enclave.folder / FILE
    if not path.exists() or files.sha256_file(path) != digest:
        return False
    old, new = (runtime.Allowlist.parse(json.loads(one)) for one in (path.read_bytes(), allowlist))
    return old.digests <= new.digests and all(old.files.get(name, old.digests) <= new.files[name] for name in new.files)


def would_fail(site: Site, enclave: Enclave, allowlist: bytes) -> dict[str, list[str]]:
    """Return what each member has run since it booted that the list lacks. This is the members' unproven word."""
    parsed = runtime.Allowlist.parse(json.loads(allowlist))

    def ask(member: Member) -> list[str]:
        try:
            answer = Agent(site.gateway, member.address, WATCH_PORT).ask("/bolted/v1/measurements")
            lines = [line for line in str(answer.get("list")).split("\n") if line]
        except (NoAnswer, BadEvidence) as error:
            raise BoltedError(
                f"what {member.name} has run is not known, since {error}. Nothing was changed: try again, "
                "or run enclave_reboot for it"
            ) from None
        early_programs = not_none(member.observed.expected_boot)["also"]
        return [printable(one, 500) for one in runtime.findings(lines, 0, parsed, early_programs)]

    members = [member for member in enclave.placed() if member.admitted and member.observed.expected_boot]
    with ThreadPoolExecutor(THREADS) as pool:
        return {one.name: found for one, found in zip(members, pool.map(ask, members), strict=True) if found}


def explain(failing: dict[str, list[str]]) -> list[str]:
    lines = []
    for name, found in failing.items():
        lines += [f"{name} would be revoked: {one}" for one in found[:SHOWN]]
        if len(found) > SHOWN:
            lines.append(f"{name}: and {len(found) - SHOWN} more")
    return lines


def prepare(site: Site, enclave: Enclave) -> bytes:
    """A new policy is tried first on what the members have run, so that a slip in it revokes nobody."""
    allowed = compute(site, enclave)
    old, enclave.watch = enclave.watch, order(site, enclave, allowed)
    is_new = old and (old["allowlist"], old["enforce"]) != (enclave.watch["allowlist"], enclave.watch["enforce"])
    is_wider = old and old["enforce"] and only_adds(enclave, old["allowlist"], allowed)
    if is_new and enclave.watch["enforce"] and not is_wider and (failing := would_fail(site, enclave, allowed)):
        advice = "Nothing was changed. Allow those files, or reboot the members before you narrow the policy."
        raise BoltedError("\n".join([*explain(failing), advice]))
    return allowed


def dry_run(site: Site, spec: Spec) -> None:
    """Say who would fail the policy in `spec`. It takes no lock, and changes nothing."""
    enclave = record.load(spec.name)
    if not (spec.watch and enclave.spec.watch):
        raise BoltedError(f"{spec.name} is not watched, so its members measure nothing: set enclave_watch")
    enclave.spec = spec
    if failing := would_fail(site, enclave, compute(site, enclave)):
        raise BoltedError("\n".join(explain(failing)))
    site.say("No member has run anything that this policy lacks")
