"""What a rule can say. Each signal is a verdict with one reason."""

from sentinel.extract.lists import members_of
from sentinel.model import Health, Verdict

LONGEST_QUOTE = 60


def broken(reason: str) -> Verdict:
    """The wrapper no longer gives the right records."""
    return Verdict(Health.BROKEN, (reason,))


def wrong_page(reason: str) -> Verdict:
    """No wrapper could give the right records: the page is another one, or only a part."""
    return Verdict(Health.BROKEN, (reason,), wrong_page=True)


def doubtful(reason: str) -> Verdict:
    """Healthy pages do this too, so it is a break only if something else fits better."""
    return Verdict(Health.DOUBTFUL, (reason,))


def quote(value: str) -> str:
    value = "; ".join(members_of(value))
    return f'"{value if len(value) <= LONGEST_QUOTE else value[: LONGEST_QUOTE - 1] + "…"}"'
