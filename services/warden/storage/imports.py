"""An image on its way into Ceph. Until it is whole, it has a name of its own that nothing boots from."""

import json
from contextlib import suppress
from typing import Any, Literal

import rbd
from pydantic import NonNegativeInt, PositiveInt

from ..host import Refused
from ..model import Digest, Name
from .ceph import FEATURES, Ceph
from .files import Files
from .images import RECORD, SNAPSHOT, Images, record
from .journal import Journal, Token, Work
from .removal import remove_image

Part = Literal["image", "hashes"]
PARTS: tuple[Part, ...] = ("hashes", "image")  # in the order in which they are published


class Imports:
    def __init__(self, ceph: Ceph, files: Files, images: Images, journal: Journal) -> None:
        self._ceph, self._files, self._images, self._journal = ceph, files, images, journal

    def import_begin(
        self, token: Token, name: Name, public: bool, sha256: Digest, sizes: dict[Part, PositiveInt]
    ) -> None:
        with self._ceph.pool(public) as pool:
            self._journal.begin(token, Work(name=name, public=public, sha256=sha256))
            with self._journal.working(token):
                for part, size in sizes.items():
                    with suppress(rbd.ImageExists):
                        rbd.RBD().create(pool, f"import.{part}.{token}", size, features=FEATURES, old_format=False)
                self._drop_strays(pool)

    def _drop_strays(self, pool: Any) -> None:
        """Remove imports whose journal was lost with a gateway."""
        for name in rbd.RBD().list(pool):
            if name.startswith("import.") and (token := name.rpartition(".")[2]) not in self._journal:
                self._files.release(pool, f"import.{token}")
                remove_image(pool, name)

    def import_write(self, token: Token, part: Part, offset: NonNegativeInt, data: bytes) -> None:
        with (
            self._journal.working(token) as work,
            self._ceph.pool(work.public) as pool,
            rbd.Image(pool, f"import.{part}.{token}") as image,
        ):
            image.write(data, offset)

    def import_file(self, token: Token, data: bytes) -> None:
        with self._journal.working(token) as work:
            self._files.file_store(data, f"import.{token}", work.public)

    def import_finish(self, token: Token, boot: dict[str, Any]) -> None:
        """Publish an import. Of two imports under one name, the first to get here wins."""
        with self._journal.working(token) as work, self._ceph.pool(work.public) as pool, self._images.naming:
            if not (there := record(pool, work.name)):
                for part in PARTS:
                    with rbd.Image(pool, f"import.{part}.{token}") as image, suppress(rbd.ImageExists):
                        image.metadata_set(RECORD, json.dumps(boot))
                        image.create_snap(SNAPSHOT)
                remove_image(pool, f"hashes.{work.name}")
                for part in PARTS:
                    rbd.RBD().rename(pool, f"import.{part}.{token}", f"{part}.{work.name}")
            elif there["sha256"] != work.sha256:
                raise Refused(f"image {work.name} exists with other contents: choose another image_import_name")
            self._files.share(pool, f"import.{token}", f"image.{work.name}")

    def clear(self, token: str, work: Work) -> None:
        """Remove what an import left. This also completes or undoes an `import_finish` that was cut short."""
        with self._ceph.pool(work.public) as pool:
            with self._images.naming:
                there = record(pool, work.name)
                if there.get("sha256") == work.sha256:
                    self._files.share(pool, f"import.{token}", f"image.{work.name}")
                elif not there and f"hashes.{work.name}" in rbd.RBD().list(pool):
                    remove_image(pool, f"hashes.{work.name}")
            self._files.release(pool, f"import.{token}")
            for name in {f"import.{part}.{token}" for part in PARTS} & set(rbd.RBD().list(pool)):
                remove_image(pool, name)
