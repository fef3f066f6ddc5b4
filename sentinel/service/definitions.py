"""Sources that live in the store alone, because they were made through the API or the web UI."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import structlog
from sqlalchemy import Connection

from sentinel.config import Config, ConfigError, Source, untrusted_source
from sentinel.store.queries import sources

log = structlog.get_logger()


class Definitions:
    """Joins the store's sources to those of one config file."""

    def __init__(self, file: Config) -> None:
        self.file = file
        self._parsed: dict[str, Source | None] = {}

    def joined(self, db: Connection) -> Config:
        """The file's config with the store's sources added.

        The file has the last word on a name.
        """
        made = (
            self._settings(name, definition)
            for name, definition in sources.definitions(db).items()
            if name not in self.file.sources
        )
        usable = {settings.name: settings for settings in made if settings}
        return replace(self.file, sources=self.file.sources.plus(usable)) if usable else self.file

    def _settings(self, name: str, definition: Mapping[str, Any]) -> Source | None:
        written = json.dumps(definition)
        if written not in self._parsed:
            try:
                self._parsed[written] = untrusted_source(definition, self.file)
            except ConfigError as error:
                # Changed defaults can do this. The source is paused, and the others go on.
                if structlog.is_configured():
                    log.error("source.unusable", source=name, error=str(error))
                self._parsed[written] = None
        return self._parsed[written]
