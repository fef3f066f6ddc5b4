"""Rows under named columns, as CSV, XLSX and iCalendar give them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from sentinel.errors import UnreadableDocument
from sentinel.extract.formats.csv_table import (
    Line,
    Sheet,
    column_key,
    header_index,
    plain_lines,
    sheet_of,
    split_lines,
)
from sentinel.extract.formats.data_tree import MOST_VALUES, DataTree, Entry, Pick, too_many_values
from sentinel.model import ROWS, Field, Scalar

MOST_CELLS = 5_000_000
"""With the empty ones. A CSV of the usual `max_size` has fewer."""
FEWEST_COLUMNS_FOR_NOTES = 3
"""In a narrower table, a row with one value may well be a record."""


class TableTree(DataTree):
    """Each row is an item. A cell is a text, a `Scalar`, or a list of texts."""

    def __init__(self, columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> None:
        super().__init__()
        self.columns = columns
        root = self._open(None, None, 0, rows)
        root.children = {n: self._add(root, None, n, row) for n, row in enumerate(rows)}
        self._close()
        self.roots = [root]

    def _add(self, parent: Entry, key: str | None, position: int, value: Any) -> Entry:
        if isinstance(value, str):
            return self._leaf(parent, key, position, value, value)
        entry = self._open(parent, key, position, value)
        if isinstance(value, list):
            entry.children = {n: self._add(entry, None, n, v) for n, v in enumerate(value)}
        else:
            entry.children = {name: self._add(entry, name, 0, v) for name, v in value.items()}
        self._close()
        return entry

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {column_key(name): name for name in reversed(self.columns)}

    def text_of(self, entry: Entry) -> str:
        return entry.value if isinstance(entry.value, Scalar) else entry.text

    def items(self, path: str) -> list[Entry]:
        return self.roots[0].members

    def find(self, spec: Field, scope: Entry, many: bool) -> Sequence[Entry | str]:
        cells, name = scope.children or {}, spec.column or ""
        cell = cells.get(
            name if name in self.columns else self._spellings.get(column_key(name), "")
        )
        if cell is None:
            return []
        return (cell.members or [cell])[: None if many else 1]

    def has_empty(self, item: str) -> bool:
        return True

    def is_listed(self, entry: Entry) -> bool:
        return entry.parent is self.roots[0]

    def field_at(self, steps: Sequence[Entry], pick: Pick = "position") -> Field:
        return Field(column=steps[0].key if steps else None)

    def list_path(self, steps: Sequence[Entry], fixed: int) -> str:
        return ROWS


def read_csv(text: str, names: Sequence[str]) -> TableTree:
    """`names` are the columns that the wrapper takes. They tell the header from what is above."""
    text = plain_lines(text)
    if text.count("\n") > MOST_VALUES:
        raise too_many_values()
    try:
        lines, delimiter = split_lines(text, names=names)
        sheet = sheet_in(lines, names, delimiter)
    except UnreadableDocument as error:
        raise UnreadableDocument(f"The CSV is cut off, damaged or too large: {error}") from error
    table = table_of(sheet, names)
    table.ends_mid_line = not text.endswith("\n")
    *whole, last = lines[header_index(lines, names) :][: len(table.items(ROWS)) + 1]
    is_short = len({len(line.cells) for line in whole}) == 1 and len(last.cells) < len(
        whole[0].cells
    )
    if table.ends_mid_line and is_short and last is lines[-1]:
        raise UnreadableDocument(f"The CSV was cut off in line {last.number}.")
    return table


def sheet_in(lines: Sequence[Line], names: Sequence[str], delimiter: str = ",") -> Sheet:
    start = header_index(lines, names)
    header, body = lines[start], list(lines[start + 1 :])
    if len(header.cells) * len(body) > MOST_CELLS:
        raise UnreadableDocument(f"its rows and columns make over {MOST_CELLS:,} cells.")
    if header.filled >= FEWEST_COLUMNS_FOR_NOTES:
        body = _without_notes(body)
    return sheet_of(header, body, delimiter)


def table_of(sheet: Sheet, names: Sequence[str]) -> TableTree:
    """Of a large sheet, only the columns in `names`, unless one is gone and is sought."""
    seen: Counter[str] = Counter()
    columns = []
    for name in sheet.columns:
        seen[name] += 1
        columns.append(f"{name} ({seen[name]})" if seen[name] > 1 else name)
    kept, wanted = list(enumerate(columns)), set(map(column_key, names))
    is_large = len(columns) * len(sheet.rows) > MOST_VALUES / 2
    if is_large and wanted and wanted.issubset(map(column_key, columns)):
        kept = [(number, name) for number, name in kept if column_key(name) in wanted]
    return TableTree(columns, [{name: row[n] for n, name in kept} for row in sheet.rows])


def _without_notes(body: list[Line]) -> list[Line]:
    """Notes, such as the source of the figures, stand alone in their rows below an empty one."""
    end = len(body)
    for number in range(len(body) - 1, 0, -1):
        if body[number].filled > 1:
            break
        if body[number].number > body[number - 1].number + 1 + _breaks_in(body[number - 1]):
            end = number
    return body[:end]


def _breaks_in(line: Line) -> int:
    return sum(cell.count("\n") for cell in line.cells)
