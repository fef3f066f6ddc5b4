"""Builds a Source from one [[sources]] table and [defaults]."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sentinel.config.many_pages import PAGE_KEYS, page_address
from sentinel.config.problems import EXPECTED, SOURCE_KEYS, WRAPPER_KEYS, refuse_unknown_keys
from sentinel.config.settings import PAGING_KEYS, Source
from sentinel.errors import WrapperError
from sentinel.extract import parse_wrapper
from sentinel.extract.syntax.wrappers import checked_format, checked_next
from sentinel.files.examples import read_examples
from sentinel.files.text import FileError, FileReader

# A source that has one key of a group inherits none of the others.
ALTERNATIVES = (
    {"every", "cron"},
    {"post_form", "post_json", "submit_form"},
    {*PAGING_KEYS, "cursor_param"},
    {"examples", "examples_file"},
    {*PAGE_KEYS, "urls_file", "match"},
)


def build_source(
    table: dict[str, Any],
    defaults: Mapping[str, Any],
    path: Path,
    marks: Mapping[str, bool] | None = None,
) -> Source:
    """A valid Source. `path` is the config's, and `marks` are settings that no file can set."""
    refuse_unknown_keys(table, SOURCE_KEYS)
    replaced = {key for group in ALTERNATIVES if group & table.keys() for key in group}
    if table.get("render") is False:
        replaced.add("wait_for")
    settings = {key: value for key, value in defaults.items() if key not in replaced} | table
    if isinstance(settings.get("ca_file"), str):
        settings["ca_file"] = beside(path, settings["ca_file"])
    if "examples_file" in settings:
        if "examples" in settings:
            raise ValueError("it has both `examples` and `examples_file`. Keep one.")
        settings["examples"] = _examples_in(settings.pop("examples_file"), path)
    if "urls_file" in settings:
        if "urls" in settings:
            raise ValueError("it has both `urls` and `urls_file`. Keep one.")
        settings["urls"] = _urls_in(settings.pop("urls_file"), path)
    if "inherit" in settings:
        if not isinstance(settings.get("follow"), dict):
            raise ValueError("it has `inherit`, which needs `follow`.")
        settings["follow"] = settings["follow"] | {"inherit": settings.pop("inherit")}
    if isinstance(defaults.get("headers"), dict) and isinstance(table.get("headers"), dict):
        own = {name.lower() for name in table["headers"]}
        shared = {k: v for k, v in defaults["headers"].items() if k.lower() not in own}
        settings["headers"] = shared | table["headers"]
    form = checked_format(settings)
    if "next" in settings:
        settings["next"] = checked_next(settings["next"], form)
    if written := {key: settings.pop(key) for key in WRAPPER_KEYS if key in settings}:
        try:
            settings["wrapper"] = parse_wrapper(
                written | form.to_dict() | {"next": settings.get("next")}
            )
        except WrapperError as error:
            raise WrapperError(f"{error}{_misplaced_setting_hint(written, error)}") from error
    return Source.model_validate({**settings, **(marks or {})})


def _examples_in(file: object, config: Path) -> list[dict[str, str]]:
    if not isinstance(file, str):
        raise ValueError(f"`examples_file` {EXPECTED['path_type']}")
    try:
        rows = read_examples(beside(config, file), FileReader(note=lambda _: None))
    except FileError as error:
        raise ValueError(f"`examples_file`: {error}") from error
    return [{name: value or "" for name, value in row.items()} for row in rows]


def _urls_in(file: object, config: Path) -> list[str]:
    if not isinstance(file, str):
        raise ValueError(f"`urls_file` {EXPECTED['path_type']}")
    try:
        text = FileReader(note=lambda _: None).text(beside(config, file))
    except FileError as error:
        raise ValueError(f"`urls_file`: {error}") from error
    urls = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line and not line.startswith("#"):
            try:
                urls.append(page_address(line))
            except ValueError as error:
                raise ValueError(f"`urls_file`: line {number} of {file} {error}") from None
    if not urls:
        raise ValueError(f"`urls_file`: {file} has no addresses. Write one on each line.")
    return urls


def _misplaced_setting_hint(written: Mapping[str, Any], error: WrapperError) -> str:
    """TOML reads every key below [sources.fields] as a field."""
    fields = written.get("fields")
    for key in fields if isinstance(fields, dict) else ():
        blamed = f"`fields.{key}`" in str(error) or f"`{key}` is missing" in str(error)
        if blamed and key in SOURCE_KEYS and key not in ("name", "url"):
            return f" If `{key}` is meant as a setting, move it above [sources.fields]."
    return ""


def beside(config: Path, file: str) -> Path:
    """A path that the config names, which is relative to the config's folder."""
    return config.absolute().parent / Path(file).expanduser()
