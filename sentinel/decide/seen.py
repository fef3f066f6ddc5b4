"""Whether a page still gives the records that a person saw on an earlier one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from sentinel.decide.inspection import Inspection
from sentinel.detect.agreement import bag_of, is_close, quantity_of
from sentinel.detect.baseline import start_baseline
from sentinel.detect.comparison import Comparison
from sentinel.detect.join import Join
from sentinel.detect.movement import RECORDS
from sentinel.detect.rules import FLAWS, MISREADINGS, NOT_THE_DATA, Rule, meaning
from sentinel.detect.rules.records import MORE
from sentinel.detect.rules.signals import quote
from sentinel.detect.verify import NEW_MARKUP, signals_of
from sentinel.extract.extraction import Extraction
from sentinel.model import Candidate, Decision, Row, Snapshot, SourceState, Wrapper
from sentinel.repair.confidence import PLAUSIBLE

FEW_CHANGED = 0.25
"""The share of the records whose value of one field may change on an ordinary day."""


def changes_since(seen: Inspection, page: Inspection, wrapper: Wrapper) -> tuple[str, ...]:
    """Why the wrapper's records on `page` are not plainly the successors of those on `seen`.

    Successors are mostly the same records with the same values, and a check that had learned the
    seen ones would publish them with no doubt.
    """
    before, found = seen.extract(wrapper), page.extract(wrapper)
    if not before.rows:
        return ("It found no records on the page that was shown.",) if found.rows else ()
    if not found.rows:
        return (found.why_empty(),)
    state = page.state
    movement = state.baseline.movement if state.baseline else {}
    learned = replace(start_baseline(before), movement=movement)
    then, now = (
        Comparison(each, learned, state.policy, state.frame, lambda: before.documents[0])
        for each in (before, found)
    )
    if found.records == before.records:
        # The same price may be struck out by now.
        return tuple(_new_signs(then, now, [meaning.stale_value]))
    signs = [*_new_signs(then, now, (*NOT_THE_DATA, *MISREADINGS, *FLAWS)), *_turnover(before, now)]
    return tuple(dict.fromkeys(signs or ([] if now.markup_is_known else [NEW_MARKUP])))


def for_open_review(
    state: SourceState,
    decision: Decision,
    offered: Sequence[Candidate],
    first: Snapshot,
    newest: Snapshot,
) -> Decision:
    """The decision as an update of the open review, if that still asks the same question.

    A person may answer what they read a while ago. So under one review's number, a candidate keeps
    its number and its wrapper, and the records are those it opened with or their successors.
    """
    best = [each.wrapper for each in offered[:1]]
    if best != [each.wrapper for each in decision.candidates[:1]]:
        return decision
    seen, page = Inspection(state, first), Inspection(state, newest)
    # An unlikely candidate may read a ticker. An answer that names it is still compared.
    likely = (each.wrapper for each in offered[1:] if each.confidence >= PLAUSIBLE)
    watched = filter(None, (*best, *likely, state.wrapper))
    if any(changes_since(seen, page, each) for each in watched):
        return decision
    found = decision.candidates
    kept = (next((new for new in found if new.wrapper == old.wrapper), old) for old in offered)
    fresh = tuple(replace(each, records=page.extract(each.wrapper).records) for each in kept)
    return replace(decision, candidates=fresh, asked_before=True)


def for_rejected_review(
    state: SourceState,
    decision: Decision,
    offered: Sequence[Candidate],
    first: Snapshot,
    newest: Snapshot,
) -> Decision:
    """A person is asked again only for a likely candidate, or after another redesign."""
    if decision.candidates and decision.candidates[0].confidence >= PLAUSIBLE:
        return decision
    if wrapper := offered[0].wrapper if offered else state.wrapper:
        before, found = (Inspection(state, each).extract(wrapper) for each in (first, newest))
        if decision.candidates and before.rows and not found.rows:
            return decision
    return replace(decision, asked_before=True)


def _new_signs(then: Comparison, now: Comparison, rules: Sequence[Rule]) -> Iterator[str]:
    """What was wrong with the seen page already is no news."""
    for signal in signals_of(now, (rule for rule in rules if not any(rule(then)))):
        yield from signal.reasons


def _turnover(before: Extraction, now: Comparison) -> Iterator[str]:
    old, new = before.rows, now.found.rows
    counts = len(before.records), len(now.found.records)
    if max(counts) > MORE * min(counts):
        yield f"The number of records went from {counts[0]} to {counts[1]}."
        return
    # Of all rows, where the baseline has a sample.
    pairs = Join(old, new, now.policy.key).pairs
    if len(old) == len(new) == 1:
        pairs = [(old[0], new[0])]
    known = max(len(pairs), (bag_of(old) & bag_of(new)).total())
    if 2 * known < len(new) and not now.moves(RECORDS):
        yield f"{len(new) - known} of the {len(new)} records were not on the page that was shown."
    for name in now.names:
        is_plain = partial(_is_plain_step, name, now.moves(f"values {name}"))
        changed = [pair for pair in pairs if not is_plain(*pair)]
        if len(changed) > FEW_CHANGED * len(pairs):
            was, value = (quote(row[name] or "") for row in changed[0])
            share = f"{len(changed)} of {len(pairs)} records"
            yield f"`{name}` has changed in {share}, as from {was} to {value}."


def _is_plain_step(name: str, moves: bool, old: Row, new: Row) -> bool:
    """Where the source's values are known to move, text may be any and numbers may go further."""
    was, now = old[name], new[name]
    if was == now or not (was and now):
        return was == now
    if not (quantity_of(was) and quantity_of(now)):
        return moves
    return is_close(was, now) if moves else is_close(was, now, meaning.UNMOVED)
