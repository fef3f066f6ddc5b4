"""Rows, records and their values."""

Row = dict[str, str | None]
"""One item's values as the page writes them. A list is one text: see `extract.lists`."""

Single = str | int | float | bool | None
Value = Single | list[Single]
Record = dict[str, Value]
"""A row as it is published: typed fields are converted."""


class Scalar(str):
    """The text of a value that its document types as a number or a boolean."""

    __slots__ = ()

    @property
    def value(self) -> int | float | bool:
        if self in ("true", "false"):
            return self == "true"
        return int(self) if self.lstrip("-").isdigit() else float(self)


def hashable(value: Value) -> Single | tuple[Single, ...]:
    return tuple(value) if isinstance(value, list) else value
