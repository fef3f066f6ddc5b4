from dataclasses import asdict
from pathlib import Path

import click

from sentinel.cli.shared.output import json_option, print_json, print_table, say
from sentinel.cli.shared.views import actor, ago, counted, print_records
from sentinel.cli.shared.workers import with_worker
from sentinel.config import wrapper_toml
from sentinel.service.check.save_outcome import Report
from sentinel.service.output.serialize import rollback_line, version_line
from sentinel.service.output.wording import effects_of, percent
from sentinel.service.review.rollback import (
    History,
    RollbackPlan,
    plan_rollback,
    roll_back,
    wrapper_history,
)
from sentinel.service.workspace import open_workspace
from sentinel.store.schema import StoredVersion
from sentinel.workers.runner import Runner


@click.group()
def command() -> None:
    """List, show and roll back a source's wrapper versions."""


@command.command("history")
@click.argument("name")
@json_option
@click.pass_obj
def list_versions(path: Path, name: str, as_json: bool) -> None:
    """List the versions, oldest first, with who made each and why."""
    with open_workspace(path) as workspace:
        history = wrapper_history(workspace, name)
    if as_json:
        for version in history.versions:
            print_json(version_line(history.source, version))
    else:
        rows = (_row(history, version) for version in history.versions)
        print_table(["version", "by", "made", "item", "why"], rows)


@command.command()
@click.argument("name")
@click.option("--version", "number", type=int, metavar="N", help="Default: the current one.")
@json_option
@click.pass_obj
def show(path: Path, name: str, number: int | None, as_json: bool) -> None:
    """Print a version as TOML, to paste into the config."""
    with open_workspace(path) as workspace:
        history = wrapper_history(workspace, name)
    version = history.version(number)
    if as_json:
        print_json(version_line(history.source, version))
    else:
        click.echo(wrapper_toml(version.wrapper).encode(), nl=False)


@command.command()
@click.argument("name")
@click.option("--to", type=int, metavar="N", help="Default: the version before the current one.")
@click.option("--dry-run", is_flag=True, help="Only say what would happen.")
@json_option
@click.pass_obj
def rollback(path: Path, name: str, to: int | None, dry_run: bool, as_json: bool) -> None:
    """Go back to an earlier version, and to the last records that it published.

    The versions that are undone are never committed again.
    """
    with open_workspace(path) as workspace:

        async def run(runner: Runner) -> tuple[RollbackPlan, Report | None]:
            plan = await plan_rollback(workspace, runner, name, to)
            return plan, None if dry_run else await roll_back(workspace, runner, name, to, actor())

        plan, report = with_worker(run, workspace.config.process)
    if as_json:
        print_json(asdict(report) if report else rollback_line(plan))
        return
    say("\n".join(effects_of(plan)))
    if report:
        say(f"{report.reasons[0]} That is now version {report.wrapper_version}.")
        say(f"Published: {counted(report.records, 'record')}. Next: `sentinel check {name}`.")
    else:
        print_records(plan.decision.records)


def _row(history: History, version: StoredVersion) -> list[object]:
    current = version.version == history.source.wrapper_version
    confidence = "" if version.confidence is None else f" ({percent(version.confidence)})"
    return [
        f"{version.version}{' (current)' if current else ''}",
        f"{version.author}{confidence}" + (f", {version.actor}" if version.actor else ""),
        ago(version.created_at),
        version.wrapper.item or "each row",
        " ".join(version.reasons),
    ]
