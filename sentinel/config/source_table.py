"""Builds a Source from one [[sources]] table, its preset and [defaults]."""

from collections.abc import Mapping
from difflib import get_close_matches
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
    presets: Mapping[str, Mapping[str, Any]],
    path: Path,
    marks: Mapping[str, bool] | None = None,
) -> Source:
    """A valid Source. `path` is the config's, and `marks` are settings that no file can set."""
    refuse_unknown_keys(table, SOURCE_KEYS)
    if (name := table.get("preset", defaults.get("preset"))) is not None:
        preset = _preset_named(name, presets)
        defaults, table = _overlaid(defaults, preset), _with_fields_of(preset, table)
    settings = _overlaid(defaults, table)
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


def _preset_named(name: object, presets: Mapping[str, Mapping[str, Any]]) -> Mapping[str, Any]:
    if not isinstance(name, str):
        raise ValueError(f"`preset` {EXPECTED['string_type']}")
    if name not in presets:
        close = get_close_matches(name, presets, 1)
        way_out = f'Did you mean "{close[0]}"?' if close else f"Add [presets.{name}]."
        raise ValueError(f'`preset` names "{name}", which is no preset. {way_out}')
    return presets[name]


def _overlaid(shared: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """The shared settings, with `own` in their place. Headers and tags add up."""
    replaced = {key for group in ALTERNATIVES if group & own.keys() for key in group}
    if own.get("render") is False:
        replaced.add("wait_for")
    settings = {key: value for key, value in shared.items() if key not in replaced} | dict(own)
    if isinstance(shared.get("headers"), dict) and isinstance(own.get("headers"), dict):
        names = {name.lower() for name in own["headers"]}
        others = {k: v for k, v in shared["headers"].items() if k.lower() not in names}
        settings["headers"] = others | own["headers"]
    if "tags" in shared and "tags" in own:
        both = (shared["tags"], own["tags"])
        settings["tags"] = [tag for t in both for tag in (t if isinstance(t, list) else [t])]
    return settings


def _with_fields_of(preset: Mapping[str, Any], table: dict[str, Any]) -> dict[str, Any]:
    """A source's fields replace the preset's one by one. `false` leaves one out."""
    shared, own = preset.get("fields"), table.get("fields")
    if not (isinstance(shared, dict) and isinstance(own, dict)):
        return table
    fields = {n: spec for n, spec in (shared | own).items() if spec is not False or n not in shared}
    if not fields:
        raise ValueError("it leaves out every field of its preset. Keep one, or add one.")
    return table | {"fields": fields}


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
