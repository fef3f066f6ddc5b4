"""`${today:FORMAT}` and `${today-7d:FORMAT}` in an address or a body stand for a day."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

from sentinel.config.fetching.env_vars import map_texts, named_texts

DAY = re.compile(r"\$\$\{|\$\{today(?:([+-][0-9]{1,5})d)?:([^${}]+)\}")
"""It matches the escape too, so that what follows that is left alone."""
ATTEMPT = re.compile(r"\$\$\{|(\$\{\s*today(?:[^\w}][^}]*\}?|$))", re.IGNORECASE)
DIRECTIVE = re.compile(r"%(-?)(.?)", re.DOTALL)
LETTERS = frozenset("aAbBCdDeFgGHIjmMpsSTuUVwWyYz%")
"""The directives that give the same text on every system."""


def start_of_today(timezone: str) -> datetime:
    return datetime.now(ZoneInfo(timezone)).replace(hour=0, minute=0, second=0, microsecond=0)


def in_address(text: str) -> str:
    return quote(text, safe="/:")


def fill_days(value: Any, today: datetime, escape: Callable[[str], str] = str) -> Any:
    """`value` with its days written out, at any depth. `escape` is for what a directive gives."""

    def written(found: re.Match[str]) -> str:
        if not found[2]:
            return found[0]
        day = today + timedelta(days=int(found[1] or 0))
        return DIRECTIVE.sub(lambda directive: _part(day, directive, escape), found[2])

    return map_texts(value, lambda text: DAY.sub(written, text))


def _part(day: datetime, directive: re.Match[str], escape: Callable[[str], str]) -> str:
    unpadded, letter = directive.groups()
    if letter == "%":
        return "%"
    # strftime would count the seconds in the machine's time zone.
    text = str(int(day.timestamp())) if letter == "s" else day.strftime(f"%{letter}")
    return escape(text.lstrip("0 ") or "0" if unpadded else text)


def without_days(value: Any) -> Any:
    return map_texts(value, lambda text: DAY.sub(lambda found: "" if found[2] else found[0], text))


def days_in(value: Any) -> list[str]:
    """Each day in a setting as it is written, whether rightly or not."""
    return [day for _, text in named_texts(value) for day in ATTEMPT.findall(text) if day]


def flaw_in(day: str) -> str | None:
    """The rest of a sentence about a day that is wrongly written."""
    if not (found := DAY.fullmatch(day)):
        return "which is no day. Write ${today:%Y-%m-%d}, or ${today-7d:%Y-%m-%d} for a week ago."
    directives = list(DIRECTIVE.finditer(found[2]))
    if not directives:
        return "whose format has no directive. Write it for strftime, as in %Y-%m-%d."
    for directive in directives:
        if directive[2] not in LETTERS:
            return (
                f'in which "{directive[0]}" is no directive. Write signs such as "/" as they '
                "are, and %% for a percent sign."
            )
    return None
