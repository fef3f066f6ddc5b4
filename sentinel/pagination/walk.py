"""Decides after each page whether the list goes on, has ended, or has a hole."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from hashlib import sha256

from sentinel.decide.inspection import Inspection, RepairNeeded
from sentinel.decide.verdict import verdict_on
from sentinel.detect.baseline import start_baseline
from sentinel.detect.no_data import Cause, diagnose
from sentinel.errors import SentinelError
from sentinel.extract import Document, extract_rows
from sentinel.extract.extraction import Extraction
from sentinel.model import Page, Snapshot, SourceState, Wrapper
from sentinel.pagination.next_link import (
    STRONG,
    Link,
    LinkHints,
    find_link,
    has_button,
    hints_from,
    leads_to,
    links_at,
    plain,
    score,
    selectors_for,
)

TROUBLE = (Cause.OUTAGE, Cause.BLOCK, Cause.LOGIN, Cause.SHELL)
NO_SUCH_PAGE = re.compile(r"not found|\b404\b", re.IGNORECASE)


class Incomplete(SentinelError):
    """The pages that were fetched are not the whole list."""


class DeadEnd(Enum):
    """How a page had nothing new."""

    MISSING = auto()
    REPEAT = auto()
    EMPTY_LIST = auto()
    SOMETHING_ELSE = auto()


@dataclass(frozen=True)
class PageSettings:
    next: str | None = None
    """None where the pages are numbered."""
    first_pages: int | None = None
    max_pages: int = 50


@dataclass(frozen=True)
class Walk:
    """The pages of one list that have been read so far, and where to go next."""

    onward: str | int | None = None
    """The next page's address or position, or None at the end."""
    digests: tuple[str, ...] = ()
    """Of the rows of each page that belongs to the list."""
    visited: frozenset[str] = frozenset()
    probe_wrapper: Wrapper | None = None
    """The wrapper whose rows tell one page from another."""
    records: int = 0
    page_size: int = 0
    last: Page | None = None
    last_is_full: bool = False
    selectors: tuple[str, ...] = ()
    """Those that have led from each page to the next, best first."""
    guessed: bool = False
    """Whether `selectors` stand in for one that has failed."""
    label: str | None = None

    @property
    def pages(self) -> int:
        return len(self.digests)

    def next_for(self, wrapper: Wrapper | None) -> str | None:
        """What `Snapshot.next` is to say."""
        own = wrapper.next if wrapper else None
        return self.selectors[0] if self.selectors and self.selectors[0] != own else None


def start_walk(
    state: SourceState, settings: PageSettings, page: Page, *, may_search: bool = True
) -> Walk:
    """The walk after the first page. Raises Incomplete, or SearchNeeded as `decide` does."""
    first = Inspection(_for_one_page(state), Snapshot((page,)), may_search=may_search)
    own = _own_selector(state, settings)
    walk = Walk(probe_wrapper=_probe_wrapper(first), selectors=(own,) if own else ())
    if state.baseline and state.baseline.page_count > 1 and first.good_page:
        size = len(extract_rows(state.baseline.wrapper, first.good_page))
        walk = replace(walk, page_size=size)
    return _add_page(state, settings, walk, first.documents[0])


def step(state: SourceState, settings: PageSettings, walk: Walk, page: Page | None) -> Walk:
    """The walk after a later page, which is None if the server has none. Raises Incomplete."""
    if page is None:
        return _end(state, settings, walk, DeadEnd.MISSING, "The server has no such page")
    return _add_page(state, settings, walk, Document(page))


