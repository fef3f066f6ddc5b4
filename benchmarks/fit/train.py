"""Fits every table once on all sites, and once for each fold without its sites."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from multiprocessing import Pool

from benchmarks.fit.models import PRIORS, fit
from benchmarks.fit.pairs import FOLDS, Pair, fold_of
from benchmarks.fit.samples import Question, Sample, sample_of
from benchmarks.fit.tasks import Task, example_tasks, repair_tasks
from sentinel.repair.ranking import confidence_table, rank

Tables = dict[str, dict[str, float]]
ALL_SITES = FOLDS
"""The fold that leaves nothing out."""
CALIBRATED_ON = {"repair", "gone", "no_data", "refilled", "examples", "examples gone", "unaided"}


def train(pairs: Sequence[Pair]) -> list[Tables]:
    folds = [{table: dict(priors) for table, priors in PRIORS.items()} for _ in range(FOLDS + 1)]
    # Sets are judged with their fields in place, so the fields are fitted first.
    with_fields = [pair for pair in pairs if pair.kind != "list"]
    fit_fields(folds, collect(with_fields, repair_tasks, folds))
    fit_sets(folds, collect(pairs, repair_tasks, folds) + collect(pairs, example_tasks, folds))
    return folds


def collect(
    pairs: Sequence[Pair], tasks: Callable[[Pair], Iterator[Task]], folds: list[Tables]
) -> list[Sample]:
    with Pool() as pool:
        return [s for some in pool.imap(partial(_samples, tasks, folds), pairs) for s in some]


def _samples(
    tasks: Callable[[Pair], Iterator[Task]], folds: list[Tables], pair: Pair
) -> list[Sample]:
    return [sample_of(task, pair.site, folds[fold_of(pair.site)]) for task in tasks(pair)]


def fit_fields(folds: list[Tables], samples: Sequence[Sample]) -> None:
    questions = [question for sample in samples for question in sample.field_questions()]
    for tables in (("field", "link"), ("single",)):
        _fit_folds(folds, tables, [q for q in questions if q.table in tables])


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
                right = float(sample.is_right(best.rows))
                yield Question(sample.site, sample.weight, [best.features, {}], [right, 1 - right])


def _fit_folds(folds: list[Tables], names: Sequence[str], questions: Sequence[Question]) -> None:
    """Kindred tables are fitted as one first, so that each also learns from the other's cases."""
    for number, tables in enumerate(folds):
        seen = [question for question in questions if fold_of(question.site) != number]
        tables[names[0]] = pooled = fit(names[0], seen)
        for name in names if len(names) > 1 else ():
            tables[name] = pooled | fit(name, [q for q in seen if q.table == name], pooled)
