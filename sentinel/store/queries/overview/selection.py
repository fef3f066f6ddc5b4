"""Selects sources by name and tag. In a name, `*` stands for any text and `?` for any one sign."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Boolean, ColumnElement, Text, and_, literal, or_, true, type_coerce
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from sentinel.store.columns import to_json
from sentinel.store.schema import SOURCES


class Selection(NamedTuple):
    names: Sequence[str] = ()
    tags: Sequence[str] = ()


def is_pattern(text: str) -> bool:
    return "*" in text or "?" in text


def is_among(names: Sequence[str] = (), tags: Sequence[str] = ()) -> ColumnElement[bool]:
    """Whether a source has one of the names, if any are given, and all of the tags."""
    patterns = (_matches(SOURCES.c.name, name) for name in names if is_pattern(name))
    named = or_(SOURCES.c.name.in_(names), *patterns) if names else true()
    return and_(named, *(_matches(SOURCES.c.tags, f"*{_in_json(tag)}*") for tag in tags))


def _in_json(tag: str) -> str:
    # No tag has these signs, so with them escaped nothing matches.
    return to_json(tag).replace("*", "\\u002a").replace("?", "\\u003f")


def _matches(column: ColumnElement[Any], pattern: str) -> ColumnElement[bool]:
    like = re.sub(r"[%_\\]", r"\\\g<0>", pattern).translate(str.maketrans("*?", "%_"))
    return _Matches(type_coerce(column, Text), literal(like), literal(pattern.replace("[", "[[]")))


class _Matches(FunctionElement[bool]):
    """A text, and one pattern as LIKE and as GLOB write it. SQLite's LIKE is blind to case."""

    type = Boolean()
    inherit_cache = True


@compiles(_Matches)
def _as_like(element: _Matches, compiler: SQLCompiler, **options: Any) -> str:
    text, like, _ = element.clauses
    return f"({compiler.process(text, **options)} LIKE {compiler.process(like, **options)})"


@compiles(_Matches, "sqlite")
def _as_glob(element: _Matches, compiler: SQLCompiler, **options: Any) -> str:
    text, _, glob = element.clauses
    return f"({compiler.process(text, **options)} GLOB {compiler.process(glob, **options)})"
