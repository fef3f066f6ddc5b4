"""Reads a wrapper as a person writes it, and says what is wrong with it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import fields as dataclass_fields
from difflib import get_close_matches
from functools import lru_cache
from math import inf
from typing import Any, get_args

import regex
import tinycss2
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from sentinel.errors import WrapperError
from sentinel.extract.formats.paths import XPATH_ITEM
from sentinel.extract.syntax.contains import as_css
from sentinel.extract.syntax.paths import (
    FORMAT_KEYS,
    SHORTHAND,
    check_locator,
    checked_path,
    parse_format,
    short_for,
)
from sentinel.model import HTML, ROWS, DateOrder, Field, FieldType, Format, Wrapper

FIELD_KEYS = [spec.name for spec in dataclass_fields(Field)]
STARTS = ("after", "above", "label", "column", "jsonld")
FLAGS = ("required", "lazy", "many", "page", "html", "visible")
EXCLUDES = {
    "html": ("attr", "jsonld", "type"),
    "page": ("after", "above", "column"),
    "many": ("above",),
}
CHOICES = {"type": get_args(FieldType), "date_order": get_args(DateOrder), "decimal": (".", ",")}
XPATH = re.compile(r"^\s*(\(*\.{0,2}/|@)|\[\s*@|text\(\)|\w/[@\w*/]")
QUOTED = re.compile(r""""[^"]*"|'[^']*'|\\.""")
ITEM_LANGUAGES = {
    "HTML": ("a CSS selector", "html"),
    "JSON": ("a JSONPath", "$"),
    "XML": ("an XPath", "/*"),
}
HINTS = {
    "[\u00a0\u200b\u3000]": "It has an invisible or non-breaking space: type it again.",
    r":scope|^\s*[>+~]": "A field's selector already starts at the item: leave that part out. "
    "For a sibling of the item, use `after`.",
    r"\.[\w-]+:(?!nth|not|has|is|first|last|only|where|empty)": "In a class name, write a colon "
    "as \\: and put the selector in single quotes.",
    r"[.#]\d": 'A name that starts with a digit needs the form [id="1a"] or [class~="1a"].',
}


def parse_wrapper(data: Mapping[str, Any]) -> Wrapper:
    """Takes `item`, `fields` and `next`. With no fields, the item's text is the field `text`."""
    if problem := unknown_key(data, ["item", "fields", "next", *FORMAT_KEYS]):
        raise WrapperError(f"the wrapper has an {problem}")
    form = checked_format(data)
    item = _item(data.get("item"), form)
    if form.is_table and not data.get("fields"):
        raise WrapperError('`fields` is missing. Name the columns, as in name = "Name".')
    fields = data.get("fields") or {"text": {}}
    if not isinstance(fields, Mapping):
        raise WrapperError('`fields` must be a table, as in fields = { title = "h2" }.')
    if all(isinstance(spec, Mapping) and "value" in spec for spec in fields.values()):
        raise WrapperError("every field is a constant. Add one that is read from the page.")
    return Wrapper(
        item,
        {name: _field(name, spec, form) for name, spec in fields.items()},
        None if data.get("next") is None else checked_next(data["next"], form),
        form,
    )


def checked_format(data: Mapping[str, Any]) -> Format:
    """The format that `format`, `json_in` and `sheet` give."""
    form = parse_format(data)
    if form.json_in:
        short = SHORTHAND.match(form.json_in)
        _css_or_xpath(short[1] if short else form.json_in, "`json_in`")
    return form


def _item(written: Any, form: Format) -> str:
    if form.is_table and written:
        raise WrapperError(f"`item` is not used with {form.kind}, whose rows are the records.")
    if form.is_table:
        return ROWS
    if written is None:
        language, whole = ITEM_LANGUAGES[form.kind]
        raise WrapperError(
            f'`item` is missing. Give {language} that matches once for each record, or "{whole}" '
            "to make the page one record."
        )
    if not form.is_data:
        return _css_or_xpath(written, "`item`")
    path = checked_path(written, form, "`item`", is_item=True)
    if form.name == "xml" and not XPATH_ITEM.match(path):
        raise WrapperError(f'`item` ("{path}") must start with "/", as in "//{path.lstrip("./")}".')
    return path


def checked_next(written: Any, form: Format) -> str:
    """With `json_in`, it may be a path in the data or a selector of the page's link."""
    if form.is_table:
        raise WrapperError(
            f"`next` cannot be used with {form.kind}. Use `page_param` or `link_header`."
        )
    if form.name != "html" or (form.json_in and str(written).startswith("$")):
        return checked_path(written, form, "`next`")
    return _css_or_xpath(written, "`next`")


def _css_or_xpath(written: Any, place: str) -> str:
    if isinstance(written, str) and (XPATH_ITEM.match(written) or written.startswith("$")):
        return checked_path(written, HTML, place, is_item=True)
    return _selector(written, place)


