from pathlib import Path

import click

from sentinel.cli.shared.output import names_argument, print_json, tag_option
from sentinel.service.output.published import read_changes
from sentinel.service.output.serialize import change_line
from sentinel.service.workspace import open_workspace
from sentinel.store.queries.overview.selection import Selection

BATCH = 1000
"""Events read in one transaction, so that a long feed takes little memory."""


@click.command()
@names_argument
@tag_option
@click.option("--after", type=click.IntRange(0), metavar="CURSOR", help="Default: the start.")
@click.option("--json", is_flag=True, expose_value=False, help="The output is always JSON Lines.")
@click.pass_obj
def command(path: Path, names: tuple[str, ...], tags: tuple[str, ...], after: int | None) -> None:
    """Print the change feed of these sources, or of all: added, changed and removed records."""
    with open_workspace(path) as workspace:
        while True:
            with workspace.store.read() as db:
                batch = read_changes(db, after, Selection(names, tags), BATCH)
            for event in batch.events:
                print_json(change_line(*event))
            if len(batch.events) < BATCH:
                return
            after = batch.last
