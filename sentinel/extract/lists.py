"""A list-valued field's place in a row: one text, so that a row is compared like any other."""

from collections.abc import Iterable

SEPARATOR = "\x1f"
"""ASCII's unit separator. Python counts it as white space, so no collapsed text has one."""


def joined(members: Iterable[str]) -> str | None:
    return SEPARATOR.join(member.replace(SEPARATOR, " ") for member in members) or None


def members_of(text: str | None) -> list[str]:
    return text.split(SEPARATOR) if text else []
