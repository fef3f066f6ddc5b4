"""From what is known about the data to ranked, verified wrappers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sentinel.extract import Document, extract_rows
from sentinel.extract.text import match_key
from sentinel.model import Row, Wrapper
from sentinel.repair.candidates.generate import drafts_for
from sentinel.repair.candidates.substrings import removes_label
from sentinel.repair.confidence import Cap, capped, exclusive
from sentinel.repair.explain import reasons_for
from sentinel.repair.features.weights import Weights, shipped_weights
from sentinel.repair.inputs.scored_page import ScoredPage
from sentinel.repair.inputs.target import Target, TargetField
from sentinel.repair.ranking import Ranked, model_for, rank, share_of
from sentinel.repair.selectors.build_wrapper import wrappers_for
from sentinel.repair.similarity.strings import NEAR


@dataclass(frozen=True)
class Proposal:
    wrapper: Wrapper
    rows: Sequence[Row]
    confidence: float
    reasons: Sequence[str]


class Search:
    """One page, searched for one source's data."""

    def __init__(
        self, memory: Target, document: Document, weights: Weights | None = None, most: int = 6
    ) -> None:
        self.weights = weights or shipped_weights()
        self.reading = ScoredPage(memory, document)
        self.drafts = drafts_for(self.reading, self.weights)
        keys = self.reading.table.key_numbers
        self.ranked = rank(self.drafts, keys, model_for(memory), self.weights, most)
        self._written: dict[int, Proposal | None] = {}

    def share_of(self, rows: Iterable[Row]) -> float:
        """How much of the ranking's probability goes to these rows."""
        memory, table = self.reading.memory, self.reading.table
        bag = Counter(tuple(table.key_number(row[name]) for name in memory.fields) for row in rows)
        return share_of(bag, self.drafts, table.key_numbers, self.weights[model_for(memory)])

    def fields_not_shown(self) -> list[str]:
        """The text fields of which the page has no known value, not even nearly."""
        reading = self.reading
        text = match_key(reading.view.tree.text)
        return [
            name
            for name, known in reading.memory.fields.items()
            if not known.is_link and not reading.measure(known, NEAR).any()
            if not any(key in text for key in known.keys)
        ]

    def proposals(self) -> Iterator[Proposal]:
        """Best first, and lazily: writing a selector costs more than ranking."""
        confidences = exclusive([ranked.confidence for ranked in self.ranked])
        for number, (ranked, confidence) in enumerate(zip(self.ranked, confidences, strict=True)):
            if number not in self._written:
                forms = [replace(ranked, draft=d, assignment=a) for d, a in ranked.stand_ins[:3]]
                tries = (_written(self.reading, each, confidence) for each in (ranked, *forms))
                self._written[number] = next(filter(None, tries), None)
            if proposal := self._written[number]:
                yield proposal


def _written(reading: ScoredPage, ranked: Ranked, confidence: float) -> Proposal | None:
    memory, texts = reading.memory, reading.table.texts
    names = list(ranked.assignment.choices)
    columns = [choice.slot.values.tolist() for choice in ranked.assignment.choices.values()]
    expected = [
        {name: texts[value] or None for name, value in zip(names, row, strict=True)}
        for row in zip(*columns, strict=True)
        if any(row)
    ]
    if not all(
        known.is_pinned_among(row[name] for row in expected)
        for name, known in memory.fields.items()
    ):
        return None
    for wrapper in wrappers_for(reading, ranked):
        if memory.wrapper:
            wrapper = replace(wrapper.with_rules_of(memory.wrapper), next=memory.wrapper.next)
        if extract_rows(wrapper, reading.view.document) != expected:
            continue
        if any(_has_lost(known, expected) for known in memory.fields.values()):
            confidence = capped(confidence, Cap.FLAWED)
        if _cuts_by_guess(memory, ranked):
            confidence = capped(confidence, Cap.GUESSED_CUT)
        return Proposal(
            wrapper, expected, confidence, reasons_for(memory, ranked, wrapper, expected)
        )
    return None


def _has_lost(known: TargetField, rows: Sequence[Row]) -> bool:
    """Whether a field is gone, or was always there and now seldom is. A person should see that."""
    fill = sum(bool(row[known.name]) for row in rows) / len(rows)
    return bool(known.values) and (not fill or (known.fill > 0.9 and fill < 0.5))


def _cuts_by_guess(memory: Target, ranked: Ranked) -> bool:
    """Whether text is thrown away that is neither a label nor another field's value."""
    choices = ranked.assignment.choices
    for name, choice in choices.items():
        slot = choice.slot
        if not slot.spec.regex or slot.kept or removes_label(slot.spec.regex):
            continue
        # Any text can be cut down to a few old values, but not to most of the old list.
        confirmed = (choice.evidence or ranked.draft.evidence).get("known", 0) > 0.8 and (
            memory.count is None or ranked.draft.evidence.get("recall", 1) > 0.5
        )
        shared = any(
            other != name and np.array_equal(choices[other].slot.nodes, slot.nodes)
            for other in choices
        )
        if not (shared or confirmed or memory.fields[name].spec.regex):
            return True
    return False
