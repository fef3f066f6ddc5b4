"""The rules for `page_param` and `cursor_param`. A ValueError here is about the whole source."""

import re
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from sentinel.config.fetching.request import Request

OFFSET_NAME = re.compile(r"(?:offset|skip|start(?:_?(?:index|at|row|record))?|from)\W*$", re.I)


def check_page_params(request: Request) -> None:
    """Refuses settings with which records would be skipped or read twice."""
    if request.cursor_param:
        _first_value(request, "cursor_param", request.cursor_param)
    if not (name := request.page_param):
        return
    first = str(_first_value(request, "page_param", name))
    if OFFSET_NAME.search(name) and not {"page_start", "page_step"} <= request.model_fields_set:
        raise ValueError(
            f'`page_param` is "{name}", which counts records. Set `page_start` to the number of '
            "the first record, most often 0, and `page_step` to the size of a page."
        )
    if first.isdecimal() and first != str(request.page_start):
        raise ValueError(
            f'the first request has {first[:20]} for "{name}", and `page_start` is '
            f"{request.page_start}. Make them the same."
        )


def _first_value(request: Request, key: str, name: str) -> Any:
    """What the first request has for this parameter, if anything."""
    query = dict(parse_qsl(urlsplit(request.url).query, keep_blank_values=True))
    if name in query or request.post_json is None:
        return {**(request.post_form or {}), **(request.submit_form or {}), **query}.get(name)
    table: Any = request.post_json
    rest = name
    while isinstance(table, dict):
        if rest in table or "." not in rest:
            return table.get(rest)
        outer, _, rest = rest.partition(".")
        table = table.get(outer, {})
    raise ValueError(
        f'`{key}` is "{name}", and `post_json` has no table to hold that. If it belongs in the '
        "address, write it in `url`, with its value for the first page."
    )
