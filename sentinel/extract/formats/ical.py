"""The events of an iCalendar file as a table, with a column for each property."""

import re
import warnings
from datetime import date
from typing import Any

from icalendar import Calendar, vCategory, vDDDLists

from sentinel.errors import UnreadableDocument
from sentinel.extract.formats.csv_table import plain_lines
from sentinel.extract.formats.tables import TableTree
from sentinel.extract.text import collapse

SPACE_AT_END = re.compile(r"(?<! ) ++(?=\n(?![ \t])|\Z)")
"""Before a fold, a space is part of the value."""


def read_ical(text: str) -> TableTree:
    text = SPACE_AT_END.sub("", plain_lines(text).lstrip())
    if not text[:15].upper().startswith("BEGIN:VCALENDAR"):
        raise UnreadableDocument(
            f'The answer is no calendar. It starts with "{collapse(text[:60])}".'
        )
    capitals = text.upper()
    if capitals.count("END:VCALENDAR") < capitals.count("BEGIN:VCALENDAR"):
        raise UnreadableDocument("The calendar was cut off before its end.")
    try:
        with warnings.catch_warnings(action="ignore"):
            # The library would take a text of one line for the name of a file. Bytes it never does.
            calendars = Calendar.from_ical(text.encode(errors="replace"), multiple=True)
            events = [event for calendar in calendars for event in calendar.walk("VEVENT")]
            rows = [{name: _cell(value) for name, value in event.items()} for event in events]
    except (ValueError, RecursionError) as error:
        cause = collapse(str(error))[:100]
        raise UnreadableDocument(f"The calendar is damaged: {cause}.") from error
    return TableTree(list(dict.fromkeys(name for row in rows for name in row)), rows)


def _cell(value: Any) -> str | list[str]:
    texts = [
        text for each in (value if isinstance(value, list) else [value]) for text in _texts(each)
    ]
    return texts[0] if len(texts) == 1 else texts


def _texts(value: Any) -> list[str]:
    if isinstance(value, str | int):
        return [str(value)]
    if isinstance(value, vCategory | vDDDLists):
        parts = value.cats if isinstance(value, vCategory) else value.dts
        return [text for part in parts for text in _texts(part)]
    if isinstance(moment := getattr(value, "dt", None), date):
        return [moment.isoformat()]
    written = value.to_ical()
    return [written.decode() if isinstance(written, bytes) else written]
