"""Ranks wrappers for a page that has none, with examples or without."""

from collections.abc import Sequence
from itertools import islice
from typing import Literal

from sentinel.extract import Document
from sentinel.model import Candidate, Field, Row
from sentinel.repair.memory import FieldMemory, Memory, from_examples
from sentinel.repair.search import Search

Kind = Literal["list", "hotlist", "records"]


def memory_for(kind: Kind | None, examples: Sequence[Row]) -> Memory:
    memory = from_examples(examples)
    if not memory.fields:
        memory.fields["text"] = FieldMemory("text", Field(), [])
    if kind == "hotlist" and not any(known.is_link for known in memory.fields.values()):
        memory.fields["url"] = FieldMemory("url", Field(attr="href"), [])
    return memory


def suggest_best(
    document: Document, kind: Kind | None, examples: Sequence[Row], limit: int
) -> list[Candidate]:
    memory = memory_for(kind, examples)
    return [
        Candidate(p.wrapper, tuple(map(dict, p.rows)), round(p.confidence, 4), tuple(p.reasons))
        for p in islice(Search(memory, document).proposals(), limit)
    ]
