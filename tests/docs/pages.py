"""Reads Markdown pages, and checks their links."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

ROOT = Path(__file__).resolve().parents[2]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\[([^\[\]]*)\]\(([^()\s]+)\)")
SPAN = re.compile(r"`([^`]+)`")


class DocsError(Exception):
    """An error in a documentation page."""


@dataclass
class Block:
    language: str
    text: str
    line: int


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        text = path.read_text()
        self.blocks = [
            Block(match[1], match[2], get_line_number(match)) for match in FENCED.finditer(text)
        ]
        self.prose = FENCED.sub(lambda match: "\n" * match[0].count("\n"), text)

    def get_anchors(self) -> set[str]:
        """The anchors of the page's headings, as GitHub generates them."""
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}

    def find_links(self) -> Iterator[tuple[int, str, str]]:
        return ((get_line_number(match), match[1], match[2]) for match in LINK.finditer(self.prose))

    def find_spans(self) -> Iterator[tuple[int, str]]:
        """The inline code spans of the page."""
        return (
            (get_line_number(match), " ".join(match[1].split()))
            for match in SPAN.finditer(self.prose)
        )


def get_line_number(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


def check_link(page: Page, label: str, target: str) -> None:
    """The file and the heading must exist, and a C++ file must have the names in the label."""
    if re.match(r"\w+:", target):
        return
    name, _, anchor = unquote(target).partition("#")
    file = page.path.parent / name if name else page.path
    if not file.exists():
        raise DocsError(f"{name} does not exist")
    if anchor and (file.suffix != ".md" or anchor not in Page(file).get_anchors()):
        raise DocsError(f"{file.name} has no heading #{anchor}")
    if file.suffix not in (".h", ".cpp"):
        return
    words = set(re.findall(r"\w+", file.read_text()))
    for span in SPAN.findall(label):
        if re.fullmatch(r"[\w:]+", span) and not words.issuperset(span.split("::")):
            raise DocsError(f"{file.name} has no {span}")
