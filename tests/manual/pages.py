"""The manual's pages, as their examples, links and headings."""

import re
import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]
_SHELLS = ("", "sh", "bash")


@dataclass(frozen=True)
class Example:
    """A block of code or, in the language `sh`, one command."""

    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def words(self):
        """Of a command, up to where its output is sent on, and without the variables set before it."""
        return shlex.split(re.split(r"\s[>|]\s", re.sub(r"^(\w+=\S+\s+)+", "", self.text))[0], comments=True)


def text_of(page):
    return (ROOT / page).read_text("utf-8")


@cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(text_of(page))


def examples(page):
    for token in (each for each in _tokens(page) if each.type == "fence"):
        first = token.map[0] + 2
        if token.info not in _SHELLS:
            yield Example(page, first, token.info, token.content)
            continue
        for command in re.finditer(r"(?m)^[^#\s](?:.*\\\n)*.*", token.content):
            line = first + token.content.count("\n", 0, command.start())
            yield Example(page, line, "sh", command[0].replace("\\\n", " "))


def links(page):
    """The target of each link and picture, with the line on which its paragraph or row starts."""
    for token in _tokens(page):
        for child in token.children or ():
            if target := child.attrGet("href") or child.attrGet("src"):
                yield token.map[0] + 1, target


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens = _tokens(page)
    titles = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}
