"""The usual end of a check, reached without the last good page and without the repair libraries.

Its workers stay small, and a healthy source never queues behind another's repair.
"""

from sentinel.detect.baseline import extend_baseline
from sentinel.detect.verify import verify
from sentinel.extract import Document
from sentinel.extract.extraction import Extraction
from sentinel.model import Decision, Health, Outcome, Snapshot, SourceState


def is_routine(state: SourceState, snapshot: Snapshot) -> bool:
    """Whether `decide` would try the current wrapper first, and take `verify` at its word."""
    wrapper, baseline = state.wrapper, state.baseline
    if wrapper is None or wrapper.next or snapshot.next:
        return False
    return baseline is None or wrapper == baseline.wrapper


def publish_if_healthy(state: SourceState, snapshot: Snapshot) -> Decision | Health:
    """What `decide` gives for a routine check. Short of healthy, only `decide` can say."""
    assert state.wrapper
    before = state.baseline
    found = Extraction(state.wrapper, [Document(page) for page in snapshot.pages], before)
    verdict = verify(found, before, state.policy, state.frame)
    if not verdict.healthy:
        return verdict.health
    baseline = extend_baseline(found, before)
    notes = tuple(found.conversion.notes)
    return Decision(Outcome.OK, notes, found.records, found.wrapper, baseline)
