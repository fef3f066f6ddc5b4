"""Is each record one of the list's entries, and whole?"""

from collections import Counter
from collections.abc import Iterator, Sequence

from sentinel.detect.agreement import is_same_value
from sentinel.detect.comparison import Comparison
from sentinel.detect.phrases import reads_as_notice
from sentinel.detect.rules.signals import broken, doubtful, quote
from sentinel.detect.value_types import kind_of
from sentinel.extract.context.markup import name_of
from sentinel.extract.tree import Node
from sentinel.model import Frame, Row, Verdict
from sentinel.sampling import evenly

FEWER, MORE = 0.6, 1.6
"""Factors on the recent lowest and highest count."""
SAMPLE = 8
SHORTEST_TELLING = 3
"""A shorter value turns up in any text."""


def unusual_count(check: Comparison) -> Iterator[Verdict]:
    count, counts = len(check.found.rows), check.baseline.counts
    # More entries in the same markup and the same part of the page are just more entries.
    same_list = (
        check.proven and check.markup_is_known and check.now.sections == check.before.sections
    )
    if count < min(counts) * FEWER or (count > max(counts) * MORE and not same_list):
        yield doubtful(f"The number of records went from {counts[-1]} to {count}.")


def repeated_records(check: Comparison) -> Iterator[Verdict]:
    rows, old_rows = check.found.rows, check.baseline.rows
    repeats, usual = _repeats(rows), _repeats(old_rows)
    if len(repeats) > 1 and min(repeats) > 1 and min(usual, default=1) == 1:
        yield broken("Every record appears more than once.")
    elif len(repeats) / len(rows) < len(usual) / len(old_rows) - 0.2:
        yield doubtful("Many records appear more than once.")


def repeated_keys(check: Comparison) -> Iterator[Verdict]:
    """Known records that are now there twice with other values, as when an archive is added."""
    key = check.policy.key or check.join.names[:1]
    if len(check.found.rows) < MORE * check.baseline.counts[-1] or not set(key) <= set(check.names):
        return
    old, new = (
        Counter(tuple(row[name] for name in key) for row in rows)
        for rows in (check.baseline.rows, check.found.rows)
    )
    doubled = [value for value, count in old.items() if count == 1 < new[value] and any(value)]
    if len(doubled) > max(2, len(old) / 2):
        yield broken(f"Known records, such as {quote(doubled[0][0] or '')}, now appear twice.")


def _repeats(rows: Sequence[Row]) -> list[int]:
    return list(Counter(tuple(row.values()) for row in rows).values())


def notice_as_record(check: Comparison) -> Iterator[Verdict]:
    rows, counts = check.found.rows, check.baseline.counts
    if len(rows) == 1 and rows[0] not in check.baseline.rows and not check.found.wrapper.one_record:
        first, *others = filter(None, rows[0].values())
        if counts[-1] > 1 and reads_as_notice(first):
            yield broken(f"The only record reads like a notice: {quote(first)}.")
        elif min(counts) > 2 and not others and kind_of(first) == "text" and not check.join.pairs:
            yield broken(f"The list is down to one unknown line, perhaps a notice: {quote(first)}.")
    if (
        _share_in(check.frame, rows) > 0.8
        and _share_in(check.frame, check.baseline.reference) < 0.2
    ):
        yield broken("The values are text that every page of the site has, such as a menu.")


def _share_in(frame: Frame, rows: Sequence[Row]) -> float:
    if not frame.texts or not rows:
        return 0.0
    return sum(not frame.texts.isdisjoint(row.values()) for row in rows) / len(rows)


def incomplete_records(check: Comparison) -> Iterator[Verdict]:
    """Records without a field that all had: no entries at all, or ones whose value has moved."""
    full, lost = _less_full(check), lost_values(check)
    yield from _mass_loss(check, full)
    if found := strays(check):
        yield broken(f"`item` takes something that is no entry: {quote(found[0].text)}.")
    rows = _rows_with_items(check) if full or lost else []
    whole = [(row, item) for row, item in rows if all(row[name] for name in full)]
    for number, (row, item) in enumerate(rows):
        for name in (name for name in row if not row[name] or (number, name) in lost):
            shown = _still_shown(lost.get((number, name)), row, item)
            if not (shown or row[name]) and name in full:
                shown = _look_alike(check, name, row, item, whole)
            if shown:
                yield broken(f"`{name}` has no value in a record that shows {quote(shown)}.")
                return


