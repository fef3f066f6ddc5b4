"""Commits a repair once enough fetches agree on it, and asks a person otherwise."""

from dataclasses import replace
from datetime import datetime

from sentinel.decide.inspection import Inspection
from sentinel.decide.shortlist import CheckedCandidate
from sentinel.detect.agreement import same_rows
from sentinel.detect.baseline import start_baseline
from sentinel.model import Baseline, Candidate, Decision, Outcome, Policy, Trouble

UNDONE = "A repair was rolled back, and this one may be the same mistake."
LIKE_UNDONE = 0.5
"""The share of a rollback's records whose return shows that a candidate reads the same place."""


def repair_or_ask(
    page: Inspection, options: list[CheckedCandidate], reasons: tuple[str, ...], now: datetime
) -> Decision:
    """The decision on a page with a break. `reasons` say what the break is."""
    state, policy = page.state, page.state.policy
    candidates = tuple(option.candidate for option in options)
    trouble = state.trouble or Trouble(now)
    trouble = replace(trouble, breaks=trouble.breaks + 1)
    outcome = Outcome.REVIEW if trouble.breaks >= policy.confirm else Outcome.SUSPECT
    if state.wrapper and not state.baseline and not options:
        # A wrapper that has never worked is a mistake in the config: a second look will not help.
        return Decision(Outcome.REVIEW, reasons, trouble=_without_proposal(trouble))
    if options and _may_be_undone(state.baseline, options[0].candidate):
        trouble, why = _without_proposal(trouble), UNDONE
    elif options and (best := options[0]).is_sure(policy):
        trouble = _with_sighting(page, trouble, best)
        if trouble.sightings >= policy.confirm:
            return _repaired(page, best, reasons)
        why = "Successive fetches do not agree on a repair."
        if trouble.breaks - trouble.sightings < 2 * policy.confirm:
            outcome = Outcome.SUSPECT
            why = f"A repair is ready; {trouble.sightings} of {policy.confirm} fetches agree on it."
    else:
        trouble, why = _without_proposal(trouble), _why_unsure(candidates, policy)
    return Decision(outcome, (*reasons, why), candidates=candidates, trouble=trouble)


def _may_be_undone(baseline: Baseline | None, candidate: Candidate) -> bool:
    """Whether it gives a rolled-back repair's records, or nothing has been good since that."""
    if not (baseline and baseline.undone):
        return False
    found = set(map(repr, candidate.records))
    again = sum(repr(record) in found for record in baseline.undone)
    return len(baseline.counts) == 1 or again >= LIKE_UNDONE * len(baseline.undone)


def _with_sighting(page: Inspection, trouble: Trouble, best: CheckedCandidate) -> Trouble:
    proposed = trouble.proposal
    agrees = proposed and same_rows(page.extract(proposed).rows, best.extraction.rows)
    sightings = trouble.sightings + 1 if agrees else 1
    return replace(trouble, proposal=best.candidate.wrapper, sightings=sightings)


def _without_proposal(trouble: Trouble) -> Trouble:
    return replace(trouble, proposal=None, sightings=0)


def _repaired(page: Inspection, best: CheckedCandidate, reasons: tuple[str, ...]) -> Decision:
    candidate = best.candidate
    return Decision(
        Outcome.REPAIRED,
        (*reasons, *candidate.reasons),
        candidate.records,
        candidate.wrapper,
        start_baseline(best.extraction, page.compare(best.extraction)),
        candidate.confidence,
    )


def _why_unsure(candidates: tuple[Candidate, ...], policy: Policy) -> str:
    if not candidates:
        return "Nothing else on the page looks like the data."
    confidence = candidates[0].confidence
    if confidence >= policy.min_confidence:
        return "The best candidate's records do not pass verification."
    return (
        f"The best candidate has a confidence of {int(confidence * 100)}%, "
        f"and a repair needs {policy.min_confidence:.0%}."
    )
