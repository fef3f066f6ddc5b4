"""One extraction beside what is known of its source. Every rule reads from this."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from sentinel.detect.agreement import is_same_value
from sentinel.detect.field_profile import Profile
from sentinel.detect.join import Join
from sentinel.detect.phrases import NUMBER
from sentinel.extract import Document
from sentinel.extract.extraction import Extraction
from sentinel.model import Baseline, Context, Frame, Policy, Row

CONFIRMED = 0.6
"""The share of known records that must keep their value. Some change on any day."""
MOVES = 1.5
"""The movement from which a change is ordinary on a source: two changes, not long apart."""
STEADY_CHECKS = 4
"""How many good checks without a change show that something stands still."""
KEPT_FRAME = 0.75
"""The share of the text around the data whose return shows that there was no redesign."""
POSITIONAL = re.compile(r"^(?:(?:td|th|div|span|p|li|dd|dl|tr|table|tbody)(?: |$))+$")
"""A path of elements that say nothing about what they hold."""


class Comparison:
    """`load_good_page` is called only by a rule that has seen something unusual."""

    def __init__(
        self,
        found: Extraction,
        baseline: Baseline,
        policy: Policy,
        frame: Frame,
        load_good_page: Callable[[], Document | None] = lambda: None,
    ) -> None:
        self.found = found
        self.baseline = baseline
        self.policy = policy
        self.frame = frame
        self._load_good_page = load_good_page
        own = context_of(baseline, found)
        self.proven = own is not None
        """Whether this wrapper has given good records before. If not, it is a candidate."""
        self.before = own or next(iter(baseline.contexts), Context(baseline.wrapper))
        self.now = found.context
        self.names = list(found.wrapper.fields)

    @cached_property
    def join(self) -> Join:
        page = next(iter(self.baseline.contexts), self.before).page
        title = f"{page.title} {page.heading}"
        return Join(self.baseline.rows, self.found.rows, self.policy.key, title)

    @cached_property
    def new(self) -> dict[str, Profile]:
        return self._profiles_of(self.found.rows)

    @cached_property
    def last(self) -> dict[str, Profile]:
        known = self.join.profiles
        return {name: known.get(name) or Profile(self.baseline.rows, name) for name in self.names}

    @cached_property
    def reference(self) -> dict[str, Profile]:
        return self._profiles_of(self.baseline.reference)

    def _profiles_of(self, rows: Sequence[Row]) -> dict[str, Profile]:
        if tuple(rows) == self.baseline.rows:
            return self.last
        return {name: Profile(rows, name) for name in self.names}

    @cached_property
    def good(self) -> Extraction | None:
        """The last good page, as the wrapper of that time read it."""
        document = self._load_good_page()
        return Extraction(self.baseline.wrapper, [document]) if document else None

    @cached_property
    def good_texts(self) -> set[str]:
        """The last good page's text outside its records."""
        return texts_outside(self.good) if self.good else set()

    @cached_property
    def frame_is_kept(self) -> bool:
        old, new = (
            {NUMBER.sub("", text) for text in texts - {each.title, each.heading, *sections}}
            for texts, each, sections in (
                (self.good_texts, self.before.page, ()),
                (texts_outside(self.found), self.now.page, self.now.sections),
            )
        )
        return len(old & new) >= max(1, KEPT_FRAME * min(len(old), len(new)))

    @cached_property
    def markup_is_known(self) -> bool:
        return self.found.layout.issubset(self.baseline.layouts)

    @cached_property
    def is_in_place(self) -> bool:
        """Whether a proven wrapper's items are in the same elements as before."""
        old, new = (
            {place.rpartition(" ")[0] for place in context.places}
            for context in (self.before, self.now)
        )
        return self.proven and new <= old

    def is_named(self, name: str) -> bool:
        """Whether the page says what the field is, as it did before: by a label or a class."""
        old, new, specs = (
            self.before.fields.get(name),
            self.now.fields[name],
            self.found.wrapper.fields,
        )
        if not (self.proven and old):
            return False
        rivals = (n for n in self.names if n != name and specs[n].attr == specs[name].attr)
        others = {path for n in rivals for path in self.now.fields[n].paths}
        by_name = all(path not in others and not POSITIONAL.search(path) for path in new.paths)
        same_place = not old.paths or set(new.paths) <= set(old.paths) or self.markup_is_known
        if "" in new.paths:
            same_place = self.markup_is_known or set(self.now.places) <= set(self.before.places)
        return bool(old.label and new.label) or (by_name and same_place)

    def is_confirmed(self, name: str) -> bool:
        """Whether known records have kept their values of this field."""
        return (self.join.share(name, is_same_value) or 0) >= CONFIRMED

    def is_trusted(self, name: str) -> bool:
        """Whether the field's selector works in an unchanged context, so that it stands."""
        in_place = self.proven and (self.markup_is_known or self.is_in_place)
        return in_place and (self.is_named(name) or self.is_confirmed(name))

    def moves(self, aspect: str) -> bool:
        return self.baseline.movement.get(aspect, 0) >= MOVES

    def is_steady(self, aspect: str) -> bool:
        return len(self.baseline.counts) >= STEADY_CHECKS and aspect not in self.baseline.movement


def context_of(baseline: Baseline, found: Extraction) -> Context | None:
    """The context in which this wrapper last gave good records."""
    return next((each for each in baseline.contexts if each.is_for(found.wrapper)), None)


def texts_outside(found: Extraction) -> set[str]:
    """The first page's text nodes that are part of no record."""
    tree = found.documents[0].tree
    inside = inside_records(found)
    return {tree.text[start:end] for start, end, parent in tree.runs if not inside[parent.index]}


def inside_records(found: Extraction, page: int = 0) -> bytearray:
    """For each node of a page's tree, whether it is part of a record."""
    inside = bytearray(len(found.documents[page].tree.nodes))
    for item, nodes in found.located(page):
        for node in filter(None, [*nodes.values(), None if found.wrapper.one_record else item]):
            inside[node.index : node.stop] = b"\1" * (node.stop - node.index)
    for _, node in found.members(page):
        inside[node.index : node.stop] = b"\1" * (node.stop - node.index)
    return inside
