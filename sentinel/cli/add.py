import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from sentinel.cli.shared.output import json_option, print_json, say, warn
from sentinel.cli.shared.suggestions import (
    format_from,
    limit_option,
    nothing_found,
    search_from,
    search_options,
    show_suggestions,
    show_wrapper,
)
from sentinel.cli.shared.views import counted
from sentinel.errors import SentinelError
from sentinel.extract import Document
from sentinel.tools.append_source import NewSource, add_source, request_settings
from sentinel.tools.find_wrapper import Suggestion, chosen, suggest, with_feed
from sentinel.tools.load_page import open_page


@click.command()
@click.argument("url")
@search_options
@click.option("--name", metavar="NAME", help="The source's name.  [default: from the URL]")
@click.option("--every", metavar="DURATION", help='How often to check it, such as "15m".')
@click.option("--pick", metavar="N[,N]", help="Take this wrapper, or join these, without asking.")
@limit_option(default=5)
@json_option
@click.pass_obj
def command(
    config_path: Path,
    /,
    url: str,
    name: str | None,
    every: str | None,
    encoding: str | None,
    ignore_robots: bool,
    pick: str | None,
    limit: int,
    as_json: bool,
    **options: Any,
) -> None:
    """Find a wrapper for a URL and add it to the config, which is created if missing.

    \b
      sentinel add https://journal.example/board --example "Ada Quill, Lough Tech"
    """
    ranks = [] if pick is None else _ranks(pick)
    if as_json and not ranks:
        raise click.UsageError("--json needs --pick.")
    search = search_from(options)
    new = NewSource(url, name, every, encoding, obey_robots=False if ignore_robots else None)
    settings, most = request_settings(config_path, new), max([limit, *ranks])
    document = open_page(url, warn, **settings | format_from(options))
    suggestions = with_feed(suggest(document, search, most), document, search, **settings)[:most]
    if not suggestions:
        raise SentinelError(nothing_found(search))
    picked = chosen(ranks, suggestions, document) if ranks else _ask(suggestions, document)
    wrapper, records = picked.wrapper, picked.records
    source = add_source(config_path, replace(new, url=picked.feed or url), wrapper)
    if as_json:
        print_json({"source": source.name, "wrapper": wrapper.to_dict(), "records": records})
        return
    count = counted(len(records), "record")
    say(f'Added "{source.name}" to {config_path}. It gives {count}.', "bold")
    show_wrapper(wrapper, records)
    say(f"Publish them with: sentinel check {source.name}")


def _ask(suggestions: Sequence[Suggestion], document: Document) -> Suggestion:
    show_suggestions(suggestions)
    at_terminal = sys.stdin.isatty()
    while True:
        click.echo("Add which? Give a number, or several to join them: ", nl=False, err=True)
        answer = sys.stdin.readline()
        if not answer or not at_terminal:
            click.echo(err=True)
        if not answer:
            raise SentinelError("nothing was added. To choose without a terminal, give --pick N.")
        try:
            return chosen(_ranks(answer), suggestions, document)
        except SentinelError as error:
            if not at_terminal:
                raise
            warn(f"{error} Ctrl-C adds nothing.")


def _ranks(written: str) -> list[int]:
    if not re.fullmatch(r"\s*\d{1,6}([\s,]+\d{1,6})*\s*", written):
        raise SentinelError(f'{written.strip()!r} is no choice. Write "1", or "1,3" to join two.')
    return [int(number) for number in re.findall(r"\d+", written)]
