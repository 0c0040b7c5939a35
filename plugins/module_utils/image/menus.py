"""Reads boot loaders' menus: which kernels they offer, and which they start by default."""

import fnmatch
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

TOKEN = re.compile(r"(menuentry|submenu|linux(?:efi|16)?|set +default=|blscfg|\})(.*)")


@dataclass
class Item:
    names: list[str]  # its title and its id
    linux: str = ""
    version: str = ""
    items: list["Item"] = field(default_factory=list)  # of a submenu


@dataclass(frozen=True)
class Menu:
    items: list[Item]  # every one that names a kernel
    default: Item | None
    pinned: bool  # someone chose the default, and it is not just the first


def version(text: str) -> tuple[list[int], str]:
    return [int(number) for number in re.findall(r"[0-9]{1,18}", text)], text


def _settings(text: str) -> dict[str, str]:
    return {key: value.strip() for key, value in re.findall(r"(?m)^[ \t]*([\w-]+)[ \t=]+(.*)$", text)}


def entries(texts: Mapping[str, str]) -> list[Item]:
    """Boot loader entries, from their files' names and texts, newest first."""
    found = []
    for name, text in texts.items():
        said = _settings(text)
        names = [name, name.removesuffix(".conf"), said.get("title", "")]
        found.append(Item(names, said.get("linux", ""), said.get("version", "")))
    return sorted(found, key=lambda item: version(item.version or item.names[0]), reverse=True)


def loader(settings: str, items: list[Item]) -> Menu:
    """systemd-boot's. A pattern for a default means the newest that fits."""
    wanted = _settings(settings).get("default", "*")[:255]
    fitting = [item for item in items if any(fnmatch.fnmatchcase(name, wanted) for name in item.names)]
    return Menu(items, fitting[0] if fitting else None, not re.search(r"[*?[]", wanted))


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text[:1000])
    except ValueError:
        return text.split()


def grub(script: str, environment: str, loader_entries: list[Item]) -> Menu:
    """As grub-mkconfig writes it. The script is not run: the last default that it sets for every boot counts."""
    top, every, wanted = Item([]), [*loader_entries], "0"
    inside = [top]
    for line in script.splitlines():
        if not (token := TOKEN.match(line.strip())):
            continue
        word, words = token[1], _words(token[2])
        if word in ("menuentry", "submenu") and words[-1:] == ["{"]:
            ids = [words[at + 1] for at, one in enumerate(words[:-1]) if one in ("--id", "$menuentry_id_option")]
            inside[-1].items.append(item := Item([words[0], *ids]))
            inside.append(item)
        elif word == "}" and len(inside) > 1:
            inside.pop()
        elif word == "blscfg":
            inside[-1].items += loader_entries
            loader_entries = []
        elif word.startswith("linux") and token[2][:1].isspace() and words:
            inside[-1].linux = words[0]
            every.append(inside[-1])
        elif word.startswith("set") and words and "next_entry" not in words[0]:
            wanted = words[0]
    if "saved_entry" in wanted:
        wanted = _settings(environment).get("saved_entry") or "0"
    chosen: Item | None = top
    for step in wanted.split(">"):
        offered = enumerate(chosen.items if chosen else [])
        chosen = next((item for at, item in offered if step == str(at) or step in item.names), None)
    # These two follow whichever kernel grub-mkconfig last put first.
    return Menu(every, chosen, wanted != "0" and not wanted.startswith("gnulinux-simple-"))
