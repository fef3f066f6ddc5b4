from pathlib import Path

import click

from sentinel.cli.shared.output import json_option, print_json, say
from sentinel.cli.shared.views import counted
from sentinel.config import ConfigError, load_config
from sentinel.config.load import MOST_PROBLEMS_SHOWN
from sentinel.fetch.preflight import missing_requirement


@click.command()
@json_option
@click.pass_obj
def command(path: Path, as_json: bool) -> None:
    """Check the config, and that this machine has what its sources need.

    That is their variables, files and browser. Neither the network nor the database is touched.
    """
    config = load_config(path)
    lacks = [
        f'{path}: source "{name}": {reason}'
        for name, source in config.sources.items()
        if (reason := missing_requirement(source, config.process))
    ]
    if lacks:
        raise ConfigError("\n".join(lacks[:MOST_PROBLEMS_SHOWN]))
    if not as_json:
        say(f"{path} is valid: {counted(len(config.sources), 'source')}.")
        return
    for source in config.sources.values():
        wrapper = source.wrapper.to_dict() if source.wrapper else None
        line = {"source": source.name, "url": source.public_url, "wrapper": wrapper}
        print_json(line | {"examples": source.examples})
