"""sentinel.toml: reading it, validating it, and writing wrappers in its form."""

from sentinel.config.load import load_config, parse_config, read_wrapper
from sentinel.config.settings import Config, ConfigError, Source
from sentinel.config.toml.reader import read_toml_text
from sentinel.config.toml.writer import wrapper_toml
from sentinel.config.untrusted import untrusted_source

__all__ = [
    "Config",
    "ConfigError",
    "Source",
    "load_config",
    "parse_config",
    "read_toml_text",
    "read_wrapper",
    "untrusted_source",
    "wrapper_toml",
]
