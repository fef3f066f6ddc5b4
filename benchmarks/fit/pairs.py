"""The corpus's before-and-after pairs, and the pages derived from them."""

import gzip
import json
import random
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from sentinel.extract import Document, extract_rows
from sentinel.extract.encoding import decode
from sentinel.model import Page, Row, Wrapper

DEFAULT_CORPUS = Path("../shared/corpus")
FOLDS = 10
SAME_SITE = {
    "france-cabinet": "gouvernement-fr",
    "kosovo-cabinet": "kosovo-pm",
    "madhur-posts": "madhur-archive",
    "xbot-posts": "xbot-blog",
}
"""Sites that the corpus has under two names. Both are left out together."""
DETAIL_PAGES = ((0, 0), (5, 5), (3, 11), (14, 8))
"""Of a site's pages, the old and the new one of each pair: the same subject, or another."""
NAMES = re.compile(r"""(\s(?:class|id|itemprop|data-testid)=)(["'])(.*?)\2""", re.DOTALL)


@dataclass(frozen=True)
class Side:
    page: Page
    wrapper: Wrapper | None
    stated_rows: Sequence[Row] = ()
    """The right rows, where the wrapper does not give them whole."""

    def rows(self) -> list[Row]:
        if self.wrapper is None or self.stated_rows:
            return list(self.stated_rows)
        # The labels count positions as the corpus's scorers do, without scripts and styles.
        counts = "-child" in str(self.wrapper)
        page = without(self.page, "script, style, template, noscript") if counts else self.page
        return extract_rows(self.wrapper, Document(page))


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
    return zlib.crc32(SAME_SITE.get(site, site).encode()) % FOLDS


def read_page(path: Path) -> Page:
    body = gzip.decompress(path.read_bytes())
    # The corpus kept no headers, and its scorers tell the encoding in this way.
    charset = "utf-8" if body.decode(errors="replace").encode() == body else "windows-1252"
    return Page(body, "http://site.example/page/", f"charset={charset}")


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


def load_timelines(corpus: Path) -> dict[str, list[Side]]:
    """Each site's snapshots in order. One without the data has no wrapper."""
    timelines = {}
    for path in sorted(corpus.glob("timelines/*/timeline.json")):
        about = json.loads(path.read_text())
        eras = dict(enumerate(map(Wrapper.from_dict, about["eras"])))
        timelines[about["site"]] = [
            Side(read_page(path.with_name(f"{number:02}.html.gz")), eras.get(shot["era"]))
            for number, shot in enumerate(about["snapshots"])
        ]
    return timelines


def timeline_pairs(timelines: Mapping[str, list[Side]]) -> Iterator[Pair]:
    """Each redesign in a timeline, its first page without the data, and one healthy change."""
    for site, sides in timelines.items():
        good, wanted = sides[0], {"no_data", "keep"}
        for number, side in enumerate(sides[1:], 1):
            same = side.wrapper == good.wrapper
            expect = "keep" if same else "repair" if side.wrapper else "no_data"
            if expect == "repair" or (expect in wanted and side.rows() != good.rows()):
                wanted.discard(expect)
                yield Pair(f"{site}/{number:02}", site, "records", expect, good, side, "timeline")
            good = side if side.wrapper else good


def detail_pairs(corpus: Path) -> Iterator[Pair]:
    """Some one-record pages of each redesigned site, without their list-valued fields."""
    for path in sorted(corpus.glob("sites/*/site.json")):
        about = json.loads(path.read_text())
        for numbers in DETAIL_PAGES:
            sides = []
            for age, number in zip(("old", "new"), numbers, strict=True):
                wrapper = about[age]["wrapper"]
                fields = {n: f for n, f in wrapper["fields"].items() if not f.get("many")}
                page = read_page(path.parent / age / f"{number:02}.html.gz")
                sides.append(Side(page, Wrapper.from_dict(wrapper | {"fields": fields})))
            name = f"{about['site']}/{numbers[0]:02}"
            yield Pair(name, about["site"], "detail", "repair", sides[0], sides[1], "details")


def rewritten(page: Page, html: str) -> Page:
    return Page(html.encode(), page.url, "charset=utf-8")


def without(page: Page, css: str) -> Page:
    tree = LexborHTMLParser(decode(page))
    for node in reversed({node.mem_id: node for node in tree.css(css)}.values()):
        node.decompose()
    return rewritten(page, tree.html or "")


def blanked(page: Page, css: str) -> Page:
    """The same elements, without their text."""
    tree = LexborHTMLParser(decode(page))
    for node in {node.mem_id: node for node in tree.css(css)}.values():
        for run in [n for n in node.traverse(include_text=True) if n.is_text_node]:
            run.decompose()
    return rewritten(page, tree.html or "")


def lost_fields(side: Side) -> Iterator[tuple[str, str, list[Row]]]:
    """Each text field that can go without harm to the others: its name, nodes and what is left."""
    assert side.wrapper is not None
    rows, fields = side.rows(), side.wrapper.fields
    for name, spec in fields.items():
        if len(fields) > 1 and spec.css and not spec.attr and all(row[name] for row in rows):
            css = f"{side.wrapper.item} {spec.css}"
            left = [row | {name: None} for row in rows]
            if "," not in css and Side(blanked(side.page, css), side.wrapper).rows() == left:
                yield name, css, left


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
