"""Settles a doubt about a wrapper: does something else on the page fit much better?"""

from collections import Counter
from dataclasses import replace

from sentinel.decide.findings import doubt_digest
from sentinel.decide.inspection import Inspection
from sentinel.detect.agreement import bag_of, same_rows
from sentinel.detect.comparison import Comparison
from sentinel.detect.rules import MISREADINGS, NOT_THE_DATA
from sentinel.detect.rules.page.intent import filtered_out, left_out
from sentinel.detect.verify import signals_of
from sentinel.extract import extract_rows
from sentinel.extract.extraction import Extraction
from sentinel.model import Health, Verdict, Wrapper

# A wrapper that still yields rows is right far more often than a guess at the same page, so it
# stands on a small share of the ranking.
STANDS = 0.1
FALLS = 0.01
STRONG_RIVAL = 0.75
STRONG_PAIR = 0.9


def second_opinion(page: Inspection, found: Extraction, doubt: Verdict) -> Verdict:
    known, digest = page.findings.objections, doubt_digest(found.wrapper, doubt)
    if not (reason := known.get(digest) or _objection(page, found)):
        return Verdict(Health.HEALTHY)
    page.findings = replace(page.findings, objections={**known, digest: reason})
    return Verdict(Health.BROKEN, (*doubt.reasons, reason))


def _objection(page: Inspection, found: Extraction) -> str | None:
    """Why the wrapper does not stand, if it does not."""
    state, search = page.state, page.search
    past = page.compare(found)
    assert past is not None
    rows = found.pages[0]
    share = search.share_of(found.wrapper)
    if share >= STANDS:
        return None
    dismissed = [bag_of(extract_rows(wrapper, found.documents[0])) for wrapper in state.rejected]
    rival = next(search.candidates(), None)
    # Two ways to cut one better list share the confidence that either would have alone.
    against = sum(each.confidence for each in search.ranked[:2])
    if rival and (rival.confidence >= STRONG_RIVAL or (share < FALLS and against >= STRONG_PAIR)):
        rival_rows = extract_rows(rival.wrapper, found.documents[0])
        if same_rows(rival_rows, rows) or _was_passed_over(page, found, rival.wrapper):
            return None
        if _is_ruled_out(page, past, page.extract(rival.wrapper.with_rules_of(found.wrapper))):
            return None
        if bag_of(rival_rows) not in dismissed or share < FALLS:
            return "Something else on the page matches the last good records much better."
    if share < FALLS and not (past.markup_is_known or all(map(past.is_trusted, past.names))):
        return "What the wrapper finds now is unlike the last good records."
    return None


def _is_ruled_out(page: Inspection, past: Comparison, rival: Extraction) -> bool:
    """Whether the rival is not the data, or would change values that have no reason to change."""
    other = page.compare(rival)
    if other is None or not rival.rows or signals_of(other, (*NOT_THE_DATA, *MISREADINGS)):
        return True
    unwanted = filtered_out(past, rival.documents[0]) if past.is_in_place else []
    if not {item for item, _ in rival.located(0)}.isdisjoint(unwanted):
        return True
    trusted = [name for name in past.names if past.is_trusted(name)]
    # In new markup the wrapper may take entries that it should not, so only known ones count.
    same_entries = past.markup_is_known or len(rival.rows) == len(past.found.rows)
    # Unless they stand beside known ones, and the page names all their fields as it did.
    same_entries |= bool(past.join.pairs) and len(trusted) == len(past.names)
    standing = past.found.rows if same_entries else [new for _, new in past.join.pairs]
    ours, theirs = (
        Counter((name, row[name]) for row in rows for name in trusted if row[name])
        for rows in (standing, rival.rows)
    )
    return not ours <= theirs


def _was_passed_over(page: Inspection, found: Extraction, rival: Wrapper) -> bool:
    """Whether the rival differed in the same way on the good page, and was not wanted there."""
    state, good_page = page.state, page.good_page
    if good_page is None or state.baseline is None:
        return False
    rival_rows = extract_rows(rival, found.documents[0])
    widens = bag_of(found.pages[0]) <= bag_of(rival_rows)
    if widens and left_out(state.baseline.wrapper, good_page):
        return not left_out(rival, found.documents[0])
    before = len(extract_rows(state.baseline.wrapper, good_page))
    then = len(extract_rows(rival, good_page)) / max(1, before)
    now = len(rival_rows) / max(1, len(found.pages[0]))
    same_way = min(then, now) > 1.15 or 0 < max(then, now) < 0.87
    return same_way and 1 / 3 < then / now < 3
