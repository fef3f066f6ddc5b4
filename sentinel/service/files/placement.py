"""Where in the config each new selector goes: once into what sources share, or into a source."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sentinel.config.includes import Table
from sentinel.config.toml.editor import Place, TomlText
from sentinel.config.toml.writer import written_field
from sentinel.model import Field, Format, Wrapper

Part = tuple[str, ...]
"""The keys of one part of a wrapper, such as ("item",) or ("fields", "price")."""
Parts = dict[Part, Any]

FIELDS = "fields"
MOST_FIXES_WEIGHED = 5
"""Each is compared with every source that shares the table. A rarer one cannot be the best."""


@dataclass(frozen=True)
class Member:
    """A source, with the tables that its settings come from."""

    layers: Sequence[Table]
    """Its own first."""
    written: Wrapper | None
    wanted: Wrapper
    may_change: bool
    """Whether its own table may be written to."""

    @cached_property
    def has(self) -> Parts:
        if self.written:
            return _parts_of(self.written)
        formats = (table.written["format"] for table in self.layers if "format" in table.written)
        return {("format",): next(formats, "html")}

    @cached_property
    def needs(self) -> Parts:
        return _parts_of(self.wanted)

    def owner_of(self, part: Part) -> Table | None:
        return _owner(self.layers, part) if part in self.has else None


def write_wrappers(members: Sequence[Member], text_of: Callable[[Path], TomlText]) -> None:
    """Give each source that may change its wanted wrapper, and no other source an unwanted one."""
    sharing: dict[Place, list[Member]] = defaultdict(list)
    for member in members:
        for table in member.layers[1:]:
            sharing[table.place].append(member)
    shared: dict[Place, Parts] = {}
    fixed: set[Place] = set()
    for place, users in sharing.items():
        table = next(each for each in users[0].layers if each.place == place)
        now = {p: v for m in users for p, v in m.has.items() if m.owner_of(p) is table}
        fix = _best_fix(table, now, users)
        for part, value in fix.items():
            _write(text_of(table.file), table, part, value, users[0].wanted.format)
        shared[place] = now | fix
        fixed |= {place} if fix else set()
    for member in members:
        is_affected = member.needs != member.has or any(t.place in fixed for t in member.layers)
        if member.may_change and is_affected:
            _write_own(member, shared, text_of(member.layers[0].file))


def _parts_of(wrapper: Wrapper) -> Parts:
    form = {"format": wrapper.format.name} | wrapper.format.to_dict()
    plain = form | {"item": wrapper.item, "next": wrapper.next}
    parts: Parts = {(key,): value for key, value in plain.items() if value}
    return parts | {(FIELDS, name): spec for name, spec in wrapper.fields.items()}


def _owner(layers: Sequence[Table], part: Part) -> Table | None:
    """The first table that writes this part. Only a preset's fields mix with a source's own."""
    if part[0] != FIELDS:
        return next((table for table in layers if part[0] in table.written), None)
    with_fields = [table for table in layers if FIELDS in table.written]
    mixed = [t for n, t in enumerate(with_fields) if not n or t.place[0] == "presets"]
    return next((table for table in mixed if part[1] in table.written[FIELDS]), None)


def _best_fix(table: Table, now: Parts, users: Sequence[Member]) -> Parts:
    """The one source's changes to a shared table that suit most. Two are never mixed."""

    def changes_for(member: Member) -> Iterator[tuple[Part, Any]]:
        for part, value in now.items():
            if member.owner_of(part) is table and member.needs.get(part, value) != value:
                yield part, member.needs[part]

    def gain(fix: Parts) -> int:
        return sum(
            (member.needs.get(part) == value) - (member.needs.get(part) == now[part])
            for member in users
            for part, value in fix.items()
        )

    def harms_none(fix: Parts) -> bool:
        return not any(
            member.owner_of(part) is table and member.needs.get(part) != value
            for member in users
            if not member.may_change
            for part, value in fix.items()
        )

    counts = Counter(tuple(changes_for(each)) for each in users if each.may_change)
    fixes = (dict(fix) for fix, _ in counts.most_common(MOST_FIXES_WEIGHED))
    return max([{}, *filter(harms_none, fixes)], key=gain)


def _write_own(member: Member, shared: Mapping[Place, Parts], text: TomlText) -> None:
    own, *others = member.layers
    needs, form = member.needs, member.wanted.format
    has_preset_fields = any(t.place[0] == "presets" and FIELDS in t.written for t in others)

    def inherited(part: Part) -> Any:
        is_replaced = part[0] == FIELDS and FIELDS in own.written and not has_preset_fields
        owner = None if is_replaced else _owner(others, part)
        return shared[owner.place].get(part) if owner else None

    def given(part: Part) -> Any:
        owner = member.owner_of(part)
        return member.has.get(part) if owner is None or owner is own else inherited(part)

    def is_repeat(part: Part) -> bool:
        return inherited(part) == needs[part] and not text.has_comment((*own.place, *part))

    parts = [*needs, *(part for part in member.has if part not in needs)]
    changed = [part for part in parts if given(part) != needs.get(part)]
    # A source's own fields take the place of all those of [defaults], or of the item's text.
    is_first = FIELDS not in own.written and not has_preset_fields
    if is_first and any(part[0] == FIELDS for part in changed):
        changed += [part for part in needs if part[0] == FIELDS]
    for part in parts:
        place, is_own = (*own.place, *part), member.owner_of(part) is own
        if part not in needs and part[0] == FIELDS and has_preset_fields and _owner(others, part):
            text.set(place, False)
        elif is_own and (part not in needs or is_repeat(part)):
            text.delete(place)
        elif part in changed and part in needs:
            _write(text, own, part, needs[part], form)
    if has_preset_fields:
        text.delete_if_empty((*own.place, FIELDS))


def _write(text: TomlText, table: Table, part: Part, value: Any, form: Format) -> None:
    place = (*table.place, *part)
    if isinstance(value, Field):
        before = table.written.get(FIELDS, {}).get(part[1])
        value = written_field(value, form, before)
    text.set(place, value)
