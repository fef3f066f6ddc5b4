"""In JSON, XML and tables a key says what a value is. Does a new key mean what the old one did?"""

import re
from collections import Counter
from collections.abc import Iterator

from sentinel.detect.absence.keyed_answers import ERROR_KEY
from sentinel.detect.absence.truncation import CUT_OFF
from sentinel.detect.agreement import is_close, is_same_value, quantity_of
from sentinel.detect.comparison import CONFIRMED, Comparison
from sentinel.detect.key_words import WORD_BREAK, is_within, words_of
from sentinel.detect.phrases import SET_APART, SUGGESTED
from sentinel.detect.rules.signals import broken, quote, wrong_page
from sentinel.detect.value_types import kind_of, shape_of
from sentinel.extract.extraction import Extraction
from sentinel.extract.formats.paths import keys_of
from sentinel.extract.rows import column_of
from sentinel.extract.text import match_key
from sentinel.model import Field, Verdict
from sentinel.sampling import evenly

QUANTITY = re.compile(r"[-+−]?[\d.,\s]+(?:e[-+]?\d+)?%?|true|false|\W+", re.IGNORECASE)
COMMON_WORDS = frozenset({"id", "name", "url", "type", "label", "description"})
NEARLY_ALL = 0.95
SAMPLE = 20


def renamed_key(check: Comparison) -> Iterator[Verdict]:
    """A candidate's field under another key, where neither values nor words show that it fits."""
    old = check.baseline.wrapper
    if check.proven or not (old.format.is_data and check.found.wrapper.format.is_data):
        return
    specs = {name: (old.fields[name], new) for name, new in check.found.wrapper.fields.items()}
    moved = [name for name, pair in specs.items() if _written(pair[0]) != _written(pair[1])]
    redesigned = len(moved) >= max(2, len(specs) / 2)
    for name in moved:
        if not (check.new[name].values and check.last[name].values):
            continue
        was, now = map(_written, specs[name])
        kept = check.join.share(name, _is_equal) or 0
        if _is_still_there(check, name):
            yield broken(
                f"`{name}` is now read from {quote(now)}, and {quote(was)} is still there."
            )
        elif kept < NEARLY_ALL and _held_something_else(check, name):
            yield broken(f"`{name}` is now read from {quote(now)}, which held something else.")
        elif not (_is_shown_by_values(check, name) or _is_named_alike(check, name, redesigned)):
            yield broken(
                f"`{name}` is now read from {quote(now)} and no longer from {quote(was)}, "
                "and its values do not show that it is the same thing."
            )


def _written(spec: Field) -> str:
    return spec.path or spec.column or ""


def _is_equal(old: str, new: str) -> bool:
    """In any format. Unlike on a page, a value with more around it is another value."""
    is_text = not quantity_of(old) and "date" not in (kind_of(old), kind_of(new))
    return match_key(old) == match_key(new) if is_text else is_same_value(old, new)


def _is_still_there(check: Comparison, name: str) -> bool:
    """Whether the old key has other values of its usual kind. The new may be last week's figure."""
    old, found = check.baseline.wrapper, check.found
    if old.format.kind != found.wrapper.format.kind or not keys_of(old.fields[name]):
        return False
    sample = evenly(list(zip(found.located(0), found.pages[0], strict=True)), SAMPLE)
    column = column_of(old.fields[name], found.documents[0], [item for (item, _), _ in sample])
    shapes = set(map(shape_of, check.last[name].sample))
    pairs = zip(column, sample, strict=True)
    others = [v for (at, v), (_, row) in pairs if v and v != row[name] and not (at and at.children)]
    is_figure = _is_quantity(check, name) or check.last[name].kind == "date"
    return is_figure and any(shape_of(value) in shapes for value in others)


def _held_something_else(check: Comparison, name: str) -> bool:
    """Whether the good records had the new key too, with other values than the field's."""
    good = check.good
    if good is None or (data := good.documents[0].data) is None:
        return False
    document, spec = good.documents[0], check.found.wrapper.fields[name]
    sample = evenly(list(zip(good.located(0), good.pages[0], strict=True)), SAMPLE)
    items = [item for (item, _), _ in sample]
    if document.format.kind == check.found.wrapper.format.kind and keys_of(spec):
        values = (value for _, value in column_of(spec, document, items))
        if any(v and v != row[name] for v, (_, row) in zip(values, sample, strict=True)):
            return True
    old, new = (match_key("".join(keys_of(s)[-1:])) for s in (good.wrapper.fields[name], spec))
    members = (
        (member, row)
        for (item, _), row in sample
        for member in data.entry_at(document.tree.sources[item.index]).members
    )
    return old != new and any(
        match_key(member.key) == new and member.text not in ("", row[name])
        for member, row in members
        if member.children is None
    )


def _is_shown_by_values(check: Comparison, name: str) -> bool:
    """Whether known records kept their values more often than any flag or count would by chance."""
    values = [was for was, _ in check.join.values(name)]
    kept = check.join.share(name, _is_equal) or 0
    if kept < CONFIRMED or not _is_quantity(check, name):
        return kept >= CONFIRMED
    commonest = Counter(values).most_common(1)[0][1] / len(values)
    is_telling = commonest < 1 or (len(values[0].strip("0.")) > 1 and values[0][-1].isdigit())
    return is_telling and kept >= min(1, (1 + commonest) / 2)


