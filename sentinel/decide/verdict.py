"""The verdict on what a wrapper finds in a snapshot: healthy or broken."""

from sentinel.decide.inspection import Inspection
from sentinel.decide.second_opinion import second_opinion
from sentinel.detect.rules.markup import left_out, markup_faults
from sentinel.detect.truncation import is_unclosed, looks_cut
from sentinel.detect.verify import verify
from sentinel.extract import extract_rows
from sentinel.extract.extraction import Extraction
from sentinel.model import Health, Verdict

CUT_OFF = "The page was cut off before its end."
LOST_FILTER = "The old wrapper left out some entries of its list, and this one takes them all."
LOST_PAGES = "There were several pages, and now no link leads on from a first page that looks full."


def verdict_on(page: Inspection, found: Extraction) -> Verdict:
    """For a wrapper in use. A doubt is settled by looking for something that fits better."""
    state = page.state
    verdict = verify(found, state.baseline, state.policy, state.frame)
    if verdict.health is not Health.BROKEN and _lost_later_pages(page, found):
        return Verdict(Health.BROKEN, (LOST_PAGES, *verdict.reasons))
    if verdict.health is Health.DOUBTFUL:
        if faults := _markup_faults(page, found):
            return Verdict(Health.BROKEN, faults)
        return second_opinion(page, found, verdict)
    return verdict


def faults_of_candidate(page: Inspection, found: Extraction) -> tuple[str, ...]:
    """Why a new wrapper's records cannot be published unattended. A mere doubt is no reason."""
    state = page.state
    verdict = verify(found, state.baseline, state.policy, state.frame)
    faults = verdict.reasons[:2] if verdict.health is Health.BROKEN else ()
    faults += _markup_faults(page, found)
    faults += (LOST_FILTER,) * _lost_filter(page, found)
    return faults + (LOST_PAGES,) * _lost_later_pages(page, found)


def is_cut_off(page: Inspection) -> bool:
    bodies = [each.body for each in page.snapshot.pages]
    stated = page.snapshot.stated_ends
    # Few pages look cut even beside a good page that has its end, so that is seldom needed.
    if not any(looks_cut(body, stated_end=stated, usually_closed=True) for body in bodies):
        return False
    closed = page.good_page is not None and not is_unclosed(page.good_page.page.body)
    return any(looks_cut(body, stated_end=stated, usually_closed=closed) for body in bodies)


def _markup_faults(page: Inspection, found: Extraction) -> tuple[str, ...]:
    baseline = page.state.baseline
    if not (baseline and page.good_page):
        return ()
    return tuple(markup_faults(found, baseline.wrapper, page.good_page))


def _lost_filter(page: Inspection, found: Extraction) -> bool:
    """Whether the old wrapper picked some entries, such as those in stock, and this does not."""
    baseline = page.state.baseline
    if not (baseline and page.good_page and left_out(baseline.wrapper, page.good_page)):
        return False
    return not left_out(found.wrapper, page.documents[0])


def _lost_later_pages(page: Inspection, found: Extraction) -> bool:
    """Whether the next link was lost. A list that has shrunk seldom fills one page exactly."""
    baseline = page.state.baseline
    if not (found.wrapper.next and baseline and baseline.page_count > 1):
        return False
    if len(page.documents) > 1 or not page.good_page:
        return False
    return len(found.rows) >= len(extract_rows(baseline.wrapper, page.good_page)) or (
        found.layout not in baseline.layouts and len(found.rows) > 1
    )
