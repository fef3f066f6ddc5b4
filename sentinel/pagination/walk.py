"""Decides after each page whether the list goes on, has ended, or has a hole."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from hashlib import sha256

from sentinel.decide.inspection import Inspection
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
    """The source's settings."""

    next: str | None = None
    """None where the pages are numbered."""
    first_pages: int | None = None
    max_pages: int = 50
    max_records: int = 50_000


@dataclass(frozen=True)
class Walk:
    """The way so far."""

    onward: str | int | None = None
    """The next page's address or position, or None at the end."""
    digests: tuple[str, ...] = ()
    """Of the rows of each page that belongs to the list."""
    visited: frozenset[str] = frozenset()
    ruler: Wrapper | None = None
    """Reads rows to tell pages apart. After a redesign it is the best guess at a repair."""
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


def advance(state: SourceState, plan: PageSettings, trail: Walk, page: Page | None) -> Walk:
    """`page` is where `trail.onward` led, or None if the server has none. Raises Incomplete."""
    if page is None:
        return _end(state, plan, trail, DeadEnd.MISSING, "The server has no such page")
    if trail.pages:
        document = Document(page)
    else:
        first = Inspection(_for_one_page(state), Snapshot((page,)))
        document, own = first.documents[0], _own_selector(state, plan)
        trail = Walk(ruler=_ruler(first), selectors=(own,) if own else ())
        if state.baseline and first.good_page and state.baseline.page_count > 1:
            size = len(extract_rows(state.baseline.wrapper, first.good_page))
            trail = replace(trail, page_size=size)
    rows = extract_rows(trail.ruler, document) if trail.ruler else []
    digest = sha256(repr(sorted(map(repr, rows))).encode()).hexdigest()
    if trail.pages and digest in trail.digests:
        what = f"It repeats page {trail.digests.index(digest) + 1}"
        return _end(state, plan, trail, DeadEnd.REPEAT, what)
    if trail.pages and not rows:
        return _without_rows(state, plan, trail, document)
    # For the first page, the last good one says what is full. For the rest, the first one does.
    page_size = trail.records if trail.pages == 1 else trail.page_size or len(rows)
    addresses = [page.url, trail.onward] if isinstance(trail.onward, str) else [page.url]
    trail = replace(
        trail,
        onward=None,
        digests=(*trail.digests, digest),
        visited=trail.visited.union(map(plain, addresses)),
        records=trail.records + len(rows),
        page_size=page_size,
        last=page,
        last_is_full=len(rows) >= page_size,
    )
    _hold_to_limits(plan, trail)
    if not rows or trail.pages == plan.first_pages:
        return trail
    if plan.next is None:
        return replace(trail, onward=trail.pages)
    return (_first_step if trail.pages == 1 else _later_step)(state, plan, trail, document)


def _hold_to_limits(plan: PageSettings, trail: Walk) -> None:
    if trail.pages > plan.max_pages:
        raise Incomplete(
            f"The list goes on past `max_pages` ({plan.max_pages}). Raise it, or set "
            "`first_pages` to keep only the start."
        )
    if trail.records > plan.max_records:
        raise Incomplete(
            f"There are over {plan.max_records:,} records. Raise `max_records` to allow it."
        )


def _own_selector(state: SourceState, plan: PageSettings) -> str | None:
    return plan.next and ((state.wrapper and state.wrapper.next) or plan.next)


def _for_one_page(state: SourceState) -> SourceState:
    return replace(state, policy=replace(state.policy, min_records=0))


def _ruler(first: Inspection) -> Wrapper | None:
    """A broken wrapper sees every page as empty or the same, and a repair needs them all."""
    state = first.state
    if state.wrapper and not state.baseline:
        return state.wrapper
    for wrapper in filter(None, (state.wrapper, *state.earlier)):
        if first.judge(first.extract(replace(wrapper, next=None))).healthy:
            return wrapper
    if not (state.baseline or state.policy.examples):
        return None
    return next((proposal.wrapper for proposal in first.search.proposals()), state.wrapper)


def _first_step(state: SourceState, plan: PageSettings, trail: Walk, document: Document) -> Walk:
    clues, own = LinkHints(1, trail.page_size), trail.selectors[0]
    if state.baseline and state.good_page:
        clues = hints_from(Document(state.good_page), state.baseline.wrapper.next, trail.page_size)
    link = _best(document, own, clues, trail)
    if link and (clues.url is None or score(link, document, clues) >= STRONG):
        return _follow(trail, link)
    # A selector that still matches may now hit "Last", so a far better link overrules it.
    least = score(link, document, clues) + STRONG if link else STRONG - bool(clues.url)
    found = find_link(document, clues, trail.visited, least)
    known = list(filter(None, (*(wrapper.next for wrapper in state.earlier), plan.next)))
    if not (link or found):
        found = next(filter(None, (_best(document, css, clues, trail) for css in known)), None)
    if found is None or (link and link.url == found.url):
        return _follow(trail, link)
    fitting = [css for css in known if leads_to(document, css, trail.visited) == {found.url}]
    selectors = (*fitting, *selectors_for(document, found, trail.visited))
    if not selectors:
        raise Incomplete(_lost_link(1))
    return _follow(replace(trail, selectors=selectors, guessed=True), found)


