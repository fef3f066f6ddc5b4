"""Ranks wrappers for a page that has none, with examples or without."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

from sentinel.extract import Document, extract_rows
from sentinel.model import Candidate, Field, Row
from sentinel.repair.discover_fields import record_wrapper
from sentinel.repair.inputs.target import Target, TargetField, from_examples
from sentinel.repair.search import Proposal, Search

Kind = Literal["list", "hotlist", "records"]


def memory_for(kind: Kind | None, examples: Sequence[Row]) -> Target:
    memory = from_examples(examples)
    if not memory.fields:
        memory.fields["text"] = TargetField("text", Field(), [])
    if kind == "hotlist" and not any(known.is_link for known in memory.fields.values()):
        memory.fields["url"] = TargetField("url", Field(attr="href"), [])
    return memory


def suggest_best(
    document: Document, kind: Kind | None, examples: Sequence[Row], limit: int
) -> list[Candidate]:
    memory = memory_for(kind, examples)
    search = Search(memory, document, most=limit)
    wants_fields = kind == "records" or (kind is None and not examples)
    proposals = (
        _as_records(search) if wants_fields and len(memory.fields) == 1 else search.proposals()
    )
    return [
        Candidate(p.wrapper, tuple(map(dict, p.rows)), round(p.confidence, 4), tuple(p.reasons))
        for p in islice(proposals, limit)
    ]


def _as_records(search: Search) -> Iterator[Proposal]:
    """Each list with the fields that its items have, or as it is if they have only one."""
    view = search.reading.view
    offered = []
    for proposal in search.proposals():
        wrapper = (
            record_wrapper(search.reading, view.matches(proposal.wrapper.item)) or proposal.wrapper
        )
        rows = extract_rows(wrapper, view.document)
        if rows not in offered:
            offered.append(rows)
            yield Proposal(wrapper, rows, proposal.confidence, [f"Finds {len(rows)} records."])
