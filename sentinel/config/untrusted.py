"""Sources that are made through the API or the web UI, by someone who may not be the operator."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pydantic import ValidationError

from sentinel.config.fetching.env_vars import SECRET_NAME
from sentinel.config.fetching.request import SECRET_KEYS
from sentinel.config.problems import explain
from sentinel.config.settings import Config, ConfigError, Source
from sentinel.config.source_table import build_source
from sentinel.errors import WrapperError

FILE_ONLY = {
    "ca_file": "names a local file",
    "examples_file": "names a local file",
    "urls_file": "names a local file",
    "proxy": "names a proxy",
    "auth": "holds a secret",
    "cookies": "holds a secret",
    "login": "holds a secret",
}
HARMLESS_HEADERS = ("accept", "accept-language", "user-agent", "from")
LIMITS = ("timeout", "max_size", "max_pages", "max_records", "max_urls")


def untrusted_source(
    data: Mapping[str, Any], config: Config, *, any_format: bool = False
) -> Source:
    """`data` is a [[sources]] table, in which None stands for a key that is left out.

    The source gets no secret, file or proxy, cannot raise a limit, and reaches only public
    addresses unless the config has `allow_private_sources`. Raises ConfigError.
    """
    table = {key: value for key, value in data.items() if value is not None}
    defaults = _harmless(config.defaults)
    presets = {name: _harmless(preset) for name, preset in config.presets.items()}
    marks = {"trusted": False, "public_only": not config.allow_private_sources}
    marks |= {"any_format": True} if any_format else {}
    build = partial(build_source, defaults=defaults, presets=presets, path=config.path, marks=marks)
    try:
        for key in FILE_ONLY.keys() & table.keys():
            raise ValueError(_file_only(f"`{key}` {FILE_ONLY[key]}"))
        source = build(table)
        _refuse_secrets(source)
        within = {key: value for key, value in table.items() if key not in LIMITS}
        usual = source if within == table else build(within)
        for key in LIMITS:
            if getattr(source, key) > getattr(usual, key):
                raise ValueError(_file_only(f"`{key}` is above this server's limit"))
    except ValidationError as error:
        raise ConfigError("\n".join(problem for _, problem in explain(error))) from error
    except (ValueError, WrapperError) as error:
        raise ConfigError(str(error)) from error
    return source


def _harmless(defaults: Mapping[str, Any]) -> dict[str, Any]:
    barred = (*SECRET_KEYS, "examples_file", "urls_file")
    kept = {k: v for k, v in defaults.items() if k not in barred}
    if isinstance(headers := defaults.get("headers"), dict):
        kept["headers"] = {
            name: value
            for name, value in headers.items()
            if name.lower() in HARMLESS_HEADERS and "${" not in str(value)
        }
    return kept


def _refuse_secrets(source: Source) -> None:
    for key, url in {"url": source.url, "page_url": source.page_url}.items():
        if url and "@" in url.split("/")[2].partition("?")[0]:
            raise ValueError(_file_only(f"`{key}` holds a user or a password"))
    for name in filter(SECRET_NAME.search, source.headers):
        raise ValueError(_file_only(f"the header `{name}` holds a secret"))


def _file_only(cause: str) -> str:
    return f"{cause}. Only a source in the config file can have that."
