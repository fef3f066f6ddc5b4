"""How the commands show outcomes, times and records."""

from collections.abc import Sequence
from datetime import UTC, datetime

from rich.text import Text

from sentinel.cli.output import plain, print_table, say
from sentinel.config.durations import roughly
from sentinel.model import Outcome, Record

COLOURS = {
    Outcome.OK: "green",
    Outcome.REPAIRED: "cyan",
    Outcome.SUSPECT: "yellow",
    Outcome.UNAVAILABLE: "yellow",
    Outcome.REVIEW: "red",
}
WIDEST_VALUE = 60


def outcome_cell(outcome: Outcome | None) -> Text:
    return plain(outcome.value, COLOURS[outcome]) if outcome else plain("unchecked", "dim")


def timestamp(time: datetime | None) -> str | None:
    return time.astimezone(UTC).isoformat(timespec="microseconds") if time else None


def ago(time: datetime | None) -> str:
    return f"{roughly(datetime.now(UTC) - time)} ago" if time else "never"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def remarks(reasons: Sequence[str], review: int | None = None) -> str:
    return " ".join([*reasons, *([f"See `sentinel review show {review}`."] if review else [])])


def print_records(records: Sequence[Record], most: int = 5) -> None:
    if records:
        names = list(records[0])
        print_table(names, ([_short(r.get(name)) for name in names] for r in records[:most]))
    if len(records) > most:
        say(f"and {len(records) - most} more", "dim")


def _short(value: object) -> str:
    text = "" if value is None else str(value)
    return text if len(text) <= WIDEST_VALUE else f"{text[: WIDEST_VALUE - 1]}…"
