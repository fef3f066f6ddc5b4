"""The pieces of markup around the data, as hashes: a cheap way to notice a new one."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from hashlib import blake2s

from selectolax.lexbor import LexborNode

from sentinel.extract.context.markup import children, inner_names, name_of, path_of
from sentinel.extract.context.read import FEWEST_ALIKE, SAMPLE
from sentinel.extract.context.surroundings import Surroundings
from sentinel.extract.document import Document
from sentinel.extract.rows import Match
from sentinel.model import Context
from sentinel.sampling import evenly


def read_layout(context: Context, records: Sequence[Match], around: Surroundings) -> frozenset[str]:
    """Markup that was harmless for one wrapper may break another, so its selectors count too."""
    wrapper = context.wrapper
    selectors = (wrapper.item, [s.css or s.path for _, s in sorted(wrapper.fields.items())])
    pieces = _pieces(context, records, around) if records else ()
    start = repr(selectors)
    texts = (f"({start}, {piece})".encode(errors="replace") for piece in set(map(repr, pieces)))
    return frozenset(blake2s(text, digest_size=4).hexdigest() for text in texts)


def read_page_layout(document: Document) -> list[object]:
    """Which elements hold which, how entries are built, and the rough length of the text.

    Other records change none of these.
    """
    tree = document.tree
    names = [name_of(source) for source in tree.sources]
    builds: dict[tuple[str, str], Counter[tuple[str, ...]]] = defaultdict(Counter)
    for node in tree.nodes:
        kind = (names[node.parent.index] if node.parent else "", names[node.index])
        builds[kind][tuple(child.tag for child in node.children)] += 1
    kinds = ((kind, _usual(builds[kind])) for kind in sorted(builds))
    return [len(tree.text).bit_length(), *kinds]


def _usual(builds: Counter[tuple[str, ...]]) -> tuple[str, ...]:
    """The children that most elements of one kind have. A list's holder is alone of its kind."""
    ((build, count),) = builds.most_common(1)
    return build if count >= FEWEST_ALIKE and 2 * count > builds.total() else ()


def _pieces(
    context: Context, records: Sequence[Match], around: Surroundings
) -> Iterator[tuple[object, ...]]:
    wrapper, sample = context.wrapper, evenly(records, SAMPLE)
    for name, spec in wrapper.fields.items():
        yield from (("path", name, path) for path in context.fields[name].paths)
        for match in sample if spec.many else ():
            nodes = (at for at in match.members.get(name, ()) if isinstance(at, LexborNode))
            yield from (("member", name, path_of(node, match.item)) for node in nodes)
        for node in (match.places[name] for match in sample if not spec.attr):
            if isinstance(node, LexborNode):
                yield from (("inside", name, inner) for inner in inner_names(node))
    if wrapper.one_record:
        return
    yield from (("place", place) for place in context.places)
    yield ("columns", len(context.headers))
    yield from (("between", n) for n in around.between())
    by_position = (
        (spec.css and not (spec.label or spec.column) and (":" in spec.css or "." not in spec.css))
        or (spec.path and not wrapper.format.is_data)
        for spec in wrapper.fields.values()
    )
    if any(by_position):
        yield from (("tags", [child.tag for child in children(match.item)]) for match in sample)
