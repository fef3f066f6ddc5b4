"""Is this the page, and the part of it, that the source is about?"""

from collections.abc import Iterator

from rapidfuzz.fuzz import ratio

from sentinel.detect.comparison import Comparison
from sentinel.detect.movement import (
    ADDRESS,
    RECORDS,
    SECTION,
    TITLE,
    new_sections,
    page_changes,
)
from sentinel.detect.phrases import (
    SET_APART,
    SUGGESTED,
    reads_as_trouble,
    share_a_word,
    wording_of,
)
from sentinel.detect.rules.signals import broken, quote, wrong_page
from sentinel.extract.context import read_identity
from sentinel.extract.context.surroundings import HEADING_TAGS
from sentinel.model import Verdict

ASIDE = ("aside", "footer", "nav")
SHORT_PAGE = 1 / 3
"""A wall has a small part of the text of the page that it stands in front of."""
LONGEST_WALL = 1000
SIMILAR = 70
"""The likeness of spelling from which a heading was only reworded."""


def another_page(check: Comparison) -> Iterator[Verdict]:
    """One change is a rewording. Two, with none of the known records, are another page."""
    changes = page_changes(check.before.page, check.now.page)
    if not changes or check.join.same_list:
        return
    evidence = {aspect: _evidence(aspect, *change) for aspect, change in changes.items()}
    if TITLE in changes and _is_new_trouble(check):
        yield wrong_page(f"This is an error page or a wall: {evidence[TITLE]}.")
        return
    signs = [text for aspect, text in evidence.items() if not check.moves(aspect)]
    if signs and (signs := _corroborated(check, signs, TITLE in changes)):
        yield wrong_page(f"This looks like another page: {', and '.join(signs)}.")


def _is_new_trouble(check: Comparison) -> bool:
    old, new = check.before.page, check.now.page
    pairs = ((old.title, new.title), (old.heading, new.heading))
    return any(reads_as_trouble(now) and not reads_as_trouble(was) for was, now in pairs)


def _evidence(aspect: str, old: str, new: str) -> str:
    if aspect == ADDRESS:
        return f"the address leads to {quote(new)} and no longer to {quote(old)}"
    return f"it is headed {quote(new)} where it had {quote(old)}"


def _corroborated(check: Comparison, signs: list[str], retitled: bool) -> list[str]:
    """The signs with one more, or none if there is no other."""
    if len(signs) > 1:
        return signs
    # A redesign rewords much, so a candidate is suspect only where the rest has stayed.
    if not (check.proven or check.frame_is_kept):
        return []
    sections = [] if check.moves(SECTION) else new_sections(check.before, check.now)
    old = [each for each in check.before.sections if each]
    kept = any(ratio(was, now) >= SIMILAR for was in old for now in check.now.sections)
    if sections and not kept and check.frame_is_kept:
        return [*signs, f"the records stand under {quote(sections[0])}"]
    if check.is_steady(TITLE if retitled else ADDRESS) and not check.moves(RECORDS):
        return [*signs, "its records are not those that this page has steadily had"]
    return [*signs, sign] if check.proven and (sign := _sign_of_a_stand_in(check)) else []


def _sign_of_a_stand_in(check: Comparison) -> str | None:
    """What walls and default pages have, and the same page with other content has not."""
    found, old, new = check.found, check.before.page.title, check.now.page.title
    if found.wrapper.one_record and not check.markup_is_known and check.frame_is_kept:
        return "the values are in other markup"
    if len(found.rows) == 1 < min(check.baseline.counts) and not share_a_word(old, new):
        return "one record is left"
    if check.good and not check.frame_is_kept:
        was, now = (len(each.documents[0].tree.text) for each in (check.good, found))
        if now < min(SHORT_PAGE * was, LONGEST_WALL):
            return "most of the usual page is missing"
    return None


def stray_later_page(check: Comparison) -> Iterator[Verdict]:
    """A later page is headed like the first, unless this source's have always had their own."""
    first, usual = check.now.page, check.before.second_page
    alike = usual is not None and TITLE not in page_changes(check.before.page, usual)
    for number, document in enumerate(check.found.documents[1:], 2):
        if change := page_changes(first, read_identity(document)).get(TITLE):
            was, now = change
            if alike or (reads_as_trouble(now) and not reads_as_trouble(was)):
                yield wrong_page(f"Page {number} is headed {quote(now)}, and page 1 {quote(was)}.")


def another_section(check: Comparison) -> Iterator[Verdict]:
    """Records from under a heading that is not theirs, instead of the usual ones or beside them."""
    headings = [] if check.moves(SECTION) else new_sections(check.before, check.now)
    usual = [each for each in check.before.sections if wording_of(each)]
    for heading in headings:
        said = f"Records come from under {quote(heading)}"
        other_kind = any(
            words.search(heading)
            and not any(map(words.search, [*usual, check.before.page.heading]))
            for words in (SET_APART, SUGGESTED)
        )
        # A heading that is put between the page's own and its known records is only a message.
        inserted = usual == [check.before.page.heading] and len(check.now.sections) == 1
        if inserted and check.join.same_list and check.is_in_place:
            continue
        if other_kind and (check.proven or not check.join.same_list or SET_APART.search(heading)):
            yield broken(f"{said}, which sets them apart from the usual ones.")
        elif len(check.before.sections) != 1 or not (check.proven or check.frame_is_kept):
            continue
        elif _was_passed_over(check, heading):
            yield broken(f"{said}, whose entries were left out before.")
        elif _is_addition(check):
            yield broken(f"{said} as well, which is a new part of the page.")
        elif not (check.join.same_list or check.is_in_place) and _is_off_topic(check, heading):
            yield broken(f"{said}, in another part of the page, and are not the known ones.")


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
    def asides(places: tuple[str, ...]) -> set[str]:
        return {step.partition(".")[0] for place in places for step in place.split()} & {*ASIDE}

    new = (
        asides(check.now.places) - asides(check.before.places)
        if check.proven and check.before.places
        else ()
    )
    if new and (len(check.now.places) > 1 or not check.join.same_list):
        yield broken(f"Records now come from the page's `{min(new)}`.")
