"""sentinel validate"""

from pathlib import Path

import click

from sentinel.cli.output import json_option, print_json, say
from sentinel.cli.views import counted
from sentinel.config import load_config


@click.command()
@json_option
@click.pass_obj
def command(path: Path, as_json: bool) -> None:
    """Check the config, without touching the network or the database."""
    config = load_config(path)
    if not as_json:
        say(f"{path} is valid: {counted(len(config.sources), 'source')}.")
        return
    for source in config.sources.values():
        wrapper = source.wrapper.to_dict() if source.wrapper else None
        line = {"source": source.name, "url": source.public_url, "wrapper": wrapper}
        print_json(line | {"examples": source.examples})
