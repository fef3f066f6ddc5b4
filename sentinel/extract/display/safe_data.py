"""JSON, XML or a table as inert HTML for a person to read and click. All its text is escaped."""

from collections.abc import Iterator, Mapping
from html import escape

from sentinel.extract.document import Document
from sentinel.extract.encoding import decode
from sentinel.extract.formats.data_tree import Entry

Marks = Mapping[int, Mapping[str, str]]
"""Attributes, by the index of a node."""

LONGEST_VALUE = 400
LONGEST_EXCERPT = 2000
"""Of a body that cannot be read: enough to see what the server sent."""


def data_pieces(document: Document, marks: Marks, most_nodes: int) -> Iterator[str]:
    data, by_id = document.data, document.tree.by_id
    if data is None:
        excerpt = "" if b"\0" in document.page.body else decode(document.page)[:LONGEST_EXCERPT]
        yield f"<p><b>{escape(document.problem or '')}</b></p><pre>{escape(excerpt)}</pre>"
        return

    def index(entry: Entry) -> int:
        return by_id[entry.node.mem_id].index

    def marked(entry: Entry, name: str) -> str:
        value = marks.get(index(entry), {}).get(name)
        return "" if value is None else f' {name}="{value}"'

    def value(entry: Entry) -> str:
        text = entry.text
        shown = escape(text[:LONGEST_VALUE]) + "…" * (len(text) > LONGEST_VALUE)
        return f'<span data-node="{index(entry)}"{marked(entry, "data-field")}>{shown}</span>'

    def nested(entry: Entry) -> Iterator[str]:
        key = f' data-key="{escape(entry.key)}"' if entry.key else ""
        if entry.children is None:
            yield f'<div class="leaf"{key}{marked(entry, "data-item")}>{value(entry)}</div>'
            return
        yield f'<div class="branch"{key}{marked(entry, "data-item")}{marked(entry, "data-field")}>'
        for member in entry.members:
            yield from nested(member) if index(member) <= most_nodes else ()
        yield "</div>"

    if document.format.name in ("csv", "xlsx"):
        rows = [row for row in data.roots[0].members if index(row) <= most_nodes]
        header = (f"<th>{escape(cell.key or '')}</th>" for row in rows[:1] for cell in row.members)
        yield f'<table class="sheet"><thead><tr>{"".join(header)}</tr></thead>'
        for row in rows:
            yield f"<tr>{''.join(f'<td>{value(cell)}</td>' for cell in row.members)}</tr>"
        yield "</table>"
    else:
        yield from (piece for root in data.roots for piece in nested(root))
    if len(document.tree.nodes) > most_nodes:
        yield "<p><b>The rest of this document is too long to show.</b></p>"