def _add_page(state: SourceState, settings: PageSettings, walk: Walk, document: Document) -> Walk:
    page = document.page
    rows = extract_rows(walk.probe_wrapper, document) if walk.probe_wrapper else []
    digest = sha256(repr(sorted(map(repr, rows))).encode()).hexdigest()
    if walk.pages and digest in walk.digests:
        what = f"It repeats page {walk.digests.index(digest) + 1}"
        return _end(state, settings, walk, DeadEnd.REPEAT, what)
    if walk.pages and not rows:
        return _without_rows(state, settings, walk, document)
    # For the first page, the last good one says what is full. For the rest, the first one does.
    page_size = walk.records if walk.pages == 1 else walk.page_size or len(rows)
    addresses = [page.url, walk.onward] if isinstance(walk.onward, str) else [page.url]
    walk = replace(
        walk,
        onward=None,
        digests=(*walk.digests, digest),
        visited=walk.visited.union(map(plain, addresses)),
        records=walk.records + len(rows),
        page_size=page_size,
        last=page,
        last_is_full=len(rows) >= page_size,
    )
    _enforce_max_pages(settings, walk)
    if not rows or walk.pages == settings.first_pages:
        return walk
    if settings.next is None:
        return replace(walk, onward=walk.pages)
    return (_first_step if walk.pages == 1 else _later_step)(state, settings, walk, document)


def _enforce_max_pages(settings: PageSettings, walk: Walk) -> None:
    if walk.pages > settings.max_pages:
        raise Incomplete(
            f"The list goes on past `max_pages` ({settings.max_pages}). Raise it, or set "
            "`first_pages` to keep only the start."
        )


def _own_selector(state: SourceState, settings: PageSettings) -> str | None:
    return settings.next and ((state.wrapper and state.wrapper.next) or settings.next)


def _for_one_page(state: SourceState) -> SourceState:
    return replace(state, policy=replace(state.policy, min_records=0))


def _probe_wrapper(first: Inspection) -> Wrapper | None:
    """The wrapper that tells pages apart, which may be the best guess at a repair.

    A broken wrapper sees every page as empty or the same, and a repair needs them all.
    """
    state = first.state
    if state.wrapper and not state.baseline:
        return state.wrapper
    for wrapper in filter(None, (state.wrapper, *state.earlier)):
        if verdict_on(first, first.extract(replace(wrapper, next=None))).healthy:
            return wrapper
    if not (state.baseline or state.policy.examples):
        return None
    if not first.may_search:
        raise RepairNeeded
    return next((proposal.wrapper for proposal in first.search.candidates()), state.wrapper)


def _first_step(state: SourceState, settings: PageSettings, walk: Walk, document: Document) -> Walk:
    hints, own = LinkHints(1, walk.page_size), walk.selectors[0]
    if state.baseline and state.good_page:
        hints = hints_from(Document(state.good_page), state.baseline.wrapper.next, walk.page_size)
    link = _best(document, own, hints, walk)
    if link and (hints.url is None or score(link, document, hints) >= STRONG):
        return _follow(walk, link)
    # A selector that still matches may now hit "Last", so a far better link overrules it.
    least = score(link, document, hints) + STRONG if link else STRONG - bool(hints.url)
    found = find_link(document, hints, walk.visited, least)
    known = list(filter(None, (*(wrapper.next for wrapper in state.earlier), settings.next)))
    if not (link or found):
        found = next(filter(None, (_best(document, css, hints, walk) for css in known)), None)
    if found is None or (link and link.url == found.url):
        return _follow(walk, link)
    fitting = [css for css in known if leads_to(document, css, walk.visited) == {found.url}]
    selectors = (*fitting, *selectors_for(document, found, walk.visited))
    if not selectors:
        raise Incomplete(_lost_link(1))
    return _follow(replace(walk, selectors=selectors, guessed=True), found)


