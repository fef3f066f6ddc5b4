"""Collections and their cursors."""

from collections.abc import Callable, Sequence
from typing import Annotated, TypeVar

from fastapi import Query

from sentinel.errors import SentinelError
from sentinel.service.output.serialize import Line
from sentinel.web.rendering import Json

T = TypeVar("T")

USUAL_LIMIT = 100
# What the id columns hold. A larger number would make the database raise.
LARGEST_ID = 2**31 - 1
LARGEST_BIG_ID = 2**63 - 1

After = Annotated[str | None, Query(description="The `next` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most items in one page.")]


def number_in(cursor: str | None, largest: int = LARGEST_ID) -> int | None:
    if not cursor:
        return None
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 20 and int(cursor) <= largest):
        raise SentinelError("`after` is no cursor of this collection. Give the last `next`.")
    return int(cursor)


def page_of(
    found: Sequence[T], limit: int, line: Callable[[T], Line], number: Callable[[T], int]
) -> Json:
    """One page of a collection. `found` has one more than `limit` if another page follows."""
    cursor = str(number(found[limit - 1])) if len(found) > limit else None
    return Json({"items": [line(each) for each in found[:limit]], "next": cursor})
