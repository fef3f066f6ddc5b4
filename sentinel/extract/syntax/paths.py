"""Reads a wrapper's format and paths as a person writes them, and says what is wrong with them."""

import re
from collections.abc import Mapping
from typing import Any, get_args

from sentinel.errors import WrapperError
from sentinel.model import Format, FormatName

FORMAT_KEYS = ("format", "json_in", "sheet")
ONLY_IN_HTML = ("css", "attr", "after", "above", "label", "jsonld", "lazy")
SHORTHAND = re.compile(r"""(.*?)\s*::(?:attr\(\s*["']?([^()"'\s]+)["']?\s*\)|text)\s*$""", re.S)
XPATH_FIELD = re.compile(r"[\s(]*\.{1,2}/")
LAST_ATTRIBUTE = re.compile(r"[^|]*/@([\w:-]+)")
OTHER_NAMES = {"rss": "xml", "atom": "xml", "tsv": "csv", "excel": "xlsx", "ics": "ical"}


def parse_format(data: Mapping[str, Any]) -> Format:
    for key in FORMAT_KEYS:
        if data.get(key) is not None and not (isinstance(data[key], str) and data[key].strip()):
            raise WrapperError(f"`{key}` must be text in quotes.")
    form = Format(data.get("format") or "html", data.get("json_in"), data.get("sheet"))
    if form.name not in get_args(FormatName):
        meant = [OTHER_NAMES[name]] if (name := form.name.lower()) in OTHER_NAMES else []
        allowed = ", ".join(f'"{each}"' for each in meant or get_args(FormatName))
        raise WrapperError(f'`format` is "{form.name}". Use {"" if meant else "one of "}{allowed}.')
    if form.json_in and form.name != "html":
        raise WrapperError("`json_in` reads the JSON inside an HTML page. Remove `format`.")
    if form.sheet and form.name != "xlsx":
        raise WrapperError('`sheet` needs format = "xlsx".')
    return form


def short_for(written: str, form: Format) -> str:
    """The key that a field's plain text stands for."""
    if form.is_table:
        return "column"
    return "path" if form.is_data or XPATH_FIELD.match(written) else "css"


def check_locator(spec: dict[str, Any], form: Format, place: str) -> None:
    """Checks that a field's keys suit the format. A path to an attribute in HTML gains `attr`."""
    own, other = ("column", "path") if form.is_table else ("path", "column")
    foreign = [key for key in (*ONLY_IN_HTML, other) if spec.get(key) and form.is_data]
    if foreign:
        raise WrapperError(f"{place} has `{foreign[0]}`, which {form.kind} has not. Use `{own}`.")
    if form.is_table and not (spec.get("column") or "value" in spec):
        raise WrapperError(f'{place} needs a column, as in {{ column = "Name" }}.')
    if not spec.get("path"):
        return
    if clash := next((key for key in ("css", "jsonld") if spec.get(key)), None):
        raise WrapperError(f"{place} has both `path` and `{clash}`. Keep one.")
    spec["path"] = checked_path(spec["path"], form, place)
    if not form.is_data and (found := LAST_ATTRIBUTE.fullmatch(spec["path"])):
        spec["attr"] = found[1].lower()


def checked_path(path: object, form: Format, place: str, *, is_item: bool = False) -> str:
    """JSONPath for JSON, and XPath for the rest."""
    if not isinstance(path, str) or not path.strip():
        raise WrapperError(f"{place} must be a path in quotes.")
    path = path.strip()
    try:
        if form.kind == "JSON":
            from sentinel.extract.formats.json_tree import compiled

            compiled(path)
        else:
            from sentinel.extract.formats.xpath import check

            check(path, selects_elements=is_item)
    except WrapperError as error:
        hint = ' For JSONPath, set format = "json".' * (path[0] == "$" and form.kind != "JSON")
        raise WrapperError(f"{place} {error}{hint}") from error
    return path
