"""Values that have become part of a longer text: a glued-on label, or two fields in one node."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os.path import commonprefix

from sentinel.detect.rules.fields import LABEL
from sentinel.extract.rows import part_of
from sentinel.repair.inputs.target import TargetField
from sentinel.repair.similarity.scored_page import SAMPLE, FieldLocation, ScoredPage
from sentinel.repair.similarity.strings import LIKE
from sentinel.sampling import evenly

SEPARATORS = (" - ", " – ", " — ", " | ", " · ", " • ", " / ", ": ", ", ")
CLEAR_GAIN = 0.1
LEAST_LIKENESS = 0.6
"""Some part of any text is a little alike, so a cut must gain this much and reach this far."""


def parts_of(
    page: ScoredPage, field: TargetField, locations: Sequence[FieldLocation], best: FieldLocation
) -> list[FieldLocation]:
    """Locations cut by a regex, where that is clearly more like the old values than any node."""
    table = page.table

    def quality(values: Sequence[int]) -> float:
        return float(table.measures[field.name][list(values), LIKE].mean())

    def coverage(location: FieldLocation) -> float:
        return min(1.0, float((location.values > 0).mean()) / field.fill)

    if not field.values:
        return []
    trials = [
        (location, pattern, glued, [part_of(text, pattern) for text in texts])
        for location in locations
        if not location.spec.regex and (texts := [table.texts[value] for value in location.sample])
        for pattern, glued in _patterns(texts, field)
    ]
    table.numbers(part for *_, parts in trials for part in parts)
    bar = quality(best.sample)
    scored = [
        (quality(table.numbers(parts).tolist()) + 1.5 * CLEAR_GAIN * glued, location, pattern)
        for location, pattern, glued, parts in trials
    ]
    return [
        replace(
            location,
            spec=replace(location.spec, regex=pattern),
            values=table.numbers(part_of(table.texts[value], pattern) for value in location.values),
            kept=False,
        )
        for score, location, pattern in sorted(scored, key=lambda t: -t[0] * coverage(t[1]))[:2]
        if score > max(bar + CLEAR_GAIN, LEAST_LIKENESS)
    ]


def _patterns(texts: Sequence[str], field: TargetField) -> Iterator[tuple[str, bool]]:
    """Each pattern, and whether it only removes a label."""
    old = evenly(field.values, SAMPLE)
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
    yield from ((pattern, False) for pattern in _splits(texts, old))


def _splits(texts: Sequence[str], old: Sequence[str]) -> Iterator[str]:
    """Patterns for the pieces around a separator that all texts have and old values lacked."""
    for separator in (*SEPARATORS, " ("):
        pieces = min(text.count(separator) for text in texts)
        if not pieces or 2 * sum(separator in value for value in old) > len(old):
            continue
        cut = _literal(separator)
        if separator == " (":
            yield r"^(.+) \("
            yield r"\(([^()]+)\)$"
            continue
        yield f"^(.+?){cut}"
        yield f"{cut}(.+)"
        if pieces > 1:
            yield f"{cut}(.+?){cut}"
            yield f".*{cut}(.+)"


def removes_label(pattern: str) -> bool:
    return pattern.endswith(r":\s*(.+)")


def _literal(text: str) -> str:
    return re.sub(r"([.^$*+?{}\[\]\\|()])", r"\\\1", text)
