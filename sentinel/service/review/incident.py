"""One answer for the other sources of an incident."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import Connection

from sentinel import decide
from sentinel.errors import SentinelError
from sentinel.model import Outcome
from sentinel.service.check.follow_up import applied_fix
from sentinel.service.check.save_outcome import Report
from sentinel.service.leases import Leases
from sentinel.service.review.case import load_case
from sentinel.service.workspace import Workspace, now
from sentinel.store.queries import reviews, sources
from sentinel.store.queries.incidents import Member
from sentinel.store.queries.overview import statuses
from sentinel.store.schema import ActionKind, OfferedFix
from sentinel.workers.runner import Runner

LONGEST_INCIDENT = timedelta(days=7)
"""A fix that is older than this was probably for another redesign."""
NOT_BROKEN_YET = "It had not broken at its last check. If it does, the fix is verified and applied."
NEVER_CHECKED = "It has never been checked, so it has no good records to verify the fix against."


async def share_with(
    workspace: Workspace, runner: Runner, members: Sequence[Member], offer: OfferedFix
) -> tuple[Report, ...]:
    """Apply the fix to each broken member where it holds. The others get it if they break."""
    reports = []
    for member in members:
        reasons: tuple[str, ...] = (NOT_BROKEN_YET if member.outcome else NEVER_CHECKED,)
        if member.outcome and not member.outcome.publishes:
            result = await _carry_over(workspace, runner, member, offer)
            if isinstance(result, Report):
                reports.append(result)
                continue
            reasons = result
        reports.append(await workspace.write_rows(_leave_offer, member, offer, reasons))
    return tuple(reports)


async def _carry_over(
    workspace: Workspace, runner: Runner, member: Member, offer: OfferedFix
) -> Report | tuple[str, ...]:
    """The report of the fixed source, or why it is not fixed."""
    try:
        async with Leases(workspace).hold(member.source) as lease:
            if lease.source.outcome and lease.source.outcome.publishes:
                return ("It has recovered meanwhile.",)
            review = await workspace.read(reviews.find, lease.source.review_id)
            case = await workspace.read(load_case, lease, review.snapshot_id if review else None)
            state = case.loaded.state
            fixed = await runner.run(
                decide.share_fix, state, offer.broken, offer.fix, case.snapshot, offer.repriced
            )
            if not fixed.outcome.publishes:
                return fixed.reasons
            fixed = replace(
                fixed, reasons=(applied_fix(offer.review_id, offer.origin), *fixed.reasons)
            )
            return await case.publish(fixed, offer.actor, ActionKind.SHARED)
    except SentinelError as error:
        # One source's trouble never stops the rest.
        return (str(error),)


def _leave_offer(
    db: Connection, member: Member, offer: OfferedFix, reasons: tuple[str, ...]
) -> Report:
    status = statuses.of_source(db, member.id)
    sources.offer_fix(db, member.id, replace(offer, replaces=status.wrapper_version))
    if status.due_at and not status.review:
        sources.reschedule(db, member.id, min(status.due_at, now()))
    outcome, version = status.outcome or Outcome.SUSPECT, status.wrapper_version
    outcome = Outcome.REVIEW if status.review else outcome
    return Report(member.source, outcome, version, reasons, status.records, status.review)
