"""A person's word on where a field's value is."""

from collections.abc import Mapping
from dataclasses import replace

from sentinel.errors import SentinelError
from sentinel.extract import Document
from sentinel.extract.text import collapse
from sentinel.repair.inputs.target import Target, TargetField


def pin(memory: Target, document: Document, pointers: Mapping[str, str | int]) -> None:
    """A pointer is a pasted value, or the index of a clicked node."""
    for name, pointer in pointers.items():
        if name not in memory.fields:
            raise SentinelError(
                f"There is no field `{name}`. The fields are {', '.join(memory.fields)}."
            )
        known = memory.fields[name]
        if isinstance(pointer, str):
            node, value = None, document.attribute_value(known.spec.attr or "", collapse(pointer))
        else:
            node, value = _clicked(known, document, pointer)
        if not value:
            raise SentinelError(
                f"That has no value for `{name}`. Point at one that the page shows."
            )
        memory.fields[name] = replace(
            known, column=[*known.column, value], pinned=value, pinned_node=node
        )


def _clicked(known: TargetField, document: Document, index: int) -> tuple[int | None, str | None]:
    nodes, attr = document.tree.nodes, known.spec.attr
    if not 0 <= index < len(nodes):
        return None, None
    node = nodes[index]
    if attr is None:
        return index, node.text
    # A click lands on the text of a link, or on the cell around it.
    for holder in (node, *node.ancestors(), *node.descendants()):
        if holder.depth > 1 and holder.attrs.get(attr):
            return holder.index, document.attribute_value(attr, holder.attrs[attr])
    return None, None
