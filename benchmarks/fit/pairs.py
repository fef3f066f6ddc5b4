"""The corpus's before-and-after pairs, and the pages derived from them."""

import gzip
import json
import random
import re
import zlib
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from sentinel.extract import Document, extract_rows
from sentinel.extract.encoding import decode
from sentinel.model import Page, Row, Wrapper

DEFAULT_CORPUS = Path("../shared/corpus")
FOLDS = 10
NAMES = re.compile(r"""(\s(?:class|id|itemprop|data-testid)=)(["'])(.*?)\2""", re.DOTALL)


@dataclass(frozen=True)
class Side:
    page: Page
    wrapper: Wrapper | None

    def rows(self) -> list[Row]:
        return extract_rows(self.wrapper, Document(self.page)) if self.wrapper else []


@dataclass(frozen=True)
class Pair:
    name: str
    site: str
    kind: str
    expect: str
    old: Side
    new: Side
    topic: str
    stranger: Side | None = None
    """A list from a site on another topic."""


def fold_of(site: str) -> int:
    return zlib.crc32(site.encode()) % FOLDS


def read_page(path: Path) -> Page:
    return Page(gzip.decompress(path.read_bytes()), "http://site.example/page/", "charset=utf-8")


def load_pairs(corpus: Path) -> list[Pair]:
    pairs = []
    for path in sorted(corpus.glob("pairs/*/case.json")):
        case = json.loads(path.read_text())
        old, new = (
            Side(
                read_page(path.with_name(f"{age}.html.gz")),
                Wrapper.from_dict(case[age]["wrapper"]) if case[age]["wrapper"] else None,
            )
            for age in ("old", "new")
        )
        about = (case["site"], case["kind"], case["expect"])
        pairs.append(Pair(path.parent.name, *about, old, new, case["family"]))
    if not pairs:
        raise SystemExit(f"{corpus} has no pairs/*/case.json. Give the corpus with --corpus.")
    return [replace(pair, stranger=_stranger_to(pair, pairs)) for pair in pairs]


def _stranger_to(pair: Pair, pairs: list[Pair]) -> Side | None:
    others = [p.old for p in pairs if p.topic != pair.topic and p.kind in ("list", "hotlist")]
    return random.Random(pair.name).choice(others) if others else None


def load_series(corpus: Path) -> list[tuple[str, Wrapper, list[Page]]]:
    series = []
    for path in sorted(corpus.glob("series/*/series.json")):
        about = json.loads(path.read_text())
        pages = [read_page(page) for page in sorted(path.parent.glob("*.html.gz"))]
        series.append((about["site"], Wrapper.from_dict(about["wrapper"]), pages))
    return series


def rewritten(page: Page, html: str) -> Page:
    return Page(html.encode(), page.url, page.content_type)


def without(page: Page, css: str) -> Page:
    tree = LexborHTMLParser(decode(page))
    for node in reversed({node.mem_id: node for node in tree.css(css)}.values()):
        node.decompose()
    return rewritten(page, tree.html or "")


def refilled(page: Page, css: str, texts: list[str]) -> Page:
    """The same items, saying something else."""
    tree = LexborHTMLParser(decode(page))
    for item, text in zip(tree.css(css), cycle(texts)):
        runs = [n for n in item.traverse(include_text=True) if n.is_text_node and n.text().strip()]
        for number, run in enumerate(runs):
            run.replace_with(" " if number else text)
    return rewritten(page, tree.html or "")


def restyled(page: Page) -> Page:
    """Every class and id replaced by a hash, as a move to generated styles does."""

    def hashed(found: re.Match[str]) -> str:
        names = (f"css-{zlib.crc32(name.encode()):x}" for name in found[3].split())
        return f'{found[1]}"{" ".join(names)}"'

    return rewritten(page, NAMES.sub(hashed, decode(page)))
