"""The limits on a snapshot: its depth and `max_records`. One far past them is refused quickly."""

import re
from collections import Counter

from sentinel.extract import Document, extract_rows
from sentinel.model import FormatName, Snapshot, Wrapper
from sentinel.workers.runner import OverLimit, Runner

DEEPEST = 20_000
"""The parser's time grows with the square of the depth, and is about a second here."""
MARKUP = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(script|style|textarea)\b.*?(?:</\1|\Z)|<(/?)([a-z][\w:-]*)[^<>]*",
    re.DOTALL,
)
EMPTY = frozenset(b"area base br col embed hr img input link meta param source track wbr".split())
RECORD_SIGNS = {"json": b"{", "csv": b"\n", "ical": b"BEGIN:VEVENT"}
"""What nearly every record has one of, where that is not a tag."""
ENDED_BY_TWIN = frozenset(b"a button dd dt form li nobr option p tbody td th tr".split())


async def refuse_oversized(
    runner: Runner, snapshot: Snapshot, wrapper: Wrapper | None, max_records: int
) -> None:
    """Raise OverLimit before a decision would run into a limit. An ordinary page costs no job."""
    if _has_many_tags(snapshot, max_records, wrapper):
        await runner.run(_measure, snapshot, wrapper, max_records)


def _has_many_tags(snapshot: Snapshot, max_records: int, wrapper: Wrapper | None) -> bool:
    """Whether there are enough tags to pass either limit. Parses nothing."""
    name = wrapper.format.name if wrapper else "html"
    least = min(DEEPEST, max_records) if name == "html" else max_records
    bodies = [page.body for page in snapshot.pages]
    return sum(map(len, bodies)) > least and _most_records(snapshot, name) > least


def _most_records(snapshot: Snapshot, name: FormatName) -> int:
    return sum(page.body.count(RECORD_SIGNS.get(name, b"<")) for page in snapshot.pages)


def _measure(snapshot: Snapshot, wrapper: Wrapper | None, max_records: int) -> None:
    name = wrapper.format.name if wrapper else "html"
    if name == "html" and any(_too_deep(page.body) for page in snapshot.pages):
        raise OverLimit(f"The page's elements are nested over {DEEPEST:,} deep.")
    if wrapper and _most_records(snapshot, name) > max_records:
        documents = [Document.of(page, wrapper) for page in snapshot.pages]
        if sum(len(document.matches(wrapper.item)) for document in documents) > max_records:
            count = sum(len(extract_rows(wrapper, document)) for document in documents)
            enforce_max_records(count, max_records)


def enforce_max_records(count: int, max_records: int) -> None:
    """Raise OverLimit for too many records. Later pages of a list may not have been counted."""
    if count > max_records:
        raise OverLimit(
            f"There are at least {count:,} records, over {max_records:,}.", "max_records"
        )


def _too_deep(body: bytes) -> bool:
    """Estimates the nesting, and errs towards shallow: a worker's time limit catches the rest."""
    stack: list[bytes] = []
    opened: Counter[bytes] = Counter()
    for found in MARKUP.finditer(body.lower()):
        _, ends, name = found.groups()
        if name is None or name in EMPTY or found[0].endswith(b"/"):
            continue
        if opened[name] and (ends or name in ENDED_BY_TWIN):
            while (closed := stack.pop()) != name:
                opened[closed] -= 1
            opened[name] -= 1
        if not ends:
            stack.append(name)
            opened[name] += 1
            if len(stack) > DEEPEST:
                return True
    return False
