from collections.abc import Awaitable, Callable
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

import click

from sentinel.cli.shared.output import json_option, print_json, print_table, say
from sentinel.cli.shared.views import actor, ago, counted, print_records
from sentinel.cli.shared.workers import with_worker
from sentinel.config import wrapper_toml
from sentinel.errors import SentinelError
from sentinel.model import Record
from sentinel.service.check.save_outcome import Report
from sentinel.service.output.published import published
from sentinel.service.output.serialize import review_line
from sentinel.service.output.wording import percent
from sentinel.service.review.actions import Reviewer
from sentinel.service.review.preview import load_previewer
from sentinel.service.review.queue import Review, find_review, open_reviews, rest_of_incident
from sentinel.service.workspace import Workspace, open_workspace
from sentinel.store.schema import ReviewStatus
from sentinel.workers.runner import Runner

T = TypeVar("T")

id_argument = click.argument("review_id", metavar="ID", type=int)


@click.group()
def command() -> None:
    """Decide on repairs that Sentinel is unsure of."""


@command.command("list")
@json_option
@click.pass_obj
def list_reviews(path: Path, as_json: bool) -> None:
    """List the open reviews, oldest first."""
    with open_workspace(path) as workspace:
        reviews = open_reviews(workspace)
    if as_json:
        for review in reviews:
            print_json(review_line(review))
    elif reviews:
        print_table(["id", "source", "opened", "best", ""], map(_row, reviews))
    else:
        say("No review is open.")


@command.command()
@id_argument
@json_option
@click.pass_obj
def show(path: Path, review_id: int, as_json: bool) -> None:
    """Show why a source broke, its last good records, and each candidate's."""
    with open_workspace(path) as workspace:
        review = find_review(workspace, review_id)
        if as_json:
            print_json(review_line(review))
        else:
            _print_review(workspace, review)


@command.command()
@id_argument
@click.option("--candidate", default=1, show_default=True, metavar="N", help="Which candidate.")
@click.option(
    "--incident",
    is_flag=True,
    help="Also verify and apply the fix on the waiting sources that share the template.",
)
@json_option
@click.pass_obj
def approve(path: Path, review_id: int, candidate: int, incident: bool, as_json: bool) -> None:
    """Commit a candidate and publish its records, if it holds on the newest page."""
    with open_workspace(path) as workspace:
        approval = _act(workspace, lambda r: r.approve(review_id, candidate, incident=incident))
    for report in (approval.report, *approval.others):
        _print_report(report, as_json)
    if not all(report.outcome.publishes for report in approval.others):
        raise SystemExit(1)


@command.command()
@id_argument
@json_option
@click.pass_obj
def accept(path: Path, review_id: int, as_json: bool) -> None:
    """Say that the page is fine: keep the wrapper, and publish and learn what it finds."""
    with open_workspace(path) as workspace:
        report = _act(workspace, lambda reviewer: reviewer.accept(review_id))
    _print_report(report, as_json)


@command.command()
@id_argument
@json_option
@click.pass_obj
def reject(path: Path, review_id: int, as_json: bool) -> None:
    """Turn down every candidate for good. The last good records stay published."""
    with open_workspace(path) as workspace:
        review = _act(workspace, lambda reviewer: reviewer.reject(review_id))
    if as_json:
        print_json(review_line(review))
    else:
        say(
            f'Rejected review {review_id}. "{review.source}" keeps its last good records until '
            "the site recovers or you edit its selectors."
        )


def _act(workspace: Workspace, action: Callable[[Reviewer], Awaitable[T]]) -> T:
    return with_worker(
        lambda runner: action(Reviewer(workspace, runner, actor())), workspace.config.process
    )


def _row(review: Review) -> list[object]:
    stored = review.stored
    best = percent(stored.candidates[0].confidence) if stored.candidates else "none"
    return [stored.id, review.source, ago(stored.opened_at), best, " ".join(stored.reasons)]


def _print_report(report: Report, as_json: bool) -> None:
    if as_json:
        print_json(asdict(report))
    elif not report.outcome.publishes:
        say(f'"{report.source}" still waits in review {report.review}. {" ".join(report.reasons)}')
    else:
        count = counted(report.records, "record")
        say(f'Published {count} of "{report.source}" with version {report.wrapper_version}.')


def _print_review(workspace: Workspace, review: Review) -> None:
    stored = review.stored
    say(f'Review {stored.id} of "{review.source}": {stored.status}', "bold")
    say(f"Opened {ago(stored.opened_at)}, updated {ago(stored.updated_at)}.", "dim")
    for reason in stored.reasons:
        say(f"- {reason}")
    (good,) = published(workspace, [review.source])
    say(
        f"\nPublished: {counted(len(good.records), 'record')}, {ago(good.status.fetched_at)}",
        "bold",
    )
    print_records(good.records)
    for number, candidate in enumerate(stored.candidates, 1):
        count = counted(len(candidate.records), "record")
        say(f"\nCandidate {number}: {count}, confidence {percent(candidate.confidence)}", "bold")
        for reason in candidate.reasons:
            say(f"- {reason}")
        say(wrapper_toml(candidate.wrapper), "cyan")
        print_records(candidate.records)
    if stored.status is ReviewStatus.OPEN:
        _print_choices(workspace, review)


async def _as_it_stands(workspace: Workspace, runner: Runner, review: Review) -> tuple[Record, ...]:
    """What `accept` would publish."""
    if review.stored.snapshot_id is None:
        return ()
    previewer = await load_previewer(workspace, runner, review.source, review.stored.snapshot_id)
    return (await previewer.preview(previewer.state.wrapper))[0] if previewer.state.wrapper else ()


def _print_choices(workspace: Workspace, review: Review) -> None:
    review_id = review.stored.id
    try:
        found = with_worker(
            lambda runner: _as_it_stands(workspace, runner, review), workspace.config.process
        )
    except SentinelError as error:
        found = ()
        say(f"\nThe current wrapper cannot be run on this page. {error}")
    if found:
        say(f"\nThe current wrapper on this page: {counted(len(found), 'record')}", "bold")
        print_records(found)
    say()
    if review.stored.candidates:
        say(f"If a candidate is right:  sentinel review approve {review_id} --candidate N")
        with workspace.store.read() as db:
            if rest := rest_of_incident(db, review):
                say(f"  With --incident, also on the {counted(len(rest), 'source')} like it")
    if found:
        say(f"If the page is fine:      sentinel review accept {review_id}")
    say(f"If nothing here is right: sentinel review reject {review_id}, or edit the selectors")
