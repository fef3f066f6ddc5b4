"""The markup inside a node, for a field with `html`."""

from collections.abc import Callable

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sentinel.extract.values.shown_text import is_unseen

ACTIVE_TAGS = frozenset({"script", "noscript", "template", "object", "embed", "base", "meta"})
ADDRESS_ATTRIBUTES = frozenset(
    {"href", "src", "poster", "cite", "action", "formaction", "xlink:href"}
)
SCRIPT_SCHEMES = ("javascript:", "vbscript:", "data:text/html")


def inner_html(
    node: LexborNode, resolve: Callable[[str, str | None], str | None], *, visible: bool = False
) -> str:
    """With absolute links, and without scripts and event handlers. The page is left as it is."""
    copy = node.clone()
    elements = [each for each in copy.traverse() if each.is_element_node][1:]
    for each in reversed(elements):
        if each.tag in ACTIVE_TAGS or (visible and is_unseen(each)):
            each.decompose()
            continue
        for name, value in each.attributes.items():
            if (
                name.startswith("on")
                or name == "srcdoc"
                or (name in ADDRESS_ATTRIBUTES and _is_script(value or ""))
            ):
                del each.attrs[name]
            elif value and (name in ADDRESS_ATTRIBUTES or name == "srcset"):
                each.attrs[name] = resolve(name if name == "srcset" else "href", value)
    return (copy.inner_html or "").strip()


def parsed(markup: str) -> LexborNode:
    """A node that has this markup inside."""
    body = LexborHTMLParser(f"<body>{markup}").body
    assert body is not None
    return body


def _is_script(address: str) -> bool:
    # A browser passes over white space and control characters in a scheme.
    return "".join(sign for sign in address if sign > " ").lower().startswith(SCRIPT_SCHEMES)
