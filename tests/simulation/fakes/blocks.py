"""The sparse contents of an RBD image or of one of its snapshots."""

from typing import NamedTuple

PAGE = 4096
ZEROS = bytes(PAGE)


class DataObject(NamedTuple):
    """One of the Ceph objects that an image is cut into. A write replaces it, so snapshots can share it."""

    length: int  # up to the last byte written, which is what a quota counts
    pages: dict


UNWRITTEN = DataObject(0, {})


class Blocks:
    """A clone reads its `parent`, a snapshot, wherever it has no object of its own within `overlap` bytes."""

    def __init__(self, size, object_size, parent=None, overlap=0, objects=()):
        self.size, self.object_size, self.parent, self.overlap = size, object_size, parent, overlap
        self.objects = dict(objects)

    def visible(self, number):
        """Return the object that a reader sees at this place: the image's own, or else its parent's."""
        if number in self.objects:
            return self.objects[number]
        inherited = self.overlap - number * self.object_size
        if self.parent is None or inherited <= 0:
            return UNWRITTEN
        return _cut(self.parent.visible(number), inherited)

    def written(self):
        """Return the numbers of the objects that a reader sees, in order."""
        inherited = self.parent.written() if self.parent else []
        return sorted({*self.objects, *(number for number in inherited if number * self.object_size < self.overlap)})

    def read(self, offset, length):
        """A read that passes the end is cut short."""
        pieces = []
        for number, page, start, count in self._pieces(offset, min(length, self.size - offset)):
            pieces.append(self.visible(number).pages.get(page, ZEROS)[start : start + count])
        return b"".join(pieces)

    def after_write(self, offset, data):
        """Return the objects that a write would change, by number, as they would then be."""
        lengths, pages, done = {}, {}, 0
        for number, page, start, count in self._pieces(offset, len(data)):
            if number not in pages:
                before = self.visible(number)
                lengths[number], pages[number] = before.length, dict(before.pages)
            old = pages[number].get(page, ZEROS)
            pages[number][page] = old[:start] + data[done : done + count] + old[start + count :]
            lengths[number] = max(lengths[number], page * PAGE + start + count)
            done += count
        return {number: DataObject(lengths[number], pages[number]) for number in pages}

    def write(self, offset, data):
        if offset + len(data) > self.size:
            raise ValueError(f"a write at {offset} passes the image's end, {self.size}")
        self.objects.update(self.after_write(offset, data))

    def resize(self, size):
        """What a shrink cuts off stays zeros after a later growth, in a clone too."""
        if size < self.size:
            self.overlap = min(self.overlap, size)
            self.objects = {
                number: _cut(one, size - number * self.object_size)
                for number, one in self.objects.items()
                if number * self.object_size < size
            }
        self.size = size

    def _pieces(self, offset, length):
        """Yield the object, page, offset in the page and length of each piece of a range."""
        end = offset + length
        while offset < end:
            number, within = divmod(offset, self.object_size)
            page, start = divmod(within, PAGE)
            count = min(PAGE - start, end - offset)
            yield number, page, start, count
            offset += count


def _cut(whole, length):
    if whole.length <= length:
        return whole
    pages = {
        page: data[: length - page * PAGE].ljust(PAGE, b"\0")
        for page, data in whole.pages.items()
        if page * PAGE < length
    }
    return DataObject(length, pages)
