"""Counts, shares and times in words, the same on the command line and in the web UI."""

from datetime import UTC, datetime

from sentinel.config.durations import roughly
from sentinel.model import Value
from sentinel.service.review.rollback import RollbackPlan

LONGEST_EXAMPLE = 120
"""In characters. Enough to see whether each field has the right sort of value."""


def ago(time: datetime | None) -> str:
    if time is None:
        return "never"
    age = datetime.now(UTC) - time
    return f"{roughly(age)} ago" if age.total_seconds() >= 1 else "just now"


def until(time: datetime) -> str:
    wait = time - datetime.now(UTC)
    return f"in {roughly(wait)}" if wait.total_seconds() >= 1 else "now"


def as_text(value: Value) -> str:
    """A record's value on one line, with a list's members between semicolons."""
    if isinstance(value, list):
        return "; ".join(as_text(member) for member in value if member is not None)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """A share in percent, rounded down: 99.6% is not certain."""
    return f"{int(round(share * 100, 6))}%" if share >= 0.01 else "<1%"


def effects_of(plan: RollbackPlan) -> list[str]:
    """What a rollback would do, in sentences."""
    restored, version = plan.decision.records, f"version {plan.to}"
    if plan.has_many_pages:
        effects = [
            "The records that later versions published are withdrawn, and every page is read "
            f"again with {version}."
        ]
    elif plan.fetch:
        effects = [
            f"The published records ({plan.published:,}) are replaced by the {len(restored):,} "
            f"that {version} read {ago(plan.fetch.fetched_at)}."
        ]
    else:
        effects = [
            f"All published records ({plan.published:,}) are withdrawn: no page that {version} has "
            "published from this address is kept."
        ]
    if not plan.fetch:
        effects.append("The next check trusts what it finds, as a first check does.")
    if plan.ahead:
        first = ", ".join(map(as_text, plan.ahead[0].values()))[:LONGEST_EXAMPLE]
        effects.append(
            f'On the newest page that is {counted(len(plan.ahead), "record")}, such as "{first}".'
        )
    elif plan.ahead is not None:
        effects.append("On the newest page it finds nothing.")
    effects += [
        f"The field `{name}` goes: {version} does not have it." for name in plan.lost_fields
    ]
    effects += [f"The field `{name}` comes back." for name in plan.regained_fields]
    return [*effects, "Later versions are never committed again unless you choose them."]
