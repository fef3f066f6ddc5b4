"""Do a field's values look as they did?"""

import re
from collections.abc import Callable, Iterator

from sentinel.detect.comparison import Comparison
from sentinel.detect.field_profile import Profile
from sentinel.detect.rules.signals import broken, doubtful, quote
from sentinel.model import Health, Verdict

KIND_NAMES = {"date": "dates", "amount": "prices", "link": "links"}
FILL_NOISE = 0.2
"""By how much the share of filled values moves with the records alone."""
FEWEST_ALIKE = 8
"""In a shorter list, a few words may all be the same by chance."""
FEWEST_ON_A_PAGE = 3
"""Fewer records do not show what their page is like."""
LABEL = re.compile(r"[^\d:]{2,30}:")
MOJIBAKE = re.compile("[ÃÂÐÑ][\x80-\xbf]|â€")


def unlike_values(check: Comparison) -> Iterator[Verdict]:
    for name in check.names:
        new, old = check.new[name], check.reference[name]
        if (
            new.is_counter
            and not old.is_counter
            and len(old.values) > 3
            and not check.is_named(name)
        ):
            yield broken(f"`{name}` now counts the rows, where it had {quote(old.sample[0])}.")
        signals = _field_signals(name, new, old, check.last[name])
        # In its usual place and under its usual name, an unusual value is just news.
        trusted = check.is_trusted(name) and new.fill > check.last[name].fill - FILL_NOISE
        for signal in signals:
            if signal.health is Health.BROKEN or not (trusted or _is_settled(check, name)):
                yield signal


def _is_settled(check: Comparison, name: str) -> bool:
    """Whether the last good values were unusual too, and these are like them in the same markup."""
    new, last, reference = check.new[name], check.last[name], check.reference[name]
    if not (check.proven and check.markup_is_known) or any(_field_signals(name, new, last, last)):
        return False
    return any(_field_signals(name, last, reference, last))


def unlike_later_page(check: Comparison) -> Iterator[Verdict]:
    """One page in another layout would be lost in the average over all pages."""
    first, *later = check.found.pages
    for name in check.names if later else ():
        usual = Profile(first, name)
        for number, rows in enumerate(later, 2):
            new = Profile(rows, name)
            faults = _faults(name, new, usual) if len(rows) >= FEWEST_ON_A_PAGE else []
            if faults and not _was_so_before(check, name, new, usual):
                yield from (broken(f"On page {number}: {reason}") for reason in faults)


def _faults(name: str, new: Profile, usual: Profile) -> list[str]:
    signals = _field_signals(name, new, usual, usual)
    return [signal.reasons[0] for signal in signals if signal.health is Health.BROKEN]


