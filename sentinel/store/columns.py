"""Columns that hold model values."""

import json
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import pydantic_core
from pydantic import BaseModel, TypeAdapter
from sqlalchemy import ColumnElement, Connection, Dialect, Executable, Text, TypeDecorator

M = TypeVar("M", bound=BaseModel)


def to_json(value: object) -> str:
    # ASCII only: PostgreSQL refuses NUL, and no database takes half a surrogate pair.
    try:
        return pydantic_core.to_json(value, ensure_ascii=True).decode()
    except ValueError:
        # Only the slower encoder takes such a half.
        return json.dumps(value, separators=(",", ":"))


class JsonText(TypeDecorator[Any]):
    """A value as JSON in a text column, which unlike JSONB keeps the order of fields.

    With None as its kind, the value is plain JSON already.
    """

    impl = Text
    cache_ok = True

    def __init__(self, kind: Any) -> None:
        super().__init__()
        self.kind = kind
        self._adapter: TypeAdapter[Any] | None = TypeAdapter(kind) if kind else None

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        if value is None:
            return None
        if self._adapter:
            with suppress(ValueError):
                text = self._adapter.dump_json(value, exclude_defaults=True, ensure_ascii=True)
                return text.decode()
            value = self._adapter.dump_python(value, mode="json", exclude_defaults=True)
        return to_json(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        if value is None:
            return None
        if self._adapter:
            with suppress(ValueError):
                return self._adapter.validate_json(value)
        plain = json.loads(value)
        return self._adapter.validate_python(plain) if self._adapter else plain


def has_word(
    column: ColumnElement[str], word: str, escaped: Callable[[str], str] = str
) -> ColumnElement[bool]:
    """Whether the text has the word in any case, with each sign as it is or `escaped`."""
    if word.isascii() and escaped(word) == word:
        return column.icontains(word, autoescape=True)
    # SQLite knows the cases of ASCII alone, and PostgreSQL those of its locale.
    word = unicodedata.normalize("NFC", word)
    cases = ({sign, sign.lower(), sign.upper()} for sign in word)
    spellings = (sorted({*forms, *map(escaped, forms)}) for forms in cases)
    pattern = "".join(f"(?:{'|'.join(map(re.escape, s))})" for s in spellings)
    # On SQLite a pattern calls Python for each row, so its plain part rules most out first.
    plain = max(re.findall("[A-Za-z0-9]*", word), key=len)
    return column.icontains(plain) & column.regexp_match(pattern)


def rows_as(kind: type[M], db: Connection, query: Executable, **values: object) -> list[M]:
    """The rows of a statement, as one of the `Stored...` classes."""
    return [kind.model_construct(**row) for row in db.execute(query, values or None).mappings()]


def row_as(kind: type[M], db: Connection, query: Executable, **values: object) -> M | None:
    return next(iter(rows_as(kind, db, query, **values)), None)
