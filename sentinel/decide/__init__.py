"""The pure middle of a check: (state, snapshot, now) to a decision, and on to the next state.

Importing it loads no numpy, so that the workers for healthy checks stay small.
"""

from sentinel.decide.inspection import SearchNeeded
from sentinel.decide.manual import commit, replay, share_fix
from sentinel.decide.transition import advance
from sentinel.decide.unattended import decide

__all__ = ["SearchNeeded", "advance", "commit", "decide", "replay", "share_fix"]
