"""A sheet of an Excel workbook as a table."""

import warnings
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook

from sentinel.errors import UnreadableDocument
from sentinel.extract.formats.csv_table import Line, column_key
from sentinel.extract.formats.data_tree import too_many_values
from sentinel.extract.formats.tables import MOST_CELLS, TableTree, sheet_in, table_of
from sentinel.extract.text import collapse
from sentinel.model import Scalar

LARGEST_UNPACKED = 60_000_000
MOST_TAGS = 3_000_000
"""In one part. openpyxl reads about this many within the default `parse_timeout`."""
MOST_ROWS = 1 << 20
"""Excel's own limit."""
MOST_COVERS = 2


def read_xlsx(body: bytes, sheet: str | None, names: Sequence[str]) -> TableTree:
    if body.startswith(b"\xd0\xcf\x11\xe0"):
        raise UnreadableDocument("The workbook is an old .xls file, or has a password.")
    if not body.startswith(b"PK"):
        start = collapse(body[:60].decode("ascii", "ignore"))
        raise UnreadableDocument(f'The answer is no XLSX workbook. It starts with "{start}".')
    try:
        with warnings.catch_warnings(action="ignore"):
            lines = _first_table(_sheets(body, sheet), names)
    except (UnreadableDocument, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged part makes it raise.
        cause = collapse(str(error))[:100]
        raise UnreadableDocument(f"The workbook is cut off or damaged: {cause}.") from error
    if not lines:
        raise UnreadableDocument("The sheet is empty.")
    width = max(len(line.cells) for line in lines)
    if width * len(lines) > MOST_CELLS:
        raise too_many_values()
    padded = [Line(number, cells + [""] * (width - len(cells))) for number, cells in lines]
    return table_of(sheet_in(padded, names), names)


def _sheets(body: bytes, name: str | None) -> list[Any]:
    archive = ZipFile(BytesIO(body))
    # No member can unpack to more than it states.
    if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
        raise UnreadableDocument(f"The workbook unpacks to over {LARGEST_UNPACKED // 10**6} MB.")
    large = (member for member in archive.infolist() if member.file_size > MOST_TAGS)
    if any(archive.read(member).count(b"<") > MOST_TAGS for member in large):
        raise too_many_values()
    book = load_workbook(BytesIO(body), read_only=True, data_only=True, keep_links=False)
    sheets: list[Any] = book.worksheets
    if name is None:
        return [each for each in sheets if each.sheet_state == "visible"] or sheets
    if named := [each for each in sheets if column_key(each.title) == column_key(name)]:
        return named
    titles = ", ".join(f'"{each.title}"' for each in sheets)
    raise UnreadableDocument(f'The workbook has no sheet "{name}". It has {titles}.')


def _first_table(sheets: Sequence[Any], names: Sequence[str]) -> list[Line]:
    """The first sheet's rows. A cover, with one note in each row, is passed over."""
    wanted, covers = set(map(column_key, names)), []
    for sheet in sheets[: MOST_COVERS + 1]:
        # Many programs state the size of a sheet wrongly.
        sheet.reset_dimensions()
        lines = _lines(sheet.iter_rows(values_only=True))
        if any(line.filled > 1 or column_key(line.cells[-1]) in wanted for line in lines):
            return lines
        covers.append(lines)
    return covers[0]


def _lines(rows: Iterable[Sequence[Any]]) -> list[Line]:
    lines, cells = [], 0
    for number, row in enumerate(rows, 1):
        is_filled = row.count(None) < len(row)
        # Cells may be there only for their borders or colours.
        extent = (
            next(n for n in range(len(row), 0, -1) if row[n - 1] is not None) if is_filled else 0
        )
        cells += extent
        if cells > MOST_CELLS or number > MOST_ROWS:
            raise too_many_values()
        line = Line(number, ["" if value is None else _text(value) for value in row[:extent]])
        lines += [line] if any(line.cells) else []
    return lines


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return Scalar(str(value).lower())
    if isinstance(value, int | float):
        # Excel keeps 15 digits, and stores 0.3 as 0.30000000000000004.
        return Scalar(f"{value:.15g}" if isinstance(value, float) else value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    return collapse(str(value))
