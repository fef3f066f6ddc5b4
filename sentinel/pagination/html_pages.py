"""Where an HTML page leads by its next link. Raises Incomplete if records would be lost."""

from dataclasses import replace

from sentinel.extract import Document
from sentinel.extract.formats.paths import XPATH_ITEM
from sentinel.model import SourceState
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
    postback_at,
    score,
    selectors_for,
)
from sentinel.pagination.progress import Incomplete, PageSettings, Walk


def linked_step(
    state: SourceState,
    settings: PageSettings,
    walk: Walk,
    document: Document,
    good: Document | None,
) -> Walk:
    """The walk by the link or the button at `next`, or by the link that has taken its place."""
    css, came_by_link = walk.selectors[0], walk.label is not None
    may_post = not (came_by_link or links_at(document, css, walk.visited))
    if may_post and (form := postback_at(document, css)):
        return replace(walk, onward=form)
    if walk.pages == 1:
        return _first_step(state, settings, walk, document, good)
    return _later_step(state, settings, walk, document)


def _first_step(
    state: SourceState,
    settings: PageSettings,
    walk: Walk,
    document: Document,
    good: Document | None,
) -> Walk:
    hints, own = LinkHints(1, walk.page_size), walk.selectors[0]
    if state.baseline and good:
        hints = hints_from(good, state.baseline.wrapper.next, walk.page_size)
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
    if link or not (walk.last_is_full and walk.fell_short(state, settings)):
        return _follow(walk, link)
    if found := find_link(document, hints, walk.visited, STRONG):
        extra = selectors_for(document, found, walk.visited)
        # A second selector can be added to CSS alone.
        if not extra or XPATH_ITEM.match(walk.selectors[0]):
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
