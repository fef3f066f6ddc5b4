"""A node's text as a reader sees it, for a field that is `visible` or has a type."""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborNode

from sentinel.extract.text import text_of
from sentinel.extract.values.prices import currencies_in
from sentinel.model import Field

HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
RUBY_READINGS = frozenset({"rt", "rp", "rtc"})
FOR_SCREEN_READERS = re.compile(r"off-?screen|sr-only|visually-?hidden|screen-?reader", re.I)
STRUCK_TAGS = frozenset({"del", "s", "strike"})
STRUCK_WORDS = frozenset(
    """old oldprice was wasprice strike strikeout strikethrough struck crossed through compare
    rrp msrp uvp barre barrato tachado""".split()  # noqa: SIM905
)
"""Class names are mostly English, whatever the page's language."""
CLASS_WORD = re.compile(r"[A-Z]?[a-z]+")
CENTS_CLASS = re.compile(r"cent(?!er|re|ral)|decimal|\bdec\b|frac|penn|pence|\bsup|minor", re.I)
SAVING = re.compile(r"\b(?:save|saving|off|discount|spar|rabatt|économ|ahorr)|%", re.I)
DIGIT = re.compile(r"\d")
RAISED, LOWERED, SPLIT, END = "\ufdd0\ufdd1\ufdd2\ufdd3"
"""Unicode's noncharacters, which mark in a text where an element with digits starts and ends."""
MARKS = dict.fromkeys(map(ord, RAISED + LOWERED + SPLIT + END))
CENTS = re.compile(
    rf"(?<![\d.,])(?P<whole>\d+(?:[.,'’ ]\d{{3}})*)[{END} ]*(?P<sign>[.,]?)[{END} ]*"
    rf"(?P<unit>[^\w\s.,{RAISED}-{END}-]?)[{END} ]*[{RAISED}{LOWERED}][{RAISED}-{SPLIT} ]*"
    rf"(?P<own_sign>[.,]?)(?P<own_unit>[€$£]?) ?(?P<cents>\d\d)(?![\d%]| %|[.,]\d)"
)
FOOTNOTE = re.compile(
    rf"{RAISED}[{SPLIT} ]*[\[(][\w{SPLIT}{END}]+[\])]"
    rf"|(?:(?<=[^\W\d])|(?<=[.,]\d\d)){END}*{RAISED}\d\)?{END}"
)
GLUED_CENTS = re.compile(rf"(?<![\d.,])(\d+(?:[.,]\d{{3}})*){END}*{SPLIT}+(?=\d\d(?![\d.,]))")


def is_unseen(node: LexborNode) -> bool:
    """Whether the element's own markup keeps it from a reader. Style sheets are not read."""
    attributes = node.attributes
    style = attributes.get("style")
    return (
        "hidden" in attributes
        or node.tag in RUBY_READINGS
        or bool(style and HIDING_STYLE.search(style))
    )


def is_struck(node: LexborNode) -> bool:
    """Whether this element strikes out what is in it."""
    attributes = node.attributes
    if node.tag in STRUCK_TAGS or "line-through" in (attributes.get("style") or ""):
        return True
    words = CLASS_WORD.findall(attributes.get("class") or "")
    return not STRUCK_WORDS.isdisjoint(map(str.lower, words))


def shown_text(node: LexborNode, spec: Field) -> str:
    """The visible text. For a type, also without what would be misread as a part of the value."""
    first = node.child
    if not spec.type or first is None or (first.is_text_node and first.next is None):
        return text_of(node, is_unseen)
    inner = [each for each in node.traverse() if each.is_element_node][1:]
    # A pattern was written for the whole text, and may well ask for the old price.
    whole = spec.regex or spec.replace
    node, left_out = (node, []) if whole else _live_part(node, inner, spec)
    dropped = {each.mem_id for each in left_out}

    def skip(each: LexborNode) -> bool:
        return each.mem_id in dropped or is_unseen(each)

    if spec.type in ("date", "datetime"):
        return text_of(node, skip)
    return _with_cents(text_of(node, skip, _edges), spec)


def _live_part(
    node: LexborNode, inner: list[LexborNode], spec: Field
) -> tuple[LexborNode, list[LexborNode]]:
    """The node that holds the value, and the parts of it that are an old value or a repetition."""

    def having(test: Callable[[LexborNode], object]) -> list[LexborNode]:
        return [each for each in inner if test(each) and DIGIT.search(text_of(each))]

    struck = having(is_struck)
    if struck and len(new := having(lambda each: each.tag == "ins")) == 1:
        return new[0], []
    old = {each.mem_id for each in struck}
    rest = text_of(node, lambda each: each.mem_id in old or is_unseen(each)) if struck else ""
    priced = any(currencies_in(text_of(each)) for each in struck)
    # What is left may be the amount that is saved, and not the price.
    if not DIGIT.search(rest) or (priced and not _has_one_price(rest)):
        struck = []
    spoken = having(_is_for_screen_readers)
    drawn = having(lambda each: each.attributes.get("aria-hidden") == "true")
    if not (spoken and drawn):
        return node, struck
    plain = spec.type == "price" and all(currencies_in(text_of(each)) for each in spoken)
    return node, [*struck, *(drawn if plain else spoken)]


def _has_one_price(text: str) -> bool:
    prices = len(currencies_in(text))
    saving = SAVING.search(re.sub(r"\d+ ?%(?: off)?", "", text, flags=re.I))
    return prices >= 1 and not saving and not text.startswith(("-", "−"))


def _is_for_screen_readers(node: LexborNode) -> bool:
    return bool(FOR_SCREEN_READERS.search(node.attributes.get("class") or ""))


def _edges(node: LexborNode) -> tuple[str, str]:
    """What stands for an element's start and end in the text of a number."""
    if _is_for_screen_readers(node) or node.attributes.get("aria-hidden") == "true":
        return " ", " "
    if node.tag in ("small", "sub") or CENTS_CLASS.search(node.attributes.get("class") or ""):
        return LOWERED, END
    return RAISED if node.tag == "sup" else SPLIT, END


def _with_cents(marked: str, spec: Field) -> str:
    """`24<sup>50</sup>` as 24.50. Other digits that only markup keeps apart stay apart."""
    is_money = spec.type == "price" or bool(currencies_in(marked.translate(MARKS)))

    def written(found: re.Match[str]) -> str:
        sign = found["sign"] or found["own_sign"]
        if not (sign or is_money):
            return found[0]
        sign = sign or ("," if "." in found["whole"] else spec.decimal or ".")
        return f"{found['whole']}{sign}{found['cents']}{found['unit']}{found['own_unit']}"

    text = FOOTNOTE.sub("", CENTS.sub(written, marked))
    text = re.sub(rf"(?<=\d){END}*[{RAISED}{LOWERED}]+(?=[-−]?\d)", "^", text)
    if is_money:
        text = GLUED_CENTS.sub(r"\1^", text)
    return " ".join(text.translate(MARKS).split())
