from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TypeVar

import click

from sentinel.cli.shared.output import (
    json_option,
    names_argument,
    print_json,
    print_table,
    say,
    tag_option,
)
from sentinel.cli.shared.views import actor, ago, counted, print_records
from sentinel.cli.shared.workers import with_worker
from sentinel.config import wrapper_toml
from sentinel.errors import SentinelError
from sentinel.model import Outcome, Record
from sentinel.service.check.save_outcome import Report
from sentinel.service.output.published import load_published
from sentinel.service.output.serialize import rejection_line, review_line
from sentinel.service.output.wording import percent
from sentinel.service.review.actions import Reviewer
from sentinel.service.review.preview import load_previewer, on_snapshot
from sentinel.service.review.queue import Review, find_review, open_reviews
from sentinel.service.review.sample_pages import page_of_snapshot, sample_pages
from sentinel.service.workspace import Workspace, open_workspace, source_named
from sentinel.store.queries.incidents import members_beside
from sentinel.store.queries.overview.selection import Selection
from sentinel.store.schema import ReviewStatus
from sentinel.workers.runner import Runner

T = TypeVar("T")

id_argument = click.argument("review_id", metavar="ID", type=int)
snapshot_option = click.option(
    "--snapshot",
    type=click.IntRange(1, 2**63 - 1),
    metavar="N",
    help="The page that you look at. Default: the review's.",
)


@click.group()
def command() -> None:
    """Decide on repairs that Sentinel is unsure of."""


@command.command("list")
@names_argument
@tag_option
@json_option
@click.pass_obj
def list_reviews(path: Path, names: tuple[str, ...], tags: tuple[str, ...], as_json: bool) -> None:
    """List the open reviews, oldest first."""
    with open_workspace(path) as workspace:
        reviews = open_reviews(workspace, Selection(names, tags))
    if as_json:
        for review in reviews:
            print_json(review_line(review))
    elif reviews:
        print_table(["id", "source", "opened", "best", ""], map(_row, reviews))
    else:
        say("No review is open.")


@command.command()
@id_argument
@snapshot_option
@json_option
@click.pass_obj
def show(path: Path, review_id: int, snapshot: int | None, as_json: bool) -> None:
    """Show why a source broke, its last good records, and each candidate's."""
    with open_workspace(path) as workspace:
        review = find_review(workspace, review_id)
        if snapshot:
            review = with_worker(
                partial(on_snapshot, workspace, review=review, snapshot_id=snapshot),
                workspace.config.process,
            )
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
    help="Also verify and apply the fix on the other sources of the template or preset.",
)
@snapshot_option
@json_option
@click.pass_obj
def approve(
    path: Path, review_id: int, candidate: int, incident: bool, snapshot: int | None, as_json: bool
) -> None:
    """Commit a candidate and publish its records, if it holds on the newest page."""
    with open_workspace(path) as workspace:
        approval = _act(
            workspace, lambda r: r.approve(review_id, candidate, snapshot, incident=incident)
        )
    _print_report(approval.report, as_json)
    for report in approval.others:
        if as_json or report.outcome is Outcome.REPAIRED:
            _print_report(report, as_json)
        else:
            waits = f"still waits in review {report.review}" if report.review else "is unchanged"
            say(f'"{report.source}" {waits}. {" ".join(report.reasons)}')
    if not all(report.outcome.publishes for report in approval.others):
        raise SystemExit(1)


@command.command()
@id_argument
@snapshot_option
@json_option
@click.pass_obj
def accept(path: Path, review_id: int, snapshot: int | None, as_json: bool) -> None:
    """Say that the page is fine: keep the wrapper, and publish and learn what it finds."""
    with open_workspace(path) as workspace:
        report = _act(workspace, lambda reviewer: reviewer.accept(review_id, snapshot))
    _print_report(report, as_json)


@command.command()
@id_argument
@click.option("--incident", is_flag=True, help="Also those of the incident that offer the same.")
@json_option
@click.pass_obj
def reject(path: Path, review_id: int, incident: bool, as_json: bool) -> None:
    """Turn down every candidate. The last good records stay published."""
    with open_workspace(path) as workspace:
        rejection = _act(workspace, lambda reviewer: reviewer.reject(review_id, incident=incident))
    if as_json:
        print_json(rejection_line(rejection))
        return
    say(
        f'Rejected review {review_id}. "{rejection.review.source}" keeps its last good records '
        f"until the site recovers, you edit its selectors, or `sentinel review reopen {review_id}`."
    )
    for other in rejection.others:
        say(f'Review {other.stored.id} of "{other.source}" is {other.stored.status}.')