def _later_step(state: SourceState, settings: PageSettings, walk: Walk, document: Document) -> Walk:
    hints = LinkHints(walk.pages, walk.page_size, label=walk.label)
    link = _best(document, walk.selectors[0], hints, walk)
    if walk.guessed:
        plausible = link if link and score(link, document, hints) else None
        link = find_link(document, hints, walk.visited, STRONG) or plausible
        wanted = {link.url} if link else set()
        held = [css for css in walk.selectors if leads_to(document, css, walk.visited) == wanted]
        if not held:
            raise Incomplete(_lost_link(walk.pages))
        return _follow(replace(walk, selectors=tuple(held)), link)
    if link or not (walk.last_is_full and _fell_short(state, settings, walk)):
        return _follow(walk, link)
    if found := find_link(document, hints, walk.visited, STRONG):
        extra = selectors_for(document, found, walk.visited)
        if not extra:
            raise Incomplete(_lost_link(walk.pages))
        either = tuple(f"{walk.selectors[0]}, {css}" for css in extra)
        return _follow(replace(walk, selectors=either, guessed=True), found)
    if links_at(document, walk.selectors[0], {plain(document.page.url)}):
        raise Incomplete("Its next link leads back to an earlier page, and there were more before.")
    if walk.label and has_button(document, walk.label):
        raise Incomplete(
            f"Page {walk.pages} leads on by a button that needs a script, and no longer by a link. "
            "Set `page_url` to the addresses of the pages."
        )
    return walk


def _best(document: Document, css: str, hints: LinkHints, walk: Walk) -> Link | None:
    links = links_at(document, css, walk.visited)
    return max(links, key=lambda link: score(link, document, hints), default=None)


def _follow(walk: Walk, link: Link | None) -> Walk:
    return replace(walk, onward=link.url, label=link.label) if link else walk


def _lost_link(number: int) -> str:
    return f"Page {number} links to a further page, but no selector holds for that. Edit `next`."


def _without_rows(
    state: SourceState, settings: PageSettings, walk: Walk, document: Document
) -> Walk:
    assert walk.probe_wrapper and walk.last
    before = Document(walk.last)
    baseline = start_baseline(Extraction(walk.probe_wrapper, [before]))
    absence = diagnose(document, baseline, before, state.frame.texts)
    if absence and NO_SUCH_PAGE.search(absence.quote):
        return _end(state, settings, walk, DeadEnd.MISSING, absence.reason.rstrip("."))
    if absence and absence.cause in TROUBLE:
        raise Incomplete(absence.reason)
    if absence is None and settings.next and not (walk.guessed and walk.pages == 1):
        # It may be in another layout. That is a break, and for the decision to name.
        return replace(walk, onward=None, digests=(*walk.digests, ""))
    empty = absence is not None and absence.cause is Cause.EMPTY
    kind = DeadEnd.EMPTY_LIST if empty else DeadEnd.SOMETHING_ELSE
    return _end(state, settings, walk, kind, "It has no records")


def _end(state: SourceState, settings: PageSettings, walk: Walk, kind: DeadEnd, what: str) -> Walk:
    """A page had nothing new. That is how lists end, and also how they lose a page."""
    ended = replace(walk, onward=None)
    if walk.guessed and walk.pages == 1:
        # The guess was wrong, or cannot be proved. The decision will miss any lost pages.
        own = _own_selector(state, settings)
        return replace(ended, selectors=(own,) if own else (), guessed=False)
    assert walk.last
    hints = LinkHints(walk.pages, walk.page_size)
    linked = settings.next or find_link(Document(walk.last), hints, walk.visited, STRONG)
    shrunk = walk.last_is_full and _fell_short(state, settings, walk)
    # Many sites link on from their last page too, but then to an empty list or a repeat.
    failed = (kind is DeadEnd.MISSING and (walk.last_is_full or settings.next)) or (
        kind is DeadEnd.SOMETHING_ELSE and walk.last_is_full
    )
    if linked and (shrunk or failed):
        way_out = "" if settings.next else " If the addresses have changed, edit `page_url`."
        raise Incomplete(f"{what}, though page {walk.pages} links to a further one.{way_out}")
    if shrunk and kind is not DeadEnd.EMPTY_LIST:
        if walk.pages == 1:
            raise Incomplete(f"{what}, and there were several pages. Check `page_url`.")
        if state.trouble is None:
            raise Incomplete(f"{what}. If the next check finds the same, the list has shrunk.")
    return ended


def _fell_short(state: SourceState, settings: PageSettings, walk: Walk) -> bool:
    before = state.baseline.page_count if state.baseline else 0
    return walk.pages < min(before, settings.first_pages or before)
