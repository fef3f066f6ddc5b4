"""The link to the next page: where a selector leads, and finding it when none does."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from urllib.parse import quote, unquote, urldefrag, urlsplit

from sentinel.extract import Document
from sentinel.extract.forms import CONTROLS, Submission, click
from sentinel.extract.tree import Node
from sentinel.repair.inputs.names import POSITION, STABLE, naming_of, quoted, tag_token

ARROWS = "›»→>❯▶▸►⟩〉 "
NEXT_WORDS = re.compile(
    r"(?:go to |show |load )?(?:next|older|more)(?: (?:page|posts|entries|results|items|\d+))?"
    r"|weiter|nächste(?: seite)?|(?:page )?suivante?|(?:página )?siguiente|próxim[ao](?: página)?"
    r"|seguinte|(?:pagina )?successiv[ao]|avanti|volgende(?: pagina)?|nästa|neste|næste|seuraava"
    r"|następna|další|sonraki|далее|следующая(?: страница)?|впер[её]д"
    r"|次へ|次のページ|下一[页頁]|다음|التالي|[›→>❯▶▸►⟩〉»]"
)
NEXT_NAME = re.compile(r"(?<![a-z])next|Next")
DISABLED = re.compile(r"(?:^|[-_])(?:disabled|inactive)$")
NUMBER = re.compile(r"([0-9]{1,9})")
MOST_TWINS = 6
"""Links to the same page whose selectors are tried: pagers stand above and below a list."""
STRONG = 2
"""The score of two signs, or of one that the page's author or the last good page vouches for."""


@dataclass(frozen=True)
class Link:
    node: Node
    url: str

    @property
    def label(self) -> str:
        node = self.node
        named = (n.attrs.get(key) for n in (node, *node.children) for key in ("aria-label", "alt"))
        text = node.text.strip(ARROWS) or next(filter(None, named), node.attrs.get("title"))
        return (text or node.text).casefold()


@dataclass(frozen=True)
class LinkHints:
    """What earlier pages say about the link that is wanted."""

    number: int = 1
    """Of the page that is searched."""
    page_size: int = 0
    url: str | None = None
    label: str | None = None
    decoys: frozenset[str] = frozenset()
    """The labels of links that were there before, and led elsewhere."""


def plain(url: str) -> str:
    """The same for every spelling of one address."""
    return quote(unquote(urldefrag(url).url), safe="/:?&=")


def links_at(document: Document, css: str, visited: Collection[str]) -> list[Link]:
    """The links that the selector matches, holds or lies within, and that lead somewhere new."""
    links = []
    for match in document.select(css):
        around = (match, *match.descendants(), *islice(match.ancestors(), 3))
        node = next((n for n in around if "href" in n.attrs and n.tag != "use"), None)
        link = _link(document, node) if node else None
        if link and plain(link.url) not in visited:
            links.append(link)
    return links


def hints_from(good_page: Document, css: str | None, page_size: int) -> LinkHints:
    followed = links_at(good_page, css, {plain(good_page.page.url)}) if css else []
    old = max(followed, key=lambda link: score(link, good_page, LinkHints()), default=None)
    links = list(_all_links(good_page))
    onward = {link.label for link in links if old and link.url == old.url}
    decoys = frozenset(link.label for link in links if not link.label.isdigit()) - onward - {""}
    return LinkHints(1, page_size, old.url if old else None, old.label if old else None, decoys)


def find_link(
    document: Document, hints: LinkHints, visited: Collection[str], least: int
) -> Link | None:
    """The link with the most signs of leading to the next page, if no other address ties."""
    host = _host(document.page.url)
    scored = [
        (score(link, document, hints), link)
        for link in _all_links(document)
        if _host(link.url) == host and plain(link.url) not in visited
        if link.label not in hints.decoys
    ]
    top = max((points for points, _ in scored), default=0)
    best = [link for points, link in scored if points == top >= least]
    return best[0] if len({link.url for link in best}) == 1 else None


def postback_at(document: Document, css: str) -> Submission | None:
    """What the first enabled button or postback link at the selector posts."""

    def is_one_control(node: Node) -> bool:
        # A whole pager may hold a form that jumps to any page.
        return sum(each.tag in ("a", *CONTROLS) for each in (node, *node.descendants())) <= 1

    nodes = (n for n in document.select(css) if is_one_control(n) and not _is_disabled(n))
    return next(filter(None, (click(document, node) for node in nodes)), None)


def has_button(document: Document, label: str) -> bool:
    """Whether an enabled control that has no address bears this label."""
    controls = document.select('button, [role="button"], a[onclick], a[href^="javascript:"]')
    return any(Link(node, "").label == label and not _is_disabled(node) for node in controls)


