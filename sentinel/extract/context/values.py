"""Signs in a value's own markup that it is not the live value."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

from sentinel.extract.context.markup import is_hidden, lineage, name_of
from sentinel.extract.text import text_of
from sentinel.extract.values.prices import currency_of
from sentinel.extract.values.shown_text import CLASS_WORD, is_struck

SALE_WORDS = frozenset({"sale", "special", "discounted", "reduced", "promo", "now", "new", "final"})
MAY_BE_SALE_PRICE = ", ".join(["ins", *(f'[class*="{word}" i]' for word in sorted(SALE_WORDS))])


@lru_cache(maxsize=4096)
def words_of(name: str) -> frozenset[str]:
    """The words in the classes of an element's name."""
    return frozenset(word.lower() for word in CLASS_WORD.findall(name.partition(".")[2]))


def holds_struck_number(node: LexborNode, item: LexborNode, value: str) -> bool:
    """Whether `value` is struck out, or has a part that is."""
    if any(map(is_struck, lineage(node, item)[:4])):
        return True
    inner = (each for each in node.traverse() if each.is_element_node and is_struck(each))
    texts = [text for each in inner if any(map(str.isdigit, text := text_of(each)))]
    if value == text_of(node):
        return bool(texts)
    return any(_is_in(text, value) or _is_in(value, text) for text in texts)


def _is_in(part: str, text: str) -> bool:
    """Whether `text` has this number, and not merely a longer one that ends like it."""
    whole = rf"(?<!\d)(?<!\d[.,]){re.escape(part)}(?![.,]?\d)"
    return part in text and bool(re.search(whole, text))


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
