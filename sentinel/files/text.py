"""A file's bytes, and its text."""

import errno
import gzip
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from io import BufferedReader, BytesIO
from pathlib import Path

from w3lib.encoding import html_to_unicode

from sentinel.errors import SentinelError
from sentinel.extract.encoding import WESTERN_SITE, decode, garbled_signs
from sentinel.extract.formats.csv_table import plain_lines
from sentinel.model import Page

STANDARD_INPUT = Path("-")
GZIP_MAGIC = b"\x1f\x8b"
LARGEST_FILE = 1 << 30
"""A small gzip file can unpack to more than the machine's memory."""
OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or a ZIP archive",
    b"\xd0\xcf\x11\xe0": "an Excel or Word document",
    b"%PDF-": "a PDF document",
    b"{\\rtf": "rich text",
}


class FileError(SentinelError):
    """A file that cannot be read as what it should be."""


def unpacked(file: BufferedReader, limit: int) -> bytes:
    """The file's bytes, unpacked if they are gzip. One more than `limit` shows an excess."""
    try:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == GZIP_MAGIC else file
        return stream.read(limit + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise OSError(errno.EINVAL, "damaged gzip data") from error


def read_bytes(path: Path, *, workbook: bool = False) -> bytes:
    """A file's content, unpacked if it is gzipped. `-` is standard input."""
    try:
        raw = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.expanduser().read_bytes()
        if raw.startswith(GZIP_MAGIC):
            raw = unpacked(BufferedReader(BytesIO(raw)), LARGEST_FILE)
    except OSError as error:
        raise FileError(f"{path}: cannot be read: {error.strerror}.") from error
    if len(raw) > LARGEST_FILE:
        raise FileError(f"{path}: holds more than 1 GB.")
    for signature, name in OTHER_FORMATS.items():
        if raw.startswith(signature) and not (workbook and signature.startswith(b"PK")):
            raise FileError(f"{path}: is {name}. Save it as CSV, plain text or HTML.")
    return raw


def as_typed(argument: str) -> str:
    """A command-line argument as text. Under cron's ASCII locale it arrives as escaped bytes."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


@dataclass(frozen=True)
class FileReader:
    """Reads text files, and says so whenever the encoding is a guess."""

    note: Callable[[str], None]
    encoding: str | None = None
    """For files that are not Unicode."""

    def text(self, path: Path) -> str:
        """The file's text, with plain line ends."""
        raw = read_bytes(path)
        codec, text = html_to_unicode(None, raw, url=WESTERN_SITE)
        is_guess = not (codec.startswith("utf") or raw.isascii())
        if is_guess and self.encoding:
            codec, text = self.encoding, decode(Page(raw, encoding=self.encoding))
        if "\0" in text:
            raise FileError(f"{path}: has NUL bytes, as UTF-16 does. Save it as UTF-8.")
        if signs := garbled_signs(Page(raw, encoding=self.encoding), text):
            line = text.count("\n", 0, min(map(text.index, signs))) + 1
            raise FileError(
                f"{path}: its encoding is mixed or wrong from line {line} on. Save it as UTF-8."
            )
        if is_guess and not self.encoding:
            self.note(f"{path}: not UTF-8, so read as {codec}. If that is wrong, save it as UTF-8.")
        return plain_lines(text)
