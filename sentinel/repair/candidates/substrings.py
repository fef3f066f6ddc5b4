"""Values that have become part of a longer text: a glued-on label, or two fields in one node."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os.path import commonprefix

from sentinel.detect.rules.fields import LABEL
from sentinel.extract.rows import part_of
from sentinel.repair.inputs.scored_page import FieldLocation, ScoredPage
from sentinel.repair.inputs.target import TargetField
from sentinel.repair.similarity.strings import LIKE
from sentinel.sampling import evenly

SEPARATORS = (" - ", " – ", " — ", " | ", " · ", " • ", " / ", ": ", ", ")
SAMPLE = 8
CLEAR_GAIN = 0.1


def parts_of(
    reading: ScoredPage, known: TargetField, slots: Sequence[FieldLocation], best: FieldLocation
) -> list[FieldLocation]:
    """Slots cut by a regex, where the cut is clearly more like the old values than any node."""
    table = reading.table

    def quality(values: Sequence[int]) -> float:
        return float(table.measures[known.name][list(values), LIKE].mean())

    def sample(slot: FieldLocation) -> list[int]:
        return evenly(slot.values[slot.values > 0].tolist(), SAMPLE)

    def coverage(slot: FieldLocation) -> float:
        return min(1.0, float((slot.values > 0).mean()) / known.fill)

    if not known.values:
        return []
    trials = [
        (slot, pattern, glued, [part_of(text, pattern) for text in texts])
        for slot in slots
        if not slot.spec.regex and (texts := [table.texts[value] for value in sample(slot)])
        for pattern, glued in _patterns(texts, known)
    ]
    table.numbers(part for *_, parts in trials for part in parts)
    bar = quality(sample(best))
    scored = [
        (quality(table.numbers(parts).tolist()) + 1.5 * CLEAR_GAIN * glued, slot, pattern)
        for slot, pattern, glued, parts in trials
    ]
    return [
        replace(
            slot,
            spec=replace(slot.spec, regex=pattern),
            values=table.numbers(part_of(table.texts[value], pattern) for value in slot.values),
            kept=False,
        )
        for score, slot, pattern in sorted(scored, key=lambda t: -t[0] * coverage(t[1]))[:2]
        if score > max(bar + CLEAR_GAIN, 0.6)
    ]


def _patterns(texts: Sequence[str], known: TargetField) -> Iterator[tuple[str, bool]]:
    """Each pattern, and whether it only removes a label."""
    old = evenly(known.values, SAMPLE)
    varied = len(set(texts)) > 1
    prefix = commonprefix(list(texts))
    label = LABEL.match(prefix)
    words = label[0] if label else prefix[: prefix.rfind(" ") + 1].strip() if varied else ""
    if words and not any(value.casefold().startswith(words.casefold()) for value in old):
        yield rf"^{_literal(words)}\s*(.+)", bool(label)
    suffix = commonprefix([text[::-1] for text in texts])[::-1]
    words = suffix[suffix.find(" ") :].strip() if " " in suffix and varied else ""
    if words and not any(value.casefold().endswith(words.casefold()) for value in old):
        yield rf"^(.+?)\s*{_literal(words)}$", False
    for separator in (*SEPARATORS, " ("):
        pieces = min(text.count(separator) for text in texts)
        if not pieces or 2 * sum(separator in value for value in old) > len(old):
            continue
        cut = _literal(separator)
        if separator == " (":
            yield r"^(.+) \(", False
            yield r"\(([^()]+)\)$", False
            continue
        yield f"^(.+?){cut}", False
        yield f"{cut}(.+)", False
        if pieces > 1:
            yield f"{cut}(.+?){cut}", False
            yield f".*{cut}(.+)", False


def removes_label(pattern: str) -> bool:
    return pattern.endswith(r":\s*(.+)")


def _literal(text: str) -> str:
    return re.sub(r"([.^$*+?{}\[\]\\|()])", r"\\\1", text)
