"""What JSON, XML or a table says in place of records: an error, or that there are none."""

import re
from collections.abc import Iterator

from sentinel.detect.absence.no_data import Absence, Cause
from sentinel.extract import Document
from sentinel.extract.formats.data_tree import DataTree, Entry

ERROR_KEY = re.compile(
    r"(?:\w+:|@)?(?:err(?:or)?s?(?:[_-]?(?:message|msg|code|description))?|fault|exception)", re.I
)
MESSAGE_KEYS = frozenset({"message", "msg", "detail", "reason"})
FAILED = re.compile(r"(?:success|ok)=false|(?:status|stat|result)=(?:error|fail\w*|[45]\d\d)", re.I)
NOTHING = frozenset({"", "0", "false", "none", "null", "ok"})
LEVELS = 2
"""An answer's own status is this near its root, as a SOAP fault is."""


def stated_absence(document: Document, item: str, good: Document | None) -> Absence | None:
    """Why a wrapper with this item gives no records, if that is no change of schema."""
    data = document.data
    if data is None:
        return None
    before = good.data if good else None
    usual = {(each.key, each.text) for each in _errors(before)} if before else set()
    if error := next((each for each in _errors(data) if (each.key, each.text) not in usual), None):
        return Absence(
            Cause.OUTAGE, (error.parent or error).text if _is_flag(error) else error.text
        )
    if document.matches(item) or not data.has_empty(item):
        return None
    shapes = data.shapes.items() if before else ()
    if not any(before and s not in before.shapes and _is_list(data, like) for s, like in shapes):
        return Absence(Cause.EMPTY)
    # XML has no sign for an empty list, so there a new list is the old one under another name.
    return Absence(Cause.NOTICE, "an empty list, beside a new one") if data.marks_lists else None


def _is_list(data: DataTree, entries: list[Entry]) -> bool:
    return bool(entries[0].children) and (data.is_listed(entries[0]) or not data.marks_lists)


def _errors(data: DataTree) -> Iterator[Entry]:
    level = data.roots
    for _ in range(LEVELS + 1):
        for entry in level:
            says_so = ERROR_KEY.fullmatch(entry.key or "") or _is_bare_message(entry)
            if _is_flag(entry) or (says_so and entry.text.lower() not in NOTHING):
                yield entry
        level = [each for entry in level for each in entry.members if not data.is_listed(each)]


def _is_flag(entry: Entry) -> bool:
    key = (entry.key or "").lstrip("@")
    return entry.children is None and bool(FAILED.fullmatch(f"{key}={entry.text}"))


def _is_bare_message(entry: Entry) -> bool:
    """Such as {"message": "Not found"}, with no container beside it."""
    root = entry.parent
    if (entry.key or "").lower() not in MESSAGE_KEYS or root is None or root.parent:
        return False
    return all(each.children is None for each in root.members)