def _later_step(state: SourceState, plan: PageSettings, trail: Walk, document: Document) -> Walk:
    clues = LinkHints(trail.pages, trail.page_size, label=trail.label)
    link = _best(document, trail.selectors[0], clues, trail)
    if trail.guessed:
        plausible = link if link and score(link, document, clues) else None
        link = find_link(document, clues, trail.visited, STRONG) or plausible
        wanted = {link.url} if link else set()
        held = [css for css in trail.selectors if leads_to(document, css, trail.visited) == wanted]
        if not held:
            raise Incomplete(_lost_link(trail.pages))
        return _follow(replace(trail, selectors=tuple(held)), link)
    if link or not (trail.last_is_full and _fell_short(state, plan, trail)):
        return _follow(trail, link)
    if found := find_link(document, clues, trail.visited, STRONG):
        extra = selectors_for(document, found, trail.visited)
        if not extra:
            raise Incomplete(_lost_link(trail.pages))
        either = tuple(f"{trail.selectors[0]}, {css}" for css in extra)
        return _follow(replace(trail, selectors=either, guessed=True), found)
    if links_at(document, trail.selectors[0], {plain(document.page.url)}):
        raise Incomplete("Its next link leads back to an earlier page, and there were more before.")
    return trail


def _best(document: Document, css: str, clues: LinkHints, trail: Walk) -> Link | None:
    links = links_at(document, css, trail.visited)
    return max(links, key=lambda link: score(link, document, clues), default=None)


def _follow(trail: Walk, link: Link | None) -> Walk:
    return replace(trail, onward=link.url, label=link.label) if link else trail


def _lost_link(number: int) -> str:
    return f"Page {number} links to a further page, but no selector holds for that. Edit `next`."


def _without_rows(state: SourceState, plan: PageSettings, trail: Walk, document: Document) -> Walk:
    assert trail.ruler and trail.last
    before = Document(trail.last)
    baseline = start_baseline(Extraction(trail.ruler, [before]))
    absence = diagnose(document, baseline, before, state.frame)
    if absence and NO_SUCH_PAGE.search(absence.quote):
        return _end(state, plan, trail, DeadEnd.MISSING, absence.reason.rstrip("."))
    if absence and absence.cause in TROUBLE:
        raise Incomplete(absence.reason)
    if absence is None and plan.next and not (trail.guessed and trail.pages == 1):
        # It may be in another layout. That is a break, and for the decision to name.
        return replace(trail, onward=None, digests=(*trail.digests, ""))
    empty = absence is not None and absence.cause is Cause.EMPTY
    kind = DeadEnd.EMPTY_LIST if empty else DeadEnd.SOMETHING_ELSE
    return _end(state, plan, trail, kind, "It has no records")


def _end(state: SourceState, plan: PageSettings, trail: Walk, kind: DeadEnd, what: str) -> Walk:
    """A page had nothing new. That is how lists end, and also how they lose a page."""
    ended = replace(trail, onward=None)
    if trail.guessed and trail.pages == 1:
        # The guess was wrong, or cannot be proved. The decision will miss any lost pages.
        own = _own_selector(state, plan)
        return replace(ended, selectors=(own,) if own else (), guessed=False)
    assert trail.last
    clues = LinkHints(trail.pages, trail.page_size)
    linked = plan.next or find_link(Document(trail.last), clues, trail.visited, STRONG)
    shrunk = trail.last_is_full and _fell_short(state, plan, trail)
    # Many sites link on from their last page too, but then to an empty list or a repeat.
    failed = (kind is DeadEnd.MISSING and (trail.last_is_full or plan.next)) or (
        kind is DeadEnd.SOMETHING_ELSE and trail.last_is_full
    )
    if linked and (shrunk or failed):
        way_out = "" if plan.next else " If the addresses have changed, edit `page_url`."
        raise Incomplete(f"{what}, though page {trail.pages} links to a further one.{way_out}")
    if shrunk and kind is not DeadEnd.EMPTY_LIST:
        if trail.pages == 1:
            raise Incomplete(f"{what}, and there were several pages. Check `page_url`.")
        if state.trouble is None:
            raise Incomplete(f"{what}. If the next check finds the same, the list has shrunk.")
    return ended


def _fell_short(state: SourceState, plan: PageSettings, trail: Walk) -> bool:
    before = state.baseline.page_count if state.baseline else 0
    return trail.pages < min(before, plan.first_pages or before)
