"""Runs the search on each task, and labels what it weighed."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import compress

from benchmarks.fit.tasks import Task
from sentinel.detect.agreement import SAME_RECORDS, agreement
from sentinel.extract import Document
from sentinel.repair.candidates.alignment import field_table, presence_table
from sentinel.repair.candidates.generate import Draft, drafts_for
from sentinel.repair.features.weights import Features, Weights, score
from sentinel.repair.inputs.page_index import Indexes
from sentinel.repair.ranking import model_for, rows_of
from sentinel.repair.similarity.scored_page import ScoredPage

LOST_LINK = 0.03
"""The weight of a task's twin without its link: a redesign drops one less often than a text."""
NEAR_MISS = 0.7


@dataclass(frozen=True)
class Question:
    """Options of which the model should prefer the right ones."""

    site: str
    weight: float
    options: list[Features]
    rightness: list[float]
    table: str = ""


@dataclass(frozen=True)
class Sample:
    name: str
    site: str
    family: str
    weight: float
    model: str
    field_tables: list[str]
    drafts: list[Draft]
    keys: Indexes
    answers: list[Counter[tuple[int, ...]]]

    @property
    def single(self) -> bool:
        return "single" in self.field_tables

    def is_right(self, rows: Counter[tuple[int, ...]]) -> bool:
        return any(answer and agreement(rows, answer) >= SAME_RECORDS for answer in self.answers)

    def set_question(self) -> Question:
        rightness = [
            sum(a.probability for a in draft.alignments if self.is_right(rows_of(a, self.keys)))
            for draft in self.drafts
        ]
        # The last option is "none of these".
        options = [*(draft.features for draft in self.drafts), {}]
        none = float(max(rightness, default=0) < 1e-3)
        return Question(self.site, self.weight, options, [*rightness, none], self.model)

    def field_questions(self) -> list[Question]:
        """For each field, the locations in the first set of items that can give the answer."""
        lost = [not any(column) for column in zip(*self.answers[0], strict=True)]
        for draft in self.drafts if lost else ():
            questions = [self._field_question(draft, n) for n in range(len(draft.choices))]
            missed = [
                q.rightness[-1] and not gone for q, gone in zip(questions, lost, strict=False)
            ]
            if questions and (self.single or not any(missed)):
                if self.family in ("lost field", "generated loss"):
                    return list(compress(questions, lost))
                return questions
        return []

    def _field_question(self, draft: Draft, number: int) -> Question:
        *choices, absent = list(draft.choices.values())[number]
        wanted = [
            Counter(filter(None, (row[number] for row in a.elements()))) for a in self.answers
        ]
        found = [Counter(filter(None, self.keys[c.location.values].tolist())) for c in choices]
        rightness = [
            float(any(w and agreement(f, w) >= SAME_RECORDS for w in wanted)) for f in found
        ]
        # A restyled page keeps its structure, so old selectors survive more often than they do.
        muted = {"kept": 0.0} if self.family == "restyled" else {}
        options = [*(choice.features | muted for choice in choices), absent.features]
        rightness.append(float(not any(rightness)))
        return Question(self.site, self.weight, options, rightness, self.field_tables[number])


def location_question(question: Question) -> Question:
    """Which location is right, given that one is."""
    return replace(question, options=question.options[:-1], rightness=question.rightness[:-1])


def presence_questions(question: Question, weights: Mapping[str, float]) -> Iterator[Question]:
    """Whether the field is there, judged by the location that these weights prefer."""
    *options, absent = question.options
    table, gone = presence_table(question.table), question.rightness[-1]
    cases = [(options, gone, question.weight)]
    if question.table == "link" and not gone:
        wrong = [o for o, right in zip(options, question.rightness, strict=False) if not right]
        # A near miss would have gone with the field.
        if all(option.get("like", 0) <= NEAR_MISS for option in wrong):
            cases.append((wrong, 1.0, LOST_LINK * question.weight))
    for offered, lost, weight in cases:
        if offered:
            best = max(offered, key=lambda option: score(option, weights))
            features = best | absent | {"only_choice": float(len(offered) == 1)}
            yield Question(question.site, weight, [features, {}], [1 - lost, lost], table)


def sample_of(task: Task, site: str, weights: Weights) -> Sample:
    target = task.target
    page = ScoredPage(target, Document(task.page))
    drafts = drafts_for(page, weights)
    table = page.table
    answers = [
        Counter(tuple(table.key_number(row[n]) for n in target.fields) for row in rows)
        for rows in (task.answer, task.also_right)
    ]
    return Sample(
        *(task.name, site, task.family, task.weight, model_for(target)),
        *(
            [field_table(target, name) for name in target.fields],
            drafts,
            table.key_numbers,
            answers,
        ),
    )
