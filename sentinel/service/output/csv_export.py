"""Published records as CSV in which no text can act as a formula."""

import csv
import io
import json
import re
from collections.abc import Sequence

from sentinel.files.examples import EXPORT_COLUMNS
from sentinel.service.output.published import Published
from sentinel.service.output.serialize import origin_line

FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
PLAIN_NUMBER = re.compile(r"[+-]?\.?[0-9]+([.,][0-9]+)*")


def as_csv(tables: Sequence[Published]) -> str:
    fields = list(dict.fromkeys(name for table in tables for name in table.fields))
    text = io.StringIO()
    writer = csv.writer(text)
    headers = [f"record.{name}" if name in EXPORT_COLUMNS else name for name in fields]
    writer.writerow([*EXPORT_COLUMNS, *map(_inert, headers)])
    for table in tables:
        line = origin_line(table) | {"stale": "true" if table.stale else "false"}
        origin = [line[key] for key in EXPORT_COLUMNS]
        writer.writerows(
            [*origin, *(_inert(r.get(name)) for name in fields)] for r in table.records
        )
    return text.getvalue()


def _inert(value: object) -> object:
    """A list is a JSON array. A spreadsheet would run text that starts like a formula."""
    if isinstance(value, list | bool):
        return json.dumps(value, ensure_ascii=False)
    risky = isinstance(value, str) and FORMULA.match(value) and not PLAIN_NUMBER.fullmatch(value)
    return f"'{value}" if risky else value