def _was_so_before(check: Comparison, name: str, new: Profile, usual: Profile) -> bool:
    """Whether the last good rows had such a page too, as after a person said that it is fine."""
    rows, count = check.baseline.rows, check.baseline.counts[-1]
    sizes = {len(rows) * len(page) // count for page in check.found.pages}
    # Pages need not be of one size, and records move on from page to page.
    stretches = (
        Profile(rows[start : start + size], name)
        for size in {max(FEWEST_ON_A_PAGE, each) for each in sizes}
        for start in range(len(rows) - size, -1, -max(1, size // 2))
    )
    odd = (each for each in stretches if _faults(name, each, usual))
    return check.proven and any(not _faults(name, new, each) for each in odd)


def swapped_fields(check: Comparison) -> Iterator[Verdict]:
    """A field that the page does not name, and whose values are those of another field."""
    last = check.last
    for name, profile in check.new.items():
        if not profile.values or profile.share_known_to(last[name]) > 0.5 or check.is_named(name):
            continue
        # A candidate under the field's old header is right, whatever the values were yesterday.
        before = check.before.fields.get(name)
        if before and before.label and before.label == check.now.fields[name].label:
            continue
        for other, known in last.items():
            if other == name or not known.values or not last[name].values:
                continue
            telling = len(profile.distinct) > 2 and profile.length > 4 and profile.kind == "text"
            if profile.share_known_to(known) > 0.5 and last[name].share_known_to(known) < 0.2:
                signal = broken if telling else doubtful
                yield signal(f"`{name}` has the values that `{other}` had.")
            elif len(profile.words & known.words) > 2 + 2 * len(profile.words & last[name].words):
                yield doubtful(f"`{name}` reads more like `{other}` than like itself.")


def _field_signals(name: str, new: Profile, reference: Profile, last: Profile) -> Iterator[Verdict]:
    """`reference` does not move with the page, so a slow slide is caught as a sudden one is."""
    yield from _fill_signals(name, new, reference, last)
    old = reference if reference.values else last
    if not new.values or not old.values or new.distinct <= old.distinct:
        return
    example = next((v for v in new.sample if v not in old.distinct), new.sample[0])
    change = f"{quote(example)} where it had {quote(old.sample[0])}"
    if old.kind in KIND_NAMES and old.kind and new.share_of_kind(old.kind) < 0.7:
        # A date in a format that is not recognised still has a date's digits.
        gone = new.share_of_kind(old.kind) < 0.5 and not _same_numbers(new, old)
        signal = broken if gone else doubtful
        yield signal(f"`{name}` no longer holds {KIND_NAMES[old.kind]}: {change}.")
    elif old.kind == "text" and new.kind in ("date", "link") and len(old.sample) > 2:
        signal = broken if old.digit_share < 0.2 else doubtful
        yield signal(f"`{name}` now holds {KIND_NAMES[new.kind]}: {change}.")
    elif old.kind == "link":
        if old.link_forms.isdisjoint(new.link_forms):
            yield doubtful(f"`{name}` has links of another form: {change}.")
    elif old.kind not in KIND_NAMES:
        yield from _text_signals(name, new, old, change)
    if (
        len(new.values) >= (FEWEST_ALIKE if new.kind == "text" else 4)
        and len(new.distinct) == 1
        # A day's batch has one date.
        and new.kind != "date"
        and len(last.distinct) > 0.8 * len(last.values) > 3
    ):
        yield broken(f"`{name}` is {quote(example)} in every record.")
    if _share(MOJIBAKE.search, new) > 0.2 and not _share(MOJIBAKE.search, old):
        yield broken(
            f"`{name}` has garbled letters: {change}. Set `encoding` if the page's is wrong."
        )


def _share(test: Callable[[str], object], profile: Profile) -> float:
    return sum(bool(test(value)) for value in profile.sample) / len(profile.sample)


def _same_numbers(new: Profile, old: Profile) -> bool:
    """Whether the values could be the old kind in a format that `kind_of` does not know."""
    if old.kind == "amount":
        return all(re.fullmatch(r"\D{0,6}\d[\d,. ]*[.,]\d\d\D{0,6}", v) for v in new.sample)
    return False


def _fill_signals(name: str, new: Profile, reference: Profile, last: Profile) -> Iterator[Verdict]:
    missing = new.count - new.filled
    reason = f"`{name}` is empty in {missing} of {new.count} records"
    if reference.fill >= 0.9 and new.fill < 0.5:
        certain = not new.values or (
            new.fill < 0.15 and reference.count >= 8 and reference.fill == 1
        )
        yield (broken if certain else doubtful)(f"{reason}; it used to be filled.")
    elif missing and (
        new.fill < last.fill - FILL_NOISE or last.fill == 1 or new.fill == 0 < last.fill
    ):
        yield doubtful(f"{reason}, more than before.")


def _text_signals(name: str, new: Profile, old: Profile, change: str) -> Iterator[Verdict]:
    ratio = (new.length + 2) / (old.length + 2)
    reshaped = old.regular and new.share_shaped_like(old) < 0.5
    digits_moved = abs(new.digit_share - old.digit_share)
    was_number = old.digit_share == 1 and len(old.sample) > 2
    new_opening = len(new.prefix) > len(old.prefix) + 2 or (
        _share(LABEL.match, new) == 1 and not _share(LABEL.match, old)
    )
    if reshaped and (digits_moved > 0.6 or (was_number and new.digit_share < 0.75 and new.regular)):
        yield broken(f"`{name}` holds another sort of value: {change}.")
    elif LABEL.match(new.prefix) and not any(v.startswith(new.prefix) for v in old.sample):
        yield broken(f"A label is now part of `{name}`: {change}.")
    elif reshaped or digits_moved > 0.25 or new_opening:
        yield doubtful(f"`{name}` has values of another shape: {change}.")
    elif not 0.55 < ratio < 1.8:
        yield doubtful(
            f"`{name}` has much {'longer' if ratio > 1 else 'shorter'} values: {change}."
        )
