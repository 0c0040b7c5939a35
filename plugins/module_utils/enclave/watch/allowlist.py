"""What an enclave's members may run, and who would fail that."""

import base64
import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ... import files, values
from ...airlock.airlocks import THREADS
from ...client.agent import WATCH_PORT, Agent, NoAnswer
from ...client.site import Site
from ...client.warden.answers import Document
from ...client.warden.arguments import Watch
from ...errors import BoltedError, not_none, printable
from ...image import contents, saved_container
from ...judge import runtime
from ...judge.reader import BadEvidence
from ..member import disks
from ..request import user_programs
from ..request.spec import Spec
from ..state import record
from ..state.enclave import Enclave
from ..state.member import Member

FILE = "allowlist.json"
READERS = {"files": contents.of_tree, "packages": contents.of_package, "containers": contents.of_container}
SUFFIXES = {"packages": "*.deb", "containers": "*.tar"}
MAX_DIGESTS = 800_000
SHOWN = 10
MAX_ENTRIES = 20_000_000  # in a member's IMA list
SMALLEST_PAGE = 200  # entries, if each has the longest name
MAX_FINDINGS = 1000

Images = Mapping[str, list[str]]


def current(enclave: Enclave) -> bytes:
    """Return the list that the record names, or nothing if this controller lacks it."""
    path = enclave.folder / FILE
    data = path.read_bytes() if enclave.watch and path.exists() else b""
    return data if enclave.watch and files.sha256(data) == enclave.watch["allowlist"] else b""


def digests_in_force(enclave: Enclave) -> frozenset[str]:
    if not (data := current(enclave)):
        raise BoltedError(f"{enclave.folder / FILE} is not the enclave's allowlist: run enclave_create")
    return frozenset(json.loads(data)["digests"])


def _of_images(site: Site, enclave: Enclave, new: Mapping[str, Document]) -> list[dict[str, str]]:
    """The files in the image of each member, and in those of `new` disks. One name can stand for several images."""
    members = [one for one in enclave.members.values() if one.boot and one.has_disk]
    records = [(one.image, not_none(one.boot)) for one in members if one.node or one.image == enclave.group(one).image]
    records += [(one.rescue.image, one.rescue.boot) for one in members if one.rescue]
    names = {boot["contents"]["sha256"]: name for name, boot in [*records, *new.items()]}
    found = []
    for digest, name in names.items():
        listing = base64.b64decode(site.warden.boot_file(digest=digest))
        if files.sha256(listing) != digest:
            raise BoltedError(f"the list of the files in image {name} has been altered: import it again")
        found.append(contents.read_listing(listing))
    return found


def _stored(enclave: Enclave) -> dict[str, Any] | None:
    """Return the list as it is, if the files that it was made from are on a colleague's controller."""
    spec = enclave.spec
    sources = [one for paths in (*spec.allow.values(), *spec.watch_files.values()) for one in paths]
    if all(Path(one).exists() for one in sources) or not (data := current(enclave)):
        return None
    return dict(json.loads(data))


def _of_containers(enclave: Enclave, new: Images) -> dict[str, list[str]]:
    """Return the files in containers' images, by id. The last list has them, so an archive is read only once."""
    named = {one.image: one for one in enclave.containers.values()}
    wanted = {*named, *(image for one in enclave.members.values() for image in one.observed.images_given)}
    data = current(enclave) if wanted else b""
    known = {**(json.loads(data).get("images", {}) if data else {}), **new}
    for image in named.keys() - known.keys():
        known[image] = saved_container.read(Path(named[image].archive), image).files
    return {image: known[image] for image in sorted(wanted & known.keys())}


