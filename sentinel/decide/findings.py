"""Keeps what a search found, so that a source in trouble does not search at every check."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from hashlib import blake2s

from sentinel.decide.inspection import Inspection
from sentinel.extract.context import read_page_layout
from sentinel.model import Decision, Findings, Outcome, SourceState, Verdict, Wrapper

LONGEST_USE = timedelta(days=1)
"""Other content in the same layout may make a repair sure, and so may a newer release."""
LASTING = (Outcome.REVIEW, Outcome.UNAVAILABLE)
"""After any other outcome, a second search is what confirms the first."""
EVIDENCE = re.compile(r'".*"|\d+')
"""The part of a reason that changes with the records."""


def recall(page: Inspection, now: datetime | None = None) -> Findings:
    """The trouble's findings if they hold for this snapshot, or else blank ones."""
    kept = page.state.trouble.findings if page.state.trouble else None
    if not (kept and kept.made_at) or (now and not timedelta() <= now - kept.made_at < LONGEST_USE):
        return Findings()
    holds = _is_of(kept, page) or (kept.outcome in LASTING and kept.layout == _layout_digest(page))
    return kept if holds else Findings()


def is_outgrown(page: Inspection, outcome: Outcome) -> bool:
    """Findings on other bytes may keep a source where it is, and never move it on."""
    findings = page.findings
    return findings.outcome not in (None, outcome) and not _is_of(findings, page)


def with_findings(decision: Decision, page: Inspection, now: datetime) -> Decision:
    """The decision, whose trouble hands the page's findings on to the next check."""
    findings = page.findings
    if decision.trouble is None or findings == Findings():
        return decision
    if findings.made_at is None:
        made_on = _bytes_digest(page)
        findings = replace(findings, made_at=now, layout=_layout_digest(page), snapshot=made_on)
    elif not _is_of(findings, page):
        findings = replace(findings, snapshot="")
    kept = replace(findings, outcome=decision.outcome)
    return replace(decision, trouble=replace(decision.trouble, findings=kept))


def doubt_digest(wrapper: Wrapper, doubt: Verdict) -> str:
    return _digest((wrapper, [EVIDENCE.sub("", reason) for reason in doubt.reasons]))


def _is_of(findings: Findings, page: Inspection) -> bool:
    """Whether they were made on these very bytes, so that a search would find just the same."""
    return findings.snapshot == _bytes_digest(page)


def _layout_digest(page: Inspection) -> str:
    return _digest((_sought(page.state), read_page_layout(page.documents[0])))


def _bytes_digest(page: Inspection) -> str:
    snapshot = page.snapshot
    pages = [(replace(each, body=b""), blake2s(each.body).digest()) for each in snapshot.pages]
    return _digest((_sought(page.state), pages, snapshot.next))


def _sought(state: SourceState) -> tuple[object, ...]:
    # Pagination asks with another `min_records`, which no search reads.
    policy, baseline = replace(state.policy, min_records=0), state.baseline
    known = (baseline.wrapper, baseline.counts) if baseline else None
    return state.wrapper, state.earlier, state.rejected, policy, known


def _digest(value: object) -> str:
    return blake2s(repr(value).encode(errors="replace"), digest_size=8).hexdigest()
