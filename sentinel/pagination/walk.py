"""Decides after each page whether the list goes on, has ended, or has a hole."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from hashlib import sha256

from sentinel.decide.findings import recall
from sentinel.decide.inspection import Inspection, RepairNeeded
from sentinel.decide.verdict import verdict_on
from sentinel.extract import Document, extract_rows
from sentinel.extract.forms import Submission
from sentinel.model import Candidate, Page, Row, Snapshot, SourceState, Wrapper
from sentinel.pagination import api_pages, html_pages
from sentinel.pagination.dead_ends import (
    empty_api_page,
    empty_html_page,
    end_or_hole,
    past_empty_page,
)
from sentinel.pagination.envelope import Envelope
from sentinel.pagination.next_link import (
    plain,
)
from sentinel.pagination.progress import DeadEnd, Incomplete, PageSettings, Walk


def start_walk(
    state: SourceState,
    settings: PageSettings,
    page: Page,
    link: str | None = None,
    *,
    may_search: bool = True,
) -> Walk:
    """The walk after the first page. Raises Incomplete, or SearchNeeded as `decide` does."""
    first = Inspection(_for_one_page(state), Snapshot((page,)), may_search=may_search)
    first.findings = recall(first)
    own = settings.selector_for(state)
    walk = Walk(probe_wrapper=_probe_wrapper(first), selectors=(own,) if own else ())
    if state.baseline and state.baseline.page_count > 1 and first.good_page:
        size = len(extract_rows(state.baseline.wrapper, first.good_page))
        walk = replace(walk, page_size=size)
    document = first.documents[0]
    if walk.probe_wrapper:
        document = document.read_by(walk.probe_wrapper)
    good = first.good_page if state.good_page else None
    return _add_page(state, settings, walk, document, link, good)


def step(
    state: SourceState,
    settings: PageSettings,
    walk: Walk,
    page: Page | None,
    link: str | None = None,
) -> Walk:
    """The walk after a later page, which is None if the server has none. Raises Incomplete."""
    if page is None:
        return end_or_hole(state, settings, walk, DeadEnd.MISSING, "The server has no such page")
    return _add_page(state, settings, walk, Document.of(page, walk.probe_wrapper), link)


def _add_page(
    state: SourceState,
    settings: PageSettings,
    walk: Walk,
    document: Document,
    link: str | None,
    good: Document | None = None,
) -> Walk:
    page, from_api = document.page, settings.leads_on_in_data(document)
    if walk.pages and document.problem:
        raise Incomplete(document.problem)
    rows = extract_rows(walk.probe_wrapper, document) if walk.probe_wrapper else []
    digest = _digest_of(rows, walk.probe_wrapper)
    if walk.pages and not rows and from_api:
        return empty_api_page(state, settings, walk, document, link)
    if walk.pages and digest in walk.digests:
        what = f"It repeats page {walk.digests.index(digest) + 1}"
        if isinstance(walk.onward, Submission) and digest != walk.digests[-1]:
            raise Incomplete(f"{what}, as if the site had forgotten the search.")
        return end_or_hole(state, settings, walk, DeadEnd.REPEAT, what)
    if walk.pages and not rows:
        return empty_html_page(state, settings, walk, document)
    if walk.hole:
        raise Incomplete(walk.hole)
    before = walk.last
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
    if walk.pages == settings.first_pages:
        return walk
    if not rows:
        return past_empty_page(state, settings, walk, document, link) if from_api else walk
    return _lead_on(state, settings, walk, document, before, link, good)


def _lead_on(
    state: SourceState,
    settings: PageSettings,
    walk: Walk,
    document: Document,
    before: Page | None,
    link: str | None,
    good: Document | None,
) -> Walk:
    """`before` is the previous page of the list. The first one has the `good` page instead."""
    if not (settings.link_header or settings.leads_on_in_data(document)):
        if settings.numbered:
            return replace(walk, onward=walk.pages)
        return html_pages.linked_step(state, settings, walk, _html(document), good and _html(good))
    reader = walk.probe_wrapper
    envelope = Envelope(document, reader)
    if settings.numbered:
        return api_pages.numbered_step(settings, walk, envelope)
    if state.baseline and walk.pages == 1:
        reader = state.baseline.wrapper

    def earlier() -> Envelope | None:
        previous = Document.of(before, reader) if before else good
        return Envelope(previous, reader) if previous else None

    return api_pages.linked_step(state, settings, walk, envelope, earlier, link)


def _html(document: Document) -> Document:
    return Document(document.page) if document.format.is_data else document


def _digest_of(rows: Sequence[Row], wrapper: Wrapper | None) -> str:
    # A value of the page, such as its number or its time, would hide that the items are the same.
    own = [name for name, spec in wrapper.fields.items() if not spec.page] if wrapper else []
    texts = (repr([row[name] for name in own or row]) for row in rows)
    return sha256(repr(sorted(texts)).encode()).hexdigest()


def _enforce_max_pages(settings: PageSettings, walk: Walk) -> None:
    if walk.pages > settings.max_pages:
        raise Incomplete(
            f"The list goes on past `max_pages` ({settings.max_pages}). Raise it, or set "
            "`first_pages` to keep only the start."
        )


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
        found = first.extract(replace(wrapper, next=None))
        # Records in known markup tell pages apart. The whole list is verified afterwards.
        is_known = found.rows and state.baseline and found.layout <= set(state.baseline.layouts)
        if is_known or verdict_on(first, found).healthy:
            return wrapper
    if not (state.baseline or state.policy.examples):
        return None
    proposals: Iterable[Candidate] | None = first.findings.proposals
    if proposals is None and not first.may_search:
        raise RepairNeeded
    proposals = first.search.candidates() if proposals is None else proposals
    return next((proposal.wrapper for proposal in proposals), state.wrapper)
