"""Where a page of an API leads. Each function raises Incomplete if records would be lost."""

import re
from collections.abc import Callable
from dataclasses import replace
from textwrap import shorten
from urllib.parse import urljoin, urlsplit

from sentinel.detect.phrases import EMPTY
from sentinel.model import SourceState
from sentinel.pagination.envelope import Envelope, Note, is_set
from sentinel.pagination.next_link import follows, plain
from sentinel.pagination.progress import (
    ApiLink,
    Cursor,
    DeadEnd,
    Incomplete,
    PageSettings,
    Walk,
)

NEXT = re.compile(r"\bnext|\bend cursor|\bcontinu|\bresumption")
ALSO_NEXT = re.compile(r"\b(?:cursor|after|token|offset|marker|bookmark|scroll id|more|older)\b")
"""Names that lead on in some APIs, and say where a page is in others."""
NOT_NEXT = re.compile(
    r"\b(?:prev\w*|before|first|last|self|current|start cursor|sync|delta|update|refresh|poll|run"
    r"|reset|time|date|at|has|count|size)\b"
)
ADDRESS = re.compile(r"(?:https?:|\.{0,2}/|[\w.%-]*\?)\S+|[\w.%-]+(?:/\S+|\.\w{2,5})")
NO_CURSOR = ("0", "-1")
"""What some APIs give on their last page in place of null."""
PAST_THE_END = re.compile(r"not found|\b404\b|no more|out of range|invalid page", re.IGNORECASE)
LONGEST_QUOTE = 120


def onward_from(
    settings: PageSettings, walk: Walk, envelope: Envelope, link: str | None
) -> ApiLink | Cursor | None:
    """Where the source's own `next`, or the `link` of the header, leads."""
    if settings.link_header:
        return ApiLink(link) if link else None
    found = filter(is_set, envelope.select(walk.selectors[0]))
    values = list({repr(value): value for value in found}.values())
    if len(values) > 1:
        raise Incomplete(f"`next` matches {len(values)} different values. Make it select one.")
    if not values or (settings.cursor_param and str(values[0]) in NO_CURSOR):
        return None
    if onward := _way(settings, envelope, values[0]):
        return onward
    raise Incomplete(
        f'`next` gives "{_short(values[0])}", which is no '
        + ("cursor." if settings.cursor_param else "address. For a cursor, set `cursor_param`.")
    )


def linked_step(
    state: SourceState,
    settings: PageSettings,
    walk: Walk,
    envelope: Envelope,
    read_before: Callable[[], Envelope | None],
    link: str | None,
) -> Walk:
    """The walk by a link or a cursor. `read_before` gives the page to compare this one with."""
    if envelope.has_more is False:
        return walk
    if onward := onward_from(settings, walk, envelope, link):
        return _follow(walk, envelope, onward)
    own, before = walk.selectors[0] if walk.selectors else None, read_before()
    says_end = bool(own and envelope.select(own))
    rivals = _rivals(settings, walk, envelope, before, says_end=says_end)
    ways = {_way(settings, envelope, note.value) for note in rivals}
    if own and walk.pages == 1 and len(ways) == 1 and (guess := ways.pop()):
        selectors = tuple(note.selector for note in rivals)
        return _follow(replace(walk, selectors=selectors, guessed=True), envelope, guess)
    lack = "`next` gives nothing" if own else "There is no `Link` header for a next page"
    # A last page may well have keys of its own.
    ends_early = walk.pages == 1 or walk.fell_short(state, settings)
    if own and before and ends_early and not (rivals or says_end):
        rivals = _successors(settings, own, envelope, before)
    if rivals:
        raise Incomplete(
            f"{lack}, and `{_short(rivals[0].selector)}` may lead on. If it does, make "
            "that the source's `next`."
        )
    if envelope.has_more:
        raise Incomplete(f"{lack}, though the page says that there are more records.")
    if walk.last_is_full and walk.fell_short(state, settings) and not says_end:
        if walk.pages == 1 and not own:
            raise Incomplete(f"{lack}, though the first is full and there were several.")
        if walk.pages > 1 and state.trouble is None:
            raise Incomplete(f"{lack}. If the next check finds the same, the list has shrunk.")
    return walk


def numbered_step(settings: PageSettings, walk: Walk, envelope: Envelope) -> Walk:
    """The walk by a number or an offset, which must fit the pages as the API counts them."""
    step, size = settings.page_step, envelope.size
    if walk.pages == 1 and settings.page_param:
        key = settings.page_param.rpartition(".")[2]
        start = envelope.number_under(key)
        # Some APIs give the number of the next page under that name.
        if start is not None and start not in (settings.page_start, settings.page_start + step):
            raise Incomplete(
                f'The first page has {start} for "{key}", and `page_start` is '
                f"{settings.page_start}. Make them the same."
            )
    if envelope.has_more is False:
        return walk
    hole = None
    if step > 1 and size is not None and size != step:
        harm = "skipped" if size < step else "read twice"
        hole = (
            f"Page {walk.pages} has {size} records and `page_step` is {step}, so some would be "
            f"{harm}. Set it to the size of a page."
        )
    return replace(walk, onward=walk.pages, hole=hole)


