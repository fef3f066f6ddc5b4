"""The pure middle of a check: (state, snapshot, now) to a decision, and on to the next state.

Importing it loads no numpy, so that the workers for healthy checks stay small.
"""

from sentinel.decide.inspection import SearchNeeded
from sentinel.decide.manual import (
    PAGE_CHANGED,
    commit,
    rehearse,
    replay,
    repriced_fields,
    share_fix,
)
from sentinel.decide.transition import advance
from sentinel.decide.unattended import decide

__all__ = [
    "PAGE_CHANGED",
    "SearchNeeded",
    "advance",
    "commit",
    "decide",
    "rehearse",
    "replay",
    "repriced_fields",
    "share_fix",
]
