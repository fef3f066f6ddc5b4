"""Values that a reviewer has pasted or clicked."""

from collections.abc import Mapping
from dataclasses import replace

from sentinel.errors import SentinelError
from sentinel.extract import Document
from sentinel.extract.text import collapse
from sentinel.repair.inputs.target import Target, TargetField


def pin(target: Target, document: Document, pointers: Mapping[str, str | int]) -> None:
    """Makes every candidate hold these values. A pointer is a text, or a node's index."""
    for name, pointer in pointers.items():
        if name not in target.fields:
            raise SentinelError(
                f"There is no field `{name}`. The fields are {', '.join(target.fields)}."
            )
        field = target.fields[name]
        if isinstance(pointer, str):
            node, value = None, document.attribute_value(field.spec.attr or "", collapse(pointer))
        else:
            node, value = _clicked(field, document, pointer)
        if not value:
            raise SentinelError(
                f"That has no value for `{name}`. Point at one that the page shows."
            )
        target.fields[name] = replace(
            field, column=[*field.column, value], pinned=value, pinned_node=node
        )


def _clicked(field: TargetField, document: Document, i: int) -> tuple[int | None, str | None]:
    nodes, attr = document.tree.nodes, field.spec.attr
    if not 0 <= i < len(nodes):
        return None, None
    node = nodes[i]
    if attr is None or document.data:
        return i, node.text
    # A click lands on the text of a link, or on the cell around it.
    for holder in (node, *node.ancestors(), *node.descendants()):
        if holder.depth > 1 and holder.attrs.get(attr):
            return holder.index, document.attribute_value(attr, holder.attrs[attr])
    return None, None
