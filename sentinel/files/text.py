"""A file's bytes, and its text."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sentinel.errors import SentinelError
from sentinel.extract import codec_named
from sentinel.extract.encoding import BYTE_ORDER_MARKS

STANDARD_INPUT = Path("-")
LARGEST_UNPACKED = 1 << 30
CODE_FENCE = re.compile(r"```\w*\n(.*\n)```\s*", re.DOTALL)
OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or a ZIP archive",
    b"\xd0\xcf\x11\xe0": "an Excel or Word document",
    b"%PDF-": "a PDF document",
    b"{\\rtf": "rich text",
}
# What spreadsheets write as "CSV" where the script is not Latin.
OTHER_SCRIPTS = [
    "cp932",
    "gb18030",
    "cp950",
    "cp949",
    "cp1251",
    "cp1253",
    "cp1255",
    "cp1256",
    "cp874",
]


class FileError(SentinelError):
    """A file that cannot be read as what it should be."""


def read_bytes(path: Path) -> bytes:
    """`-` is standard input. A gzipped file is unpacked."""
    try:
        raw = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.expanduser().read_bytes()
    except OSError as error:
        raise FileError(f"{path}: cannot be read: {error.strerror}.") from error
    if raw.startswith(b"\x1f\x8b"):
        try:
            raw = gzip.GzipFile(fileobj=io.BytesIO(raw)).read(LARGEST_UNPACKED + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise FileError(f"{path}: is a damaged gzip file: {error}.") from error
        if len(raw) > LARGEST_UNPACKED:
            raise FileError(f"{path}: unpacks to more than 1 GB.")
    for signature, name in OTHER_FORMATS.items():
        if raw.startswith(signature):
            raise FileError(f"{path}: is {name}. Save it as CSV, plain text or HTML.")
    return raw


def as_typed(argument: str) -> str:
    """Under an ASCII locale, as in cron, an argument's UTF-8 arrives as escaped bytes."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


@dataclass(frozen=True)
class FileReader:
    """Reads text files, and says so whenever it has to guess."""

    note: Callable[[str], None]
    encoding: str | None = None
    """For files that are not Unicode."""

    def text(self, path: Path) -> str:
        """With plain line ends."""
        raw = read_bytes(path)
        codec = unicode_codec(raw) or self._legacy_codec(raw, path)
        try:
            text = raw.decode(codec)
        except UnicodeError as error:
            line = raw[: getattr(error, "start", 0)].decode(codec, "replace").count("\n") + 1
            raise FileError(f"{path}: line {line} is not {codec}. Save it as UTF-8.") from error
        # Files that were joined keep their byte order marks. DOS ends a file with Ctrl-Z.
        text = re.sub(r"\r+\n|\r", "\n", text.replace("\ufeff", "").rstrip("\x1a\0"))
        if "\0" in text:
            raise FileError(f"{path}: is not text: it holds NUL bytes. Save it as UTF-8.")
        # Text pasted from a chat or a README. A blank line keeps the line numbers.
        return f"\n{fenced[1]}" if (fenced := CODE_FENCE.fullmatch(text)) else text

    def _legacy_codec(self, raw: bytes, path: Path) -> str:
        if self.encoding:
            if codec := codec_named(self.encoding):
                return codec
            raise FileError(f'"{self.encoding}" is no known encoding. Try "windows-1252".')
        codec = _likeliest_codec(raw)
        if codec is None:
            raise FileError(f"{path}: is not UTF-8. Save it as UTF-8.")
        if codec != "utf-8":
            self.note(f"{path}: not UTF-8, so read as {codec}. If that is wrong, save it as UTF-8.")
        return codec


def unicode_codec(raw: bytes) -> str | None:
    """The form of Unicode that `raw` is in, if any."""
    for mark, codec in BYTE_ORDER_MARKS.items():
        if raw.startswith(mark):
            return codec
    even, odd = raw[:4096:2].count(0), raw[1:4096:2].count(0)
    if max(even, odd) > 4 * min(even, odd) + 1 and len(raw) % 2 == 0:
        return "utf-16-be" if even > odd else "utf-16-le"
    try:
        raw.decode()
    except UnicodeDecodeError:
        return None
    return "utf-8"


def _likeliest_codec(raw: bytes) -> str | None:
    as_utf8 = raw.decode("utf-8", "replace")
    damaged = as_utf8.count("\ufffd")
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) > 3 * damaged:
        # UTF-8 with a flaw. Any other reading would garble all the rest.
        return "utf-8"
    high_bytes = len(raw) - len(raw.decode("ascii", "ignore"))
    if sum(map(len, re.findall(rb"[\x80-\xff]{3,}", raw))) < high_bytes / 3:
        return min(
            ["cp1252", "mac_roman"], key=lambda codec: _oddities(raw.decode(codec, "replace"))
        )
    from charset_normalizer import from_bytes  # Slow to import, and seldom needed.

    best = from_bytes(raw, cp_isolation=OTHER_SCRIPTS).best()
    return best.encoding if best else None


def _oddities(text: str) -> int:
    """How often a sign or a capital stands inside a word, as in the wrong Western encoding."""
    inner: list[str] = re.findall(r"(?<=[a-z])[^\x00-\x7f]|(?<=[A-Z])[^\x00-\x7f](?=[a-z])", text)
    return text.count("\ufffd") + sum(not c.islower() and c not in "’”»…–—®™\xa0" for c in inner)