def compute(
    site: Site, enclave: Enclave, new: Mapping[str, Document], is_repeat: bool = False, read: Images | None = None
) -> bytes:
    """`new` has the records of the images that disks are about to be made from, and `read` has containers' files."""
    spec, images = enclave.spec, _of_images(site, enclave, new)
    digests, named = {digest for image in images for digest in image.values()}, {}
    digests.update(map(files.sha256, user_programs.find(enclave.user_data)))
    contained = _of_containers(enclave, read or {})
    digests.update(*contained.values())
    if stored := _stored(enclave) if is_repeat and spec.admins else None:
        digests.update(stored["digests"])
    for kind, paths in () if stored else spec.allow.items():
        for path in map(Path, paths):
            for one in path.rglob(SUFFIXES[kind]) if kind in SUFFIXES and path.is_dir() else [path]:
                digests |= READERS[kind](one)
    for name, copies in spec.watch_files.items():
        if not (originals := {image[name] for image in images if name in image}):
            shown = " or ".join(sorted({group.image for group in spec.all_groups()}))
            raise BoltedError(f"{name} in enclave_watch_files is not a regular file in image {shown}")
        others = stored["files"][name] if stored else (one for copy in copies for one in contents.of_tree(Path(copy)))
        named[name] = sorted({*originals, *others})
    if len(digests) > MAX_DIGESTS:
        raise BoltedError(f"the image and enclave_allow have more than {MAX_DIGESTS:,} files: allow less")
    document = {"format": files.FORMAT, "digests": sorted(digests), "files": named}
    return json.dumps(document | ({"images": contained} if contained else {})).encode()


def order(site: Site, enclave: Enclave, allowlist: bytes) -> Watch:
    spec = enclave.spec
    return {
        "allowlist": files.sha256(allowlist),
        "enforce": spec.watch_mode == "enforce",
        "interval": spec.watch_interval,
        "grace": values.duration(spec.watch_grace, "enclave_watch_grace"),
        "boot_grace": site.config.boot_timeout,
    }


def only_adds(before: bytes, after: bytes) -> bool:
    """Say whether a new list allows all that the one before it does, which may be lacking."""
    if not before:
        return False
    old, new = (runtime.Allowlist.parse(json.loads(one)) for one in (before, after))
    return old.digests <= new.digests and all(old.files.get(name, old.digests) <= new.files[name] for name in new.files)


def would_fail(site: Site, enclave: Enclave, allowlist: bytes) -> dict[str, list[str]]:
    """Return what each member has run since it booted that the list lacks. This is the members' unproven word."""
    parsed = runtime.Allowlist.parse(json.loads(allowlist))

    def ask(member: Member) -> list[str]:
        agent, also = Agent(site.gateway, member.address, WATCH_PORT), not_none(member.observed.expected_boot)["also"]
        found: list[str] = []
        first, has_more = 0, True
        while has_more and len(found) < MAX_FINDINGS:
            try:
                answer = agent.ask(f"/bolted/v1/measurements?first={first}")
                lines = [line for line in str(answer.get("list")).split("\n") if line]
                has_more = bool(answer.get("more"))
                if has_more and (len(lines) < SMALLEST_PAGE or first > MAX_ENTRIES):
                    raise BadEvidence(f"its list has no end, or more than {MAX_ENTRIES:,} entries")
            except (NoAnswer, BadEvidence) as error:
                raise BoltedError(
                    f"what {member.name} has run is not known, since {error}. Nothing was changed: try again, "
                    "or run enclave_reboot for it"
                ) from None
            found += [printable(one, 500) for one in runtime.findings(lines, first, parsed, also)]
            first += len(lines)
        return found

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


def prepare(
    site: Site, enclave: Enclave, new: Mapping[str, Document], is_repeat: bool = False, read: Images | None = None
) -> bytes:
    """A new policy is tried first on what the members have run, so that a slip in it revokes nobody."""
    before, allowed = current(enclave), compute(site, enclave, new, is_repeat, read)
    old, enclave.watch = enclave.watch, order(site, enclave, allowed)
    is_new = old and (old["allowlist"], old["enforce"]) != (enclave.watch["allowlist"], enclave.watch["enforce"])
    is_wider = old and old["enforce"] and only_adds(before, allowed)
    if is_new and enclave.watch["enforce"] and not is_wider and (failing := would_fail(site, enclave, allowed)):
        advice = "Nothing was changed. Allow those files, or reboot the members before you narrow the policy."
        raise BoltedError("\n".join([*explain(failing), advice]))
    return allowed


def dry_run(site: Site, spec: Spec) -> None:
    """Say who would fail the policy in `spec`. It takes no lock, and changes nothing."""
    enclave = record.load(spec.name)
    if not (spec.watch and enclave.spec.watch):
        raise BoltedError(f"{spec.name} is not watched, so its members measure nothing: set enclave_watch")
    spec.subnet, enclave.spec = enclave.spec.subnet, spec
    enclave.add_members()
    if failing := would_fail(site, enclave, compute(site, enclave, disks.for_new_disks(site, enclave, ()))):
        raise BoltedError("\n".join(explain(failing)))
    site.say("No member has run anything that this policy lacks")
