import asyncio
import logging
from dataclasses import asdict
from pathlib import Path

import click

from sentinel.cli.shared.output import (
    json_option,
    names_argument,
    print_json,
    print_table,
    progress_bar,
    tag_option,
    warn,
)
from sentinel.cli.shared.views import outcome_cell, remarks
from sentinel.cli.shared.workers import pool_class
from sentinel.config import Config
from sentinel.config.follow_chain import first_in_chain
from sentinel.daemon.checker_setup import open_checker
from sentinel.daemon.clock_watch import ClockWatch
from sentinel.errors import SentinelError
from sentinel.service.check.save_outcome import Report
from sentinel.service.workspace import Workspace, open_workspace
from sentinel.telemetry import Metrics, configure_logging


@click.command()
@names_argument
@tag_option
@json_option
@click.pass_obj
def command(path: Path, names: tuple[str, ...], tags: tuple[str, ...], as_json: bool) -> None:
    """Check these sources, or all, now. Needs no daemon, and is safe beside one.

    Exits with 1 if a source is not healthy.
    """
    configure_logging(logging.ERROR)
    with open_workspace(path) as workspace:
        chosen = workspace.active_names(names, tags)
        results = asyncio.run(_check_all(workspace, chosen))
    reports = [result for result in results if isinstance(result, Report)]
    if not chosen and (names or tags):
        warn("All of these sources are paused or removed.")
    elif not chosen:
        warn(f"{path} has no sources. Add one to it, or run `sentinel add URL`.")
    elif as_json:
        for report in reports:
            print_json(asdict(report))
    elif reports:
        print_table(["source", "outcome", "records", "version", ""], map(_row, reports))
    if errors := [str(result) for result in results if isinstance(result, SentinelError)]:
        raise SentinelError("\n".join(dict.fromkeys(errors)))
    if not all(report.outcome.publishes for report in reports):
        raise SystemExit(1)


async def _check_all(workspace: Workspace, names: list[str]) -> list[Report | SentinelError]:
    await ClockWatch(workspace).follow()
    async with open_checker(workspace, Metrics(), pool_class=pool_class()) as checker:
        with progress_bar() as progress:
            bar = progress.add_task("Checking", total=len(names))

            async def check(name: str) -> Report | SentinelError:
                if (followed := _followed(workspace.config, name)) in tasks:
                    await tasks[followed]
                try:
                    return await checker.check(name)
                except SentinelError as error:
                    return error
                finally:
                    progress.advance(bar)

            async with asyncio.TaskGroup() as group:
                tasks = {name: group.create_task(check(name)) for name in names}
    return [task.result() for task in tasks.values()]


def _followed(config: Config, name: str) -> str:
    """The source whose check gives this one's links, if any. The API can make a circle of them."""
    settings = config.sources[name]
    try:
        first_in_chain(settings, config.sources)
    except ValueError:
        return ""
    return settings.follow.source if settings.follow else ""


def _row(report: Report) -> list[object]:
    return [
        report.source,
        outcome_cell(report.outcome),
        report.records,
        report.wrapper_version,
        remarks(report.reasons, report.review),
    ]
