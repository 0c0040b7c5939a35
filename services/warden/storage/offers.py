"""Images that one project offers to another.

An offer is a copy in the owner's pool, in the one namespace of it that cephx lets the recipient read.
What another project wrote there is untrusted.
"""

import base64
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any, Literal

import rados
import rbd
from pydantic import Field, NonNegativeInt, StringConstraints, ValidationError

from .. import answers
from ..host import Refused
from ..model import Digest, Model, Name
from .ceph import CHUNK, Ceph, extents, remove_object
from .images import SNAPSHOT, Images, record
from .journal import Journal, Token, Work

POOL = "bolted-"
INDEX = "bolted.offers"
MAX_OFFERS = 256  # from one project to another
MAX_INDEX = MAX_OFFERS << 10
MAX_SIZE = 1 << 40
MAX_LIST = 4 << 20  # bytes, which is room for the chunks of the largest image


class Offer(Model):
    format: Literal[1] = 1
    name: Name
    token: Token
    sha256: Digest
    size: int = Field(gt=0, le=MAX_SIZE)
    release: Annotated[str, StringConstraints(max_length=100)]

    def answer(self) -> answers.Offer:
        return {
            "format": self.format, "name": self.name, "token": self.token, "sha256": self.sha256, "size": self.size,
            "release": self.release,
        }  # fmt: skip


class Chunks(Model):
    format: Literal[1] = 1
    numbers: list[NonNegativeInt]


