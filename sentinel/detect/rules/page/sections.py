"""Do the records come from the part of the page that the source is about?"""

from collections.abc import Iterator

from sentinel.detect.agreement import is_same_value
from sentinel.detect.comparison import Comparison
from sentinel.detect.movement import (
    SECTION,
    new_sections,
    page_changes,
)
from sentinel.detect.phrases import (
    SET_APART,
    SUGGESTED,
    reads_as_notice,
    share_a_word,
)
from sentinel.detect.rules.signals import broken, quote
from sentinel.extract.context.surroundings import HEADING_TAGS
from sentinel.model import Verdict

ASIDES = frozenset({"aside", "footer", "nav"})


def another_section(check: Comparison) -> Iterator[Verdict]:
    """Records from under a heading that is not theirs, instead of the usual ones or beside them."""
    before = check.before
    # A heading that is put between the page's own and its known records is only a message.
    inserted = before.sections == (before.page.heading,) and len(check.now.sections) == 1
    if check.moves(SECTION) or (inserted and check.is_in_place and check.join.same_list):
        return
    for heading in new_sections(before, check.now):
        if objection := _objection(check, heading):
            yield broken(f"Records come from under {quote(heading)}, {objection}.")


def _objection(check: Comparison, heading: str) -> str | None:
    if _is_other_kind(check, heading):
        return "which sets them apart from the usual ones"
    # Among many groups a new one is ordinary, and so are new headings in a redesign.
    if len(check.before.sections) != 1 or not (check.proven or check.frame_is_kept):
        return None
    if _was_passed_over(check, heading):
        return "whose entries were left out before"
    if _is_addition(check):
        return "which is a new part of the page"
    if not (check.join.same_list or check.is_in_place) and _is_off_topic(check, heading):
        return "in another part of the page, and are not the known ones"
    return None


def _is_other_kind(check: Comparison, heading: str) -> bool:
    """Whether the heading says "closed" or "related", and the usual ones do not."""
    usual = (*check.before.sections, check.before.page.heading)
    # A redesign may well call the known list "Popular".
    relabelled = not check.proven and check.join.same_list
    kinds = (SET_APART,) if relabelled else (SET_APART, SUGGESTED)
    return any(words.search(heading) and not any(map(words.search, usual)) for words in kinds)


def _was_passed_over(check: Comparison, heading: str) -> bool:
    """Whether the good page had this heading over something else, and not just higher up."""
    if not check.good or heading not in check.good_texts:
        return False
    nodes, located = check.good.documents[0].tree.nodes, check.good.located(0)
    tags = {
        text: [n for n in nodes if n.tag in HEADING_TAGS and n.text == text]
        for text in (heading, *check.before.sections)
    }
    own = {node.tag for node in tags[check.before.sections[0]]}
    return any(n.tag in own or n.index > located[-1][0].index for n in tags[heading] if located)


def _is_off_topic(check: Comparison, heading: str) -> bool:
    """Whether the page is the usual one, and the heading has nothing to do with its own."""
    page = check.before.page
    own = " ".join((page.title, page.heading, *check.before.sections))
    usual_page = len(check.now.sections) == 1 and not page_changes(page, check.now.page)
    return usual_page and not share_a_word(heading, own) and check.frame_is_kept


def _is_addition(check: Comparison) -> bool:
    """Whether a list that was all in one place is still there, and has a second part."""
    before, now = check.before, check.now
    alone = len(before.sections) == len(before.places) == 1
    return alone and before.sections[0] in now.sections and len(now.places) > 1


def in_an_aside(check: Comparison) -> Iterator[Verdict]:
    if not (check.proven and check.before.places):
        return
    new = _asides(check.now.places) - _asides(check.before.places)
    if new and (len(check.now.places) > 1 or not check.join.same_list):
        yield broken(f"Records now come from the page's `{min(new)}`.")


def _asides(places: tuple[str, ...]) -> frozenset[str]:
    return ASIDES & {step.partition(".")[0] for place in places for step in place.split()}


def passed_over_records(check: Comparison) -> Iterator[Verdict]:
    """Records that the good page showed too, where its wrapper did not take them."""
    is_list = bool(check.join.names) and not check.found.wrapper.one_record
    sampled = len(check.baseline.rows) < check.baseline.counts[-1]
    # Within the usual list, an entry may come to pass the author's filter.
    usual_list = check.is_in_place and check.now.sections == check.before.sections
    if not is_list or sampled or usual_list or (check.proven and check.markup_is_known):
        return
    name = check.join.names[0]
    fresh = sorted(check.new[name].distinct - check.last[name].distinct)
    unwanted = [value for value in fresh if value in check.good_texts]
    if 2 * len(unwanted) > len(fresh) and (len(unwanted) > 1 or not check.join.pairs):
        yield broken(f"It takes {quote(unwanted[0])}, which was on the page before and not wanted.")


def passed_over_values(check: Comparison) -> Iterator[Verdict]:
    """A candidate whose known records have the values of a second list on the good page."""
    for name in check.names if not (check.proven or check.found.wrapper.one_record) else ():
        values = check.join.values(name)
        changed = {now for was, now in values if not is_same_value(was, now)}
        unwanted = sorted(changed & check.good_texts) if len(changed) > 1 else []
        if 2 * len(unwanted) > max(len(values), 2):
            yield broken(f"`{name}` takes {quote(unwanted[0])}, which another list had before.")


def said_to_be_missing(check: Comparison) -> Iterator[Verdict]:
    """Unknown records in a new place, beside a new notice that there are none."""
    if check.join.same_list or (check.proven and check.markup_is_known):
        return
    said = (note.text for note in check.now.notes if reads_as_notice(note.text))
    notice = next((text for text in said if text not in check.good_texts), None)
    if notice and check.frame_is_kept:
        yield broken(f"The page says {quote(notice)}, and these are not the known records.")
