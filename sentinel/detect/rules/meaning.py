"""Does each field still mean what it did? A changed context needs the values to confirm it."""

import re
from collections.abc import Iterator
from functools import partial

from rapidfuzz.fuzz import ratio

from sentinel.detect.agreement import is_close, is_same_value, quantity_of
from sentinel.detect.comparison import CONFIRMED, Comparison
from sentinel.detect.phrases import (
    SUGGESTED,
    is_abbreviation,
    is_same_wording,
    share_a_word,
    wording_of,
)
from sentinel.detect.rules.signals import broken, quote
from sentinel.extract.context.markup import path_of
from sentinel.extract.extraction import Extraction
from sentinel.extract.text import match_key
from sentinel.extract.values.shown_text import STRUCK_WORDS, is_struck
from sentinel.model import Verdict

UNMOVED = 1.05
"""The factor by which values may have moved where they are not known to. A tax is more."""
SAME_SPELLING = 80
ASKS_FOR_STRUCK = re.compile(
    rf"(?<![\w-])(?:del|s|strike)(?![\w-])|(?<![a-z])(?:{'|'.join(STRUCK_WORDS)})(?![a-z])"
)


def changed_label(check: Comparison) -> Iterator[Verdict]:
    if check.found.wrapper.format.is_data and check.baseline.wrapper.format.is_data:
        return  # keys.renamed_key asks more of a key than this does of a label.
    headers, old_headers = check.now.headers, check.before.headers
    reordered = headers != old_headers and set(headers) == set(old_headers)
    for name in check.names:
        old, new = _labels(check, name)
        if not (old and new) or old == new or check.moves(f"label {name}"):
            continue
        # "2026" may become "2027", but the two do not change places by the calendar.
        if wording_of(old) == wording_of(new) and not reordered:
            continue
        if _is_elsewhere(check, old):
            yield broken(f"`{name}` is now under {quote(new)}, and {quote(old)} is elsewhere.")
        elif not _is_rewording(check, name, old, new):
            yield broken(
                f"`{name}` is now labelled {quote(new)} where it had {quote(old)}, "
                "and its values do not show that it is the same thing."
            )


def crossed_labels(check: Comparison) -> Iterator[Verdict]:
    """Single records in which a field has the label of another field."""
    owners = {each.label: name for name, each in check.before.fields.items() if each.label}
    for name, now in check.now.fields.items():
        before = check.before.fields.get(name)
        for label in set(now.other_labels).difference(before.other_labels) if before else ():
            if owners.get(label, name) != name:
                yield broken(f"In some records `{name}` is labelled {quote(label)}.")


def _labels(check: Comparison, name: str) -> tuple[str, str]:
    before = check.before.fields.get(name)
    filled = before is not None and bool(check.new[name].values)
    return before.label if before and filled else "", check.now.fields[name].label


def _is_elsewhere(check: Comparison, label: str) -> bool:
    """Whether the label stands over or beside another value of the records."""
    item = check.found.located(0)[0][0]
    in_item = () if check.found.wrapper.one_record else item.tree.texts(item)
    beside = (each.label for each in check.now.fields.values())
    return match_key(label) in map(match_key, (*check.now.headers, *beside, *in_item))


def _is_rewording(check: Comparison, name: str, old: str, new: str) -> bool:
    # A link is labelled by the column that it happens to be in.
    if check.last[name].kind == "link" or check.is_confirmed(name):
        return True
    several = len(set(check.now.headers) - set(check.before.headers)) > 1
    alike = is_same_wording(old, new) or is_abbreviation(old, new)
    if check.join.values(name):
        related = alike or (several and share_a_word(old, new))
        near = is_close if check.moves(f"values {name}") else partial(is_close, factor=UNMOVED)
        return related and (check.join.share(name, near) or 0) >= CONFIRMED
    alike = alike or ratio(match_key(old), match_key(new)) >= SAME_SPELLING
    # With no known record to ask: one new label on the old page is another column, and many
    # changes at once are a redesign.
    return alike or several or not check.frame_is_kept or (check.proven and not check.is_in_place)


