from pathlib import Path

import click

from sentinel.cli.shared.output import say
from sentinel.cli.shared.views import counted
from sentinel.service.maintenance import restore


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.pass_obj
def command(path: Path, file: Path) -> None:
    """Fill the config's database, which must hold no data yet, from FILE.

    FILE is a backup, or an SQLite store to copy into PostgreSQL. It is only read.
    """
    say(f"Copied {counted(restore(path, file), 'source')} from {file}, with all history.")
