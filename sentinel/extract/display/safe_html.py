"""A page as inert HTML for a person to read and click, with a wrapper's nodes marked.

The page is written anew from its tree. Only listed tags survive, all text is escaped, and no
address or script is copied, so there is nothing in it to run or to load. `safe_css` says which of
its styles it keeps.
"""

from collections.abc import Iterator
from html import escape

from selectolax.lexbor import LexborNode

from sentinel.extract.display.safe_css import PREFIX, safe_declarations, safe_stylesheet
from sentinel.extract.display.safe_data import data_pieces
from sentinel.extract.document import Document
from sentinel.extract.rows import locate, match_items, member_nodes
from sentinel.extract.text import INVISIBLE, SEPARATING
from sentinel.extract.tree import Node
from sentinel.model import Wrapper

KEPT = frozenset(
    """a address article aside b blockquote br caption center cite code dd del dl dt em figcaption
    figure footer h1 h2 h3 h4 h5 h6 header hr i ins li main nav ol p pre s section small strong sub
    sup table tbody td tfoot th thead tr u ul""".split()  # noqa: SIM905
)
VOID = frozenset({"br", "hr"})
LEFT_OUT = INVISIBLE | {"col", "colgroup", "iframe", "noembed", "noframes"}
STAND_INS = {"img": "alt", "input": "value", "meta": "content"}
"""Elements with no text, and the attribute that is shown in their place."""
AS_STYLES = {
    "bgcolor": "background-color",
    "color": "color",
    "face": "font-family",
    "valign": "vertical-align",
}
"""The attributes that older pages have in place of styles."""
MOST_CSS = 600_000
"""Characters of a page's style elements, and as many of its attributes: about a second's work."""
MOST_NODES = 60_000
"""More would stall the reviewer's browser."""
LONGEST_HINT = 120
"""Characters of a tooltip or a stand-in text: about one line."""


def display(document: Document, wrapper: Wrapper | None = None) -> str:
    """The content for a <body>.

    Each element has its `Node.index` as `data-node`. Items have `data-item`, and the nodes that
    values came from have their field's position as `data-field`.
    """
    document = document.read_by(wrapper) if wrapper else document
    marks = _marks(document, wrapper) if wrapper else {}
    if document.format.is_data:
        return "".join(data_pieces(document, marks, MOST_NODES))
    return "".join((*_stylesheets(document), *_pieces(document, marks)))


def _marks(document: Document, wrapper: Wrapper) -> dict[int, dict[str, str]]:
    marks: dict[int, dict[str, str]] = {}
    if document.read_by(wrapper) is not document:
        return marks
    matches, names = match_items(wrapper, document), list(wrapper.fields)
    for name, member in member_nodes(matches, document):
        marks.setdefault(member.index, {}).setdefault("data-field", str(names.index(name)))
    for item, fields in locate(wrapper, document):
        if not wrapper.one_record:
            marks.setdefault(item.index, {})["data-item"] = ""
        for position, node in enumerate(fields.values()):
            if node:
                marks.setdefault(node.index, {}).setdefault("data-field", str(position))
    return marks


def _stylesheets(document: Document) -> Iterator[str]:
    room = MOST_CSS
    for node in document.tree.nodes:
        if node.tag == "style":
            css = document.tree.sources[node.index].text()[:room]
            room -= len(css)
            media = escape(node.attrs.get("media") or "all")
            yield f'<style media="{media}">{safe_stylesheet(css, KEPT)}</style>'


def _pieces(document: Document, marks: dict[int, dict[str, str]]) -> Iterator[str]:
    styles, room = {"": ""}, MOST_CSS
    # A stack and not recursion: pages can nest deeper than Python's stack.
    pending: list[LexborNode | str | None] = [document.root]
    while pending:
        source = pending.pop()
        if source is None or isinstance(source, str):
            yield source or ""
            continue
        pending.append(source.next)
        node = document.tree.by_id.get(source.mem_id)
        if source.tag == "-text":
            yield escape(source.text_content or "")
        elif node and node.index > MOST_NODES:
            yield "<p><b>The rest of this page is too long to show.</b></p>"
            return
        elif node and _is_shown(node, marks):
            tag = node.tag if node.tag in KEPT else "div" if node.tag in SEPARATING else "span"
            attributes = _attributes(node) | marks.get(node.index, {})
            if (css := _style(node)) not in styles and len(css) <= room:
                styles[css], room = safe_declarations(css), room - len(css)
            if styles.get(css):
                attributes["style"] = styles[css]
            written = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
            stand_in = node.attrs.get(STAND_INS.get(node.tag, "")) or ""
            yield f"<{tag}{written}>{escape(stand_in[:LONGEST_HINT])}"
            pending += [None if tag in VOID else f"</{tag}>", source.child]


def _is_shown(node: Node, marks: dict[int, dict[str, str]]) -> bool:
    # Hidden inputs and metadata hold session tokens as well as data.
    unseen = node.tag == "meta" or (node.attrs.get("type") or "").lower() in ("hidden", "password")
    return node.tag not in LEFT_OUT and (not unseen or node.index in marks)


def _style(node: Node) -> str:
    old = (f"{css}:{node.attrs[name]};" for name, css in AS_STYLES.items() if name in node.attrs)
    return "".join(old) + (node.attrs.get("style") or "")


def _attributes(node: Node) -> dict[str, str]:
    identity = f"#{node.attrs['id']}" if node.attrs.get("id") else ""
    hint = node.tag + identity + "".join(f".{name}" for name in node.classes)
    attributes = {"data-node": str(node.index), "title": hint[:LONGEST_HINT]}
    if node.tag not in KEPT:
        attributes["data-tag"] = node.tag[:LONGEST_HINT]
    if node.classes:
        attributes["class"] = " ".join(PREFIX + name for name in node.classes)
    if identity:
        attributes["id"] = PREFIX + identity[1:]
    for name in ("colspan", "rowspan", "dir", "lang", "align"):
        if (value := node.attrs.get(name)) and value.replace("-", "").isalnum():
            attributes[name] = value
    return attributes
