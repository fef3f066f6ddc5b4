"""Gets the decision on each page of a batch. Repairs are made elsewhere."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from sentinel.decide import decide
from sentinel.decide.pages.page import decide_page, decide_plain_pages
from sentinel.decide.unattended import wait
from sentinel.fetch import NotModified
from sentinel.model import Failure, Outcome
from sentinel.service.check.judge import Judge
from sentinel.service.check.pages.batch import Batch, Visit
from sentinel.service.check.pages.save import crawl_of, is_failing
from sentinel.service.leases import Lease
from sentinel.service.workspace import now
from sentinel.store.queries import baselines, snapshots
from sentinel.store.schema import LastVerifiedFetch
from sentinel.workers.runner import JobFailed

BYTES_IN_A_JOB = 60_000
"""Small pages share a job, which costs as much as one of them. So few bytes are never too deep."""


async def judge_pages(judge: Judge, lease: Lease, batch: Batch, visits: Sequence[Visit]) -> None:
    """Give each visit its decision, unless it brought the last verified version again."""
    changed = []
    for visit in visits:
        _note_fetch(batch, visit)
        if visit.is_new_version:
            changed.append(visit)
    # The rules ask for it under a wrapper that is new to the page, and need no search for that.
    if older := [visit for visit in changed if visit.predates(batch.state.wrapper)]:
        await lease.workspace.read(_load_good_pages, older)
    await asyncio.gather(*(_judge_group(judge, lease, batch, each) for each in _groups(changed)))


async def judge_page(
    judge: Judge, lease: Lease, batch: Batch, visit: Visit, *, settle: bool = False
) -> None:
    """Decide on a new version of a page, with whatever that takes."""
    assert visit.latest is not None
    state, profile = visit.state_in(batch.state), batch.state.baseline
    # An only page has no others to ask, so it is confirmed by coming again.
    is_alone = crawl_of(lease.source).pages == 1 and (state.baseline or not profile)
    job = decide if is_alone else partial(decide_page, profile=profile, settle=settle)
    visit.decision = await judge.decide(
        lease, state, visit.snapshot, visit.latest.digest, False, job, visit.good_snapshot
    )


def _note_fetch(batch: Batch, visit: Visit) -> None:
    fetched = visit.fetched
    if isinstance(fetched, Failure):
        waiting = wait(visit.state_in(batch.state), (fetched.reason,), visit.at)
        visit.decision = replace(waiting, outcome=Outcome.UNAVAILABLE)
    elif isinstance(fetched, NotModified):
        visit.latest = visit.page.shortcut
    else:
        digest = snapshots.digest_of(fetched.snapshot, visit.page.url)
        visit.latest = LastVerifiedFetch(digest, visit.at, fetched.validators, fetched.public)


def _load_good_pages(db: Connection, visits: Sequence[Visit]) -> None:
    for visit in visits:
        visit.good_page = baselines.good_page(db, visit.page.source_id, visit.good_snapshot)


def _groups(visits: Sequence[Visit]) -> Iterator[list[Visit]]:
    """A failing page goes alone: it may be one that passes a worker's limits."""
    group: list[Visit] = []
    total = 0
    for visit in visits:
        size = len(visit.snapshot.pages[0].body)
        if is_failing(visit.page) or size > BYTES_IN_A_JOB:
            yield [visit]
            continue
        if total + size > BYTES_IN_A_JOB:
            yield group
            group, total = [], 0
        group.append(visit)
        total += size
    if group:
        yield group


async def _judge_group(judge: Judge, lease: Lease, batch: Batch, visits: list[Visit]) -> None:
    left = visits
    if len(visits) > 1:
        pages = [(visit.state_in(batch.state), visit.snapshot) for visit in visits]
        # Each page is then tried alone, which shows the one at fault.
        with suppress(JobFailed):
            found = await judge.routine(decide_plain_pages, pages, now(), batch.state.baseline)
            left = []
            for visit, decision in zip(visits, found, strict=True):
                if decision and len(decision.records) <= lease.settings.max_records:
                    visit.decision = decision
                else:
                    left.append(visit)
    await asyncio.gather(*(judge_page(judge, lease, batch, visit) for visit in left))
