"""The pure middle of a check: (state, snapshot, now) to a decision."""

from sentinel.decide.check import decide
from sentinel.decide.manual import adopt, apply_fix, approve, point_at, replay

__all__ = ["adopt", "apply_fix", "approve", "decide", "point_at", "replay"]
