"""sentinel export"""

import csv
import io
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from sentinel.cli.output import CONTROL_CHARACTERS, print_json, warn
from sentinel.cli.views import ago, timestamp
from sentinel.service.published import Published, published
from sentinel.service.workspace import open_workspace

ORIGIN = ("source", "wrapper_version", "fetched_at")
FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)*")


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
            origin = dict(zip(ORIGIN, _origin(table), strict=True))
            for record in table.records:
                print_json(origin | {"record": record})


def _with_warnings(tables: Iterable[Published]) -> Iterator[Published]:
    for table in tables:
        if table.fetched_at is None:
            warn(f"{table.source}: nothing is published yet. See `sentinel check {table.source}`.")
        elif table.outcome and not table.outcome.publishes:
            warn(f"{table.source}: {table.outcome}; its records are from {ago(table.fetched_at)}.")
        yield table


def _origin(table: Published) -> tuple[object, ...]:
    return table.source, table.wrapper_version, timestamp(table.fetched_at)


def _print_csv(tables: list[Published]) -> None:
    fields = list(dict.fromkeys(name for table in tables for name in table.fields))
    text = io.StringIO()
    writer = csv.writer(text)
    headers = [f"record.{name}" if name in ORIGIN else name for name in fields]
    writer.writerow([*ORIGIN, *map(_inert, headers)])
    for table in tables:
        origin = _origin(table)
        writer.writerows(
            [*origin, *(_inert(r.get(name)) for name in fields)] for r in table.records
        )
    output = text.getvalue()
    if sys.stdout.isatty():
        output = CONTROL_CHARACTERS.sub("\ufffd", output.replace("\r\n", "\n"))
    click.echo(output.encode(errors="backslashreplace"), nl=False)


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    risky = isinstance(value, str) and FORMULA.match(value) and not PLAIN_NUMBER.fullmatch(value)
    return f"'{value}" if risky else value
