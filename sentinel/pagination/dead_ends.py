"""Whether a page with nothing new is the end of a list, or a hole in it."""

import re
from dataclasses import replace

from sentinel.detect.absence.no_data import Cause, diagnose
from sentinel.detect.baseline import start_baseline
from sentinel.extract import Document
from sentinel.extract.extraction import Extraction
from sentinel.model import SourceState
from sentinel.pagination import api_pages
from sentinel.pagination.envelope import Envelope
from sentinel.pagination.next_link import (
    STRONG,
    LinkHints,
    find_link,
)
from sentinel.pagination.progress import DeadEnd, Incomplete, Onward, PageSettings, Walk

TROUBLE = (Cause.OUTAGE, Cause.BLOCK, Cause.LOGIN, Cause.SHELL)
NO_SUCH_PAGE = re.compile(r"not found|\b404\b", re.IGNORECASE)
MOST_EMPTY_PAGES = 3
"""Some APIs lead on for ever. After this many empty pages in a row, the list has ended."""


def empty_html_page(
    state: SourceState, settings: PageSettings, walk: Walk, document: Document
) -> Walk:
    assert walk.probe_wrapper and walk.last
    before = Document.of(walk.last, walk.probe_wrapper)
    baseline = start_baseline(Extraction(walk.probe_wrapper, [before]))
    absence = diagnose(document, baseline, before, state.frame.texts)
    if absence and NO_SUCH_PAGE.search(absence.quote):
        return end_or_hole(state, settings, walk, DeadEnd.MISSING, absence.reason.rstrip("."))
    if absence and absence.cause in TROUBLE:
        raise Incomplete(absence.reason)
    if absence is None and not settings.numbered and not (walk.guessed and walk.pages == 1):
        # It may be in another layout. That is a break, and for the decision to name.
        return replace(walk, onward=None, digests=(*walk.digests, ""))
    empty = absence is not None and absence.cause is Cause.EMPTY
    kind = DeadEnd.EMPTY_LIST if empty else DeadEnd.SOMETHING_ELSE
    return end_or_hole(state, settings, walk, kind, "It has no records")


def end_or_hole(
    state: SourceState, settings: PageSettings, walk: Walk, kind: DeadEnd, what: str
) -> Walk:
    """A page had nothing new. That is how lists end, and also how they lose a page."""
    ended = replace(walk, onward=None)
    assert walk.last
    last = Document.of(walk.last, walk.probe_wrapper)
    from_api = settings.link_header or settings.leads_on_in_data(last)
    if walk.empty_pages:
        kind = DeadEnd.EMPTY_LIST
    if kind is DeadEnd.REPEAT and _repeat_is_a_fault(state, settings, walk, from_api=from_api):
        raise Incomplete(
            f"{what}, though page {walk.pages} leads to a further one.{_advice(settings)}"
        )
    if walk.guessed and walk.pages == 1 and (kind is DeadEnd.EMPTY_LIST or not from_api):
        # The guess was wrong, or cannot be proved. The decision will miss any lost pages.
        own = settings.selector_for(state)
        return replace(ended, selectors=(own,) if own else (), guessed=False)
    if from_api and Envelope(last, walk.probe_wrapper).has_more and walk.records:
        raise Incomplete(
            f"{what}, though page {walk.pages} says that there are more.{_advice(settings)}"
        )
    hints = LinkHints(walk.pages, walk.page_size)
    linked = not settings.numbered or (
        not from_api and find_link(last, hints, walk.visited, STRONG)
    )
    shrunk = walk.last_is_full and walk.fell_short(state, settings)
    # Many sites link on from their last page too, but then to an empty list or a repeat.
    failed = (kind is DeadEnd.MISSING and (walk.last_is_full or not settings.numbered)) or (
        kind is DeadEnd.SOMETHING_ELSE and walk.last_is_full
    )
    if linked and (shrunk or failed):
        edit = f" If the addresses have changed, edit `{settings.number_key}`."
        way_out = edit if settings.numbered else ""
        raise Incomplete(f"{what}, though page {walk.pages} links to a further one.{way_out}")
    if shrunk and (from_api or kind is not DeadEnd.EMPTY_LIST):
        if walk.pages == 1 and kind is not DeadEnd.EMPTY_LIST:
            raise Incomplete(
                f"{what}, and there were several pages. Check `{settings.number_key}`."
            )
        if state.trouble is None:
            raise Incomplete(f"{what}. If the next check finds the same, the list has shrunk.")
    return ended


def _repeat_is_a_fault(
    state: SourceState, settings: PageSettings, walk: Walk, *, from_api: bool
) -> bool:
    """An API that gives a new link or cursor has a new page, unless it was not understood."""
    if not from_api:
        return False
    if settings.numbered:
        return walk.pages == 1 and walk.records == settings.page_step > 1
    had_no_more = state.baseline is not None and state.baseline.page_count <= walk.pages
    return not walk.stalled or (walk.pages > 1 and walk.last_is_full and not had_no_more)


def _advice(settings: PageSettings) -> str:
    key = "cursor_param" if settings.cursor_param else settings.numbered and settings.number_key
    return f" Check `{key}`." if key else ""


def empty_api_page(
    state: SourceState, settings: PageSettings, walk: Walk, document: Document, link: str | None
) -> Walk:
    assert walk.last
    envelope = Envelope(document, walk.probe_wrapper)
    # After a first page that gave no rows either, the decision is to name the cause.
    kind = DeadEnd.EMPTY_LIST
    if walk.records:
        before = Envelope(Document.of(walk.last, walk.probe_wrapper), walk.probe_wrapper)
        kind = api_pages.dead_end(envelope, before)
    if kind is DeadEnd.EMPTY_LIST:
        if envelope.has_more and walk.records:
            raise Incomplete("It has no records, and says that there are more.")
        if (further := past_empty_page(state, settings, walk, document, link)).onward:
            return further
    return end_or_hole(state, settings, walk, kind, "It has no records")


def past_empty_page(
    state: SourceState, settings: PageSettings, walk: Walk, document: Document, link: str | None
) -> Walk:
    """Goes on from an API's empty page, only to learn whether it was a hole or the end."""
    onward: Onward | None = None
    if settings.numbered:
        may_go_on = state.baseline is None or walk.fell_short(state, settings)
        if may_go_on and walk.records and walk.last_is_full and not walk.empty_pages:
            onward = walk.pages + 1
    elif walk.empty_pages < MOST_EMPTY_PAGES:
        onward = api_pages.onward_from(settings, walk, Envelope(document, None), link)
    return replace(
        walk,
        onward=None if onward == walk.onward else onward,
        empty_pages=walk.empty_pages + 1,
        hole="It has records, and the page before it had none.",
    )
