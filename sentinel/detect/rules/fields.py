"""Signs of a break. Each is a verdict with one reason."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from sentinel.detect.field_profile import Profile
from sentinel.detect.no_data import reads_as_notice
from sentinel.model import Baseline, Frame, Health, Row, Verdict

KIND_NAMES = {"date": "dates", "amount": "prices", "link": "links"}
LABEL = re.compile(r"[^\d:]{2,30}:")
MOJIBAKE = re.compile("[ÃÂÐÑ][\x80-\xbf]|â€")
PLACEHOLDER = re.compile(
    r"\{\{.*\}\}|\$\{.*\}|undefined|null|NaN|\[object Object\]|(?i:loading\W*)"
)


def broken(reason: str) -> Verdict:
    return Verdict(Health.BROKEN, (reason,))


def doubtful(reason: str) -> Verdict:
    return Verdict(Health.DOUBTFUL, (reason,))


def quote(value: str) -> str:
    return f'"{value if len(value) <= 60 else value[:59] + "…"}"'


def row_signals(rows: Sequence[Row], baseline: Baseline, frame: Frame) -> Iterator[Verdict]:
    count, last = len(rows), baseline.counts[-1]
    if count < min(baseline.counts) * 0.6 or count > max(baseline.counts) * 1.6:
        yield doubtful(f"The number of records went from {last} to {count}.")
    repeats, usual = _repeats(rows), _repeats(baseline.rows)
    if len(repeats) > 1 and min(repeats) > 1 and min(usual, default=1) == 1:
        yield broken("Every record appears more than once.")
    elif len(repeats) / count < len(usual) / max(1, len(baseline.rows)) - 0.2:
        yield doubtful("Many records appear more than once.")
    first = next(filter(None, rows[0].values()))
    if count == 1 and rows[0] not in baseline.rows and reads_as_notice(first) and last > 1:
        yield broken(f"The only record reads like a notice: {quote(first)}.")
    if _share_in(frame, rows) > 0.8 and _share_in(frame, baseline.reference) < 0.2:
        yield broken("The values are text that every page of the site has, such as a menu.")


def _repeats(rows: Sequence[Row]) -> list[int]:
    return list(Counter(tuple(row.values()) for row in rows).values())


def _share_in(frame: Frame, rows: Sequence[Row]) -> float:
    if not frame.texts or not rows:
        return 0.0
    return sum(not frame.texts.isdisjoint(row.values()) for row in rows) / len(rows)


def field_signals(name: str, new: Profile, reference: Profile, last: Profile) -> Iterator[Verdict]:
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
        len(new.values) > 3
        and len(new.distinct) == 1
        and len(last.distinct) > 0.8 * len(last.values) > 3
    ):
        yield broken(f"`{name}` is {quote(example)} in every record.")
    if new.is_counter and not old.is_counter and len(old.values) > 3:
        yield broken(f"`{name}` now counts the rows: {change}.")
    if _share(PLACEHOLDER.fullmatch, new) > 0.3 + _share(PLACEHOLDER.fullmatch, old):
        yield broken(f"`{name}` holds placeholders that a script should have filled: {change}.")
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
    missing = new.count - len(new.values)
    reason = f"`{name}` is empty in {missing} of {new.count} records"
    if reference.fill >= 0.9 and new.fill < 0.5:
        certain = not new.values or (
            new.fill < 0.15 and reference.count >= 8 and reference.fill == 1
        )
        yield (broken if certain else doubtful)(f"{reason}; it used to be filled.")
    elif missing and (new.fill < last.fill - 0.2 or last.fill == 1 or new.fill == 0 < last.fill):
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


def loss_signals(
    rows: Sequence[Row], reference: Sequence[Row], full: Iterable[str]
) -> Iterator[Verdict]:
    """Records that are still there, but have lost a field that was `full`: filled in all."""
    for name in full:
        if all(row[name] for row in rows):
            continue
        known = {rest_of(row, name) for row in reference}
        again = [row for row in rows if rest_of(row, name) in known]
        lost = sum(not row[name] for row in again)
        if lost >= 3 and lost > 0.4 * len(again):
            yield broken(f"{lost} records that had `{name}` are still there without it.")


def rest_of(row: Row, name: str) -> tuple[str | None, ...]:
    return tuple(row[other] for other in sorted(row) if other != name)


def swap_signals(new: Mapping[str, Profile], last: Mapping[str, Profile]) -> Iterator[Verdict]:
    """A field whose values are those of another field."""
    for name, profile in new.items():
        if not profile.values or profile.share_known_to(last[name]) > 0.5:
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
