"""What the API takes."""

import re
from typing import Annotated, Any, Self

from fastapi import Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from sentinel.extract import parse_wrapper
from sentinel.model import Wrapper
from sentinel.web.api.cursors import LARGEST_BIG_ID, LARGEST_ID

NOT_TEXT = re.compile("[\0\ud800-\udfff]")
DEEPEST = 20
"""Far deeper than any valid body, and far from Python's recursion limit."""

Number = Annotated[int, Field(ge=1, le=LARGEST_ID)]
SnapshotNumber = Annotated[int, Field(ge=1, le=LARGEST_BIG_ID)]
Words = Annotated[str, Query(max_length=300), AfterValidator(lambda text: NOT_TEXT.sub(" ", text))]
SnapshotQuery = Annotated[int | None, Query(ge=1, le=LARGEST_BIG_ID)]
Examples = list[str] | list[dict[str, str]]
Fields = dict[str, str | dict[str, str | bool | int | float | list[list[str]]]]


def refuse_broken_text(value: object, depth: int = 0) -> None:
    if depth > DEEPEST:
        raise ValueError("it is nested too deeply")
    if isinstance(value, str) and NOT_TEXT.search(value):
        raise ValueError("a text has a NUL or half a surrogate pair")
    inner = [*value, *value.values()] if isinstance(value, dict) else value
    for each in inner if isinstance(inner, list) else ():
        refuse_broken_text(each, depth + 1)


class Body(BaseModel):
    """A request's JSON: strictly typed, and with nothing but valid text in it."""

    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _is_text(cls, data: Any) -> Any:
        refuse_broken_text(data)
        return data


class WrittenWrapper(Body):
    """A wrapper, as the config file writes it."""

    format: str | None = None
    json_in: str | None = None
    sheet: str | None = None
    item: str | None = Field(None, examples=["table.opinions tbody tr"])
    """A table has none."""
    next: str | None = None
    fields: Fields | None = Field(None, examples=[{"docket": "td", "link": "a::attr(href)"}])

    def parsed(self) -> Wrapper:
        return parse_wrapper(self.model_dump())


class SourceSettings(Body):
    """A [[sources]] table of the config file. Keys that are not listed here work too."""

    model_config = ConfigDict(extra="allow")

    url: str | None = None
    """Or one of `urls`, `sitemap`, `follow` and `push`."""
    every: str | None = None
    item: str | None = None
    fields: Fields | None = None
    examples: Examples | None = None
    key: list[str] | str | None = None


class NewSource(SourceSettings):
    """The settings of a source to add, with its name."""

    name: str


class PageWithExamples(Body):
    """A page, and values on it. Other settings of a source, such as `render`, work too."""

    model_config = ConfigDict(extra="allow")

    url: str
    examples: Examples = Field(min_length=1)


class OnSnapshot(Body):
    """A request about one stored snapshot."""

    snapshot: SnapshotNumber | None = None
    """Default: the newest."""


class WrapperOnSnapshot(OnSnapshot):
    """A wrapper to try."""

    wrapper: WrittenWrapper


class Pointers(OnSnapshot):
    """Values on the page from which to find a wrapper."""

    pointers: dict[str, str | int] = Field(min_length=1)
    """For some fields: a value on the page, or the `data-node` of an element of the saved page."""
    wrapper: WrittenWrapper | None = None
    """The one to start from. Its other fields are kept."""


class ShownSnapshot(Body):
    """A decision, and the snapshot that it was made on."""

    snapshot: SnapshotNumber | None = None
    """The one you looked at. The newest must give its records, or plainly their successors."""


class Approve(ShownSnapshot):
    """The candidate, or the wrapper, that ends a review."""

    candidate: Number | None = None
    """Default: 1."""
    wrapper: WrittenWrapper | None = None
    """In place of a candidate."""
    incident: bool = False
    """Also verify and apply the fix on the other sources of the review's template or preset."""

    @model_validator(mode="after")
    def _has_one_choice(self) -> Self:
        if self.candidate and self.wrapper:
            raise ValueError("give either `candidate` or `wrapper`")
        return self


class Reject(Body):
    """How far a rejection goes."""

    incident: bool = False
    """Also reject the other reviews of the template or preset that offer the same."""


class Edit(ShownSnapshot):
    """A wrapper to commit."""

    wrapper: WrittenWrapper
    replaces: Number | None = None
    """The edit is refused unless this is the current version."""


class Rollback(Body):
    """The version to go back to."""

    to: Number | None = None
    """Default: the version before the current one."""
    replaces: Number | None = None
    """With `snapshot`, as the preview gave them. It is refused if either has changed."""
    snapshot: SnapshotNumber | None = None
