"""What the manual points at exists: its links, their anchors, and the paths and playbooks that it names."""

import re

import pytest

from support import CHECKOUT, interface

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md")), *sorted(CHECKOUT.glob("roles/*/README.md"))]
FOLDERS = (
    "changelogs", "docs", "examples", "firmware", "inventories", "lab", "meta", "molecule", "playbooks", "plugins",
    "roles", "services", "tests",
)  # fmt: skip


def prose(page):
    """A page without its blocks of code, whose comments would pass for headings."""
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page):
    """A link such as [`gate.collect`](gate.py) is also broken if the file does not define that name."""
    broken = []
    for text, link in re.findall(r"\[([^][]*)\]\((?!\w+:)([^)]*)\)", prose(page)):
        target, _, anchor = link.partition("#")
        path = page.parent / target if target else page
        if not path.exists() or (anchor and anchor not in anchors(path)):
            broken.append(link)
        elif path.suffix in (".py", ".go") and (code := re.fullmatch(r"`(?:\w+\.)*(?!py`|go`)(\w+)`", text)):
            definition = rf"^\s*(?:(?:def|class|type|func(?: \([^)]*\))?) {code[1]}\b|{code[1]}\b.* = )"
            if not re.search(definition, path.read_text(), re.MULTILINE):
                broken.append(f"{code[1]} in {link}")
    return broken


def missing_paths(page):
    """Paths in code that start with one of the repository's folders. A word in capitals stands for any name."""
    text = page.read_text()
    code = " ".join([*re.findall(r"^ *```.*?^ *```", text, re.M | re.S), *re.findall(r"`([^`]+)`", prose(page))])
    paths = re.findall(rf"(?<![\w./~$-])(?:{'|'.join(FOLDERS)})/[\w./*-]*[\w*]", code)
    # A role's README also names the role's own files.
    return [
        path
        for path in paths
        if not any(any(root.glob(re.sub(r"\b[A-Z]+\b(?!\.md)", "*", path))) for root in (CHECKOUT, page.parent))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_all_that_a_page_points_at_exists(page):
    assert broken_links(page) == []
    assert missing_paths(page) == []
    playbooks = re.findall(r"ansible-playbook (?:-i \S+ )?bolted\.metal\.([a-z_]+)", page.read_text())
    assert set(playbooks) <= set(interface.playbooks())


def test_what_does_not_exist_is_noticed(tmp_path):
    (tmp_path / "code.py").write_text("def take():\n    leave()\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# A node's path\n```sh\n# comment\nlab/run-as physics lab/gone\n```\n"
        "[a](#a-nodes-path) [b](#comment) [c](gone.md) [d\ne](page.md#gone) [f](https://example.org/gone)\n"
        "[`code.take`](code.py) [`code.leave`](code.py) [`code.py`](code.py)\n"
        "`tests/promises`, `tests/gone.py`, `roles/ROLE/README.md` and `.lab/firmware/gone`\n"
    )
    assert broken_links(page) == ["#comment", "gone.md", "page.md#gone", "leave in code.py"]
    assert missing_paths(page) == ["lab/gone", "tests/gone.py"]
