"""Finds the address of an image that a script loads only once it is in view."""

import re

from selectolax.lexbor import LexborNode

LAZY_ATTRIBUTE = re.compile(r"data-(?:lazy(?:-?src|load)?|original|src|echo)$")


def waiting_address(node: LexborNode) -> str | None:
    """What a script is to put into `src`."""
    waiting = (value for name, value in node.attributes.items() if LAZY_ATTRIBUTE.match(name))
    return next((value for value in waiting if value and ("/" in value or "." in value)), None)
