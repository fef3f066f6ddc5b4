from pathlib import Path

import click

from sentinel.cli.shared.output import json_option, print_json, print_table, warn
from sentinel.files.text import FileReader, as_typed
from sentinel.tools.join_query import Inputs, run_query


def _named_files(ctx: click.Context, _: click.Parameter, given: tuple[str, ...]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for each in given:
        name, _sign, file = (part.strip() for part in each.partition("="))
        if not name or not file:
            raise click.BadParameter(f"write NAME=FILE.csv, not {each!r}.")
        if as_typed(name) in files:
            raise click.BadParameter(f"{name!r} is given twice.")
        files[as_typed(name)] = Path(file)
    return files


@click.command()
@click.argument("program")
@click.option(
    "--relation",
    "files",
    metavar="NAME=FILE.csv",
    multiple=True,
    callback=_named_files,
    help="A CSV file with a header row, as a relation. Repeat for more.",
)
@click.option("--page", metavar="FILE|URL", help="A page, as the relations elt, attr and path.")
@click.option(
    "-r",
    type=click.IntRange(min=1),
    metavar="N",
    default=1000,
    show_default=True,
    help="The most answers to give.",
)
@click.option(
    "--epsilon",
    type=click.FloatRange(0, 1),
    metavar="E",
    default=0.0,
    help="The least score of an answer.",
)
@click.option(
    "--encoding", metavar="NAME", help="Of the CSV and program files that are not Unicode."
)
@json_option
@click.pass_obj
def command(
    config_path: Path,
    program: str,
    files: dict[str, Path],
    page: str | None,
    r: int,
    epsilon: float,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Join sources and CSV files by text similarity.

    PROGRAM is WHIRL text, or @FILE. Its last clause is the query. Each source is a relation,
    with its fields as the columns.

    \b
      sentinel query 'q(X, Y) :- board(X), staff(Y, _), X ~ Y.' \\
          --relation staff=staff.csv
    """
    result = run_query(
        program, Inputs(FileReader(warn, encoding), files, page, config_path), r, epsilon
    )
    if as_json:
        for score, values in result.answers:
            print_json({"score": score, "values": values})
    elif result.answers:
        rows = ([f"{score:#.3g}", *values] for score, values in result.answers)
        print_table(["score", *result.columns], rows)
    if not result.answers:
        warn("No answers.")
    elif result.has_more:
        warn(f"There are more answers than these {r:,}. Raise -r to get them.")
