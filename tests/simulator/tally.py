"""The results of many checks, by kind of event."""

from collections import Counter
from dataclasses import dataclass, field

from tests.simulator.check import Result
from tests.simulator.events import EVENTS

CHECKS = "checks"
FAULTS = (Result.WRONG, Result.LATE, Result.FALSE_REVIEW, Result.REFUSED)


@dataclass
class Tally:
    counts: Counter = field(default_factory=Counter)
    """By event and result."""
    wrong: list[str] = field(default_factory=list)
    """An account of each wrong publication. The invariant is that there is none."""
    other_faults: list[str] = field(default_factory=list)
    """An account of each false alarm and each refusal of a right wrapper."""

    def add(self, check):
        self.counts.update((check.step.event, column) for column in (CHECKS, *check.results))
        if any(result in FAULTS for result in check.results):
            accounts = self.wrong if Result.WRONG in check.results else self.other_faults
            accounts.append(str(check))

    def merge(self, other):
        self.counts.update(other.counts)
        self.wrong += other.wrong
        self.other_faults += other.other_faults

    def total(self, column=CHECKS):
        return sum(self.counts[event, column] for event in EVENTS)

    def __str__(self):
        columns = (CHECKS, *Result)
        rows = [("event", *columns)]
        rows += [
            (event, *(self.counts[event, column] or "." for column in columns))
            for event in EVENTS
            if self.counts[event, CHECKS]
        ]
        rows.append(("all", *map(self.total, columns)))
        return "\n".join(
            f"{name:<22}" + "".join(f"{cell:>13}" for cell in cells) for name, *cells in rows
        )
