"""Whether a list that gives no records is really empty. Publishing that removes them all."""

import re
from dataclasses import replace

from sentinel.detect.absence.no_data import SHORT_MESSAGE
from sentinel.detect.comparison import Comparison
from sentinel.detect.movement import SECTION, new_sections, page_changes
from sentinel.detect.phrases import EMPTY, LOADING, NEGATION, reads_as_trouble, share_a_word
from sentinel.detect.rules.page.completeness import has_lost_end, items_without_record
from sentinel.detect.rules.page.intent import filtered_out
from sentinel.detect.rules.page.missed import dropped_records
from sentinel.extract import Document
from sentinel.extract.context.markup import BUSY, path_of
from sentinel.extract.context.surroundings import Surroundings
from sentinel.extract.rows import column_of
from sentinel.extract.tree import Node

EMPTY_CLASS = re.compile(r"empty|no-?(?:results|items|data|records)", re.IGNORECASE)
ERRORS = '[class*="error" i], [class*="danger" i]'
EMBEDS = "iframe, script[src], object, embed"


def is_filtered_empty(check: Comparison) -> bool:
    """Whether the entries are there as usual, and the author's filter leaves out every one."""
    document = check.found.documents[0]
    if (
        check.found.rows
        or not check.before.places
        or page_changes(check.before.page, check.now.page)
    ):
        return False
    entries = filtered_out(check, document)
    full = [spec for name, spec in check.found.wrapper.fields.items() if check.last[name].fill == 1]
    tags = {_tags(place) for place in check.before.places}
    entries = [
        each for each in entries if _tags(path_of(document.tree.sources[each.index])) in tags
    ]
    columns = [column_of(spec, document, entries) for spec in full]
    whole = any(all(value for _, value in row) for row in zip(*columns, strict=True))
    if not (whole and _is_usual_section(check, entries)):
        return False
    # An entry that meets the filter and gives no record is a placeholder, or in other markup.
    return not (items_without_record(check) or has_lost_end(check) or any(dropped_records(check)))


def _is_usual_section(check: Comparison, entries: list[Node]) -> bool:
    """Whether the entries are under their heading, and not in a part that took its place."""
    around = Surroundings([each.tree.sources[each.index] for each in entries])
    now = replace(check.now, sections=tuple(map(around.heading_above, around.starts)))
    one_section = len(check.before.sections) == 1 and not check.moves(SECTION)
    return not (one_section and new_sections(check.before, now))


def _tags(place: str) -> tuple[str, ...]:
    *above, own = place.split() or [""]
    return (*above, own.partition(".")[0])


def values_set_apart(check: Comparison) -> set[str]:
    """The values of an emptied list, if no record of it is shown but where ended ones go."""
    if check.found.rows or not check.join.names or any(dropped_records(check)):
        return set()
    return {value for row in check.baseline.rows for value in row.values() if value}


def empty_notice(check: Comparison) -> str | None:
    """A short message, in whatever words, by which the usual page says that its list is empty."""
    if check.found.rows or not check.good:
        return None
    tree, known = check.found.documents[0].tree, values_set_apart(check)
    runs = ((tree.text[start:end], parent) for start, end, parent in tree.runs)
    new = {text: at for text, at in runs if text not in check.good_texts and text not in known}
    if sum(map(len, new)) > SHORT_MESSAGE or any(map(reads_as_trouble, new)):
        return None
    subject = " ".join((check.before.page.heading, *check.before.sections))
    for text, node in new.items():
        names = " ".join(name for each in (node, node.parent or node) for name in each.classes)
        if EMPTY_CLASS.search(names) or (NEGATION.search(text) and share_a_word(text, subject)):
            return text
    return None


def is_empty_list(check: Comparison) -> bool:
    """Whether this is the usual page, with nothing still loading and no known record on it."""
    changes = page_changes(check.before.page, check.now.page)
    if not all(map(check.moves, changes)) or any(dropped_records(check)) or has_lost_end(check):
        return False
    document, good = check.found.documents[0], check.good.documents[0] if check.good else None
    if good and not document.data and check.good_texts and not check.frame_is_kept:
        return False
    new = [text for text in document.tree.texts() if text not in check.good_texts]
    if any(LOADING.match(text) or reads_as_trouble(text) for text in new):
        return False
    # With no word of why, a new frame or script may be where the list has gone.
    embeds = [len(each.matches(EMBEDS)) for each in (document, good or document)]
    if embeds[0] > embeds[1] and not (any(map(EMPTY.search, new)) or empty_notice(check)):
        return False
    return _unfinished(check, document) <= (_unfinished(check, good) if good else 0)


def _unfinished(check: Comparison, document: Document) -> int:
    """How many spinners, errors and empty items the page has."""
    blank = sum(not item.text for item in document.select(check.found.wrapper.item))
    return blank + len(document.matches(f"{BUSY}, {ERRORS}"))
