"""What a node's own markup says of it: that it is hidden, struck out, or page furniture."""

import re
from functools import lru_cache

from sentinel.extract.tree import Node
from sentinel.extract.values.shown_text import STRUCK_TAGS, STRUCK_WORDS
from sentinel.repair.inputs.names import WORDS

HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
HIDING_CLASS = re.compile(r"(?:hidden|hide|d-none|sr-only|visually-?hidden|screen-reader-text)")
SHOWING_CLASS = re.compile(r"(?:md|lg|xl)[:-](?:block|flex|grid|table|inline)")

FORMER_PRICE = re.compile(
    r"\b(?:was|before|previously|rrp|msrp|statt|vorher|uvp|antes|avant|prima|było|было)\W*$",
    re.IGNORECASE,
)
"""The wording just before an amount that no longer holds. Other languages meet a cap."""
LONGEST_PRICE = 40
"""On a longer text, or one without digits, a class such as `old` means something else."""

MARGIN_TAGS = frozenset({"nav", "footer", "aside", "select", "head", "button", "dialog"})
MARGIN_ROLES = frozenset({"navigation", "contentinfo", "complementary", "menu", "menubar"})
MARGIN_WORDS = frozenset(
    {"nav", "navigation", "navbar", "submenu", "footer", "sidebar", "breadcrumb", "breadcrumbs"}
    | {"pager", "pagination", "related", "recommended", "recommendations", "comment", "comments"}
    | {"cookie", "promo", "newsletter", "dropdown"}
)
LINK_BAR_WORDS = frozenset({"menu", "share", "social"})
"""These also name data, as on a restaurant's page, so they count only on a bar of links."""
MOSTLY_LINKS = 0.6


def hides(node: Node) -> bool:
    attrs = node.attrs
    if not attrs or node.depth < 2:
        return False
    if "hidden" in attrs or attrs.get("aria-hidden") == "true":
        return True
    if HIDING_STYLE.search(attrs.get("style") or ""):
        return True
    return _classes_hide(attrs.get("class") or "")


def striking_mark(node: Node) -> str | None:
    """A selector for what strikes the node's text out, if the node itself does."""
    if node.tag in STRUCK_TAGS:
        return node.tag
    if not node.attrs:
        return None
    if "line-through" in (node.attrs.get("style") or ""):
        return '[style*="line-through"]'
    if node.end - node.start > LONGEST_PRICE or not any(map(str.isdigit, node.text)):
        return None
    names = (name for name in node.classes if re.fullmatch(r"[A-Za-z][\w-]*", name))
    return next((f".{name}" for name in names if STRUCK_WORDS & _whole_words(name)), None)


def is_margin(node: Node, linked: float) -> bool:
    """Whether it is a menu, footer, side bar or the like. `linked` is its share of link text."""
    attrs = node.attrs
    if node.tag in MARGIN_TAGS or attrs.get("role") in MARGIN_ROLES:
        return True
    # A name such as `has-sidebar` on a node that holds most of the page says nothing.
    if not attrs or 2 * (node.end - node.start) >= len(node.tree.text):
        return False
    words = _whole_words(f"{attrs.get('class') or ''} {attrs.get('id') or ''}")
    return bool(words & MARGIN_WORDS or (words & LINK_BAR_WORDS and linked > MOSTLY_LINKS))


@lru_cache(maxsize=8192)
def _whole_words(names: str) -> frozenset[str]:
    return frozenset(word.lower() for word in WORDS.findall(names))


@lru_cache(maxsize=8192)
def _classes_hide(classes: str) -> bool:
    return any(map(HIDING_CLASS.fullmatch, classes.split())) and not SHOWING_CLASS.search(classes)