@command.command()
@id_argument
@json_option
@click.pass_obj
def reopen(path: Path, review_id: int, as_json: bool) -> None:
    """Take a rejection back, so that the review can be answered again."""
    with open_workspace(path) as workspace:
        review = _act(workspace, lambda reviewer: reviewer.reopen(review_id))
    if as_json:
        print_json(review_line(review))
    else:
        say(f"Reopened review {review_id}. See `sentinel review show {review_id}`.")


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
    else:
        count = counted(report.records, "record")
        say(f'Published {count} of "{report.source}" with version {report.wrapper_version}.')


def _print_review(workspace: Workspace, review: Review) -> None:
    stored = review.stored
    say(f'Review {stored.id} of "{review.source}": {stored.status}', "bold")
    say(f"Opened {ago(stored.opened_at)}, updated {ago(stored.updated_at)}.", "dim")
    if review.answer:
        say(f"Answered by {review.answer.actor}, {ago(review.answer.acted_at)}.", "dim")
    for reason in stored.reasons:
        say(f"- {reason}")
    _print_published(workspace, review)
    for number, candidate in enumerate(stored.candidates, 1):
        count = counted(len(candidate.records), "record")
        say(f"\nCandidate {number}: {count}, confidence {percent(candidate.confidence)}", "bold")
        for reason in candidate.reasons:
            say(f"- {reason}")
        say(wrapper_toml(candidate.wrapper), "cyan")
        print_records(candidate.records)
    if stored.status is ReviewStatus.OPEN:
        _print_choices(workspace, review)
    elif review.can_reopen:
        say(f"\nTo take the rejection back: sentinel review reopen {stored.id}")


def _print_published(workspace: Workspace, review: Review) -> None:
    """Of many pages, the records of the one that the candidates are shown on."""
    with workspace.store.read() as db:
        source, shown = source_named(db, review.source), review.stored.snapshot_id
        if page := page_of_snapshot(db, source, shown) if shown else None:
            records, fetched_at = sample_pages(db, page)[0].records, page.published_at
        else:
            good = load_published(db, source, limit=0 if source.crawl else None)
            records, fetched_at = good.records, good.status.fetched_at
    if review.pages:
        say("\nAmong the pages that are held:", "bold")
    for held in review.pages:
        say(f"- {held.url}, snapshot {held.snapshot_id}: {' '.join(held.reasons[:1])}")
    where, count = (f" from {page.url}", len(records)) if page else ("", source.record_count)
    say(f"\nPublished{where}: {counted(count, 'record')}, {ago(fetched_at)}", "bold")
    print_records(records)


async def _as_it_stands(
    workspace: Workspace, runner: Runner, review: Review
) -> tuple[tuple[Record, ...], tuple[str, ...]]:
    """What `accept` would publish, and why it would be refused."""
    if review.stored.snapshot_id is None:
        return (), ()
    previewer = await load_previewer(workspace, runner, review.source, review.stored.snapshot_id)
    return await previewer.rehearse(wrapper) if (wrapper := previewer.state.wrapper) else ((), ())


def _print_choices(workspace: Workspace, review: Review) -> None:
    review_id, snapshot = review.stored.id, review.stored.snapshot_id
    try:
        found, obstacles = with_worker(
            lambda runner: _as_it_stands(workspace, runner, review), workspace.config.process
        )
    except SentinelError as error:
        found, obstacles = (), ()
        say(f"\nThe current wrapper cannot be run on this page. {error}")
    if found:
        say(f"\nThe current wrapper on this page: {counted(len(found), 'record')}", "bold")
        print_records(found)
        if obstacles:
            say(f"These cannot be accepted. {' '.join(obstacles)}", "yellow")
    say()
    if snapshot and (newest := review.newest_snapshot) not in (None, snapshot):
        say(f"There is a newer page:    sentinel review show {review_id} --snapshot {newest}")
    this = f"{review_id} --snapshot {snapshot}"
    if review.stored.candidates:
        say(f"If a candidate is right:  sentinel review approve {this} --candidate N")
        with workspace.store.read() as db:
            if rest := members_beside(db, review.stored.source_id):
                say(f"  With --incident, also on the {counted(len(rest), 'source')} like it")
    if found and not obstacles:
        say(f"If the page is fine:      sentinel review accept {this}")
    say(f"If nothing here is right: sentinel review reject {review_id}, or edit the selectors")
