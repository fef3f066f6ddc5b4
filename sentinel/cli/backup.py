from pathlib import Path

import click
from rich.filesize import decimal

from sentinel.cli.shared.output import say
from sentinel.service.maintenance import back_up


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE if it is an earlier backup.")
@click.pass_obj
def command(path: Path, file: Path, force: bool) -> None:
    """Copy the database to FILE, as it stands at one moment. The daemon can keep running.

    FILE is an SQLite file, also when the database is PostgreSQL. `sentinel restore` reads it.
    """
    back_up(path, file, replace=force)
    say(f"Wrote {file} ({decimal(file.stat().st_size)}).")
