"""The warden's calls about boot files, images and offers. A `token` names one import or offer that is under way."""

# mypy: warn-return-any=false

from .answers import Dependants, Document, ListedOffer, OpenedOffer
from .caller import Caller


class ImageCalls(Caller):
    def boot_file(self, digest: str) -> str:
        """Return a boot file from Ceph, in base64."""
        return self._read("boot_file", digest=digest)

    def has_file(self, digest: str) -> bool:
        """Say whether the gateway itself has a boot file. Asking makes it keep the file longer."""
        return self._change("has_file", digest=digest)

    def fetch_files(self, digests: list[str]) -> None:
        """Have the gateway take boot files from Ceph before a node asks for them."""
        self._change("fetch_files", digests=digests)

    def put_file(self, data: bytes, digest: str, offset: int, last: bool) -> None:
        """Send a part of a boot file that is kept on the gateway, and not in Ceph."""
        self._change("put_file", data, digest=digest, offset=offset, last=last)

    def file_store(self, data: bytes, holder: str, public: bool = False) -> None:
        """Keep a boot file in Ceph for as long as the disk or the image called `holder`."""
        self._change("file_store", data, holder=holder, public=public)

    def storage_use(self) -> tuple[int, int]:
        """Return the bytes that the project stores, and its quota or 0."""
        return self._read("storage_use")

    def images(self, public: bool | None = None) -> dict[str, Document]:
        """Return the records of the images in one pool, or else in both. The project's own wins a shared name."""
        return self._read("images", public=public)

    def image_dependants(self, name: str, public: bool) -> Dependants:
        return self._read("image_dependants", name=name, public=public)

    def image_delete(self, name: str, public: bool) -> bool:
        """Return whether there was anything to delete."""
        return self._change("image_delete", name=name, public=public)

    def import_begin(self, token: str, name: str, public: bool, sha256: str, sizes: dict[str, int]) -> None:
        self._change("import_begin", token=token, name=name, public=public, sha256=sha256, sizes=sizes)

    def import_write(self, data: bytes, token: str, part: str, offset: int) -> None:
        self._change("import_write", data, token=token, part=part, offset=offset)

    def import_file(self, data: bytes, token: str) -> None:
        self._change("import_file", data, token=token)

    def import_finish(self, token: str, boot: Document) -> None:
        self._change("import_finish", token=token, boot=boot)

    def work_end(self, token: str) -> None:
        """Remove all that an import or an offer has written and not published."""
        self._change("work_end", token=token)

    def offers_made(self) -> list[ListedOffer]:
        return self._read("offers_made")

    def offer_begin(self, token: str, name: str, recipient: str) -> list[int] | None:
        """Return the numbers of the chunks to copy, or None if the offer stands already."""
        return self._change("offer_begin", token=token, name=name, recipient=recipient)

    def offer_copy(self, token: str, number: int) -> None:
        self._change("offer_copy", token=token, number=number)

    def offer_finish(self, token: str) -> None:
        self._change("offer_finish", token=token)

    def offer_withdraw(self, name: str, recipient: str) -> bool:
        """Return whether there was such an offer."""
        return self._change("offer_withdraw", name=name, recipient=recipient)

    def offers_received(self) -> list[ListedOffer]:
        return self._read("offers_received")

    def offer_open(self, owner: str, name: str) -> OpenedOffer:
        return self._read("offer_open", owner=owner, name=name)

    def offer_read(self, owner: str, token: str, number: int) -> str:
        """Return one chunk, in base64."""
        return self._read("offer_read", owner=owner, token=token, number=number)
