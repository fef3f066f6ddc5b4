from pathlib import Path

import click

from sentinel.cli.shared.output import print_json
from sentinel.service.output.published import read_changes
from sentinel.service.output.serialize import change_line
from sentinel.service.workspace import open_workspace

BATCH = 1000
"""Events read in one transaction, so that a long feed takes little memory."""


@click.command()
@click.argument("name", required=False)
@click.option("--after", type=click.IntRange(0), metavar="CURSOR", help="Default: the start.")
@click.option("--json", is_flag=True, expose_value=False, help="The output is always JSON Lines.")
@click.pass_obj
def command(path: Path, name: str | None, after: int | None) -> None:
    """Print the change feed of this source, or of all: added, changed and removed records."""
    with open_workspace(path) as workspace:
        while True:
            with workspace.store.read() as db:
                batch = read_changes(db, after, name, BATCH)
            for event in batch.events:
                print_json(change_line(*event))
            if len(batch.events) < BATCH:
                return
            after = batch.last
