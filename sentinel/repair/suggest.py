"""Ranks wrappers for a page that has none, with examples or without."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal

from sentinel.extract import Document, extract_rows
from sentinel.extract.extraction import Extraction
from sentinel.extract.other_forms import embedded_holding, holds
from sentinel.extract.readers import guess_format
from sentinel.extract.text import match_key
from sentinel.model import Candidate, Field, Page, Row
from sentinel.repair.discover_fields import record_wrapper, with_every_key
from sentinel.repair.inputs.target import Target, TargetField, from_examples
from sentinel.repair.search import Search

Kind = Literal["list", "hotlist", "records"]

RIVALS = 3
"""However few are wanted, the best is compared with this many."""
SAME_LIST = 0.8
"""The share of a list's records that another cut of it has. A shorter one is another list."""


def target_for(kind: Kind | None, examples: Sequence[Row]) -> Target:
    target = from_examples(examples)
    if not target.fields:
        target.fields["text"] = TargetField("text", Field(), [])
    if kind == "hotlist" and not any(field.is_link for field in target.fields.values()):
        target.fields["url"] = TargetField("url", Field(attr="href"), [])
    return target


def suggest_best(
    document: Document, kind: Kind | None, examples: Sequence[Row], limit: int
) -> list[Candidate]:
    """Best first. Where a script of the page holds the examples as JSON, one wrapper reads that."""
    found = _suggest(document, kind, examples, limit)
    is_page = bool(examples) and not document.format.is_data
    if embedded := embedded_holding(document.page, examples) if is_page else None:
        offer = _suggest(embedded, kind, examples, 1)
        # What the page shows goes first, if it shows the examples at all.
        place = int(bool(found) and _shows(found[0], examples))
        found[place:place] = offer
    return found[:limit]


def suggest_from_feed(page: Page, kind: Kind | None, examples: Sequence[Row]) -> Candidate | None:
    """The best wrapper for a feed, if that holds the examples."""
    feed = Document(page, guess_format(page))
    if not (feed.data and holds(feed, examples)):
        return None
    return next(iter(_suggest(feed, kind, examples, 1)), None)


def values_missed(candidate: Candidate, examples: Sequence[Row]) -> list[str]:
    """The examples' values that no record has, not even as a part of its own."""
    given = ((name, value) for row in examples for name, value in row.items() if value)
    keys = _keys_by_field(candidate)
    missed = (v for name, v in given if not any(match_key(v) in key for key in keys.get(name, ())))
    return list(dict.fromkeys(missed))


def _keys_by_field(candidate: Candidate) -> dict[str, set[str]]:
    return {
        name: {match_key(str(r[name])) for r in candidate.records if r[name] is not None}
        for name in candidate.wrapper.fields
    }


def _exact_first(found: list[Candidate], examples: Sequence[Row]) -> list[Candidate]:
    """Where the best only pads the examples, it trades places with a list that has them exactly.

    The ranker is lenient, since examples may be written from memory. These were copied.
    """

    def is_exact(candidate: Candidate) -> bool:
        keys = _keys_by_field(candidate)
        return all(match_key(v) in keys.get(n, ()) for row in examples for n, v in row.items() if v)

    if not found or is_exact(best := found[0]) or values_missed(best, examples):
        return found
    for place, other in enumerate(found):
        if len(other.records) >= SAME_LIST * len(best.records) and is_exact(other):
            first = replace(other, confidence=best.confidence)
            padded = replace(best, confidence=other.confidence)
            return [first, *found[1:place], padded, *found[place + 1 :]]
    return found


def _shows(candidate: Candidate, examples: Sequence[Row]) -> bool:
    shown = match_key(" ".join(str(v) for record in candidate.records for v in record.values()))
    known = (match_key(value) in shown for row in examples for value in row.values() if value)
    return any(known)


def _suggest(
    document: Document, kind: Kind | None, examples: Sequence[Row], limit: int
) -> list[Candidate]:
    target = target_for(kind, examples)
    most = max(limit, RIVALS) if examples else limit
    search = Search(target, document, most=most)
    wants_fields = kind == "records" or (kind is None and not examples)
    candidates = (
        _as_records(search) if wants_fields and len(target.fields) == 1 else search.candidates()
    )
    found = [
        replace(
            c, confidence=round(c.confidence, 4), records=Extraction(c.wrapper, [document]).records
        )
        for c in islice(candidates, most)
    ]
    return _exact_first(found, examples)[:limit]


def _as_records(search: Search) -> Iterator[Candidate]:
    """Each list with the fields that its items have, or as it is if they have only one."""
    index = search.page.index
    offered = []
    for candidate in search.candidates():
        if index.document.data:
            wrapper = with_every_key(search.page, candidate.wrapper)
        else:
            items = index.matches(candidate.wrapper.item)
            wrapper = record_wrapper(search.page, items) or candidate.wrapper
        rows = extract_rows(wrapper, index.document)
        if rows not in offered:
            offered.append(rows)
            yield Candidate(
                wrapper,
                tuple(map(dict, rows)),
                candidate.confidence,
                (f"Finds {len(rows)} records.",),
            )
