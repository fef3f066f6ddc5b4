"""A CSV file as a table."""

from pathlib import Path

from sentinel.errors import UnreadableDocument
from sentinel.extract.formats.csv_table import Sheet, header_index, sheet_of, split_lines
from sentinel.files.text import FileError, FileReader


def read_sheet(path: Path, reader: FileReader, width: int | None = None) -> Sheet:
    """Read a CSV file. The expected `width` tells one column with commas from a titled table."""
    try:
        lines, delimiter = split_lines(reader.text(path), width)
        start = header_index(lines)
        header, body = lines[start], lines[start + 1 :]
        took = f"{path}: took line {header.number} as the header"
        if start:
            reader.note(f"{took}, and skipped what is above.")
        elif header.filled == 1 and body and body[0].number > header.number + 1:
            reader.note(f"{took}. If it is a title, delete it.")
        return sheet_of(header, body, delimiter)
    except UnreadableDocument as error:
        raise FileError(f"{path}: {error}") from error
