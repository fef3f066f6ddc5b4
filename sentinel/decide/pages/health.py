"""The outcome of a source of many pages, from how many of them fail."""

from dataclasses import replace
from datetime import datetime

from sentinel.decide.unattended import wait
from sentinel.model import Decision, Outcome, SourceState, Trouble

BROKEN_SHARE = 0.25
"""Any large site has some pages that are gone or odd. So many are the source's own trouble."""


def is_broken(failing: int, checked: int) -> bool:
    """One page among several never breaks a source."""
    return failing > 0 and failing >= min(checked, max(2, BROKEN_SHARE * checked))


def held(
    state: SourceState,
    before: Outcome | None,
    reasons: tuple[str, ...],
    now: datetime,
    *,
    saw_break: bool,
) -> Decision:
    """The decision on a broken source. A person is asked once `confirm` looks saw a break."""
    trouble = state.trouble or Trouble(now)
    if saw_break:
        trouble = replace(trouble, breaks=trouble.breaks + 1)
        never_worked = state.wrapper is not None and state.baseline is None
        is_confirmed = never_worked or trouble.breaks >= state.policy.confirm
        outcome = Outcome.REVIEW if is_confirmed else Outcome.SUSPECT
        return Decision(outcome, reasons, trouble=trouble)
    if before is Outcome.REVIEW:
        return Decision(before, reasons, trouble=trouble)
    return wait(state, reasons, now)
