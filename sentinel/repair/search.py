"""The entry to repair: from a target and a page to ranked candidates."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sentinel.extract import Document, extract_rows
from sentinel.extract.text import match_key
from sentinel.model import Candidate, Row
from sentinel.repair.candidates.generate import drafts_for
from sentinel.repair.candidates.key_paths import without_attributes
from sentinel.repair.confidence import USELESS, capped, exclusive
from sentinel.repair.explain import reasons_for
from sentinel.repair.features.weights import Weights, shipped_weights
from sentinel.repair.flaws import flaws_of
from sentinel.repair.inputs.target import Mode, Target
from sentinel.repair.ranking import Ranked, model_for, rank, share_of
from sentinel.repair.same_keys import with_keys_weighed
from sentinel.repair.selectors.build_paths import path_wrappers_for
from sentinel.repair.selectors.build_wrapper import wrappers_for
from sentinel.repair.similarity.scored_page import ScoredPage
from sentinel.repair.similarity.strings import NEAR


class Search:
    """One page, searched for one source's data."""

    def __init__(
        self, target: Target, document: Document, weights: Weights | None = None, most: int = 6
    ) -> None:
        self.weights = weights or shipped_weights()
        if target.mode is Mode.EXAMPLES and not any(f.pinned for f in target.fields.values()):
            texts = (field for field in target.fields.values() if not field.is_link)
            document = document.showing([value for field in texts for value in field.values])
        self.page = ScoredPage(without_attributes(target) if document.data else target, document)
        self.drafts = drafts_for(self.page, self.weights)
        keys = self.page.table.key_numbers
        ranked = rank(self.drafts, keys, model_for(target), self.weights, most)
        self.ranked = with_keys_weighed(self.page, ranked)
        self._written: dict[int, Candidate | None] = {}

    def share_of(self, rows: Iterable[Row]) -> float:
        """How much of the ranking's probability goes to these rows."""
        target, table = self.page.target, self.page.table
        bag = Counter(tuple(table.key_number(row[name]) for name in target.fields) for row in rows)
        return share_of(bag, self.drafts, table.key_numbers, self.weights[model_for(target)])

    def ceiling_of(self, candidate: Candidate) -> float:
        """The most confidence that the flaws of one of `candidates` allow."""
        number = next(n for n, each in self._written.items() if each is candidate)
        return (_written(self.page, self.ranked[number], 1.0) or candidate).confidence

    def fields_not_shown(self) -> list[str]:
        """The text fields of which the page has no known value, not even nearly."""
        page = self.page
        text = match_key(page.index.tree.text)
        return [
            name
            for name, field in page.target.fields.items()
            if not field.is_link and not page.measure(field, NEAR).any()
            if not any(key in text for key in field.keys)
        ]

    def candidates(self) -> Iterator[Candidate]:
        """Written wrappers with their untyped rows, best first, and not yet verified.

        They come lazily, since writing a selector costs more than ranking.
        """
        confidences = exclusive([ranked.confidence for ranked in self.ranked])
        field_gone = False
        for number, (ranked, confidence) in enumerate(zip(self.ranked, confidences, strict=True)):
            if field_gone and confidence < USELESS:
                return
            if number not in self._written:
                forms = [replace(ranked, draft=d, alignment=a) for d, a in ranked.equivalents[:3]]
                tries = (_written(self.page, each, confidence) for each in (ranked, *forms))
                self._written[number] = next(filter(None, tries), None)
            if candidate := self._written[number]:
                yield candidate
            field_gone |= not ranked.alignment.complete and ranked.share >= USELESS


def _written(page: ScoredPage, ranked: Ranked, confidence: float) -> Candidate | None:
    """The first wrapper that really extracts the ranked rows."""
    target, texts = page.target, page.table.texts
    names = list(ranked.alignment.choices)
    columns = [choice.location.values.tolist() for choice in ranked.alignment.choices.values()]
    expected = [
        {name: texts[value] or None for name, value in zip(names, row, strict=True)}
        for row in zip(*columns, strict=True)
        if any(row)
    ]
    if not all(
        field.is_pinned_among(row[name] for row in expected)
        for name, field in target.fields.items()
    ):
        return None
    for wrapper in (path_wrappers_for if page.index.document.data else wrappers_for)(page, ranked):
        if target.wrapper:
            wrapper = replace(wrapper.with_rules_of(target.wrapper), next=target.wrapper.next)
        if extract_rows(wrapper, page.index.document) != expected:
            continue
        flaws = list(flaws_of(page, ranked, wrapper, expected))
        confidence = capped(confidence, *(cap for cap, _ in flaws))
        reasons = (
            *reasons_for(target, ranked, wrapper, expected),
            *(why for _, why in flaws if why),
        )
        return Candidate(wrapper, tuple(map(dict, expected)), confidence, reasons)
    return None
