"""The pure middle of a check: (state, snapshot, now) to a decision."""

from sentinel.decide.manual import adopt, apply_fix, approve, point_at, replay
from sentinel.decide.unattended import decide

__all__ = ["adopt", "apply_fix", "approve", "decide", "point_at", "replay"]
