from dataclasses import asdict
from pathlib import Path

import click

from sentinel.cli.shared.output import (
    json_option,
    names_argument,
    print_json,
    print_table,
    say,
    tag_option,
    warn,
)
from sentinel.cli.shared.views import actor, ago, counted, file_is_behind, first_of, print_records
from sentinel.cli.shared.workers import with_worker
from sentinel.config import wrapper_toml
from sentinel.config.load import require_file
from sentinel.config.toml.saving import locked
from sentinel.service.check.save_outcome import Report
from sentinel.service.files.export import source_toml
from sentinel.service.files.sync import Sync, prepare_sync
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
    """List, show and roll back wrapper versions, and write them into the config."""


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
            if dry_run:
                return plan, None
            return plan, await roll_back(workspace, runner, name, to, actor(), plan.shown)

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


@command.command()
@names_argument
@tag_option
@click.option("--check", is_flag=True, help="Only print the difference. Exits with 1 if any.")
@json_option
@click.pass_obj
def sync(
    path: Path, names: tuple[str, ...], tags: tuple[str, ...], check: bool, as_json: bool
) -> None:
    """Write the selectors that are in use into the config files.

    Comments and layout stay. The database is only read.
    """
    require_file(path)
    with locked(path):
        prepared = prepare_sync(path, names, tags)
        if not check:
            prepared.files.save()
    if as_json:
        for name, wrapper in prepared.behind.items():
            print_json({"source": name, "wrapper": wrapper.to_dict()})
    else:
        _print_sync(prepared, written=not check)
    if prepared.broken:
        warn(
            f"No repair is committed yet for {first_of(prepared.broken)}. A new database would "
            "trust the old selectors, so sync again once there is one."
        )
    if prepared.mixed:
        warn(
            f"Some pages of {first_of(prepared.mixed)} were last read with other selectors. "
            "A file holds only the current ones, so a new database may misread those pages."
        )
    if check and prepared.behind:
        raise SystemExit(1)


@command.command()
@names_argument
@tag_option
@click.pass_obj
def export(path: Path, names: tuple[str, ...], tags: tuple[str, ...]) -> None:
    """Print the sources that were made through the API or the web UI, as TOML.

    A file that has these tables takes the sources over, with their history.
    """
    with open_workspace(path) as workspace:
        chosen = workspace.chosen(names, tags, paused_too=True)
        made = [name for name in chosen if name in names or name not in workspace.file.sources]
        with workspace.store.read() as db:
            tables = [source_toml(db, workspace.config, name) for name in made]
    if not tables:
        warn("No such source was made through the API or the web UI.")
    click.echo("\n".join(tables).encode(), nl=False)


def _print_sync(prepared: Sync, *, written: bool) -> None:
    files, count = prepared.files, counted(len(prepared.behind), "source")
    if not prepared.behind:
        warn("The config has the selectors that are in use.")
    elif written:
        say(f"Wrote the selectors of {count} to {', '.join(map(str, files.changed))}.")
    else:
        for line in (line for path in files.changed for line in files.difference(path)):
            click.echo(line.encode(errors="backslashreplace"))
        warn(file_is_behind(list(prepared.behind)))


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
