"""Results on stdout, progress on stderr. Text from pages never acts as markup or escape codes."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence

import click
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from rich.table import Table
from rich.text import Text

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
names_argument = click.argument("names", metavar="[NAME]...", nargs=-1)
tag_option = click.option(
    "--tag", "tags", multiple=True, metavar="TAG", help="Only sources with this tag. Repeatable."
)


def print_json(line: Mapping[str, object]) -> None:
    # Bytes, because JSON is UTF-8 whatever the terminal's locale.
    click.echo(json.dumps(line, ensure_ascii=False).encode(errors="backslashreplace"))


def plain(value: object, style: str = "") -> Text:
    text = CONTROL_CHARACTERS.sub("\ufffd", "" if value is None else str(value))
    # Before the layout is made, so that columns stay aligned where a locale lacks a letter.
    encoding = sys.stdout.encoding or "utf-8"
    return Text(text.encode(encoding, "backslashreplace").decode(encoding), style)


def say(value: object = "", style: str = "") -> None:
    Console().print(plain(value, style), soft_wrap=True)


def warn(message: str) -> None:
    Console(stderr=True).print(plain(message, "yellow"), soft_wrap=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        table.add_column(plain(header), overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    Console().print(table)


def progress_bar() -> Progress:
    console = Console(stderr=True)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )


def shortened(value: object, longest: int, ellipsis: str = "...") -> str:
    text = "" if value is None else str(value)
    return text if len(text) <= longest else text[: longest - len(ellipsis)] + ellipsis
