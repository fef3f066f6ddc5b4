"""Merges a person's edit of a wrapper with the repairs that were made since they last wrote it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sentinel.errors import WrapperError
from sentinel.extract import parse_wrapper
from sentinel.model import Field, Wrapper

FRAME_PARTS = ("item", "next", "format")
"""The parts of a wrapper that say which records there are."""


@dataclass(frozen=True)
class Repairs:
    """What a source's history says of the selectors that are out of date."""

    replaced: Sequence[Wrapper] = ()
    """The versions that a repair, a person or the return of an earlier layout has ended."""
    newest: Wrapper | None = None
    """The last version that was not made by an edit of the settings."""


@dataclass(frozen=True)
class Merge:
    """The wrapper after an edit, and how much of it is the person's own word."""

    wrapper: Wrapper
    written: Wrapper
    kept: Mapping[str, str]
    """The fields that must still give what they gave, each with the name that it had."""
    moved: Mapping[str, str]
    """Likewise, those that the person has pointed elsewhere."""
    other_records: bool
    """Whether the person has changed which records there are."""
    goes_back: bool
    """Whether the edit returns to selectors that were replaced, as reverting a sync does."""


def merge(
    before: Wrapper, written: Wrapper, in_use: Wrapper, repairs: Repairs, *, may_go_back: bool
) -> Merge:
    """What the edit from `before` to `written` makes of the wrapper in use.

    Selectors that were replaced are never trusted again. With `may_go_back` they are tried, and
    else they stand for what replaced them.
    """
    names = _former_names(before, written, in_use)
    goes_back = any(_returns_to(old, before, written, in_use, names) for old in repairs.replaced)
    meant = written
    if goes_back and not may_go_back:
        meant = _brought_up_to_date(before, written, repairs.newest or in_use, in_use, names)
    if not may_go_back:
        meant = _with_restored_fields(before, meant, repairs, names)
    wrapper = _merged(before, meant, in_use, names)
    if wrapper not in (written, in_use) and not _is_valid(wrapper):
        wrapper = written
    is_trusted = not (goes_back and may_go_back)
    known = {
        name: was for name in wrapper.fields if (was := names.get(name, name)) in in_use.fields
    }
    moved = {
        name: was
        for name, was in known.items()
        if is_trusted
        and not wrapper.fields[name].is_where(in_use.fields[was])
        and not (was in before.fields and wrapper.fields[name].is_where(before.fields[was]))
    }
    kept = {name: was for name, was in known.items() if name not in moved}
    other_records = is_trusted and bool(_changed_parts(before, wrapper, in_use))
    return Merge(wrapper, written, kept, moved, other_records, goes_back)


def carried_over(edit: Merge, in_use: Wrapper, other: Wrapper) -> Wrapper:
    """Another wrapper of the source, with the same fields added, removed and renamed."""
    fields = {
        name: other.fields[was].with_changes(in_use.fields[was], spec)
        if (was := edit.kept.get(name)) and was in other.fields
        else spec
        for name, spec in edit.wrapper.fields.items()
    }
    return replace(other, fields=fields)


def _former_names(before: Wrapper, written: Wrapper, in_use: Wrapper) -> dict[str, str]:
    """For each renamed field, its old name: that of a field which has gone from the same place."""
    gone = {old: n for n, old in enumerate(before.fields) if old not in written.fields}
    names: dict[str, str] = {}
    for position, (name, spec) in enumerate(written.fields.items()):
        if name in before.fields or name in in_use.fields:
            continue
        # Where a repair has swapped two columns, only its position says which one is meant.
        alike = [
            (abs(gone[old] - position), wrapper is not before, was != spec, old)
            for wrapper in (before, in_use)
            for old in gone
            if (was := wrapper.fields.get(old)) and was.is_where(spec) and was.attr == spec.attr
        ]
        if alike:
            names[name] = min(alike)[-1]
            del gone[names[name]]
    return names


