import asyncio
from pathlib import Path

import click

from sentinel.cli.shared.output import json_option, print_json, print_table
from sentinel.service.maintenance import prune
from sentinel.service.workspace import open_workspace


@click.command()
@json_option
@click.pass_obj
def command(path: Path, as_json: bool) -> None:
    """Delete the history that [retention] does not keep. The daemon does this every hour."""
    with open_workspace(path) as workspace:
        deleted = asyncio.run(prune(workspace))
    if as_json:
        print_json(deleted)
    else:
        print_table(["", "deleted"], deleted.items())
