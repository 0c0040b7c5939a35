"""Reads UEFI's device paths, which say where a program was loaded from, or where a boot entry leads."""

from .reader import Reader

Kind = tuple[int, int]  # a node's type and subtype
Nodes = list[tuple[Kind, bytes]]

PCI, VENDOR, ROOT_BUS = (1, 1), (1, 4), (2, 1)
MAC, IPV4, IPV6, URL = (3, 11), (3, 12), (3, 13), (3, 24)
PARTITION, CD, VENDOR_MEDIA, FILE, FIRMWARE_FILE, ROM_RANGE = (4, 1), (4, 2), (4, 3), (4, 4), (4, 6), (4, 8)
END = 0x7F
MAX_PATH = 2048


def parse(path: bytes) -> Nodes:
    """Return the kind and the data of each node, as far as the path's first end."""
    reader, nodes = Reader(path[:MAX_PATH], "a device path", "little"), []
    while reader.position < min(len(path), MAX_PATH):
        kind, size = (reader.number(1), reader.number(1)), reader.number(2)
        if kind[0] == END or size < 4:
            break
        nodes.append((kind, reader.take(size - 4)))
    return nodes


def of_image(data: bytes) -> Nodes:
    """Return the path in the event of an application or a driver. No digest covers it."""
    reader = Reader(data, "an image's event", "little")
    reader.take(24)  # where it was loaded
    return parse(reader.sized(8))


def pci_device(nodes: Nodes) -> str:
    """A path has no bus numbers, so only a device on the first root bus gets the address that lspci shows."""
    roots = [int.from_bytes(data[4:8], "little") for kind, data in nodes if kind == ROOT_BUS]
    hops = [(data[1], data[0]) for kind, data in nodes if kind == PCI and len(data) == 2]
    if not (roots and hops):
        return ""
    if roots[0] == 0 and len(hops) == 1:
        return f"PCI 00:{hops[0][0]:02x}.{hops[0][1]:x}"
    return f"PCI path PciRoot({roots[0]:#x})" + "".join(f"/Pci({slot:#x},{function:#x})" for slot, function in hops)
