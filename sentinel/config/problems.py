"""The keys that a config may have, and sentences for what is wrong with a key or a value."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from sentinel.config.operations import Operations
from sentinel.config.settings import ProcessSettings, Source
from sentinel.extract.syntax.wrappers import unknown_key

TOP_KEYS = (
    "database",
    "listen",
    "allow_private_sources",
    "allowed_hosts",
    *ProcessSettings.model_fields,
    *Operations.model_fields,
    "include",
    "defaults",
    "presets",
    "sources",
)
WRAPPER_KEYS = ("item", "fields")
DERIVED = ("wrapper", "trusted", "public_only", "any_format")
SOURCE_KEYS = (
    *(k for k in Source.model_fields if k not in DERIVED),
    *WRAPPER_KEYS,
    "examples_file",
    "urls_file",
    "inherit",
)


EXPECTED = {
    "bool_type": "must be true or false, without quotes.",
    "int_type": "must be a whole number, without quotes.",
    "float_type": "must be a number, without quotes.",
    "string_type": "must be text in quotes.",
    "dict_type": 'must be a table, as in { Accept-Language = "en" }.',
    "tuple_type": 'must be a list, as in ["docket"].',
    "byte_size": 'must be a size, such as "10MB".',
    "byte_size_unit": 'must be a size, such as "10MB".',
    "model_type": "must be a table, in { braces }.",
    "path_type": "must be a file's path in quotes.",
    "extra_forbidden": "is an unknown key. Remove it.",
    "too_short": "is empty.",
    "string_too_short": "is empty.",
    "missing": "is missing. Add it.",
}


def refuse_unknown_keys(
    table: Mapping[str, Any], known: tuple[str, ...], *, may_be_a_source_key: bool = True
) -> None:
    """Raises ValueError, which says where a misplaced key belongs."""
    misplaced = SOURCE_KEYS if may_be_a_source_key else ()
    hints = dict.fromkeys(misplaced, "Move it below [defaults] or [[sources]].")
    hints |= dict.fromkeys(TOP_KEYS, "Move it to the top of the file, above every [table].")
    if problem := unknown_key(table, known, hints):
        raise ValueError(problem)


def explain(error: ValidationError) -> Iterable[tuple[str, str]]:
    """Each problem's key, and a sentence about it. Never pydantic's own, which quotes secrets."""
    for detail in error.errors():
        path = [part for part in detail["loc"] if isinstance(part, str) and "[" not in part]
        if detail["type"] == "value_error":
            problem = str(detail["ctx"]["error"])
        else:
            problem = EXPECTED.get(detail["type"], f"{detail['msg'].removeprefix('Input ')}.")
        yield (path[0], f"`{'.'.join(path)}` {problem}") if path else ("", problem)
