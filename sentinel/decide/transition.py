"""A source's next state. The daemon, fixtures, tests and benchmarks all move on through this."""

from dataclasses import replace

from sentinel.model import Decision, Failure, Outcome, Snapshot, SourceState, Wrapper

MOST_EARLIER_VERSIONS = 10
"""Each is tried on every break."""


def advance(state: SourceState, decision: Decision, fetched: Snapshot | Failure) -> SourceState:
    """The state after `decision`, which was made on `fetched`."""
    after = replace(state, trouble=decision.trouble)
    wrapper = decision.wrapper
    if not decision.outcome.publishes or wrapper is None or isinstance(fetched, Failure):
        return after
    if decision.baseline:
        after = replace(after, baseline=decision.baseline, good_page=fetched.pages[0])
    if decision.outcome is Outcome.REPAIRED and wrapper != state.wrapper:
        replaced = (each for each in (state.wrapper, *state.earlier) if each and each != wrapper)
        after = replace(after, wrapper=wrapper, earlier=tuple(replaced)[:MOST_EARLIER_VERSIONS])
    return _after_person(state, after, wrapper) if decision.by_person else after


def _after_person(before: SourceState, after: SourceState, chosen: Wrapper) -> SourceState:
    # A layout may come back, but not a wrapper that was replaced while it still worked.
    mended = before.trouble is not None and chosen.has_fields_of(before.wrapper)
    return replace(
        after,
        earlier=after.earlier if mended else (),
        rejected=tuple(each for each in after.rejected if not each.selects_like(chosen)),
    )
