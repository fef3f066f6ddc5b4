"""Signs in a value's own markup that it is not the live value."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

from sentinel.extract.context.markup import is_hidden, lineage, name_of
from sentinel.extract.text import text_of
from sentinel.extract.values.prices import currency_of

STRUCK_TAGS = frozenset({"del", "s", "strike"})
WORD = re.compile(r"[A-Z]?[a-z]+")
STRUCK_WORDS = frozenset(
    """old oldprice was wasprice strike strikeout strikethrough struck crossed through compare
    rrp msrp uvp barre barrato tachado""".split()  # noqa: SIM905
)
"""Class names are mostly English, whatever the page's language."""
SALE_WORDS = frozenset({"sale", "special", "discounted", "reduced", "promo", "now", "new", "final"})
MAY_BE_SALE_PRICE = ", ".join(["ins", *(f'[class*="{word}" i]' for word in sorted(SALE_WORDS))])


@lru_cache(maxsize=4096)
def words_of(name: str) -> frozenset[str]:
    """The words in the classes of an element's name."""
    return frozenset(word.lower() for word in WORD.findall(name.partition(".")[2]))


def is_struck(node: LexborNode) -> bool:
    """Whether this element strikes out what is in it."""
    if node.tag in STRUCK_TAGS or "line-through" in (node.attributes.get("style") or ""):
        return True
    return not STRUCK_WORDS.isdisjoint(words_of(name_of(node)))


def holds_struck_number(node: LexborNode, item: LexborNode, value: str) -> bool:
    """Whether `value` is struck out, or has a part that is."""
    if any(map(is_struck, lineage(node, item)[:4])):
        return True
    inner = (each for each in node.traverse() if each.is_element_node and is_struck(each))
    texts = (text_of(each) for each in inner)
    return any(text in value or value in text for text in texts if any(map(str.isdigit, text)))


def is_rival_price(other: LexborNode, node: LexborNode, item: LexborNode) -> bool:
    """Whether `other` could as well be the price that is paid as `node` is."""
    text, steps = text_of(other), lineage(other, item)[:4]
    if not currency_of(text) or text.startswith("-") or text in text_of(node):
        return False
    if any(is_struck(step) or is_hidden(step) for step in steps):
        return False
    if _marks_sale(lineage(node, item)[:4]):
        return False
    # With a further class of its own, such as `unit`, the other is the special one.
    return _marks_sale(steps) or words_of(name_of(other)) <= words_of(name_of(node))


def _marks_sale(steps: list[LexborNode]) -> bool:
    names = map(name_of, steps)
    return any(n.startswith("ins") or not SALE_WORDS.isdisjoint(words_of(n)) for n in names)
