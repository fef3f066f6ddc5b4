"""Folders of saved pages: finding the pages, reading them, and writing others beside them."""

import gzip
import os
import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from sentinel.errors import SentinelError
from sentinel.extract.encoding import decode
from sentinel.files.text import unpacked
from sentinel.model import Page

MAX_PAGE_BYTES = 32 * 1024 * 1024
"""A parsed page takes some twenty times its size, and a worker has 1 GB."""
PAGE_NAME = re.compile(r"\.[sx]?html?(\.gz)?\Z", re.IGNORECASE)
PAGE_START = re.compile(
    r"(\s|<\?xml[^>]*>|(?><!--.*?-->))*+<(!doctype\s+html|html|head|body)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
HOST_NAME = re.compile(
    r"(localhost|\d{1,3}(?:\.\d{1,3}){3}|(?:[\w-]+\.)+(?!s?html?\b|php\b)(?:[a-z]{2,}|xn--[\w-]+))"
    r"(?:[:+]\d+)?"
)
SAMPLE_BYTES = 4096
"""Enough to get past the comments before a page's first tag."""

Report = Callable[[str, str], None]
"""Takes a path within the folder, and what is wrong with it."""


class UnreadablePage(SentinelError):
    """A file that is skipped. The message is the cause alone."""


class PageFolder:
    """A folder of saved pages, each named by its path within it, with forward slashes."""

    def __init__(self, root: Path) -> None:
        try:
            os.scandir(root).close()
        except NotADirectoryError as error:
            raise SentinelError(f"{root} is a file. Give the folder of saved pages.") from error
        except OSError as error:
            raise SentinelError(f"Cannot read the folder {root}: {error.strerror}.") from error
        self.root = root

    def find(self, on_skip: Report) -> list[str]:
        """Files named as HTML, and others that start as HTML: crawlers save `item?id=3`."""
        names = []

        def on_error(error: OSError) -> None:
            on_skip(self._name(Path(error.filename)), _cause(error))

        for parent, folders, files in os.walk(self.root, onerror=on_error):
            for path in (Path(parent, folder) for folder in folders):
                if path.is_symlink():
                    on_skip(self._name(path), "links to folders are not followed")
            for path in (Path(parent, file) for file in files):
                try:
                    if PAGE_NAME.search(path.name) or _starts_as_html(path):
                        names.append(self._name(path))
                except OSError as error:
                    on_skip(self._name(path), _cause(error))
        return sorted(names)

    def read(self, name: str) -> Page:
        path = self.root / name
        try:
            # Opening a pipe would wait for ever.
            if path.exists() and not path.is_file():
                raise UnreadablePage("not a regular file")
            with path.open("rb") as file:
                body = unpacked(file, MAX_PAGE_BYTES)
        except OSError as error:
            raise UnreadablePage(_cause(error)) from error
        if len(body) > MAX_PAGE_BYTES:
            raise UnreadablePage(f"larger than {MAX_PAGE_BYTES >> 20} MiB")
        if not body.strip():
            raise UnreadablePage("empty")
        sample = decode(Page(body[:SAMPLE_BYTES]))
        if sample.count("\0") > 2 and not PAGE_START.match(sample):
            raise UnreadablePage("binary data, or UTF-16 without a byte order mark")
        return Page(body, "file:///" + quote(os.fsencode(name)))

    def _name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


class OutputFolder:
    """A new or empty folder, apart from the pages, so that no write can replace a file."""

    def __init__(self, root: Path, apart_from: PageFolder) -> None:
        try:
            pages = apart_from.root
            place = Path(os.path.realpath(root))
            # By identity, since links and case-blind disks give one folder several names.
            if any(path.exists() and path.samefile(pages) for path in (place, *place.parents)):
                raise SentinelError(
                    f"{root} is, or lies in, the folder of pages {pages}. Give a folder outside it."
                )
            if place.exists() and not place.is_dir():
                raise SentinelError(f"{root} is a file. Give a new or empty folder.")
            if place.exists() and any(place.iterdir()):
                raise SentinelError(f"{root} is not empty. Give a new or empty folder.")
            place.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SentinelError(f"Cannot write to {root}: {_cause(error)}.") from error
        if not os.access(place, os.W_OK | os.X_OK):
            raise SentinelError(f"Cannot write to {root}: permission denied.")
        self.root = place

    def write(self, name: str, body: bytes) -> None:
        path = self.root / name
        data = gzip.compress(body, mtime=0) if name.lower().endswith(".gz") else body
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb", buffering=0) as file:
                try:
                    while data:
                        data = data[file.write(data) :]
                except BaseException:
                    path.unlink()  # Half a page would pass for a stripped one.
                    raise
        except OSError as error:
            raise SentinelError(
                f"Cannot write {path}: {_cause(error)}. The output is incomplete; "
                "the original pages are unchanged."
            ) from error


def host_of(name: str) -> str | None:
    """The top folder, if it is named like a host, as `wget --mirror` names it."""
    top, *below = PurePosixPath(name).parts
    found = HOST_NAME.fullmatch(top.lower()) if below else None
    return found[1] if found else None


def _starts_as_html(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return PAGE_START.match(decode(Page(file.read(SAMPLE_BYTES)))) is not None


def _cause(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
