"""Published records as CSV in which no text can act as a formula."""

import csv
import io
import json
import re
from collections.abc import Sequence
from itertools import chain

from sentinel.files.examples import EXPORT_COLUMNS
from sentinel.service.output.published import Published
from sentinel.service.output.serialize import record_lines

FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
PLAIN_NUMBER = re.compile(r"[+-]?\.?[0-9]+([.,][0-9]+)*")


def as_csv(tables: Sequence[Published]) -> str:
    fields = list(dict.fromkeys(name for table in tables for name in table.fields))
    text = io.StringIO()
    writer = csv.writer(text)
    has_urls = any(table.of_pages is not None for table in tables)
    columns = [*EXPORT_COLUMNS, "url"] if has_urls else EXPORT_COLUMNS
    headers = [f"record.{name}" if name in columns else name for name in fields]
    writer.writerow([*columns, *map(_inert, headers)])
    for line in chain.from_iterable(map(record_lines, tables)):
        line["stale"] = "true" if line["stale"] else "false"
        values = (_inert(line["record"].get(name)) for name in fields)
        writer.writerow([*map(line.get, columns), *values])
    return text.getvalue()


def _inert(value: object) -> object:
    """A list is a JSON array. A spreadsheet would run text that starts like a formula."""
    if isinstance(value, list | bool):
        return json.dumps(value, ensure_ascii=False)
    risky = isinstance(value, str) and FORMULA.match(value) and not PLAIN_NUMBER.fullmatch(value)
    return f"'{value}" if risky else value
