"""Changes the site, and reports what the daemon makes of it. Only the site is staged."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from http import HTTPStatus

from sentinel.demo import pages
from sentinel.demo.stage import Stage
from sentinel.errors import SentinelError
from sentinel.model import Outcome, Record, Wrapper
from sentinel.service.output.published import published, statuses
from sentinel.service.workspace import source_named
from sentinel.store.queries import wrapper_versions
from sentinel.store.queries.overview.statuses import Status

PATIENCE_SECONDS = 60
"""A step takes a few seconds. This only keeps a failure from hanging."""
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Act:
    title: str


@dataclass(frozen=True)
class Scene:
    """One step of the demo: a source's status, and what to learn from it."""

    status: Status
    moral: str
    records: Sequence[Record] = ()
    wrapper: Wrapper | None = None


def tell(stage: Stage) -> Iterator[Act | Scene]:
    """Change the site step by step, and yield what the daemon made of each change."""
    yield Act("1. A healthy check")
    for name in ("teas", "ferries"):
        status = _await(stage, name, lambda status: status.outcome is Outcome.OK)
        moral = f"{status.records} records are published, and are now the baseline."
        yield Scene(status, moral, _records(stage, name))
    teas = _records(stage, "teas")

    yield Act("2. The tea shop goes down, and comes back")
    stage.site.show("teas", pages.maintenance(), HTTPStatus.SERVICE_UNAVAILABLE)
    status = _await(stage, "teas", lambda status: status.outcome is Outcome.UNAVAILABLE)
    yield Scene(status, f"The last {status.records} good records stay published.")
    stage.site.show("teas", pages.tea_table())
    status = _await(stage, "teas", lambda status: status.outcome is Outcome.OK)
    yield Scene(status, "The outage is over. The wrapper was left alone.")

    yield Act("3. The tea shop is redesigned: its table becomes cards")
    stage.site.show("teas", pages.tea_cards())
    status = _await(stage, "teas", lambda status: status.wrapper_version != 1)
    if _records(stage, "teas") != teas:
        raise SentinelError("The repaired wrapper does not give the records of the old one.")
    moral = f"Two fetches agreed, so version {status.wrapper_version} gives the same records:"
    yield Scene(status, moral, _records(stage, "teas"), _wrapper(stage, status))

    yield from _detail_pages(stage)

    yield Act("5. The ferry pages are redesigned: each route has two fares, and both are new")
    waiting = []
    for name in pages.TIMETABLES:
        _await(stage, name, lambda status: status.group is not None)
    for name in pages.TIMETABLES:
        stage.site.show(name, pages.ferry_table(name))
        waiting.append(_await(stage, name, lambda status: status.review is not None))
    moral = (
        f"The {len(waiting)} pages share a template, so they are one incident, and it waits for a "
        "person. The last good records stay published:"
    )
    yield Scene(waiting[0], moral, _records(stage, "ferries"))


def _detail_pages(stage: Stage) -> Iterator[Act | Scene]:
    yield Act("4. A list of walks links to a page for each, and those pages are redesigned")
    name, count = "walk-details", len(pages.WALKS)
    status = _await(stage, name, lambda status: status.records == count)
    walks = _records(stage, name)
    yield Scene(status, f"One wrapper reads the {count} pages that the list links to.", walks)
    for slug in pages.WALKS:
        stage.site.show(f"walks/{slug}", pages.walk_panel(slug))
    status = _await(stage, name, lambda status: status.wrapper_version != 1 and not status.broken)
    if _records(stage, name) != walks:
        raise SentinelError("The repaired wrapper does not give the walks of the old one.")
    moral = f"The pages agreed, so one repair, version {status.wrapper_version}, mends them all:"
    yield Scene(status, moral, wrapper=_wrapper(stage, status))


def _await(stage: Stage, name: str, reached: Callable[[Status], bool]) -> Status:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        status = next(status for status in statuses(stage.workspace) if status.source == name)
        if reached(status):
            return status
        stage.require_daemon()
        if time.monotonic() > deadline:
            said = " ".join(status.reasons)
            raise SentinelError(f'The story is stuck: "{name}" is {status.outcome}. {said}')
        time.sleep(POLL_SECONDS)


def _records(stage: Stage, name: str) -> list[Record]:
    (table,) = published(stage.workspace, [name])
    return table.records


def _wrapper(stage: Stage, status: Status) -> Wrapper | None:
    with stage.workspace.store.read() as db:
        return wrapper_versions.wrapper(
            db, source_named(db, status.source).id, status.wrapper_version
        )
