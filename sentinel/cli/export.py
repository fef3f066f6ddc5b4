import sys
from collections.abc import Iterable
from pathlib import Path

import click

from sentinel.cli.shared.output import (
    CONTROL_CHARACTERS,
    names_argument,
    print_json,
    tag_option,
    warn,
)
from sentinel.cli.shared.views import ago
from sentinel.service.output.csv_export import as_csv
from sentinel.service.output.published import Published, in_stretches, load_published
from sentinel.service.output.serialize import record_lines
from sentinel.service.workspace import open_workspace, source_named


@click.command()
@names_argument
@tag_option
@click.option(
    "--format", "form", type=click.Choice(["jsonl", "csv"]), default="jsonl", show_default=True
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format jsonl.")
@click.pass_obj
def command(
    path: Path, names: tuple[str, ...], tags: tuple[str, ...], form: str, as_json: bool
) -> None:
    """Print the published records of these sources, or of all that are not paused."""
    if as_json and form == "csv":
        raise click.UsageError("Give either --json or --format csv.")
    with open_workspace(path) as workspace:
        chosen = workspace.chosen(names, tags)
        with workspace.store.read() as db:
            sources = [source_named(db, name) for name in chosen]
            for source in sources:
                _warn_of(load_published(db, source, limit=0))
            if form == "csv":
                _print_csv(as_csv(db, sources))
                return
            for table in (table for source in sources for table in in_stretches(db, source)):
                for line in record_lines(table):
                    print_json(line)


def _warn_of(table: Published) -> None:
    status = table.status
    if status.fetched_at is None:
        warn(f"{status.source}: nothing is published yet. See `sentinel check {status.source}`.")
    elif table.stale:
        state = status.state if status.broken or status.paused else "overdue"
        warn(f"{status.source}: {state}; its records are from {ago(status.fetched_at)}.")


def _print_csv(pieces: Iterable[str]) -> None:
    for piece in pieces:
        if sys.stdout.isatty():
            piece = CONTROL_CHARACTERS.sub("\ufffd", piece.replace("\r\n", "\n"))
        click.echo(piece.encode(errors="backslashreplace"), nl=False)
