"""`:contains("text")`, which jQuery and Scrapy have and CSS has not."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import tinycss2

from sentinel.extract.text import collapse
from sentinel.extract.tree import Tree

QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
CONTAINS = re.compile(rf"""{QUOTED}|:(?:-soup-)?contains\(\s*({QUOTED}|[^()"']+)\s*\)""")


def as_css(selector: str) -> tuple[str, dict[str, str]]:
    """The selector with an attribute in place of each `:contains`, and the text of each."""
    texts: dict[str, str] = {}

    def attribute(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        name, written = f"sentinel-contains-{len(texts)}", found[1]
        is_quoted = written[0] in "\"'"
        token = tinycss2.parse_one_component_value(written)
        texts[name] = re.sub(r"\s+", " ", token.value) if is_quoted else collapse(written)
        return f"[{name}]"

    return CONTAINS.sub(attribute, selector), texts


@contextmanager
def marked(tree: Tree, texts: Mapping[str, str]) -> Iterator[None]:
    """Meanwhile the nodes that contain each text have its attribute."""
    marks = [
        (tree.sources[node.index], name)
        for name, text in texts.items()
        for node in tree.nodes
        if tree.text.find(text, node.start, node.end) >= 0
    ]
    for source, name in marks:
        source.attrs[name] = ""
    try:
        yield
    finally:
        for source, name in marks:
            del source.attrs[name]