def _is_named_alike(check: Comparison, name: str, redesigned: bool) -> bool:
    wrappers = (check.baseline.wrapper, check.found.wrapper)
    old, new = (keys_of(each.fields[name]) for each in wrappers)
    if not (old and new):
        return redesigned and not _is_quantity(check, name)
    old_words, new_words = words_of(old), words_of(new)
    within = (is_within(old_words, new_words), is_within(new_words, old_words))
    same_last = words_of(old[-1:]) == words_of(new[-1:])
    if all(within) or match_key("".join(old)) == match_key("".join(new)):
        return True
    if within[0] and same_last and redesigned:
        return True
    if _is_refuted(check, name):
        return False
    # One word more may make another number: `price` is not `shipping_price`.
    if _is_quantity(check, name):
        is_nested = same_last and wrappers[0].item != wrappers[1].item
        return (within[0] and is_nested) or (within[1] and (redesigned or same_last))
    return any(within) or redesigned


def _is_refuted(check: Comparison, name: str) -> bool:
    """Whether known records now have other values than this field's usual changes explain."""
    moves = check.moves(f"values {name}")
    if moves and not _is_quantity(check, name):
        return False
    share = check.join.share(name, is_close if moves else is_same_value)
    return share is not None and share < CONFIRMED


def _is_quantity(check: Comparison, name: str) -> bool:
    last = check.last[name]
    return last.kind == "amount" or (
        last.kind == "text" and all(map(QUANTITY.fullmatch, last.sample))
    )


def lost_column(check: Comparison) -> Iterator[Verdict]:
    """However few values a column had, a sheet that lacks its header has changed."""
    if check.found.wrapper.format.name not in ("csv", "xlsx"):
        return
    document, first = check.found.documents[0], None
    for name, spec in check.found.wrapper.fields.items():
        if spec.column and not check.new[name].values and check.last[name].values:
            first = first or document.matches(check.found.wrapper.item)[0]
            if not document.find(spec, first, many=False):
                yield broken(f"There is no column {quote(spec.column)} any more.")


def another_list(check: Comparison) -> Iterator[Verdict]:
    """Records from a list of errors, or from one that the wrapper's author did not take."""
    if not (check.found.documents[0].data and check.before.places):
        return
    old, new = (_keys_in(each.places) for each in (check.before, check.now))
    for key in new - old:
        if ERROR_KEY.fullmatch(key):
            yield wrong_page(f"The records are the server's {quote(key)}.")
        said = " ".join(WORD_BREAK.split(key))
        if SET_APART.search(said) or (SUGGESTED.search(said) and not check.join.same_list):
            yield broken(f"Records come from {quote(key)}, which sets them apart.")
    if not check.proven and check.good and _was_passed_over(check.good, check.found):
        item = quote(check.found.wrapper.item)
        yield broken(f"{item} was there before, and held other records than the wanted ones.")


def unrelated_list(check: Comparison) -> Iterator[Verdict]:
    """Unknown records in a new list, with only such keys of the old one as any list has."""
    found = check.found
    if check.proven or check.join.pairs or found.wrapper.item == check.baseline.wrapper.item:
        return
    if found.documents[0].data and check.good and check.good.documents[0].data:
        old, new = _words_in_entries(check.good), _words_in_entries(found)
        telling = old - COMMON_WORDS
        if telling and not any(is_within({word}, new - COMMON_WORDS) for word in telling):
            item = quote(found.wrapper.item)
            yield broken(f"{item} has no known record, and little in common with the old list.")


def _words_in_entries(found: Extraction) -> set[str]:
    document = found.documents[0]
    items = evenly([item for item, _ in found.located(0)], SAMPLE)
    return words_of([*{document.key_of(node) for item in items for node in item.descendants()}])


def _keys_in(places: tuple[str, ...]) -> set[str]:
    return {step.partition(".")[2] for place in places for step in place.split()}


def _was_passed_over(good: Extraction, found: Extraction) -> bool:
    item, (document, *_) = found.wrapper.item, good.documents
    if found.wrapper.format != good.wrapper.format or item == good.wrapper.item:
        return False
    then = Extraction(found.wrapper, [document])
    if not then.rows:
        is_json = document.format.kind == "JSON"
        return is_json and document.data is not None and document.data.has_empty(item)
    wanted = [node for node, _ in good.located(0)]
    others = {node for node, _ in then.located(0)}
    related = any(each in others for node in wanted for each in (node, *node.ancestors()))
    return not related and then.rows != good.rows


def unfinished_line(check: Comparison) -> Iterator[Verdict]:
    """A table that lacks its usual last line end, and some rows or the end of a known value."""
    data = check.found.documents[-1].data
    if not (data and data.ends_mid_line):
        return
    join, last = check.join, len(check.found.rows) - 1
    known = check.baseline.rows[join.numbers.get(last, -1)]
    pairs = ((known[name] or "", check.found.rows[last][name] or "") for name in check.names)
    shortened = any(was != now and was.startswith(now) for was, now in pairs)
    if (shortened or last + 1 < check.baseline.counts[-1]) and check.good:
        before = check.good.documents[0].data
        if before and not before.ends_mid_line:
            yield wrong_page(CUT_OFF)
