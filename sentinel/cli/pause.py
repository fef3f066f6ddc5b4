from pathlib import Path

import click

from sentinel.cli.shared.output import json_option, names_argument, print_json, say, tag_option
from sentinel.cli.shared.views import actor
from sentinel.service.output.serialize import status_line
from sentinel.service.sources.manage import set_paused
from sentinel.service.workspace import open_workspace


def switch(paused: bool, summary: str) -> click.Command:
    """Pause or resume the named sources, and report it."""

    @click.command(help=summary)
    @names_argument
    @tag_option
    @json_option
    @click.pass_obj
    def command(path: Path, names: tuple[str, ...], tags: tuple[str, ...], as_json: bool) -> None:
        if not (names or tags):
            raise click.UsageError("Give a NAME, a pattern such as 'shop-*', or --tag.")
        with open_workspace(path) as workspace:
            for name in workspace.active_names(names, tags, paused_too=True):
                status = set_paused(workspace, name, paused, actor())
                if as_json:
                    print_json(status_line(status))
                else:
                    say(f'{"Paused" if paused else "Resumed"} "{name}".')

    return command


command = switch(True, "Stop the scheduled checks of these sources. Their records stay published.")
