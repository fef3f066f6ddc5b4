"""Parses HTML to the tree that a browser with scripts on would show."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sentinel.extract.text import INVISIBLE, SEPARATING
from sentinel.model import Wrapper

LINE = "br-line"
"""The element around each line of text that `<br>` sets apart, for a wrapper that names it."""
NAMES_LINE = re.compile(rf"(?<![\w.#-]){LINE}(?![\w-])")
DEEPEST_SHADOW = 20
"""How deep components may lie in each other."""


def names_lines(wrapper: Wrapper) -> bool:
    inner = (each for f in wrapper.fields.values() for each in (f.css, f.path, f.after, f.above))
    return any(each and LINE in each and NAMES_LINE.search(each) for each in (wrapper.item, *inner))


def parse_html(text: str, *, lines: bool = False) -> LexborHTMLParser:
    # With scripts off, a tracking pixel in the head would start the body.
    parser = LexborHTMLParser(text, scripting=True)
    for _ in range(DEEPEST_SHADOW):
        roots = [each for each in parser.tags("template") if _is_shadow_root(each)]
        for template in reversed(roots):
            _attach_shadow(parser, template)
        if not roots:
            break
    for noscript in parser.tags("noscript"):
        # Its content is now one text, and a selector may ask for the elements in it.
        if (
            (markup := noscript.child)
            and markup.is_text_node
            and "<" in (markup.text_content or "")
        ):
            holder = _parsed(parser, markup.text_content or "")
            markup.remove()
            for child in _children(holder):
                noscript.insert_child(child, move=True)
    if lines:
        _wrap_lines(parser)
    return parser


def _is_shadow_root(template: LexborNode) -> bool:
    attributes = template.attributes
    mode = attributes.get("shadowrootmode") or attributes.get("shadowroot") or ""
    return mode.lower() in ("open", "closed")


def _attach_shadow(parser: LexborHTMLParser, template: LexborNode) -> None:
    """Puts the template's content in its place, with the host's children in their slots."""
    host, outer = template.parent, template.html or ""
    empty = parser.create_node("template")
    for name, value in template.attributes.items():
        empty.attrs[name] = value
    start = len((empty.html or "").removesuffix("</template>"))
    shadow = _parsed(parser, outer[start:].removesuffix("</template>"))
    light = [each for each in _children(host) if each.mem_id != template.mem_id] if host else []
    for slot in shadow.css("slot"):
        name = slot.attributes.get("name") or ""
        given = [each for each in light if _slot_of(each) == name]
        light = [each for each in light if _slot_of(each) != name]
        has_content = any(each.is_element_node or each.text(strip=True) for each in given)
        for node in given if has_content else _children(slot):
            slot.insert_before(node, move=True)
        slot.remove(recursive=False)
    for child in _children(shadow):
        template.insert_before(child, move=True)
    template.remove()


def _slot_of(node: LexborNode) -> str:
    return (node.attributes.get("slot") or "") if node.is_element_node else ""


def _wrap_lines(parser: LexborHTMLParser) -> None:
    """Gives each line that begins or ends at a `<br>` an element of its own."""
    holders = {br.parent.mem_id: br.parent for br in parser.tags("br") if br.parent}
    for holder in holders.values():
        lines: list[list[LexborNode]] = [[]]
        for child in _children(holder):
            if child.tag in SEPARATING:
                lines.append([])
            else:
                lines[-1].append(child)
        for nodes in lines:
            if any(each.tag not in INVISIBLE and each.text(strip=True) for each in nodes):
                line = parser.create_node(LINE)
                nodes[0].insert_before(line, move=True)
                for node in nodes:
                    line.insert_child(node, move=True)


def _parsed(parser: LexborHTMLParser, markup: str) -> LexborNode:
    holder = parser.create_node("div")
    holder.inner_html = markup
    return holder


def _children(node: LexborNode) -> list[LexborNode]:
    return list(node.iter(include_text=True))
