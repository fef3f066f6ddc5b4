"""The readers, one for each format but HTML. Each gives a tree of named values."""

import re
from collections.abc import Callable, Sequence

from sentinel.errors import UnreadableDocument
from sentinel.extract.formats.data_tree import DataTree
from sentinel.model import Format, FormatName, Page

SNIFFED = 1024
"""The bytes that tell a body's format, as many as a browser looks at."""
PADDING = b"\xef\xbb\xbf\xff\xfe \t\r\n"
PROLOGUE = rb"(?:<\?.*?\?>\s*|<!--.*?-->\s*)*+"
HTML_START = re.compile(PROLOGUE + rb"<(?:!doctype html|html|head|body)[\s>]", re.I | re.S)
JSON_START = re.compile(rb'\{\s*["}]|\[\s*["{\[\]\d-]')
XML_START = re.compile(
    PROLOGUE + rb"<(?:rss|feed|rdf:RDF|urlset)[\s>]"
    rb"|(?=<\?xml)" + PROLOGUE + rb"<(?!(?:p|div|ul|ol|table|h\d|main|section|meta)[\s>])\w",
    re.DOTALL,
)
"""A fragment of XHTML has a declaration too."""
MEDIA_TYPES: dict[str, FormatName] = {
    "html": "html",
    "spreadsheetml": "xlsx",
    "json": "json",
    "xml": "xml",
    "csv": "csv",
    "tab-separated": "csv",
}
"""By a part of the media type."""
TABLE_ADDRESS = re.compile(r"\.[ct]sv(?:\.gz)?(?:[?#]|$)", re.IGNORECASE)

Reader = Callable[[Page, str, Format, Sequence[str]], DataTree]
"""Takes the page, its text, the format and the columns that the wrapper names."""


def _json(page: Page, text: str, form: Format, columns: Sequence[str]) -> DataTree:
    from sentinel.extract.formats.json_tree import JsonTree, parse_json

    return JsonTree([parse_json(text)])


def _xml(page: Page, text: str, form: Format, columns: Sequence[str]) -> DataTree:
    from sentinel.extract.formats.xml_tree import XmlTree, parse_xml

    return XmlTree(parse_xml(text))


def _csv(page: Page, text: str, form: Format, columns: Sequence[str]) -> DataTree:
    from sentinel.extract.formats.tables import read_csv

    if other := format_shown_by(page):
        raise UnreadableDocument(f"The answer is {Format(other).kind}, not CSV.")
    if "\0" in text:
        raise UnreadableDocument(
            "The answer has NUL bytes, and so is no CSV. If it is UTF-16, set `encoding`."
        )
    return read_csv(text, columns)


def _xlsx(page: Page, text: str, form: Format, columns: Sequence[str]) -> DataTree:
    from sentinel.extract.formats.xlsx import read_xlsx

    return read_xlsx(page.body, form.sheet, columns)


def _ical(page: Page, text: str, form: Format, columns: Sequence[str]) -> DataTree:
    from sentinel.extract.formats.ical import read_ical

    return read_ical(text)


READERS: dict[FormatName, Reader] = {
    "json": _json,
    "xml": _xml,
    "csv": _csv,
    "xlsx": _xlsx,
    "ical": _ical,
}


def format_shown_by(page: Page) -> FormatName | None:
    """The format that the first bytes leave no doubt about."""
    start = page.body[:SNIFFED].replace(b"\0", b"").lstrip(PADDING)
    if page.body.startswith(b"PK\x03\x04"):
        return "xlsx"
    if start[:15].upper() == b"BEGIN:VCALENDAR":
        return "ical"
    if HTML_START.match(start):
        return "html"
    if XML_START.match(start):
        return "xml"
    is_closed = page.body[-SNIFFED:].rstrip(b"\0 \t\r\n").endswith((b"}", b"]"))
    return "json" if is_closed and JSON_START.match(start) else None


def guess_format(page: Page) -> Format:
    """The format of a page that no source declares. Servers often mislabel, so bytes go first."""
    media_type = (page.content_type or "").partition(";")[0].lower()
    stated = (name for part, name in MEDIA_TYPES.items() if part in media_type)
    by_address: FormatName = "csv" if TABLE_ADDRESS.search(page.url) else "html"
    return Format(format_shown_by(page) or next(stated, by_address))
