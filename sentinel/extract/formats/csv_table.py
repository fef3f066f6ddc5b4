"""CSV as spreadsheets write it: any delimiter, with titles, blank rows and empty columns."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from sentinel.errors import UnreadableDocument

DELIMITERS = "\t;,|"
DECLARED_DELIMITER = re.compile(r'\A"?sep=(.)"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
"""How exports stop a spreadsheet from dropping leading zeros."""
SPACE_AFTER_QUOTE = r'((?:^|{0}) *"(?:[^"]|"")*+")( +(?={0}|$))?'
SAMPLE_ROWS = 200
"""Enough rows to outvote any titles, when the delimiter and the header are sought."""
LONGEST_CELL = 2**31 - 1
"""The most that `csv` takes. Its default refuses a cell of 128 KB."""


@dataclass(frozen=True)
class Sheet:
    """A table: its column names, and rows of the same length."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    lines: Sequence[int] = field(default=(), compare=False)
    """The number of the line where each row starts."""


class Line(NamedTuple):
    """A row of the file, with the number of the line where it starts."""

    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def extent(self) -> int:
        """The number of cells up to the last that holds something."""
        return max((n for n, cell in enumerate(self.cells, 1) if cell), default=0)


def plain_lines(text: str) -> str:
    """The text with plain line ends."""
    # Files that were joined keep their byte order marks. DOS ends a file with Ctrl-Z.
    return re.sub(r"\r+\n|\r", "\n", text.replace("\ufeff", "").rstrip("\x1a"))


def split_lines(
    text: str, width: int | None = None, names: Sequence[str] = ()
) -> tuple[list[Line], str]:
    """The rows that hold something, and the delimiter.

    The expected `width` or column `names` tell one column with commas from a titled table.
    """
    if declared := DECLARED_DELIMITER.match(text):
        text = text[declared.end() :]
    delimiter = declared[1] if declared else _delimiter(text, width, names)
    try:
        lines = [line for line in _lines(text, delimiter, strict=True) if any(line.cells)]
    except csv.Error as error:
        raise UnreadableDocument(str(error)) from error
    if not lines or not text.strip(f"{DELIMITERS} \n"):
        raise UnreadableDocument("is empty. It needs a header row that names the columns.")
    return lines, delimiter


def header_index(lines: Sequence[Line], names: Sequence[str] = ()) -> int:
    """The first row that has all these column names, or else the one that looks like a header."""
    named = _row_with(lines[:SAMPLE_ROWS], names)
    return _header_index(lines[:SAMPLE_ROWS]) if named is None else named


def sheet_of(header: Line, body: Sequence[Line], delimiter: str = ",") -> Sheet:
    size = len(header.cells)
    for line in body:
        if len(line.cells) > size and line.extent > size:
            raise UnreadableDocument(
                f"line {line.number} has {line.extent} values, but the header (line "
                f"{header.number}) has {size}. Put quotes around a value that holds {delimiter!r}."
            )
    rows = [line.cells + [""] * (size - len(line.cells)) for line in body]
    kept = [n for n, name in enumerate(header.cells) if name or any(row[n] for row in rows)]
    # A header comes again where files were joined.
    data = [at for at, row in enumerate(rows) if len(kept) == 1 or row != header.cells]
    return Sheet(
        [" ".join(header.cells[n].split()) or f"column{n + 1}" for n in kept],
        [[rows[at][n] for n in kept] for at in data],
        [body[at].number for at in data],
    )


def column_key(name: str) -> str:
    """What two spellings of a column's name share."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _row_with(lines: Iterable[Line], names: Sequence[str]) -> int | None:
    wanted = set(map(column_key, names))
    rows = enumerate(lines if wanted else ())
    return next((n for n, line in rows if wanted.issubset(map(column_key, line.cells))), None)


def _lines(text: str, delimiter: str, strict: bool = False) -> Iterator[Line]:
    csv.field_size_limit(LONGEST_CELL)
    if '" ' in text:
        text = re.sub(SPACE_AFTER_QUOTE.format(re.escape(delimiter)), r"\1", text, flags=re.M)
    rows = csv.reader(
        io.StringIO(text, newline="\n"), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    number = 1
    try:
        for cells in rows:
            yield Line(number, [_value(cell) for cell in cells])
            number = rows.line_num + 1
    except csv.Error as error:
        raise csv.Error(
            f"line {number} has a quote that does not close at the end of its value. Quote the "
            'whole value, and write each quote inside it twice ("").'
        ) from error


def _value(cell: str) -> str:
    cell = cell.strip()
    return found[1] if cell[:1] == "=" and (found := KEPT_AS_TEXT.fullmatch(cell)) else cell


def _delimiter(text: str, width: int | None, names: Sequence[str]) -> str:
    """The one that splits the header and the rows most evenly; NUL for a single column."""
    sample = text[:1_000_000]
    for delimiter in DELIMITERS if len(set(names)) > 1 else "":
        if _row_with(islice(_lines(sample, delimiter), SAMPLE_ROWS), names) is not None:
            return delimiter
    fits = {delimiter: _fit(sample, delimiter, width) for delimiter in DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best][0] else "\0"


def _fit(text: str, delimiter: str, width: int | None) -> tuple[float, bool, bool, int]:
    """The share of rows as long as the header, then what settles a tie."""
    lines = list(islice((x for x in _lines(text, delimiter) if any(x.cells)), SAMPLE_ROWS))
    if not lines:
        return 0, False, False, 0
    start = _header_index(lines)
    size = len(lines[start].cells)
    share = sum(len(line.cells) == size for line in lines[start:]) / len(lines)
    in_prose = delimiter != "\t" and text.count(f"{delimiter} ") > text.count(delimiter) / 2
    if len(lines[0].cells) == 1:
        # Either a title above a table, or the header of one column whose values hold the sign.
        set_apart = any(lines[n + 1].number > lines[n].number + 1 for n in range(start))
        looks_titled = (set_apart or not in_prose) and share * len(lines) > (len(lines) - start) / 2
        if size == 1 or not (looks_titled if width is None else width > 1):
            return 0, False, False, 0
    return share, lines[start].filled == width, not in_prose, size


def _header_index(lines: Sequence[Line]) -> int:
    """The first row that is as wide as the table. Titles and notes above it are narrower."""
    usual = Counter(line.extent for line in reversed(lines) if line.filled > 1).most_common(1)
    if not usual:
        # In one column, only its mark tells a note from the header.
        return next((n for n, line in enumerate(lines) if not line.cells[0].startswith("# ")), 0)
    width = usual[0][0]
    for index, line in enumerate(lines):
        is_note = line.filled < 2 or line.cells[0].startswith("# ") or line.cells[0].endswith(":")
        touches_next = index + 1 < len(lines) and lines[index + 1].number == line.number + 1
        # Merged cells that group the columns leave a sparse row right above the real header.
        if touches_next and 1 < line.filled <= width / 2 and lines[index + 1].filled == width:
            continue
        if line.extent >= width and (line.filled > 1 or not line.cells[0]) and touches_next:
            return index
        if not is_note and (line.extent >= width or (touches_next and line.filled > width / 2)):
            return index
    return 0
