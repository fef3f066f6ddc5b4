"""The parameters that select sources."""

from typing import Annotated

from fastapi import Query
from pydantic import AfterValidator, StringConstraints

from sentinel.web.api.bodies import NOT_TEXT

MOST = 100
"""Of each. A database takes only so many conditions."""

_Text = Annotated[
    str, StringConstraints(max_length=300), AfterValidator(lambda text: NOT_TEXT.sub(" ", text))
]
Names = Annotated[
    list[_Text],
    Query(
        default_factory=list,
        max_length=MOST,
        description="A name, or a pattern with `*` and `?`. Of several, one must match.",
    ),
]
Tags = Annotated[
    list[_Text],
    Query(default_factory=list, max_length=MOST, description="A source must have all of them."),
]
