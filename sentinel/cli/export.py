import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from sentinel.cli.shared.output import CONTROL_CHARACTERS, print_json, warn
from sentinel.cli.shared.views import ago
from sentinel.service.output.csv_export import as_csv
from sentinel.service.output.published import Published, published
from sentinel.service.output.serialize import record_lines
from sentinel.service.workspace import open_workspace


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--format", "form", type=click.Choice(["jsonl", "csv"]), default="jsonl", show_default=True
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format jsonl.")
@click.pass_obj
def command(path: Path, names: tuple[str, ...], form: str, as_json: bool) -> None:
    """Print the published records of these sources, or of all that are not paused."""
    if as_json and form == "csv":
        raise click.UsageError("Give either --json or --format csv.")
    with open_workspace(path) as workspace:
        tables = _with_warnings(published(workspace, names))
        if form == "csv":
            _print_csv(list(tables))
            return
        for table in tables:
            for line in record_lines(table):
                print_json(line)


def _with_warnings(tables: Iterable[Published]) -> Iterator[Published]:
    last = None
    for table in tables:
        if table.status is not last:
            _warn_of(table)
        last = table.status
        yield table


def _warn_of(table: Published) -> None:
    status = table.status
    if status.fetched_at is None:
        warn(f"{status.source}: nothing is published yet. See `sentinel check {status.source}`.")
    elif table.stale:
        state = status.state if status.broken or status.paused else "overdue"
        warn(f"{status.source}: {state}; its records are from {ago(status.fetched_at)}.")


def _print_csv(tables: list[Published]) -> None:
    output = as_csv(tables)
    if sys.stdout.isatty():
        output = CONTROL_CHARACTERS.sub("\ufffd", output.replace("\r\n", "\n"))
    click.echo(output.encode(errors="backslashreplace"), nl=False)
