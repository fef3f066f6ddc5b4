"""Every limit on a candidate's confidence. The fitted estimate cannot see what these stand for."""

from enum import Enum

SUREST = 0.999
"""The corpus is too small to support more."""
RIVAL_WEIGHT = 0.5
"""How much a rival's share of the ranking counts against a candidate."""
PLAUSIBLE = 0.25
"""Below this, a candidate does not outweigh signs that the page has no data."""
USELESS = 0.01
"""Once a field is thought to have gone, a less likely stand-in for it is not offered."""


class Cap(float, Enum):
    """The most confidence that a candidate with this flaw can have."""

    NOT_THE_DATA = 0.1
    """It is on another page, or in a part of this one that was never wanted."""
    FLAWED = 0.5
    """A field or a filter has gone, or the records fail verification. A person must see that."""
    GUESSED_CUT = 0.7
    """A regex throws text away, and no old value confirms the cut."""
    UNCONFIRMED = 0.75
    """It may mean something else now, as a field does that has a lower price beside it."""
    SMALL_EDIT = 0.95
    """One detail, such as `next`, is new. A wrong edit would have failed verification."""


def capped(confidence: float, *caps: Cap) -> float:
    return min((confidence, *(cap.value for cap in caps)))


def beside_rivals(confidence: float, share: float, rivals: float) -> float:
    """Lowered by the rivals' share of the ranking: one that looks as good leaves room for doubt."""
    # Two extractions that agree with a third both count its mass, which is not there twice.
    rivals = min(rivals, max(0.0, 1 - share))
    ceiling = share / (share + RIVAL_WEIGHT * rivals) if share else 0.0
    return min(confidence, ceiling, SUREST)


def exclusive(confidences: list[float]) -> list[float]:
    """In falling order and at most 1 together, since candidates exclude each other."""
    ceiling, lowered = 1.0, []
    for confidence in confidences:
        lowered.append(min(confidence, ceiling))
        ceiling = min(lowered[-1], ceiling - lowered[-1])
    return lowered
