"""Training tasks: what is known, a page, and the rows that are right on it."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmarks.fit.pairs import Pair, Side, blanked, lost_fields, refilled, restyled, without
from sentinel.detect.baseline import start_baseline
from sentinel.extract import Document
from sentinel.extract.extraction import Extraction
from sentinel.model import Frame, Page, Row
from sentinel.repair.inputs.target import Target, from_baseline, from_examples
from sentinel.repair.suggest import target_for

LINKED_DATA = 'script[type="application/ld+json"]'


@dataclass(frozen=True)
class Task:
    name: str
    family: str
    """`repair`, `gone` and `no_data` are as in the corpus; the others are derived."""
    weight: float
    target: Target
    page: Page
    answer: list[Row]
    also_right: Sequence[Row] = ()
    """A field that was taken off the page may still be there as a copy."""


def target_of(side: Side) -> Target:
    assert side.wrapper is not None
    document = Document(side.page)
    return from_baseline(start_baseline(Extraction(side.wrapper, [document])), document, Frame())


def repair_tasks(pair: Pair) -> Iterator[Task]:
    if pair.topic == "generated":
        family = "generated loss" if pair.new.stated_rows else "generated"
        weight = 0.3 if pair.new.stated_rows else 0.15
        yield Task(pair.name, family, weight, target_of(pair.old), pair.new.page, pair.new.rows())
        return
    if pair.expect == "no_data":
        yield Task(pair.name, "no_data", 1, target_of(pair.old), pair.new.page, [])
        return
    # A redesign read backwards is a redesign too.
    for suffix, before, after in (("", pair.old, pair.new), ("-reversed", pair.new, pair.old)):
        name, target, answer = pair.name + suffix, target_of(before), after.rows()
        assert after.wrapper is not None
        real = pair.expect == "repair"
        page = after.page
        if real:
            yield Task(name, "repair", 1, target, page, answer)
        plain = restyled(without(page, LINKED_DATA) if suffix else page)
        yield Task(f"{name}-restyled", "restyled", 0.4, target, plain, answer)
        for field, css, left in lost_fields(after) if real or pair.kind == "detail" else ():
            # Taking out a cell would move its neighbour under the field's header.
            remove = without if suffix and "<td" not in page.body.decode("latin-1") else blanked
            lacking = remove(without(page, LINKED_DATA), css)
            yield Task(f"{name}-no-{field}", "lost field", 0.12, target, lacking, left, answer)
        if pair.kind == "detail":
            continue
        gone = without(page, after.wrapper.item)
        if real and pair.kind != "records" and pair.stranger:
            texts = [text for row in pair.stranger.rows() if (text := row["text"])]
            other = refilled(without(page, LINKED_DATA), after.wrapper.item, texts)
            yield Task(f"{name}-refilled", "refilled", 0.25, target, other, answer)
        if real:
            yield Task(f"{name}-gone", "gone", 0.7, target, gone, answer)
        else:
            yield Task(f"{name}-gone", "restyled gone", 0.3, target, restyled(gone), answer)


def example_tasks(pair: Pair) -> Iterator[Task]:
    """Finding a first wrapper: from a few exact examples, from damaged ones, and from none."""
    for age, side in (("old", pair.old), ("new", pair.new)):
        rows = side.rows()
        if pair.kind == "detail" or not rows or side.wrapper is None:
            continue
        name, chance = f"{pair.name}-{age}", random.Random(f"{pair.name}-{age}")
        few = chance.sample(rows, min(len(rows), chance.choice((1, 2, 3, 3, 5))))
        if pair.kind == "records":
            yield Task(name, "examples", 1, from_examples(few), side.page, rows)
            texts = [n for n, spec in side.wrapper.fields.items() if not spec.attr]
            if not texts:
                continue
            main = max(texts, key=lambda n: len({row[n] for row in rows}) * len(rows[0][n] or ""))
            rows = [{"text": row[main]} for row in rows if row[main]]
            few = chance.sample(rows, min(len(rows), 3))
        kind = "hotlist" if pair.kind == "hotlist" else "list"
        exact = [{"text": row["text"]} for row in few if row["text"]]
        weight = 0.3 if pair.kind == "records" else 1
        words = Document(side.page).tree.text.split()
        damaged = _damaged(rows, words, chance, *chance.choice(((0.5, 2), (0.8, 1))))
        scraps = _damaged(rows, words, chance, 0.2, 3)
        for label, examples in (("exact", exact), ("damaged", damaged), ("scraps", scraps)):
            target = target_for(kind, examples)
            yield Task(f"{name}-{label}", "examples", weight, target, side.page, rows)
        yield Task(f"{name}-unaided", "unaided", weight, target_for(kind, []), side.page, rows)
        if age == "new":
            gone = without(side.page, side.wrapper.item)
            yield Task(f"{name}-gone", "examples gone", 0.5, target_for(kind, exact), gone, rows)


def _damaged(
    rows: list[Row], page_words: list[str], chance: random.Random, share: float, edits: int
) -> list[Row]:
    kept = chance.sample(rows, max(1, round(share * len(rows))))
    texts = [(row["text"] or "").split() for row in kept]
    for _ in range(edits * len(texts)):
        words = chance.choice(texts)
        if words and chance.random() < 0.5:
            words.pop(chance.randrange(len(words)))
        else:
            words.append(chance.choice(page_words).lower()[::-1])
    return [{"text": " ".join(words)} for words in texts if words] or [{"text": kept[0]["text"]}]
