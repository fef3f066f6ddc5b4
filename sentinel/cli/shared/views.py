"""How the commands show outcomes, times and records."""

from collections.abc import Sequence
from getpass import getuser

from rich.text import Text

from sentinel.cli.shared.output import plain, print_table, say, shortened
from sentinel.model import Outcome, Record
from sentinel.service.output.wording import ago as ago
from sentinel.service.output.wording import as_text
from sentinel.service.output.wording import counted as counted

COLOURS = {
    Outcome.OK: "green",
    Outcome.REPAIRED: "cyan",
    Outcome.SUSPECT: "yellow",
    Outcome.UNAVAILABLE: "yellow",
    Outcome.REVIEW: "red",
}
WIDEST_VALUE = 60
"""In characters. Several columns must fit a terminal."""


def actor() -> str:
    """Who is acting, for the history of wrapper versions."""
    try:
        return f"{getuser()} (command line)"
    except (KeyError, OSError):
        return "command line"


def outcome_cell(outcome: Outcome | None) -> Text:
    return plain(outcome.value, COLOURS[outcome]) if outcome else plain("unchecked", "dim")


def remarks(reasons: Sequence[str], review: int | None = None) -> str:
    return " ".join([*reasons, *([f"See `sentinel review show {review}`."] if review else [])])


def first_of(names: Sequence[str]) -> str:
    return f'"{names[0]}"' + (f" and {len(names) - 1:,} more" if len(names) > 1 else "")


def file_is_behind(names: Sequence[str]) -> str:
    return (
        f"The config has other selectors than those in use for {first_of(names)}. "
        "`sentinel wrappers sync` brings it up to date."
    )


def print_records(records: Sequence[Record], most: int = 5) -> None:
    if records:
        names = list(records[0])
        rows = (
            [shortened(as_text(r.get(n)), WIDEST_VALUE, "…") for n in names] for r in records[:most]
        )
        print_table(names, rows)
    if len(records) > most:
        say(f"and {len(records) - most} more", "dim")
