"""The outcome of a source of many pages once a batch is stored, with its reasons."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from sentinel.config import Source
from sentinel.decide.pages.health import held, is_broken
from sentinel.detect.notes import never_filled
from sentinel.model import Decision, Outcome
from sentinel.service.check.pages.batch import Batch
from sentinel.service.check.pages.due import push_due
from sentinel.store.queries.pages import source_pages
from sentinel.store.schema import Crawl

NOTHING_PUSHED = "No page has been pushed yet."


def source_decision(
    db: Connection, settings: Source, batch: Batch, crawl: Crawl, time: datetime
) -> Decision:
    finding, before = batch.finding, batch.loaded.source.outcome
    if finding and (batch.mend or crawl.pages == 1):
        return finding
    reasons = _why_pages_fail(db, batch, crawl)
    problem = _silence(settings, crawl, time) if settings.push else crawl.list_problem
    is_down = is_broken(crawl.failing, crawl.checked)
    if not (problem or is_down):
        profile = batch.state.baseline
        notes = never_filled(profile.wrapper, profile.reference) if profile else ()
        return Decision(Outcome.OK, (*reasons, *notes))
    reasons = (*filter(None, [problem]), *reasons, *(finding.reasons if finding else ()))
    saw_break = is_down and any(visit.is_broken for visit in batch.visits)
    decision = held(batch.state, before, reasons, time, saw_break=saw_break)
    if finding is None:
        return decision
    return replace(decision, candidates=finding.candidates, asked_before=finding.asked_before)


def _silence(settings: Source, crawl: Crawl, time: datetime) -> str | None:
    if crawl.pushed_at is None:
        return NOTHING_PUSHED
    if time < push_due(settings, crawl.pushed_at):
        return None
    return f"No page has been pushed since {crawl.pushed_at:%Y-%m-%d %H:%M:%S %Z}."


def _why_pages_fail(db: Connection, batch: Batch, crawl: Crawl) -> tuple[str, ...]:
    """How many fail, and one of them as an example. A break says more than an outage."""
    for outcome in (Outcome.SUSPECT, Outcome.UNAVAILABLE) if crawl.failing else ():
        for page in source_pages.with_outcome(db, batch.loaded.source.id, outcome, 1):
            count = f"Pages that fail: {crawl.failing:,} of {crawl.checked:,}, such as {page.url}"
            return (count, *page.reasons)
    return ()
