"""When a source is due after a check, and when a whole download is."""

import random
from collections.abc import Mapping
from datetime import datetime, timedelta

from sentinel.config import Source
from sentinel.fetch import Throttled
from sentinel.model import Decision, Outcome
from sentinel.store.schema import LastVerifiedFetch

SECOND_LOOK = timedelta(seconds=30)
"""A suspected break is confirmed soon, but not within the same hiccup of the site."""
FIRST_RETRY = timedelta(seconds=45)
"""About what a restart or a deployment of a site takes."""
LONGEST_BACKOFF = timedelta(hours=1)
"""For a site that throttles without saying for how long."""
JITTER = 0.3
"""Sources that failed together must not all come back together."""
LONGEST_JITTER_AFTER_PAUSE = timedelta(minutes=5)
"""A share of a day's pause would be hours."""
LONGEST_WITHOUT_DOWNLOAD = timedelta(days=1)
"""A server's validators can get stuck, so they are not believed for ever."""


def next_due(
    settings: Source,
    decision: Decision,
    started: datetime,
    ended: datetime,
    throttled: Throttled | None = None,
) -> datetime:
    """The time of the next check: on schedule, sooner in trouble, later if the site asks."""
    regular = settings.schedule.next_after(started)
    spread = random.uniform(0, JITTER)
    # Waiting as long as the outage has lasted doubles each pause.
    lasted = ended - decision.trouble.since if decision.trouble else timedelta()
    due_at = regular
    if decision.outcome is Outcome.SUSPECT:
        due_at = min(regular, ended + SECOND_LOOK)
    elif decision.outcome is Outcome.UNAVAILABLE:
        due_at = min(regular, ended + max(FIRST_RETRY, lasted) * (1 + spread))
    if throttled and throttled.until:
        jitter = min((throttled.until - ended) * spread, LONGEST_JITTER_AFTER_PAUSE)
        return max(due_at, throttled.until + jitter)
    if throttled:
        # Here the schedule itself may be what is too fast.
        return max(due_at, ended + min(max(FIRST_RETRY, lasted), LONGEST_BACKOFF) * (1 + spread))
    return due_at


def trusted_validators(last: LastVerifiedFetch | None, now: datetime) -> Mapping[str, str] | None:
    is_recent = last is not None and abs(now - last.downloaded_at) < LONGEST_WITHOUT_DOWNLOAD
    return last.validators if last and is_recent else None