def _field(name: str, written: Any, form: Format) -> Field:
    place = f"`fields.{name}`"
    if not name.strip():
        raise WrapperError("a field has no name. Give it one.")
    if not isinstance(written, str | Mapping):
        raise WrapperError(f'{place} must be a selector, or a table such as {{ css = "a" }}.')
    spec: dict[str, Any] = (
        {short_for(written, form): written} if isinstance(written, str) else dict(written)
    )
    if problem := unknown_key(spec, FIELD_KEYS):
        raise WrapperError(f"{place} has an {problem}")
    for key, value in spec.items():
        _check_value(f"`fields.{name}.{key}`", key, value)
    check_locator(spec, form, place)
    if short := SHORTHAND.match(spec.get("css", "")):
        if short[2] and spec.get("attr"):
            raise WrapperError(f"{place} has both ::attr() and `attr`. Keep one.")
        spec["css"], spec["attr"] = short[1] or None, short[2] or spec.get("attr")
    if spec.get("attr"):
        spec["attr"] = spec["attr"].strip().lower()
    for key in ("css", "after", "above"):
        if spec.get(key):
            spec[key] = _selector(spec[key], place if key == "css" else f"`fields.{name}.{key}`")
    starts = [key for key in STARTS if spec.get(key)]
    clash = starts + [key for key in ("css", "attr") if spec.get(key) and "jsonld" in starts]
    if len(clash) > 1:
        raise WrapperError(f"{place} has both `{clash[0]}` and `{clash[1]}`. Keep one.")
    if spec.get("lazy") and spec.get("attr") != "src":
        raise WrapperError(f'{place} has `lazy`, which needs attr = "src".')
    _check_reading(place, spec)
    if "date_order" in spec and spec.get("type") not in ("date", "datetime"):
        raise WrapperError(f'{place} has `date_order`, which needs type = "date" or "datetime".')
    if "decimal" in spec and spec.get("type") not in ("number", "price"):
        raise WrapperError(f'{place} has `decimal`, which needs type = "number" or "price".')
    return Field.from_dict(spec)


def _check_reading(place: str, spec: Mapping[str, Any]) -> None:
    for key, excluded in EXCLUDES.items():
        for other in excluded:
            if spec.get(key) and spec.get(other):
                raise WrapperError(f"{place} has both `{key}` and `{other}`. Keep one.")
    if "value" in spec and (others := [key for key in spec if key != "value"]):
        raise WrapperError(f"{place} is a constant, so it can have no `{others[0]}`. Keep one.")


def _check_replacements(place: str, pairs: Any) -> None:
    def is_pair(pair: Any) -> bool:
        return isinstance(pair, list | tuple) and [type(each) for each in pair] == [str, str]

    if not isinstance(pairs, list | tuple) or not all(map(is_pair, pairs)):
        raise WrapperError(f"{place} must be a list of pairs, as in [['^No[.] ', '']].")
    for pattern, substitute in pairs:
        _check_value(place, "regex", pattern if pattern.strip() else "^")
        try:
            # The added alternative matches, so that the substitute's groups are looked up.
            regex.sub(f"{pattern}\n|", substitute, "")
        except (regex.error, IndexError) as error:
            raise WrapperError(
                f'{place} cannot put in "{substitute}": {error}. Write a group of the pattern as '
                "\\1, and a backslash twice."
            ) from error


def _check_value(place: str, key: str, value: Any) -> None:
    if key == "replace":
        _check_replacements(place, value)
    elif key == "value":
        if not isinstance(value, str | int | float) or value in (inf, -inf) or value != value:
            raise WrapperError(f"{place} must be text in quotes, a number, true or false.")
    elif key in FLAGS:
        if not isinstance(value, bool):
            raise WrapperError(f"{place} must be true or false.")
    elif not isinstance(value, str):
        raise WrapperError(f"{place} must be text in quotes.")
    elif not value.strip():
        raise WrapperError(f"{place} is empty. For the item's own text, write the field as {{}}.")
    elif key in CHOICES and value not in CHOICES[key]:
        allowed = ", ".join(f'"{choice}"' for choice in CHOICES[key])
        raise WrapperError(f'{place} is "{value}". Use one of {allowed}.')
    elif key == "regex":
        try:
            regex.compile(value)
        except regex.error as error:
            raise WrapperError(
                f"{place} is no regular expression: {error}. Put a backslash before a "
                "bracket or other sign that stands for itself."
            ) from error


def unknown_key(
    table: Mapping[str, Any], known: Sequence[str], hints: Mapping[str, str] | None = None
) -> str | None:
    """The first key that is not `known`, and the way out. `hints` has one for misplaced keys."""
    key = next((key for key in table if key not in known), None)
    if key is None:
        return None
    close = get_close_matches(key.lower(), known, 1)
    way_out = f"Did you mean `{close[0]}`?" if close else f"Use one of {', '.join(sorted(known))}."
    return f"unknown key `{key}`. {(hints or {}).get(key, way_out)}"


def _selector(css: Any, place: str) -> str:
    if not isinstance(css, str) or not css.strip():
        raise WrapperError(f"{place} must be a CSS selector in quotes.")
    if problem := _problem_with(css):
        raise WrapperError(f"{place} {problem}")
    return css.strip()


@lru_cache(maxsize=4096)
def _problem_with(css: str) -> str | None:
    plain = as_css(css)[0]
    bare = QUOTED.sub("q", plain)
    if XPATH.search(bare):
        return (
            f'looks like XPath ("{css}"), and not like CSS. XPath starts with "/" in `item`, and '
            'with "./" in a field or else goes in its `path`.'
        )
    if css.lstrip().startswith("$"):
        return f'looks like JSONPath ("{css}"). Set format = "json", or `json_in`.'
    # The parser closes an open bracket silently. Inside one, the added sign is not the last token.
    if tinycss2.parse_component_value_list(f"{css} ;")[-1] != ";":
        return f'("{css}") has a bracket or quote that is not closed.'
    try:
        LexborHTMLParser("<p>").css(plain)
    except SelectolaxError:
        hints = (hint for pattern, hint in HINTS.items() if re.search(pattern, bare))
        way_out = next(hints, "Try it with document.querySelectorAll in a browser.")
        return f'("{css}") is not a CSS selector. {way_out}'
    return None
