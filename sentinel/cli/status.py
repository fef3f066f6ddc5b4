from pathlib import Path

import click

from sentinel.cli.shared.output import (
    json_option,
    names_argument,
    plain,
    print_json,
    print_table,
    tag_option,
    warn,
)
from sentinel.cli.shared.views import ago, file_is_behind, outcome_cell, remarks
from sentinel.service.output.published import statuses
from sentinel.service.output.serialize import status_line
from sentinel.service.workspace import open_workspace
from sentinel.store.queries.overview.statuses import Status

BEHIND = "Its file is behind."


@click.command()
@names_argument
@tag_option
@json_option
@click.pass_obj
def command(path: Path, names: tuple[str, ...], tags: tuple[str, ...], as_json: bool) -> None:
    """Show each source's health and the age of its data.

    Exits with 1 if a source is not healthy.
    """
    with open_workspace(path) as workspace:
        found = statuses(workspace, names, tags)
    if not found:
        warn(f"{path} has no sources. Add one to it, or run `sentinel add URL`.")
    elif as_json:
        for status in found:
            print_json(status_line(status))
    else:
        urgent_first = sorted(found, key=lambda status: (not status.broken, status.paused))
        headers = ["source", "outcome", "records", "fetched", "version", ""]
        print_table(headers, map(_row, urgent_first))
    if behind := [status.source for status in found if status.file_behind]:
        warn(file_is_behind(behind))
    if any(status.broken for status in found):
        raise SystemExit(1)


def _row(status: Status) -> list[object]:
    return [
        status.source,
        plain("paused", "dim") if status.paused else outcome_cell(status.outcome),
        status.records,
        ago(status.fetched_at),
        status.wrapper_version,
        remarks(status.reasons, status.review)
        if status.broken or status.review
        else BEHIND * status.file_behind,
    ]
