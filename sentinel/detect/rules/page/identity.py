"""Is this the page that the source is about?"""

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
    is_same_wording,
    reads_as_trouble,
    share_a_word,
)
from sentinel.detect.rules.signals import quote, wrong_page
from sentinel.extract.context import read_identity
from sentinel.model import Verdict

SHORT_PAGE = 1 / 3
"""A wall has a small part of the text of the page that it stands in front of."""
LONGEST_WALL = 1000
SIMILAR = 70
"""The likeness of spelling from which a heading was only reworded."""


def another_page(check: Comparison) -> Iterator[Verdict]:
    """One change is a rewording. Two, with none of the known records, are another page."""
    changes = page_changes(check.before.page, check.now.page)
    # An error page may recommend a good part of the list, but hardly all of it.
    if not changes or (check.join.same_list and not (check.join.gone and _is_new_trouble(check))):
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
    # Numbers in a list's address are dates or pages, but in a record's they say which it is.
    was, now = (each.page.url.partition("?")[0] for each in (check.before, check.now))
    if found.wrapper.one_record and was != now and not is_same_wording(old, new):
        return f"the address leads to {quote(now)}"
    if len(found.rows) == 1 < min(check.baseline.counts) and not share_a_word(old, new):
        return "one record is left"
    if check.good and not check.frame_is_kept:
        usual, size = (len(each.documents[0].tree.text) for each in (check.good, found))
        if size < min(SHORT_PAGE * usual, LONGEST_WALL):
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
