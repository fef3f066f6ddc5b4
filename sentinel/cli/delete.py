import asyncio
from pathlib import Path

import click

from sentinel.cli.shared.output import json_option, print_json, say
from sentinel.cli.shared.views import actor, counted
from sentinel.errors import SentinelError
from sentinel.service.output.serialize import status_line
from sentinel.service.sources.delete import deletable, delete_source
from sentinel.service.workspace import open_workspace


@click.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Go ahead. Without it, nothing is deleted.")
@json_option
@click.pass_obj
def command(path: Path, name: str, yes: bool, as_json: bool) -> None:
    """Delete a source that no file declares, with its records and history.

    The change feed gets a `removed` event for each of its records.
    """
    with open_workspace(path) as workspace:
        with workspace.store.read() as db:
            lost = f"{counted(deletable(db, workspace, name).records, 'record')} and its history"
        if not yes:
            raise SentinelError(f'this deletes "{name}" for good, with {lost}. Add --yes to do so.')
        status = asyncio.run(delete_source(workspace, name, actor()))
    if as_json:
        print_json(status_line(status))
    else:
        say(f'Deleted "{name}", with {lost}.')