def unfilled_items(check: Comparison) -> list[Node]:
    """The items that lack a value which they had, or which all had."""
    full, lost = _less_full(check), {number for number, _ in lost_values(check)}
    rows = enumerate(_rows_with_items(check) if full or lost else ())
    return [item for n, (row, item) in rows if n in lost or not all(row[name] for name in full)]


def lost_values(check: Comparison) -> dict[tuple[int, str], str]:
    """By row and field, the values that known records no longer have."""
    return {
        (now, name): value
        for now, was in check.join.numbers.items()
        if check.baseline.rows[was] != check.found.rows[now]
        for name, value in check.baseline.rows[was].items()
        if value and _is_lost(value, check.found.rows[now][name])
    }


def _is_lost(old: str, new: str | None) -> bool:
    """Words in place of a price or a date are no value of the field either."""
    if not new or old == new:
        return not new
    return kind_of(new) == "text" != kind_of(old) and not is_same_value(old, new)


def strays(check: Comparison) -> list[Node]:
    """The items that give an unknown and incomplete record, and are built like no entry."""
    full = _less_full(check)
    rows = _rows_with_items(check) if full else []
    entries = evenly([item for row, item in rows if all(row[name] for name in full)], SAMPLE)
    usual = sum(check.reference[name].fill == 1 for name in check.names)
    return [
        item
        for number, (row, item) in enumerate(rows)
        if entries and number not in check.join.numbers and not all(row[name] for name in full)
        if _is_stray(item, entries, sparse=2 * sum(map(bool, row.values())) <= usual)
    ]


def _less_full(check: Comparison) -> list[str]:
    return [n for n in check.names if check.reference[n].fill == 1 > check.new[n].fill]


def _rows_with_items(check: Comparison) -> list[tuple[Row, Node]]:
    items = [
        item for page in range(len(check.found.pages)) for item, _ in check.found.located(page)
    ]
    return list(zip(check.found.rows, items, strict=False))


def _mass_loss(check: Comparison, full: list[str]) -> Iterator[Verdict]:
    for name in full:
        known = {rest_of(row, name) for row in check.baseline.reference}
        again = [row for row in check.found.rows if rest_of(row, name) in known]
        lost = sum(not row[name] for row in again)
        if lost >= 3 and lost > 0.4 * len(again):
            yield broken(f"{lost} records that had `{name}` are still there without it.")


def rest_of(row: Row, name: str) -> tuple[str | None, ...]:
    return tuple(row[other] for other in sorted(row) if other != name)


def _still_shown(was: str | None, row: Row, item: Node) -> str | None:
    if was and len(was) >= SHORTEST_TELLING and was not in row.values():
        return was if any(node.text == was for node in item.descendants()) else None
    return None


def _look_alike(
    check: Comparison, name: str, row: Row, item: Node, whole: list[tuple[Row, Node]]
) -> str | None:
    """A price, date or known word that no field takes, where whole records have none spare."""
    last = check.last[name]
    kind = last.kind

    def fits(text: str) -> bool:
        return kind_of(text) == kind if kind in ("amount", "date") else text in last.distinct

    def spare(row: Row, item: Node) -> list[str]:
        texts = item.tree.texts(item)
        return [text for text in texts if fits(text) and text not in row.values()]

    if not whole or any(spare(*each) for each in whole[:SAMPLE]):
        return None
    return next(iter(spare(row, item)), None)


def _is_stray(item: Node, entries: list[Node], *, sparse: bool) -> bool:
    """Whether it is built like no entry, not even one with parts left out."""
    if any("colspan" in cell.attrs for cell in item.children) and len(item.children) == 1:
        return len(entries[0].children) > 1

    def name(node: Node) -> str:
        return name_of(node.tree.sources[node.index])

    parts = {name(child) for entry in entries for child in entry.children}
    titles = {name(entry.children[0]) for entry in entries if entry.children}
    own = set(map(name, item.children))
    other_parts = own.isdisjoint(titles if sparse else parts)
    return other_parts and name(item) not in map(name, entries)
