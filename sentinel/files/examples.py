"""Examples of a page's data: one a line, as CSV, or as JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from sentinel.extract.formats.csv_table import Sheet
from sentinel.extract.text import as_rows
from sentinel.files.csv_table import read_sheet
from sentinel.files.stray_rows import stray_rows
from sentinel.files.text import FileError, FileReader
from sentinel.model import Row

EXPORT_COLUMNS = ("source", "wrapper_version", "fetched_at", "stale")
"""What `sentinel export` writes before each record's own fields."""
GUARD = re.compile(r"^'(?=\s*[=+\-@＝＋－＠])")
"""What an export puts before a text that a spreadsheet would run."""
STARTS_LIKE_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
NOT_SPACE = re.compile(r"\S")


def read_examples(path: Path, reader: FileReader) -> list[Row]:
    """The examples in a file, whose name or first signs tell its form."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    examples: Iterable[Mapping[str, str | None]]
    if suffix in (".csv", ".tsv"):
        examples = _from_sheet(path, reader)
    else:
        text = reader.text(path)
        if suffix in (".json", ".jsonl", ".ndjson") or STARTS_LIKE_JSON.match(text):
            examples = _from_json(text, path)
        else:
            examples = ({"text": line} for line in text.split("\n"))
    if rows := as_rows(examples):
        return rows
    raise FileError(
        f"{path}: holds no examples. Write one a line, or as CSV below a header row, or as JSON "
        "Lines."
    )


def _from_sheet(path: Path, reader: FileReader) -> list[dict[str, str]]:
    sheet = read_sheet(path, reader)
    is_export = tuple(sheet.columns[: len(EXPORT_COLUMNS)]) == EXPORT_COLUMNS
    skip = len(EXPORT_COLUMNS) if is_export else 0
    names = [name.removeprefix("record.") if is_export else name for name in sheet.columns[skip:]]
    if twice := [name for name in names if names.count(name) > 1]:
        raise FileError(f'{path}: two columns are named "{twice[0]}". Rename one.')
    for index, what in _export_problems(sheet) if is_export else stray_rows(sheet):
        cells = ", ".join(filter(None, sheet.rows[index][skip:]))[:60]
        raise FileError(
            f'{path}: line {sheet.lines[index]} ("{cells}") looks like {what}. Keep one header '
            "row, and below it only values as the page shows them."
        )
    rows = [[GUARD.sub("", cell) if is_export else cell for cell in row] for row in sheet.rows]
    return [dict(zip(names, row[skip:], strict=True)) for row in rows]


def _export_problems(sheet: Sheet) -> Iterator[tuple[int, str]]:
    for index, row in enumerate(sheet.rows):
        if row[0] != sheet.rows[0][0]:
            yield index, "a record of a second source"
        elif any(cell.startswith('["') and cell.endswith('"]') for cell in row):
            yield index, "a record with a list"


def _from_json(text: str, path: Path) -> Iterator[dict[str, str | None]]:
    # Numbers stay as they are written: the page says 4.20, not 4.2.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    position = 0
    while found := NOT_SPACE.search(text, position):
        start = found.start()
        try:
            value, position = decoder.raw_decode(text, start)
            yield from map(_example, value if isinstance(value, list) else [value])
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise FileError(f"{path}: {place}: not JSON: {error.msg}.") from error
        except (TypeError, RecursionError) as error:
            line = text.count("\n", 0, start) + 1
            raise FileError(
                f"{path}: line {line}: an example is a text, or an object whose values are texts "
                'or numbers, as in {"name": "Tea", "price": "4.20"}.'
            ) from error


def _example(value: Any) -> dict[str, str | None]:
    if isinstance(value, dict) and isinstance(value.get("record"), dict):
        value = value["record"]
    fields = value if isinstance(value, dict) else {"text": value}
    if not all(isinstance(cell, str | None) for cell in fields.values()):
        raise TypeError
    return fields
