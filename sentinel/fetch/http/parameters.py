"""Sets one parameter of a request, such as an offset or a cursor, and leaves the rest as it is."""

import json
from dataclasses import replace
from typing import Any
from urllib.parse import quote, unquote_plus

from sentinel.fetch.http.form_request import with_form
from sentinel.fetch.http.send import HttpRequest


def with_parameter(
    outgoing: HttpRequest, name: str, value: str | int, *, is_json: bool
) -> HttpRequest:
    """It goes in the body, unless there is none or the address has that parameter."""
    query = outgoing.url.query.decode()
    if outgoing.content is None or name in map(_name_of, query.split("&")):
        url = outgoing.url.copy_with(query=_in_pairs(query, name, value).encode())
        return replace(outgoing, url=url)
    if form := outgoing.form:
        values = [(key, str(value) if key == name else text) for key, text in form.values]
        added = [] if name in dict(values) else [(name, str(value))]
        return with_form(outgoing, replace(form, values=(*values, *added)))
    body = outgoing.content.decode()
    if is_json:
        body = json.dumps(_in_table(json.loads(body), name, value))
    else:
        body = _in_pairs(body, name, value)
    return replace(outgoing, content=body.encode())


def _name_of(pair: str) -> str:
    return unquote_plus(pair.partition("=")[0])


def _in_pairs(encoded: str, name: str, value: str | int) -> str:
    pairs, text = list(filter(None, encoded.split("&"))), quote(str(value), safe="")
    if name not in map(_name_of, pairs):
        return "&".join([*pairs, f"{quote(name, safe='$')}={text}"])
    return "&".join(f"{p.partition('=')[0]}={text}" if _name_of(p) == name else p for p in pairs)


def _in_table(table: dict[str, Any], name: str, value: str | int) -> dict[str, Any]:
    """A dot in `name` leads into a nested table, unless a key has that very name."""
    outer, dot, inner = name.partition(".")
    if dot and name not in table:
        return table | {outer: _in_table(table.get(outer) or {}, inner, value)}
    # An API that is given "0" for the first page wants "50" for the second.
    return table | {name: str(value) if isinstance(table.get(name), str) else value}