def score(link: Link, document: Document, hints: LinkHints) -> int:
    node, label = link.node, link.label
    holders = (node, node.parent or node, *node.children)
    names = " ".join(n.attrs.get(key) or "" for n in holders for key in ("class", "id"))
    is_one_on = follows(document.page.url, link.url, hints.page_size)
    says_so = bool(NEXT_WORDS.fullmatch(label)) or (bool(label) and label == hints.label)
    return (
        STRONG * (link.url == hints.url)
        + STRONG * ("next" in (node.attrs.get("rel") or "").lower().split())
        + (is_one_on and label == str(hints.number + 1) if label.isdigit() else says_so)
        + bool(NEXT_NAME.search(names))
        + is_one_on
    )


def leads_to(document: Document, css: str, visited: Collection[str]) -> set[str]:
    return {link.url for link in links_at(document, css, visited)}


def selectors_for(document: Document, link: Link, visited: Collection[str]) -> list[str]:
    """Selectors that lead there and nowhere else, the likeliest to hold on other pages first."""
    # These load numpy, which a walk needs only when its link has moved.
    from sentinel.repair.inputs.page_index import PageIndex
    from sentinel.repair.selectors.css_search import alternatives_for

    index, links = PageIndex(document), list(_all_links(document))
    others = [o.node for o in links if o.url != link.url and plain(o.url) not in visited]
    twins = [link.node, *(other.node for other in links if other.url == link.url)][:MOST_TWINS]
    found = (alternatives_for(index, node, others, list(_pager_hints(node))) for node in twins)
    ordered = dict.fromkeys(css for _, css in sorted(chain(*found)))
    return [css for css in ordered if leads_to(document, css, visited) == {link.url}]


def _pager_hints(node: Node) -> Iterator[tuple[float, str, float]]:
    """Conditions that mean "next" in a pager, and so hold on every page: cost, CSS and level."""
    parent = node.parent or node
    if "next" in (node.attrs.get("rel") or "").lower().split():
        yield (0 if node.tag == "a" else STABLE), '[rel~="next"]', 0
    for key in ("aria-label", "title"):
        if (value := node.attrs.get(key)) and not NUMBER.search(value):
            yield STABLE, f"[{key}={quoted(value)}]", 0
    holders = [(node, "{}", 0), (parent, "{} >", 1), *((c, ":has(> {})", 0) for c in node.children)]
    for holder, form, above in holders:
        for _, name in naming_of(holder).tokens:
            if NEXT_NAME.search(name):
                yield STABLE / 2, form.format(name), above
    # A pager that has only numbers: the link after the current page's, or else the last.
    for entry, below, level in ((node, "", 0.5), (parent, f" {tag_token(parent)} >", 1)):
        if entry.parent and entry.position > 1:
            before = entry.parent.children[entry.position - 2]
            marks = [name for _, name in naming_of(before).tokens]
            for mark in marks + ["[aria-current]"] * ("aria-current" in before.attrs):
                yield POSITION + STABLE * (mark == before.tag), f"{mark} +{below}", level
    yield POSITION + STABLE, ":last-child", 0
    yield POSITION + STABLE, ":last-child >", 1


def _all_links(document: Document) -> Iterator[Link]:
    nodes = document.select("a[href], link[rel~=next i][href]")
    return filter(None, (_link(document, node) for node in nodes))


def _link(document: Document, node: Node) -> Link | None:
    written = (node.attrs.get("href") or "").strip()
    if not written or written.lower().startswith(("#", "javascript:")):
        return None
    if _is_disabled(node):
        return None
    return Link(node, (document.attribute_value("href", written) or "").partition("#")[0])


def _is_disabled(node: Node) -> bool:
    return any(
        "disabled" in holder.attrs
        or holder.attrs.get("aria-disabled") == "true"
        or any(map(DISABLED.search, holder.classes))
        for holder in (node, node.parent or node)
    )


def _host(url: str) -> str | None:
    try:
        return urlsplit(url).netloc
    except ValueError:
        return None


def follows(here: str, there: str, page_size: int) -> bool:
    """Whether `there` is `here` with a page number or an offset one step further."""
    ours, theirs = NUMBER.split(here), NUMBER.split(there)
    if ours[::2] == theirs[::2]:
        steps = [int(b) - int(a) for a, b in zip(ours[1::2], theirs[1::2], strict=True) if a != b]
        return steps in ([1], [page_size])
    # A first page seldom has its number in its address.
    stem = re.sub(r"(?:/index)?\.\w+$|/$", "", here.partition("?")[0], count=1)
    added = NUMBER.findall(there[len(stem) :])
    for number in NUMBER.findall(here[len(stem) :]):
        if number in added:
            added.remove(number)
    return there.startswith(stem) and added in (["2"], [str(page_size)])
