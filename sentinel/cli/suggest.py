from typing import Any

import click

from sentinel.cli.shared.output import json_option, print_json, warn
from sentinel.cli.shared.suggestions import (
    format_from,
    limit_option,
    nothing_found,
    search_from,
    search_options,
    show_suggestions,
)
from sentinel.tools.find_wrapper import suggest, with_feed
from sentinel.tools.load_page import ADDRESS, open_page


@click.command()
@click.argument("page", metavar="FILE|URL")
@search_options
@click.option("--base-url", metavar="URL", help="Where a saved page came from, for its links.")
@limit_option(default=10)
@json_option
def command(
    page: str,
    encoding: str | None,
    ignore_robots: bool,
    base_url: str | None,
    limit: int,
    as_json: bool,
    **options: Any,
) -> None:
    """Rank wrappers for a page, with sample records. Needs no config.

    \b
      sentinel suggest board.html --example "Ada Quill, Lough Tech"
    """
    search = search_from(options)
    settings: dict[str, Any] = {"encoding": encoding, "obey_robots": not ignore_robots}
    document = open_page(page, warn, base_url=base_url, **settings, **format_from(options))
    suggestions = suggest(document, search, limit)
    # A saved page sends nothing to its site.
    if ADDRESS.match(page):
        suggestions = with_feed(suggestions, document, search, **settings)[:limit]
    if not suggestions:
        warn(nothing_found(search))
    elif not as_json:
        show_suggestions(suggestions)
    else:
        for rank, each in enumerate(suggestions, 1):
            line = {"rank": rank, "score": each.score, "wrapper": each.wrapper.to_dict()}
            print_json(line | {"records": each.records} | ({"url": each.feed} if each.feed else {}))