def dead_end(envelope: Envelope, before: Envelope) -> DeadEnd:
    """What a later page without records is, if it can be the end of a list."""
    if error := envelope.error:
        if PAST_THE_END.search(error) or EMPTY.search(error):
            return DeadEnd.MISSING
        raise Incomplete(f'The API reports an error: "{_short(error)}".')
    if unread := envelope.lists - (before.lists - before.item_lists):
        raise Incomplete(
            f"It has entries in `{_short(min(unread))}`, and the wrapper gives no record."
        )
    # An empty list has nothing that a full one lacks, but for its links back.
    news = [note for note in envelope.news_since(before) if not NOT_NEXT.search(note.name)]
    has_message = any(isinstance(note.value, str) for note in news)
    if has_message and not envelope.has_empty_list:
        said = " ".join(str(note.value) for note in news)
        if not (PAST_THE_END.search(said) or EMPTY.search(said)):
            raise Incomplete(f'It has no list, and says "{_short(said)}".')
    return DeadEnd.EMPTY_LIST


def _follow(walk: Walk, envelope: Envelope, onward: ApiLink | Cursor) -> Walk:
    mark = plain(onward.url) if isinstance(onward, ApiLink) else f"cursor {onward.value}"
    # A scroll keeps its cursor from page to page, so only the records tell whether it goes on.
    stalled = mark in (walk.label, plain(envelope.url))
    if mark in walk.visited and not stalled:
        raise Incomplete("It leads back to an earlier page, in a loop.")
    return replace(walk, onward=onward, visited=walk.visited | {mark}, label=mark, stalled=stalled)


def _way(settings: PageSettings, envelope: Envelope, value: object) -> ApiLink | Cursor | None:
    """The value as a link or as a cursor, if it is of the kind that the source follows."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        return None
    if settings.cursor_param:
        return None if str(value).startswith(("http://", "https://")) else Cursor(value)
    url = _address(envelope, value)
    return ApiLink(url) if url else None


def _address(envelope: Envelope, value: object) -> str | None:
    if not (isinstance(value, str) and ADDRESS.fullmatch(value.strip().replace(" ", "%20"))):
        return None
    try:
        return urljoin(envelope.url, value.strip())
    except ValueError:
        return None


def _rivals(
    settings: PageSettings,
    walk: Walk,
    envelope: Envelope,
    before: Envelope | None,
    *,
    says_end: bool,
) -> list[Note]:
    """The notes that look like the way on, where the source's own gives none."""
    if says_end and before is None:
        return []
    own = walk.selectors[0] if walk.selectors else None
    led_on = list(filter(is_set, before.select(own))) if before and own else []
    news = envelope.news_since(before) if before else []

    def leads_on(note: Note) -> bool:
        if NOT_NEXT.search(note.name) or str(note.value) in NO_CURSOR:
            return False
        is_named = bool(NEXT.search(note.name))
        if note not in news:
            # One that was there all along may be there on a last page too.
            is_twin = walk.pages == 1 and not says_end and (before is None or bool(led_on))
            return is_twin and is_named
        url = _address(envelope, note.value)
        if url and plain(url) in walk.visited:
            return False
        is_token = isinstance(note.value, str) and bool(ALSO_NEXT.search(note.name))
        return (
            is_named
            or (walk.pages == 1 and note.value in led_on)
            or bool(url and follows(envelope.url, url, walk.page_size))
            or (is_token and not says_end and walk.pages == 1)
        )

    return [note for note in envelope.filled if leads_on(note)]


def _successors(
    settings: PageSettings, own: str, envelope: Envelope, before: Envelope
) -> list[Note]:
    """New notes that could be `own` under any other name, where that has gone from the page."""
    if any(NEXT.search(note.name) and note.value is None for note in envelope.notes):
        return []
    known = {note.value for note in before.notes}

    def could_lead_on(note: Note) -> bool:
        if url := _address(envelope, note.value):
            return url != envelope.url and _place(url) == _place(envelope.url)
        is_word = isinstance(note.value, str) and " " not in note.value
        return is_word and bool(settings.cursor_param and before.select(own))

    return [
        note
        for note in envelope.news_since(before)
        if note.value not in known and not NOT_NEXT.search(note.name) and could_lead_on(note)
    ]


def _short(value: object) -> str:
    # It is cut between words: a part of an echoed secret would not be found and replaced.
    return shorten(str(value), LONGEST_QUOTE, placeholder="…", break_on_hyphens=False)


def _place(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.netloc, parts.path
