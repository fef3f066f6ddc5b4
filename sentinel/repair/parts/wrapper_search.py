"""Searches for each part of a wrapper, and puts what is found together as the author wrote it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice
from math import prod

from sentinel.detect.filters import alternatives_in
from sentinel.detect.join import Join
from sentinel.extract import Document, extract_rows
from sentinel.extract.lists import members_of
from sentinel.extract.rows import column_of, locate
from sentinel.model import Candidate, Field, Wrapper
from sentinel.repair.confidence import SUREST, Cap, capped
from sentinel.repair.parts.plan import WHOLE_ITEM, Part, Plan, Scope, plain_wrapper
from sentinel.repair.parts.widen import holding_again, widened
from sentinel.repair.ranking import Ranked
from sentinel.repair.search import Search

RUNNERS_UP = 2
"""How many other findings of a later part are offered beside the best."""


class WrapperSearch:
    """One page, searched for all of a source's fields. Most wrappers are one part."""

    def __init__(self, plan: Plan, document: Document) -> None:
        self._plan, self._document = plan, document
        self._first = Search(plan.parts[0].target, document)

    @cached_property
    def _later(self) -> list[tuple[Part, Search]]:
        """Without the parts whose selectors still give the last good values."""
        parts = (part for part in self._plan.parts[1:] if not self._stands(part))
        return [(part, Search(part.target, self._document)) for part in parts]

    def _stands(self, part: Part) -> bool:
        old, fields = part.target.wrapper, part.target.fields.values()
        rows = extract_rows(old, self._document) if old else []
        return all(
            not field.pinned
            and [row[field.name] for row in rows if row[field.name]] == field.values
            for field in fields
        )

    @property
    def ranked(self) -> list[Ranked]:
        return self._first.ranked

    def fields_not_shown(self) -> list[str]:
        return self._first.fields_not_shown()

    def share_of(self, wrapper: Wrapper) -> float:
        """How much of the ranking's probability goes to what the wrapper finds."""
        return min(
            search.share_of(extract_rows(plain, self._document))
            for part, search in [(self._plan.parts[0], self._first), *self._later]
            for plain in [plain_wrapper(wrapper, part.scope, [*part.target.fields])]
        )

    def candidates(self) -> Iterator[Candidate]:
        """Best first, and not yet verified."""
        old, first = self._plan.wrapper, self._plan.parts[0]
        if old is None or first.target.wrapper == old:
            yield from self._first.candidates()
            return
        later = [
            [*islice(self._findings(part, search), 1 + RUNNERS_UP)] or [self._not_found(part)]
            for part, search in self._later
        ]
        best = [findings[0] for findings in later]
        for number, found in enumerate(self._findings(first, self._first)):
            yield _together(old, first.scope, [found, *best])
            for place, findings in enumerate(later if number == 0 else ()):
                for other in findings[1:]:
                    swapped = [*best[:place], other, *best[place + 1 :]]
                    yield _together(old, first.scope, [found, *swapped])

    def _not_found(self, part: Part) -> Candidate:
        reasons = tuple(f"`{name}` was not found." for name in part.target.fields)
        return Candidate(Wrapper("", {}), (), Cap.FLAWED.value, reasons)

    def _findings(self, part: Part, search: Search) -> Iterator[Candidate]:
        """The part's candidates, with fields as the whole wrapper needs them."""
        old = self._plan.wrapper
        assert old is not None
        if part.scope is Scope.LIST and (same := self._same_list(part, search, old)):
            yield same
            return
        if part.scope is Scope.LIST:
            yield from filter(None, (self._as_list(each, old) for each in search.candidates()))
        elif any(spec.many for name, spec in old.fields.items() if name in part.target.fields):
            yield from self._merged(search, old)
        else:
            yield from (_capped(*self._restored(each, search, old)) for each in search.candidates())

    def _merged(self, search: Search, old: Wrapper) -> list[Candidate]:
        """Rivals that took different members of one list are one candidate."""
        merged: dict[str, tuple[Candidate, bool]] = {}
        for plain in search.candidates():
            found, sure = self._restored(plain, search, old)
            rows = repr(extract_rows(found.wrapper, self._document))
            if rows in merged:
                first, sure = merged[rows]
                both = min(first.confidence + found.confidence, search.ceiling_of(plain), SUREST)
                found = replace(first, confidence=max(first.confidence, both))
            merged[rows] = found, sure
        return sorted((_capped(*each) for each in merged.values()), key=lambda c: -c.confidence)

    def _same_list(self, part: Part, search: Search, old: Wrapper) -> Candidate | None:
        ((name, field),) = part.target.fields.items()
        if field.pinned or not field.values:
            return None
        if not (plain := holding_again(search.page.index, field.spec, field.values)):
            return None
        wrapper = Wrapper("", {name: _like(plain, old.fields[name])})
        return Candidate(wrapper, (), SUREST, (f"`{name}`: it has the members that it had.",))

    def _restored(self, found: Candidate, search: Search, old: Wrapper) -> tuple[Candidate, bool]:
        """The candidate with the author's keys, and whether those surely fit."""
        fields, doubts = {}, []
        was = plain_wrapper(old, Scope.ITEMS, [*old.fields]).fields
        reasons = [each for each in found.reasons if f"`{WHOLE_ITEM}`" not in each]
        for name, spec in old.fields.items():
            if (plain := found.wrapper.fields.get(name)) is None:
                continue
            fields[name] = spec if plain == was[name] else _like(plain, spec)
            if spec.html and (plain.attr or plain.jsonld or plain.regex):
                doubts.append(f"`{name}` no longer has markup of its own.")
            if spec.many:
                located = locate(found.wrapper, self._document)
                fields[name], sure = widened(
                    search.page.index,
                    replace(fields[name], page=False),
                    replace(spec, page=False),
                    [(item, nodes[name]) for item, nodes in located],
                    self._known_lists(found, name, old),
                )
                fields[name] = replace(fields[name], page=spec.page)
                doubts += [f"The list `{name}` may lack members, or have others."] * (not sure)
        wrapper = replace(found.wrapper, fields=fields)
        return Candidate(wrapper, (), found.confidence, (*reasons, *doubts)), not doubts

    def _known_lists(self, found: Candidate, name: str, old: Wrapper) -> Mapping[int, str]:
        """The old lists of the records that are known by their other fields."""
        others = [
            n for n, spec in old.fields.items() if n in found.wrapper.fields and not spec.many
        ]
        rows, now = self._plan.rows, extract_rows(found.wrapper, self._document)
        before, after = ([{n: row[n] for n in others} for row in each] for each in (rows, now))
        join = Join(before, after)
        known = join.numbers if join.same_list else {}
        return {new: text for new, was in known.items() if (text := rows[was][name])}

    def _as_list(self, found: Candidate, old: Wrapper) -> Candidate | None:
        """A wrapper whose records are the members, as one field."""
        ((name, member),) = found.wrapper.fields.items()
        inner = alternatives_in(member.css) if member.css else [""]
        pairs = (f"{a} {b}".strip() for a in alternatives_in(found.wrapper.item) for b in inner)
        plain = Field(css=", ".join(pairs), attr=member.attr, regex=member.regex, many=True)
        ((_, text),) = column_of(plain, self._document, [self._document.tree.root])
        if members_of(text) != [record[name] for record in found.records]:
            return None
        reasons = tuple(each for each in found.reasons if f"`{name}`" in each)
        wrapper = Wrapper("", {name: _like(plain, old.fields[name])})
        return Candidate(wrapper, (), found.confidence, reasons)


def _capped(found: Candidate, sure: bool) -> Candidate:
    return found if sure else replace(found, confidence=capped(found.confidence, Cap.FLAWED))


def _like(plain: Field, old: Field) -> Field:
    """The new locator, with everything else as the author wrote it."""
    spec = plain.with_reading_of(old).with_rules_of(old)
    if old.html:
        return replace(spec, attr=None, jsonld=None, regex=old.regex)
    return replace(spec, regex=old.regex or spec.regex) if old.replace else spec


def _together(old: Wrapper, first: Scope, findings: list[Candidate]) -> Candidate:
    found = {name: spec for each in findings for name, spec in each.wrapper.fields.items()}
    fields = {name: found.get(name, spec) for name, spec in old.fields.items()}
    wrapper = replace(findings[0].wrapper if first is Scope.ITEMS else old, fields=fields)
    reasons = tuple(reason for each in findings for reason in each.reasons)
    return Candidate(wrapper, (), prod(each.confidence for each in findings), reasons)
