"""One check of a simulated site, and how it is judged."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import zip_longest

from sentinel.model import Decision, SourceState
from tests.simulator.story import Step


class Result(StrEnum):
    """What a check can count as. One check may be several of these, or none."""

    WRONG = "wrong"
    LATE = "late"
    """Publishing was expected, and the check waited."""
    FALSE_REVIEW = "false review"
    """Publishing was expected, and the check left the page to a person."""
    REPAIR = "repair"
    """A right repair, unattended."""
    CALL = "call"
    """The first review in an unbroken run of trouble, needless or not."""
    REFUSED = "refused"
    """A person gave the right wrapper, and it was not accepted."""


@dataclass(frozen=True)
class Check:
    step: Step
    state: SourceState
    """Before the decision."""
    decision: Decision
    expected: bool
    """Whether the page is healthy, and the source's wrapper still works on it."""
    results: tuple[Result, ...]

    def __str__(self):
        step, decision = self.step, self.decision
        results = ", ".join(self.results) or "right"
        lines = [f"{step.seed}:{step.number} {step.event}: {results} ({decision.outcome})"]
        lines += decision.reasons
        if Result.WRONG in self.results:
            lines.append(self._first_difference())
        return "\n    ".join(lines)

    def _first_difference(self):
        records, answers = self.decision.records, self.step.truth.answers
        if not answers:
            return f"nothing may be published, but {len(records)} records were: {records[:1]}"
        for number, (published, right) in enumerate(zip_longest(records, answers[0]), 1):
            if published != right:
                return f"record {number} is {published}, and should be {right}"
        return "the numbers are in a currency or unit that no person has accepted"
