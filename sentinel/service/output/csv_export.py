"""Published records as CSV in which no text can act as a formula."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import Connection

from sentinel.files.examples import EXPORT_COLUMNS
from sentinel.service.output.published import in_stretches, load_published
from sentinel.service.output.serialize import Line, record_lines
from sentinel.store.schema import StoredSource

FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
PLAIN_NUMBER = re.compile(r"[+-]?\.?[0-9]+([.,][0-9]+)*")


def as_csv(db: Connection, sources: Sequence[StoredSource]) -> Iterator[str]:
    """One file of these sources' records, in pieces of a bounded size."""
    firsts = (load_published(db, source, limit=1) for source in sources)
    fields = list(dict.fromkeys(name for table in firsts for name in table.fields))
    has_urls = any(source.crawl for source in sources)
    columns = [*EXPORT_COLUMNS, "url"] if has_urls else EXPORT_COLUMNS
    headers = [f"record.{name}" if name in columns else name for name in fields]
    yield _written([[*columns, *map(_inert, headers)]])

    def row(line: Line) -> list[object]:
        line["stale"] = "true" if line["stale"] else "false"
        return [*map(line.get, columns), *(_inert(line["record"].get(name)) for name in fields)]

    for source in sources:
        for table in in_stretches(db, source):
            yield _written(map(row, record_lines(table)))


def _written(rows: Iterable[list[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _inert(value: object) -> object:
    """A list is a JSON array. A spreadsheet would run text that starts like a formula."""
    if isinstance(value, list | bool):
        return json.dumps(value, ensure_ascii=False)
    risky = isinstance(value, str) and FORMULA.match(value) and not PLAIN_NUMBER.fullmatch(value)
    return f"'{value}" if risky else value
