"""Three manuals from Debian as a collection of pages, and known-item queries from their indexes."""

import posixpath
import random
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urldefrag

from sentinel.extract.document import Document
from sentinel.extract.tree import Node
from sentinel.model import Page

Entries = Iterator[tuple[str, str]]
"""An index's terms, each with the address of a page."""


@dataclass(frozen=True)
class Manual:
    package: str
    root: Path
    index: str
    entries: Callable[[Document], Entries]
    index_pages: str
    """A pattern for the pages that list the index's terms. They would answer every query."""
    translations: str = "^"
    """A pattern for the part of a path in which a page's translations differ."""

    def item(self, path: str) -> str:
        return f"{self.package}/{re.sub(self.translations, '', path)}"


@dataclass(frozen=True)
class ManualPage:
    manual: Manual
    path: str

    @property
    def is_index(self) -> bool:
        return re.search(self.manual.index_pages, self.path) is not None


@dataclass(frozen=True)
class Query:
    package: str
    text: str
    item: str


def _links(node: Node) -> list[Node]:
    return [child for child in node.children if child.tag == "a" and child.attrs.get("href")]


def _sphinx_entries(index: Document) -> Entries:
    for entry in index.select("table.genindextable td > ul > li"):
        links = _links(entry)
        for link in links:
            # "(in module os)" and the like are the index's words, not the page's.
            term = re.sub(r"\((?:in module|class in) |\w+\)$", " ", links[0].text)
            yield term, link.attrs["href"] or ""


def _docbook_entries(index: Document) -> Entries:
    for entry in index.select(".indexdiv > dl > dt"):
        links = [link for link in _links(entry) if "indexterm" in link.classes]
        for link in links:
            yield index.tree.text[entry.start : links[0].start], link.attrs["href"] or ""


def _directive_entries(index: Document) -> Entries:
    for link in index.select("#directive-list li > a"):
        yield link.text, link.attrs["href"] or ""


DOC = Path("/usr/share/doc")
MANUALS = (
    Manual(
        "python3.11-doc", DOC / "python3.11/html", "genindex-all.html", _sphinx_entries, "^genindex"
    ),
    Manual(
        "postgresql-doc-15",
        DOC / "postgresql-doc-15/html",
        "bookindex.html",
        _docbook_entries,
        "^bookindex",
    ),
    Manual(
        "apache2-doc",
        DOC / "apache2-doc/manual",
        "en/mod/directives.html",
        _directive_entries,
        r"mod/(directives|quickreference|overrides)\.html",
        translations="^[^/]+/",
    ),
)


def all_pages() -> list[ManualPage]:
    if missing := [manual.package for manual in MANUALS if not manual.root.is_dir()]:
        sys.exit(f"The benchmark needs these manuals: apt-get install {' '.join(missing)}")
    return [
        ManualPage(manual, path.relative_to(manual.root).as_posix())
        for manual in MANUALS
        for path in sorted(manual.root.rglob("*.html"))
        if not path.is_symlink()  # Apache links each untranslated page to the English one.
    ]


def mix_into(folder: Path, seed: int) -> dict[str, ManualPage]:
    """Copy every page under a shuffled number, so that no name or order tells the sites apart."""
    pages = all_pages()
    random.Random(seed).shuffle(pages)
    named = {f"{number:05}.html": page for number, page in enumerate(pages)}
    folder.mkdir()
    for name, page in named.items():
        (folder / name).write_bytes((page.manual.root / page.path).read_bytes())
    return named


def known_item_queries(manual: Manual, count: int, seed: int) -> list[Query]:
    """A sample of the index's main entries that lead to exactly one page."""
    index = Document(Page((manual.root / manual.index).read_bytes()))
    targets = defaultdict(set)
    for term, address in manual.entries(index):
        if words := " ".join(dict.fromkeys(re.findall(r"\w+", term))):
            path = posixpath.join(posixpath.dirname(manual.index), urldefrag(address).url)
            targets[words].add(manual.item(posixpath.normpath(path)))
    queries = [
        Query(manual.package, words, *items) for words, items in targets.items() if len(items) == 1
    ]
    return random.Random(seed).sample(queries, min(count, len(queries)))