class Offers:
    def __init__(self, ceph: Ceph, images: Images, journal: Journal) -> None:
        self._ceph, self._images, self._journal = ceph, images, journal
        self._us = ceph.settings.pool.removeprefix(POOL)

    def _projects(self) -> list[str]:
        """The others. A tenant's own Ceph has none."""
        if not self._ceph.settings.public_pool:
            return []
        with self._ceph.cluster() as cluster:
            return sorted({one.removeprefix(POOL) for one in cluster.list_pools() if one.startswith(POOL)} - {self._us})

    def _check(self, project: str) -> None:
        if project not in (known := self._projects()):
            raise Refused(f"{project} is not another project of this site: choose from {', '.join(known) or '(none)'}")

    @contextmanager
    def _between(self, owner: str, recipient: str) -> Iterator[Any]:
        with self._ceph.open(POOL + owner) as place:
            place.set_namespace(f"for.{recipient}")
            try:
                yield place
            except rados.PermissionError:
                raise Refused(
                    "this project's Ceph key cannot read offers: ask the provider to run site_deploy"
                ) from None

    def _listed(self, owner: str, recipient: str) -> dict[str, Offer]:
        """An entry that is damaged is left out, so that no project can spoil another's list."""
        found = {}
        with self._between(owner, recipient) as place, suppress(rados.ObjectNotFound):
            for line in place.read(INDEX, MAX_INDEX).splitlines()[:MAX_OFFERS]:
                with suppress(ValidationError):
                    offer = Offer.model_validate_json(line)
                    found[offer.name] = offer
        return found

    def _list(self, recipient: str, offers: list[Offer]) -> None:
        with self._between(self._us, recipient) as place:
            if offers:
                place.write_full(INDEX, "".join(f"{offer.model_dump_json()}\n" for offer in offers).encode())
            else:
                remove_object(place, INDEX)

    # The owner's side.

    def offers_made(self) -> list[answers.ListedOffer]:
        return [
            {**offer.answer(), "project": other}
            for other in self._projects()
            for offer in self._listed(self._us, other).values()
        ]

    def offer_begin(self, token: Token, name: Name, recipient: Name) -> list[int] | None:
        """Return the chunks to copy, or None if the offer stands already."""
        self._check(recipient)
        with self._ceph.pool() as pool:
            if not (ours := record(pool, name)):
                raise Refused(f"you have no image {name}")
            if ours["size"] > MAX_SIZE:
                raise Refused(f"image {name} is over {MAX_SIZE >> 40} TiB, which is the most that can be offered")
            listed = self._listed(self._us, recipient)
            if name in listed and listed[name].sha256 == ours["sha256"]:
                return None
            with rbd.Image(pool, f"image.{name}", SNAPSHOT, read_only=True) as image:
                spans = [range(start // CHUNK, (start + length - 1) // CHUNK + 1) for start, length in extents(image)]
        self.offer_withdraw(name, recipient)
        chunks = Chunks(numbers=sorted({number for span in spans for number in span}))
        self._journal.begin(token, Work(name=name, sha256=ours["sha256"], recipient=recipient))
        with self._journal.working(token), self._between(self._us, recipient) as place:
            place.write_full(f"offer.{token}", chunks.model_dump_json().encode())
        return chunks.numbers

    def offer_copy(self, token: Token, number: NonNegativeInt) -> None:
        with (
            self._journal.working(token) as work,
            self._ceph.pool() as pool,
            rbd.Image(pool, f"image.{work.name}", SNAPSHOT, read_only=True) as image,
            self._between(self._us, str(work.recipient)) as place,
        ):
            place.write_full(f"offer.{token}.{number}", image.read(number * CHUNK, CHUNK).rstrip(b"\0"))

    def offer_finish(self, token: Token) -> None:
        with self._journal.working(token) as work, self._ceph.pool() as pool, self._images.naming:
            ours, listed = record(pool, work.name), self._listed(self._us, str(work.recipient))
            if ours.get("sha256") != work.sha256:
                raise Refused(f"image {work.name} was deleted meanwhile")
            if work.name in listed:  # by another run
                return
            if len(listed) >= MAX_OFFERS:
                raise Refused(f"you offer {work.recipient} {MAX_OFFERS} images, which is the limit: withdraw one")
            offer = Offer(name=work.name, token=token, sha256=work.sha256, size=ours["size"], release=ours["release"])
            self._list(str(work.recipient), [*listed.values(), offer])

    def offer_withdraw(self, name: Name, recipient: Name) -> bool:
        self._check(recipient)
        with self._images.naming:
            listed = self._listed(self._us, recipient)
            if not (offer := listed.pop(name, None)):
                return False
            self._journal.begin(offer.token, Work(name=name, sha256=offer.sha256, recipient=recipient))
            self._list(recipient, list(listed.values()))
        self._journal.end(offer.token, self.clear)
        return True

    def clear(self, token: str, work: Work) -> None:
        offer = self._listed(self._us, str(work.recipient)).get(work.name)
        if not offer or offer.token != token:
            with self._between(self._us, str(work.recipient)) as place, suppress(rados.ObjectNotFound):
                for number in _chunks(place, token):
                    remove_object(place, f"offer.{token}.{number}")
                remove_object(place, f"offer.{token}")

    # The recipient's side.

    def offers_received(self) -> list[answers.ListedOffer]:
        return [
            {**offer.answer(), "project": other}
            for other in self._projects()
            for offer in self._listed(other, self._us).values()
        ]

    def offer_open(self, owner: Name, name: Name) -> answers.OpenedOffer:
        """An offer, with the numbers of its chunks."""
        self._check(owner)
        if not (offer := self._listed(owner, self._us).get(name)):
            raise Refused(f"{owner} does not offer you an image {name}: image_list shows what is offered")
        with self._between(owner, self._us) as place, suppress(rados.ObjectNotFound, ValidationError):
            numbers = sorted(set(_chunks(place, offer.token)))
            if numbers and numbers[-1] * CHUNK < offer.size:
                return {**offer.answer(), "chunks": numbers, "chunk_size": CHUNK}
        raise Refused(f"the offer of {name} is damaged: ask {owner} to withdraw it and make it again")

    def offer_read(self, owner: Name, token: Token, number: NonNegativeInt) -> str:
        with self._between(owner, self._us) as place, suppress(rados.ObjectNotFound):
            return base64.b64encode(place.read(f"offer.{token}.{number}", CHUNK)).decode()
        raise Refused(f"{owner} has withdrawn the offer, or a part of it is missing")


def _chunks(place: Any, token: str) -> list[int]:
    return Chunks.model_validate_json(place.read(f"offer.{token}", MAX_LIST)).numbers
