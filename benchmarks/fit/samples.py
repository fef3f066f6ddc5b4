"""Runs the search on each task, and labels what it weighed."""

from collections import Counter
from dataclasses import dataclass

from benchmarks.fit.tasks import Task
from sentinel.detect.agreement import SAME_RECORDS, agreement
from sentinel.extract import Document
from sentinel.repair.candidates.alignment import field_table
from sentinel.repair.candidates.generate import Draft, drafts_for
from sentinel.repair.features.weights import Features, Weights
from sentinel.repair.inputs.page_index import Indexes
from sentinel.repair.ranking import model_for, rows_of
from sentinel.repair.similarity.scored_page import ScoredPage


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
    answer: Counter[tuple[int, ...]]

    @property
    def single(self) -> bool:
        return "single" in self.field_tables

    def is_right(self, rows: Counter[tuple[int, ...]]) -> bool:
        return bool(self.answer) and agreement(rows, self.answer) >= SAME_RECORDS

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
        for draft in self.drafts:
            questions = [self._field_question(draft, n) for n in range(len(draft.choices))]
            if self.family == "lost field":
                return [question for question in questions if question.rightness[-1]]
            if self.single or (questions and all(not q.rightness[-1] for q in questions)):
                return questions + ([] if self.single else [_unanswerable(q) for q in questions])
        return []

    def _field_question(self, draft: Draft, number: int) -> Question:
        *choices, absent = list(draft.choices.values())[number]
        wanted = Counter(row[number] for row in self.answer.elements() if row[number])
        rightness = [
            float(
                agreement(Counter(filter(None, self.keys[c.location.values].tolist())), wanted)
                >= SAME_RECORDS
            )
            for c in choices
        ]
        # A restyled page keeps its structure, so old selectors survive more often than they do.
        muted = {"kept": 0.0} if self.family == "restyled" else {}
        options = [*(choice.features | muted for choice in choices), absent.features]
        rightness.append(float(not any(rightness)))
        return Question(self.site, self.weight, options, rightness, self.field_tables[number])


def _unanswerable(question: Question) -> Question:
    """The same field, had the redesign dropped it: the corpus has no such case."""
    pairs = zip(question.options[:-1], question.rightness, strict=False)
    wrong = [option for option, right in pairs if not right]
    if any(option.get("like", 0) > 0.7 for option in wrong):
        wrong = []  # a near miss, which would have gone with the field
    return Question(
        question.site,
        0.06 * question.weight,
        [*wrong, question.options[-1]],
        [*[0.0] * len(wrong), 1.0],
        question.table,
    )


def sample_of(task: Task, site: str, weights: Weights) -> Sample:
    target = task.target
    page = ScoredPage(target, Document(task.page))
    drafts = drafts_for(page, weights)
    table = page.table
    answer = Counter(tuple(table.key_number(row[n]) for n in target.fields) for row in task.answer)
    return Sample(
        *(task.name, site, task.family, task.weight, model_for(target)),
        *([field_table(target, name) for name in target.fields], drafts, table.key_numbers, answer),
    )