def _changed_parts(before: Wrapper, written: Wrapper, in_use: Wrapper) -> list[str]:
    """Those that were edited, and not merely to what is in use."""
    return [
        part
        for part in FRAME_PARTS
        if getattr(written, part) not in (getattr(before, part), getattr(in_use, part))
    ]


def _changed_places(before: Wrapper, written: Wrapper, names: Mapping[str, str]) -> dict[str, str]:
    return {
        name: was
        for name, spec in written.fields.items()
        if (was := names.get(name, name)) in before.fields and not spec.is_where(before.fields[was])
    }


def _returns_to(
    old: Wrapper, before: Wrapper, written: Wrapper, in_use: Wrapper, names: Mapping[str, str]
) -> bool:
    """Whether the edit brings other selectors than those in use, and all of them are `old`'s."""

    def is_as_in(wrapper: Wrapper, name: str, was: str) -> bool:
        return was in wrapper.fields and written.fields[name].is_where(wrapper.fields[was])

    parts = _changed_parts(before, written, in_use)
    places = [
        each
        for each in _changed_places(before, written, names).items()
        if not is_as_in(in_use, *each)
    ]
    return (
        bool(parts or places)
        and all(getattr(written, part) == getattr(old, part) for part in parts)
        and all(is_as_in(old, *each) for each in places)
    )


def _brought_up_to_date(
    before: Wrapper, written: Wrapper, repaired: Wrapper, in_use: Wrapper, names: Mapping[str, str]
) -> Wrapper:
    """`written`, with the repaired selectors in place of those that it has gone back to."""
    fields = dict(written.fields)
    for name, was in _changed_places(before, written, names).items():
        if spec := repaired.fields.get(was) or in_use.fields.get(was):
            own = written.fields[name]
            fields[name] = spec.with_reading_of(own).with_rules_of(own)
    parts = {part: getattr(repaired, part) for part in _changed_parts(before, written, in_use)}
    return replace(written, fields=fields, **parts)


def _with_restored_fields(
    before: Wrapper, written: Wrapper, repairs: Repairs, names: Mapping[str, str]
) -> Wrapper:
    """A field that is put back as it stood before a repair comes back repaired."""
    fields = dict(written.fields)
    for name, repaired in repairs.newest.fields.items() if repairs.newest else ():
        if (spec := fields.get(name)) and names.get(name, name) not in before.fields:
            earlier = (old.fields[name] for old in repairs.replaced if name in old.fields)
            if old := next((each for each in earlier if each.is_where(spec)), None):
                fields[name] = repaired.with_changes(old, spec)
    return replace(written, fields=fields)


def _merged(
    before: Wrapper, written: Wrapper, in_use: Wrapper, names: Mapping[str, str]
) -> Wrapper:
    fields: dict[str, Field] = {}
    for name, spec in written.fields.items():
        was = names.get(name, name)
        old, now = before.fields.get(was), in_use.fields.get(was)
        if old and now and spec.is_where(old):
            fields[name] = now.with_changes(old, spec)
        elif spec != old or name != was:
            fields[name] = spec
    # Those that were added in the editor.
    fields |= {n: f for n, f in in_use.fields.items() if n not in (*before.fields, *fields)}
    shared = [name for name in written.fields if name in before.fields]
    is_reordered = shared != [name for name in before.fields if name in written.fields]
    if fields.keys() == in_use.fields.keys() and not is_reordered:
        fields = {name: fields[name] for name in in_use.fields}
    parts = {part: getattr(written, part) for part in _changed_parts(before, written, in_use)}
    return replace(in_use, fields=fields, **parts)


def _is_valid(wrapper: Wrapper) -> bool:
    """A repaired locator may not suit an edited key, as `jsonld` does not suit `attr`."""
    try:
        return parse_wrapper(wrapper.to_dict()).has_fields_of(wrapper)
    except WrapperError:
        return False
