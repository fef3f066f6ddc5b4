"""The link to the next page: where a selector leads, and finding it when none does."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from urllib.parse import quote, unquote, urldefrag, urlsplit

from tinycss2.serializer import serialize_identifier

from sentinel.extract import Document
from sentinel.extract.tree import Node
from sentinel.repair.selectors.name_costs import name_cost, quoted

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
    document: Document, clues: LinkHints, visited: Collection[str], least: int
) -> Link | None:
    """The link with the most signs of leading to the next page, if no other address ties."""
    host = _host(document.page.url)
    scored = [
        (score(link, document, clues), link)
        for link in _all_links(document)
        if _host(link.url) == host and plain(link.url) not in visited
        if link.label not in clues.decoys
    ]
    top = max((points for points, _ in scored), default=0)
    best = [link for points, link in scored if points == top >= least]
    return best[0] if len({link.url for link in best}) == 1 else None


def score(link: Link, document: Document, clues: LinkHints) -> int:
    node, label = link.node, link.label
    holders = (node, node.parent or node, *node.children)
    names = " ".join(n.attrs.get(key) or "" for n in holders for key in ("class", "id"))
    follows = _follows(document.page.url, link.url, clues.page_size)
    says_so = bool(NEXT_WORDS.fullmatch(label)) or (bool(label) and label == clues.label)
    return (
        STRONG * (link.url == clues.url)
        + STRONG * ("next" in (node.attrs.get("rel") or "").lower().split())
        + (follows and label == str(clues.number + 1) if label.isdigit() else says_so)
        + bool(NEXT_NAME.search(names))
        + follows
    )


def leads_to(document: Document, css: str, visited: Collection[str]) -> set[str]:
    return {link.url for link in links_at(document, css, visited)}


def selectors_for(document: Document, link: Link, visited: Collection[str]) -> list[str]:
    """Those that lead there and nowhere else, with the likeliest to hold on other pages first."""
    twins = [link, *(other for other in _all_links(document) if other.url == link.url)][:6]
    costs: dict[str, float] = {}
    for twin in twins:
        for cost, css in _written(twin.node):
            costs.setdefault(css, cost)
    ordered = sorted(costs, key=costs.__getitem__)
    return [css for css in ordered if leads_to(document, css, visited) == {link.url}]


def _written(node: Node) -> Iterator[tuple[float, str]]:
    tag, parent = node.tag, node.parent or node
    if "next" in (node.attrs.get("rel") or "").lower().split():
        yield (0 if tag == "a" else 1), f'{tag}[rel~="next"]'
    for cost, name in _names(node):
        yield cost, f"{tag}{name}"
    for key in ("aria-label", "title", "data-testid"):
        if value := node.attrs.get(key):
            yield 2 + 5 * bool(NUMBER.search(value)), f"{tag}[{key}={quoted(value)}]"
    for cost, name in _names(parent):
        yield cost + 0.5, f"{name} > {tag}"
    for child in node.children[:2]:
        for cost, name in _names(child):
            yield cost + 1, f"{tag}:has(> {name})"
    # A pager that has only numbers: the link after the current page's.
    for item, below in ((node, ""), (parent, f" > {tag}")):
        if item.parent and item.position > 1:
            before = item.parent.children[item.position - 2]
            marks = [name for _, name in _names(before)]
            marks += ["[aria-current]"] * ("aria-current" in before.attrs)
            for mark in marks:
                yield 6, f"{mark} + {item.tag}{below}"
            for _, name in _names(item.parent):
                yield 7, f"{name} > {before.tag} + {item.tag}{below}"
    for box in islice(node.ancestors(), 3):
        for _, name in [*_names(box), (0, box.tag)]:
            yield (
                8,
                f"{name} > {tag}:last-child" if box is parent else f"{name} :last-child > {tag}",
            )
            yield 9, f"{name} {tag}"


def _names(node: Node) -> Iterator[tuple[float, str]]:
    names = [("#", node.attrs.get("id")), *((".", name) for name in node.classes[:8])]
    for sign, name in names:
        if name:
            cost = 0.5 if NEXT_NAME.search(name) else 2 + name_cost(name)
            yield cost, sign + serialize_identifier(name)


def _all_links(document: Document) -> Iterator[Link]:
    nodes = document.select("a[href], link[rel~=next i][href]")
    return filter(None, (_link(document, node) for node in nodes))


def _link(document: Document, node: Node) -> Link | None:
    written = (node.attrs.get("href") or "").strip()
    if not written or written.lower().startswith(("#", "javascript:")):
        return None
    for holder in (node, node.parent or node):
        off = "disabled" in holder.attrs or holder.attrs.get("aria-disabled") == "true"
        if off or any(map(DISABLED.search, holder.classes)):
            return None
    return Link(node, (document.attribute_value("href", written) or "").partition("#")[0])


def _host(url: str) -> str | None:
    try:
        return urlsplit(url).netloc
    except ValueError:
        return None


def _follows(here: str, there: str, page_size: int) -> bool:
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
