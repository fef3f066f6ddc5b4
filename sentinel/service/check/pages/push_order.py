"""Which of two pushed versions of a page is the newer one, when clocks may be wrong."""

from datetime import datetime, timedelta

from sentinel.store.clock import LEAST_STEP
from sentinel.store.schema import StoredPage

BELIEVED_LEAD = timedelta(minutes=1)
"""A clock that is ahead by less keeps later versions out for no longer than that."""
SAME_CLOCK = timedelta(days=1)
"""Times ahead of ours that differ by more are taken to come from a clock that was set since."""


def newer_by(stored: StoredPage, dated_at: datetime, now: datetime) -> timedelta:
    """How much later than the stored version a push with this time was fetched.

    A time far ahead of ours counts as now, or a fast clock would keep later versions out. Two such
    times still give their order, whether it is the client's clock that is wrong or ours.
    """
    if theirs := stored.dated_at:
        both_ahead = dated_at > now + LEAST_STEP and abs(dated_at - theirs) < SAME_CLOCK
        if both_ahead or theirs < now + BELIEVED_LEAD:
            return dated_at - theirs
    if stored.checked_at is None or stored.checked_at > now:
        return timedelta.max
    return min(dated_at, now) - stored.checked_at
