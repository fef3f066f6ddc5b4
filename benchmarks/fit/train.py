"""Fits every table once on all sites, and once for each fold without its sites."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from multiprocessing import Pool

from benchmarks.fit.models import PRIORS, fit
from benchmarks.fit.pairs import FOLDS, Pair, fold_of
from benchmarks.fit.samples import Question, Sample, sample_of
from benchmarks.fit.tasks import Task, example_tasks, repair_tasks
from sentinel.repair.ranking import rank

Tables = dict[str, dict[str, float]]
ALL_SITES = FOLDS
"""The fold that leaves nothing out."""
CALIBRATED_ON = {"repair", "gone", "no_data", "examples", "examples gone", "unaided"}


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
    for table, single in (("field", False), ("single", True)):
        questions = [q for s in samples if s.single == single for q in s.field_questions()]
        _fit_folds(folds, table, questions)


def fit_sets(folds: list[Tables], samples: Sequence[Sample]) -> None:
    for model in dict.fromkeys(sample.model for sample in samples):
        own = [sample for sample in samples if sample.model == model]
        _fit_folds(folds, model, [sample.set_question() for sample in own if not sample.single])
        # Confidence is learned from rankings of sites that the ranker has not seen.
        questions = []
        for sample in own:
            ranked = rank(sample.drafts, sample.keys, model, folds[fold_of(sample.site)])
            if ranked and sample.family in CALIBRATED_ON:
                right = float(sample.is_right(ranked[0].rows))
                options = [ranked[0].evidence, {}]
                questions.append(Question(sample.site, sample.weight, options, [right, 1 - right]))
        _fit_folds(folds, "confidence" if model == "list" else f"{model}_confidence", questions)


def _fit_folds(folds: list[Tables], table: str, questions: Sequence[Question]) -> None:
    for number, tables in enumerate(folds):
        tables[table] = fit(table, [q for q in questions if fold_of(q.site) != number])
