"""Whether a list that gives no records is really empty. Publishing that removes them all."""

from sentinel.detect.comparison import Comparison
from sentinel.detect.movement import page_changes
from sentinel.detect.phrases import LOADING
from sentinel.detect.rules.missed import dropped_records, filtered_out
from sentinel.extract import Document
from sentinel.extract.context.markup import BUSY, path_of
from sentinel.extract.rows import column_of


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
    return whole and not any(dropped_records(check))


def _tags(place: str) -> tuple[str, ...]:
    *above, own = place.split() or [""]
    return (*above, own.partition(".")[0])


def values_set_apart(check: Comparison) -> set[str]:
    """The values of an emptied list, if no record of it is shown but where ended ones go."""
    if check.found.rows or not check.join.names or any(dropped_records(check)):
        return set()
    return {value for row in check.baseline.rows for value in row.values() if value}


def is_empty_list(check: Comparison) -> bool:
    """Whether this is the usual page, with nothing still loading and no known record on it."""
    changes = page_changes(check.before.page, check.now.page)
    if not all(map(check.moves, changes)) or any(dropped_records(check)):
        return False
    document, good = check.found.documents[0], check.good.documents[0] if check.good else None
    if good and check.good_texts and not check.frame_is_kept:
        return False
    new = (text for text in document.tree.texts() if text not in check.good_texts)
    if any(LOADING.match(text) for text in new):
        return False
    return _unfinished(check, document) <= (_unfinished(check, good) if good else 0)


def _unfinished(check: Comparison, document: Document) -> int:
    """How many spinners and empty items the page has."""
    blank = sum(not item.text for item in document.select(check.found.wrapper.item))
    return blank + len(document.matches(BUSY))
