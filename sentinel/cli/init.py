from pathlib import Path

import click

from sentinel.cli.shared.output import say
from sentinel.errors import SentinelError

STARTER = """\
# database = "sqlite:///sentinel.db"  # beside this file
# listen = "127.0.0.1:8470"           # where `sentinel run` serves the web UI

[defaults]         # any per-source setting
every = "1h"       # or cron = "30 2 * * *" with timezone = "Europe/Berlin"
host_delay = "1s"  # least time between requests to one host

# Uncomment a source, point it at your page, and run `sentinel check`.

# With a few values copied from the page, Sentinel finds the selectors:
#
# [[sources]]
# name = "board"
# url = "https://journal.example/board"
# examples = ["Ada Quill, Lough Tech", "Ben Marsh, Cranberry U"]

# Or write CSS selectors yourself:
#
# [[sources]]
# name = "opinions"
# url = "https://court.example/opinions"
# item = "table.opinions tbody tr"  # one record for each match
# next = "a[rel=next]"              # if the list has more pages
# [sources.fields]                  # last: every key below it is a field
# docket = "td:nth-child(1)"
# link = "a::attr(href)"
"""


@click.command()
@click.pass_obj
def command(path: Path) -> None:
    """Write a commented starter config. An existing file is never touched."""
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(STARTER)
    except FileExistsError as error:
        raise SentinelError(f"{path}: exists already. Name another with --config.") from error
    except OSError as error:
        raise SentinelError(f"{path}: cannot be written: {error.strerror}.") from error
    say(f"Wrote {path}. Add a source to it, then run `sentinel check`.")
