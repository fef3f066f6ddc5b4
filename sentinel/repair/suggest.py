"""Ranks wrappers for a page that has none, with examples or without."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal

from sentinel.extract import Document, extract_rows
from sentinel.model import Candidate, Field, Row
from sentinel.repair.discover_fields import record_wrapper
from sentinel.repair.inputs.target import Target, TargetField, from_examples
from sentinel.repair.search import Search

Kind = Literal["list", "hotlist", "records"]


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
    target = target_for(kind, examples)
    search = Search(target, document, most=limit)
    wants_fields = kind == "records" or (kind is None and not examples)
    candidates = (
        _as_records(search) if wants_fields and len(target.fields) == 1 else search.candidates()
    )
    return [replace(c, confidence=round(c.confidence, 4)) for c in islice(candidates, limit)]


def _as_records(search: Search) -> Iterator[Candidate]:
    """Each list with the fields that its items have, or as it is if they have only one."""
    index = search.page.index
    offered = []
    for candidate in search.candidates():
        wrapper = (
            record_wrapper(search.page, index.matches(candidate.wrapper.item)) or candidate.wrapper
        )
        rows = extract_rows(wrapper, index.document)
        if rows not in offered:
            offered.append(rows)
            yield Candidate(
                wrapper,
                tuple(map(dict, rows)),
                candidate.confidence,
                (f"Finds {len(rows)} records.",),
            )
