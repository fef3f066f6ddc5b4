from dataclasses import asdict
from pathlib import Path

import click

from sentinel.cli.shared.output import json_option, plain, print_json, print_table, say, warn
from sentinel.cli.shared.views import ago, counted, outcome_cell, print_records
from sentinel.cli.shared.workers import with_worker
from sentinel.config import read_wrapper
from sentinel.files.text import FileReader
from sentinel.model import Wrapper
from sentinel.service.output.serialize import timestamp
from sentinel.service.review.fixtures import load_fixture, run_fixture, save_fixture
from sentinel.service.review.replay import Replayed, last_incident, replay_snapshots
from sentinel.service.review.rollback import wrapper_history
from sentinel.service.workspace import Workspace, open_workspace

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("name", required=False)
@click.option("--version", type=int, metavar="N", help="Run this version, not the current one.")
@click.option(
    "--wrapper",
    "file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Run the wrapper in this TOML file.",
)
@click.option(
    "--last",
    type=click.IntRange(1, 1_000_000),
    default=10,
    show_default=True,
    metavar="N",
    help="How many different snapshots.",
)
@click.option("--save", type=FOLDER, help="Write the source's last incident here, as a fixture.")
@click.option("--fixture", type=FOLDER, help="Run a saved fixture. Needs no config.")
@json_option
@click.pass_obj
def command(
    path: Path,
    name: str | None,
    version: int | None,
    file: Path | None,
    last: int,
    save: Path | None,
    fixture: Path | None,
    as_json: bool,
) -> None:
    """Run a wrapper over a source's stored snapshots. Nothing is fetched or published.

    Exits with 1 if the wrapper is not healthy on the newest snapshot or, of many pages, on one that
    was tried, or if a fixture does not give the expected records.
    """
    if sum(option is not None for option in (version, file, save, fixture)) > 1:
        raise click.UsageError("Give only one of --version, --wrapper, --save and --fixture.")
    if fixture and name is None:
        _run_fixture(fixture, as_json)
        return
    if fixture or name is None:
        raise click.UsageError("Give either a source's NAME or --fixture.")
    with open_workspace(path) as workspace:
        if save:
            _save(workspace, name, save, as_json)
        elif file:
            _replay(workspace, name, read_wrapper(file), last, as_json)
        else:
            wrapper = wrapper_history(workspace, name).version(version).wrapper
            _replay(workspace, name, wrapper, last, as_json)


def _replay(workspace: Workspace, name: str, wrapper: Wrapper, last: int, as_json: bool) -> None:
    results = with_worker(
        lambda runner: replay_snapshots(workspace, runner, name, wrapper, last),
        workspace.config.process,
    )
    if as_json:
        for result in results:
            print_json(_line(name, result))
    else:
        print_table(
            ["page" if results[-1].url else "fetched", "was", "now", "records", ""],
            map(_row, results),
        )
        if results[-1].records:
            say(f"\nFrom {results[-1].url or 'the newest snapshot'}:", "bold")
            print_records(results[-1].records)
    if not all(each.verdict.healthy for each in results if each.url or each is results[-1]):
        raise SystemExit(1)


def _line(name: str, result: Replayed) -> dict[str, object]:
    return {
        "source": name,
        "fetched_at": timestamp(result.fetched_at),
        "outcome": result.outcome,
        "health": result.verdict.health,
        "reasons": result.verdict.reasons,
        "records": result.records,
    } | ({"url": result.url} if result.url else {})


def _row(result: Replayed) -> list[object]:
    return [
        result.url or ago(result.fetched_at),
        outcome_cell(result.outcome),
        plain(result.verdict.health, "green" if result.verdict.healthy else "red"),
        len(result.records),
        " ".join(result.verdict.reasons),
    ]


def _save(workspace: Workspace, name: str, folder: Path, as_json: bool) -> None:
    fixture = with_worker(
        lambda runner: last_incident(workspace, runner, name), workspace.config.process
    )
    save_fixture(fixture, folder)
    if as_json:
        print_json({"source": name, "fixture": str(folder), "records": len(fixture.expected)})
    elif fixture.expected:
        say(f"Wrote {folder}, which expects {counted(len(fixture.expected), 'record')}.")
    else:
        say(
            f"Wrote {folder}, which expects that nothing is published. If the broken page has "
            "the data, put the right records in expected.jsonl."
        )


def _run_fixture(folder: Path, as_json: bool) -> None:
    fixture = load_fixture(folder, FileReader(warn))
    result = with_worker(lambda runner: runner.run(run_fixture, fixture))
    if as_json:
        print_json({"fixture": str(folder), **asdict(result)})
    elif result.mismatch:
        say(f"{folder}: {result.outcome}. {result.mismatch} {' '.join(result.reasons)}", "red")
    else:
        say(f"{folder}: {result.outcome}, as expected.")
    if result.mismatch:
        raise SystemExit(1)
