"""Fits every table once on all sites, and once for each fold without its sites."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.fit.models import PRIORS, fit
from benchmarks.fit.pairs import FOLDS, Pair, fold_of
from benchmarks.fit.samples import (
    Question,
    Sample,
    location_question,
    presence_questions,
    sample_of,
)
from benchmarks.fit.tasks import Task, example_tasks, repair_tasks
from sentinel.repair.candidates.alignment import presence_table
from sentinel.repair.flaws import MOSTLY_EMPTY, is_unconfirmed
from sentinel.repair.ranking import Ranked, confidence_table, rank

Tables = dict[str, dict[str, float]]
ALL_SITES = FOLDS
"""The fold that leaves nothing out."""
ENOUGH = {"lost field": 6, "restyled": 6, "examples": 24, "examples gone": 4, "unaided": 8}
"""How many tasks of a family one site counts for, where that is more than two."""
CALIBRATED_ON = {
    "repair",
    "gone",
    "no_data",
    "refilled",
    "lost field",
    "generated",
    "generated loss",
    "examples",
    "examples gone",
    "unaided",
}


def train(pairs: Sequence[Pair], others: Sequence[Pair], cache: Path | None) -> list[Tables]:
    """`others` are further tasks of repair. A first wrapper is learned from `pairs` alone."""
    folds = [{table: dict(priors) for table, priors in PRIORS.items()} for _ in range(FOLDS + 1)]
    # Sets are judged with their fields in place, so the fields are fitted first.
    with_fields = [pair for pair in (*pairs, *others) if pair.kind != "list"]
    fit_fields(folds, collect(with_fields, repair_tasks, folds, cache and cache / "fields"))
    fit_sets(folds, collect([*pairs, *others], repair_tasks, folds, cache and cache / "sets"))
    fit_sets(folds, collect(pairs, example_tasks, folds, cache and cache / "examples"))
    return folds


def collect(
    pairs: Sequence[Pair],
    tasks: Callable[[Pair], Iterator[Task]],
    folds: list[Tables],
    cache: Path | None,
) -> list[Sample]:
    """Searches each task's page, which is nearly all of the time that fitting takes."""
    if cache and cache.exists():
        samples: list[Sample] = pickle.loads(cache.read_bytes())
    else:
        samples = [
            sample_of(task, pair.site, folds[fold_of(pair.site)])
            for pair in pairs
            for task in tasks(pair)
        ]
        if cache:
            cache.parent.mkdir(parents=True, exist_ok=True)
            cache.write_bytes(pickle.dumps(samples))
    return balanced(samples)


def balanced(samples: Sequence[Sample]) -> list[Sample]:
    """One site's tasks are much alike, so together they count no more than a few."""
    counts = Counter((sample.site, sample.family) for sample in samples)
    return [
        replace(s, weight=s.weight * min(1, ENOUGH.get(s.family, 2) / counts[s.site, s.family]))
        for s in samples
    ]


def fit_fields(folds: list[Tables], samples: Sequence[Sample]) -> None:
    questions = [question for sample in samples for question in sample.field_questions()]
    for tables in (("field", "link"), ("single",)):
        own = [question for question in questions if question.table in tables]
        _fit_folds(folds, tables, [location_question(q) for q in own if not q.rightness[-1]])
        presence = [
            each for q in own for each in presence_questions(q, folds[fold_of(q.site)][q.table])
        ]
        _fit_folds(folds, (presence_table(tables[0]),), presence)


def fit_sets(folds: list[Tables], samples: Sequence[Sample]) -> None:
    for models in (("list", "records"), ("examples",), ("unaided",)):
        if own := [sample for sample in samples if sample.model in models]:
            _fit_folds(folds, models, [s.set_question() for s in own if not s.single])
            _fit_folds(folds, (confidence_table(models[0]),), list(_verdicts(folds, own)))


def _verdicts(folds: list[Tables], samples: Sequence[Sample]) -> Iterator[Question]:
    """Confidence is learned from rankings of sites that the ranker has not seen."""
    for sample in samples:
        weights = folds[fold_of(sample.site)]
        if sample.family in CALIBRATED_ON:
            for best in rank(sample.drafts, sample.keys, sample.model, weights)[:1]:
                if _is_capped(best):
                    continue
                right = float(sample.is_right(best.rows))
                yield Question(sample.site, sample.weight, [best.features, {}], [right, 1 - right])


def _is_capped(best: Ranked) -> bool:
    """A cap sends these to a person anyway, so the estimate is fitted to the others."""
    emptied = best.draft.features.get("emptiest_field", 0) > MOSTLY_EMPTY
    return emptied or not best.alignment.complete or is_unconfirmed(best)


def _fit_folds(folds: list[Tables], names: Sequence[str], questions: Sequence[Question]) -> None:
    """Kindred tables are fitted as one first, so that each also learns from the other's cases."""
    for number, tables in enumerate(folds):
        seen = [question for question in questions if fold_of(question.site) != number]
        tables[names[0]] = pooled = fit(names[0], seen)
        for name in names if len(names) > 1 else ():
            tables[name] = pooled | fit(name, [q for q in seen if q.table == name], pooled)
