from pathlib import Path

import click

from sentinel.cli.shared.output import json_option, print_json, say, warn
from sentinel.cli.shared.views import counted, file_is_behind
from sentinel.config import Config, ConfigError, load_config
from sentinel.config.load import MOST_PROBLEMS_SHOWN
from sentinel.fetch.preflight import missing_requirement
from sentinel.service.files.sync import sources_behind
from sentinel.store import StoreError
from sentinel.store.db.sqlite import file_of


@click.command()
@json_option
@click.pass_obj
def command(path: Path, as_json: bool) -> None:
    """Check the config, and that this machine has what its sources need.

    That is their variables, files and browser. No site is asked, and nothing is written.
    If the database is at hand, it also says whether a file is behind.
    """
    config = load_config(path)
    lacks = [
        f'{path}: source "{name}": {reason}'
        for name, source in config.sources.items()
        if (reason := missing_requirement(source, config.process))
    ]
    if lacks:
        raise ConfigError("\n".join(lacks[:MOST_PROBLEMS_SHOWN]))
    behind = _behind(config)
    if behind:
        warn(file_is_behind(list(behind)))
    if not as_json:
        say(f"{path} is valid: {counted(len(config.sources), 'source')}.")
        return
    for source in config.sources.values():
        wrapper = source.wrapper.to_dict() if source.wrapper else None
        line = {"source": source.name, "url": source.public_url, "wrapper": wrapper}
        print_json(line | {"examples": source.examples, "file_behind": source.name in behind})


def _behind(config: Config) -> dict[str, None]:
    if (file := file_of(config.database)) and not file.exists():
        return {}
    try:
        return dict.fromkeys(sources_behind(config))
    except StoreError as error:
        warn(f"The selectors were not compared with those in use. {error}")
        return {}
