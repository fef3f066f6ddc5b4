"""The corpus's pages, each made into an endless run of versions whose records really differ."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from pathlib import Path
from string import ascii_lowercase

from benchmarks.fit.pairs import Side, load_pairs, restyled
from sentinel.model import Page, Row, Wrapper
from sentinel.sampling import evenly

WORD = re.compile(r"[A-Za-z0-9]{2,}|[^\x00-\x7f\s]{2,}")
MOST_PLACES_TRIED = 60
EDITED_RECORDS = 5
MARK = b"\0stamp\0"


@dataclass(frozen=True)
class Specimen:
    name: str
    wrapper: Wrapper
    bodies: tuple[bytes, ...]
    """Served in turn. Letters stand for each mark, and each version changes those of one."""
    redesigned: bytes = b""

    def version(self, number: int, *, broken: bool = False) -> bytes:
        body = self.redesigned if broken else self.bodies[number % len(self.bodies)]
        return _stamped(body, number)


def edited_pages(corpus: Path, most: int | None = None) -> list[Specimen]:
    """The older page of every pair. Each version changes one value of one record."""
    specimens, pairs = [], list(load_pairs(corpus))
    for pair in evenly(pairs, most or len(pairs)):
        assert pair.old.wrapper
        marked = _marked(pair.old)
        other = redesigned(replace(pair.old.page, body=marked))
        specimens.append(Specimen(pair.name, pair.old.wrapper, (marked,), other))
    return specimens


def redesigned(page: Page) -> bytes:
    """The page with other tags and class names."""
    return restyled(_without_tables(page)).body


def _without_tables(page: Page) -> Page:
    """New class names alone would leave a wrapper that goes by tags working."""
    tags = rb"(</?)(table|thead|tbody|tr|td|th|ul|ol|li|dl|dt|dd|p|h[1-6])(?=[\s>])"

    def as_div(found: re.Match[bytes]) -> bytes:
        return b"</div" if found[1] == b"</" else b'<div data-role="%s"' % found[2]

    return replace(page, body=re.sub(tags, as_div, page.body, flags=re.IGNORECASE))


def _marked(side: Side) -> bytes:
    """With a mark in a value of up to five records, spread over the list."""
    body, rows = side.page.body, side.rows()

    def is_edit_of(number: int, place: int) -> bool:
        page = replace(side.page, body=body[:place] + _letters(1) + body[place:])
        edited = Side(page, side.wrapper).rows()
        return len(edited) == len(rows) and edited[number] != rows[number]

    places = {
        next((place for place in _places(rows[number], body) if is_edit_of(number, place)), None)
        for number in evenly(range(len(rows)), EDITED_RECORDS)
    }
    if not (ends := sorted(filter(None, places))):
        raise SystemExit(f"No value of {side.wrapper} can be edited.")
    return MARK.join(body[start:end] for start, end in pairwise([0, *ends, len(body)]))


def _places(row: Row, body: bytes) -> Iterator[int]:
    """The ends of words that may be the row's, with long texts first and links last."""
    values = filter(None, row.values())
    for value in sorted(values, key=lambda text: (text.startswith("http"), -len(text))):
        for word in sorted(WORD.findall(value), key=len)[-1:]:
            found = re.finditer(re.escape(word.encode()), body)
            yield from (each.end() for each in islice(found, MOST_PLACES_TRIED))


def _stamped(body: bytes, version: int) -> bytes:
    first, *parts = body.split(MARK)
    stamps = (_letters((version + number) // len(parts)) for number in range(len(parts)))
    return b"".join([first, *chain.from_iterable(zip(stamps, parts, strict=True))])


def _letters(number: int) -> bytes:
    return "".join(ascii_lowercase[number // 26**place % 26] for place in range(5)).encode()