def moved_value(check: Comparison) -> Iterator[Verdict]:
    """A field that is read from other markup, and whose known records have other values."""
    for name in check.names:
        before, now = check.before.fields.get(name), check.now.fields[name]
        if before is None or not check.new[name].values or check.last[name].kind == "link":
            continue
        new_paths = set(now.paths) - set(before.paths)
        relabelled = now.label.endswith(":") != before.label.endswith(":")
        in_usual_markup = check.proven and (check.markup_is_known or not new_paths)
        if in_usual_markup and not relabelled:
            continue
        if now.label and wording_of(now.label) == wording_of(before.label):
            continue
        if check.proven and _has_fallen_to_a_neighbour(check, name, new_paths):
            yield broken(f"`{name}` is now read from a part of the page that held something else.")
        elif change := _unexplained_change(check, name):
            was, value = map(quote, change)
            yield broken(f"`{name}` has moved, and a known record has {value} where it had {was}.")


def _has_fallen_to_a_neighbour(check: Comparison, name: str, paths: set[str]) -> bool:
    """Whether the selector now finds what stood beside its value, and was not taken."""
    good = check.good
    if good is None or not good.wrapper.selects_like(check.found.wrapper):
        return False
    # Only records that are read from the new markup can vouch for it.
    moved = any(_path_in_record(check.found, n, name) in paths for n in check.join.numbers)
    if moved and (check.join.share(name, is_same_value) or 0) == 1:
        return False
    return not paths.isdisjoint(_paths_passed_over(good, name))


def _path_in_record(found: Extraction, number: int, name: str) -> str | None:
    """Where a record of the first page has its value, from its item."""
    located, sources = found.located(0), found.documents[0].tree.sources
    if number >= len(located) or (node := located[number][1][name]) is None:
        return None
    return path_of(sources[node.index], sources[located[number][0].index])


def value_of_another_record(check: Comparison) -> Iterator[Verdict]:
    """On a page with no past: its own value is missing, and the selector has found a teaser's."""
    if check.markup_is_known or not check.found.wrapper.one_record:
        return
    for name, now in check.now.fields.items():
        before = check.before.fields.get(name)
        if not (before and (paths := set(now.paths) - set(before.paths))):
            continue
        if SUGGESTED.search(now.section) and not SUGGESTED.search(before.section):
            yield broken(f"`{name}` comes from under {quote(now.section)}.")
        # A text may well be in markup that held another text, as in a quotation.
        good = check.good if check.proven and check.new[name].kind == "amount" else None
        if good and not paths.isdisjoint(_paths_passed_over(good, name)):
            yield broken(f"`{name}` is read from where other pages have other prices.")


def _paths_passed_over(good: Extraction, name: str) -> set[str]:
    sources = good.documents[0].tree.sources
    taken: set[str] = set()
    others: set[str] = set()
    for item, nodes in good.located(0):
        for node in item.descendants():
            path = path_of(sources[node.index], sources[item.index]) if node.text else ""
            (taken if node is nodes[name] else others).add(path)
    return others - taken


def _unexplained_change(check: Comparison, name: str) -> tuple[str, str] | None:
    if not (values := check.join.values(name)):
        return None
    # Where the values change all the time, only numbers say anything by being near the old ones.
    moving = check.moves(f"values {name}")
    alike = is_close if moving or len(values) == 1 else is_same_value
    changed = [(was, now) for was, now in values if was != now and not alike(was, now)]
    if changed and len(changed) > (1 - CONFIRMED) * len(values):
        tree, olds = check.found.documents[0].tree, {was for was, _ in changed}
        shown = (node for node in tree.nodes if node.text in olds)
        struck = {node.text for node in shown if is_struck(tree.sources[node.index])}
        changed = [(was, now) for was, now in changed if was not in struck]
    if moving and not quantity_of(check.last[name].sample[0]) and len(check.new[name].distinct) > 1:
        return None
    return changed[0] if len(changed) > (1 - CONFIRMED) * len(values) else None


def stale_value(check: Comparison) -> Iterator[Verdict]:
    """A value whose own markup says that it does not hold."""
    for name, spec in check.found.wrapper.fields.items():
        before, now = check.before.fields.get(name), check.now.fields[name]
        # A field that has never had a value may be meant for the old price.
        if before is None or not (check.last[name].values or check.reference[name].values):
            continue
        asked = check.proven and ASKS_FOR_STRUCK.search((spec.css or "").partition(":not")[0])
        if now.struck and not before.struck and not asked:
            yield broken(f"`{name}` takes {quote(now.struck)}, which is struck out.")
        elif now.rival_price and not (before.rival_price or before.struck or asked):
            yield broken(f"`{name}` passes over a second price, {quote(now.rival_price)}.")
        if now.lazy and not before.lazy:
            yield broken(f"`{name}` takes {quote(now.lazy)}, which stands in for a lazy image.")
