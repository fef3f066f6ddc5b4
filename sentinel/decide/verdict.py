"""The verdict on what a wrapper finds in a snapshot: healthy or broken."""

from sentinel.decide.inspection import Inspection
from sentinel.decide.second_opinion import second_opinion
from sentinel.detect.absence.truncation import is_cut, stops_abruptly
from sentinel.detect.partial import part_of_wrapper
from sentinel.detect.rules import NOT_THE_DATA
from sentinel.detect.verify import signals_of, verify
from sentinel.extract import extract_rows
from sentinel.extract.context import read_identity
from sentinel.extract.extraction import Extraction
from sentinel.model import Health, PageIdentity, Verdict
from sentinel.repair.confidence import Cap

LOST_PAGES = "There were several pages, and now no link leads on from a first page that looks full."


def first_verdict(page: Inspection, found: Extraction) -> Verdict:
    """What the rules say, with any doubt still open."""
    verdict = verify(found, page.state.policy, page.compare(found) if found.rows else None)
    if verdict.health is not Health.BROKEN and _lost_later_pages(page, found):
        return Verdict(Health.BROKEN, (LOST_PAGES, *verdict.reasons))
    return verdict


def settled(page: Inspection, found: Extraction, verdict: Verdict) -> Verdict:
    """A doubt is settled by looking for something that fits better."""
    return second_opinion(page, found, verdict) if verdict.health is Health.DOUBTFUL else verdict


def verdict_on(page: Inspection, found: Extraction) -> Verdict:
    """After an edit, only the fields that the baseline still knows are compared with it."""
    baseline = page.state.baseline
    if baseline and baseline.wrapper.fields.keys() < found.wrapper.fields.keys():
        if not (own := verify(found, page.state.policy)).healthy:
            return own
        found = page.extract(
            part_of_wrapper(found.wrapper, {n: n for n in baseline.wrapper.fields})
        )
    return settled(page, found, first_verdict(page, found))


def faults_of_candidate(page: Inspection, found: Extraction) -> tuple[tuple[str, ...], Cap]:
    """Why a new wrapper's records cannot be published unattended, and the cap that this sets."""
    past = page.compare(found) if found.rows else None
    if past and (signals := signals_of(past, NOT_THE_DATA)):
        return signals[0].reasons, Cap.NOT_THE_DATA
    verdict = first_verdict(page, found)
    return verdict.reasons[:2] if verdict.health is Health.BROKEN else (), Cap.FLAWED


def is_cut_off(page: Inspection) -> bool:
    unclosed = [each for each in page.documents if not each.is_closed]
    contexts = page.baseline.contexts if unclosed and page.baseline else ()
    if len({each.page.closed for each in contexts}) > 1:
        # A layout that never had its end tags excuses only a page in that layout.
        shown = tuple(each for each in contexts if page.extract(each.wrapper).rows)
        contexts = shown or contexts[:1]
    usual = PageIdentity(closed=bool(contexts) and all(each.page.closed for each in contexts))
    stated = page.snapshot.stated_ends
    return any(
        is_cut(usual, read_identity(each))
        or stops_abruptly(each, stated_end=stated, usually_closed=usual.closed)
        for each in unclosed
    )


def _lost_later_pages(page: Inspection, found: Extraction) -> bool:
    """Whether the next link was lost. A list that has shrunk seldom fills one page exactly."""
    baseline = page.baseline
    if not (found.wrapper.next and baseline and baseline.page_count > 1):
        return False
    if len(page.documents) > 1 or not page.good_page:
        return False
    return len(found.rows) >= len(extract_rows(baseline.wrapper, page.good_page)) or (
        not found.layout.issubset(baseline.layouts) and len(found.rows) > 1
    )
