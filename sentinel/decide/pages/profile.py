"""The baseline of a source of many pages, called its profile: what all good pages have shown.

Its rows are those of one page, the source's good page. Its reference rows and its layouts come
from all. Each page has a baseline of its own as well.
"""

from collections.abc import Sequence
from dataclasses import replace

from sentinel.detect.baseline import REMEMBERED_CONTEXTS, REMEMBERED_LAYOUTS
from sentinel.detect.comparison import MOVES
from sentinel.detect.field_profile import SAMPLE, Profile
from sentinel.detect.partial import part_of_baseline
from sentinel.detect.phrases import wording_of
from sentinel.detect.value_types import kind_of, shape_of
from sentinel.model import Baseline, Context, Row
from sentinel.sampling import evenly

ROWS_OF_ONE_PAGE = 6
"""So that the reference rows come from several pages, even where each is a long list."""


def restarted(profile: Baseline | None, page: Baseline) -> Baseline:
    """The profile after a repair or a person's word on this page. Earlier layouts stay known."""
    fresh = replace(page, reference=tuple(evenly(page.rows, ROWS_OF_ONE_PAGE)), movement={})
    if profile is None or not page.wrapper.has_fields_of(profile.wrapper):
        return replace(fresh, contexts=page.contexts[:1])
    earlier = (each for each in profile.contexts if not each.is_for(page.wrapper))
    return replace(
        fresh,
        contexts=(page.contexts[0], *earlier)[:REMEMBERED_CONTEXTS],
        layouts=_layouts(profile, page),
        movement=profile.movement,
    )


def widened(profile: Baseline, page: Baseline) -> Baseline:
    """The profile with what one more verified page shows. Its size is bounded."""
    now = page.contexts[0]
    before = next((each for each in profile.contexts if each.is_for(page.wrapper)), now)
    # A label that differs between good pages says nothing of what the field means.
    varying = {
        f"label {name}": MOVES
        for name, field in now.fields.items()
        if "" != wording_of(field.label) != wording_of(before.fields[name].label) != ""
    }
    contexts = [_with_marks(each, now) if each is before else each for each in profile.contexts]
    contexts += [now] if before is now and len(contexts) < REMEMBERED_CONTEXTS else []
    return replace(
        profile,
        reference=_reference(profile.reference, evenly(page.rows, ROWS_OF_ONE_PAGE)),
        layouts=_layouts(profile, page),
        contexts=tuple(contexts),
        movement={**profile.movement, **varying},
    )


def vouched_for(profile: Baseline, page: Baseline) -> Baseline:
    """The profile after a person's word on one odd page, whose values other pages may have too."""
    wider = widened(profile, page)
    rows = (row for row in evenly(page.rows, ROWS_OF_ONE_PAGE) if row not in wider.reference)
    reference = (*wider.reference, *rows)
    return replace(wider, reference=(*reference[:SAMPLE], *reference[SAMPLE:][-SAMPLE:]))


def seen_elsewhere(row: Row, usual: Sequence[Row], profile: Baseline) -> Row:
    """The row's values that are not of the `usual` kind, and that another good page has had.

    Such are a blank, "Sold out" for a price, and a range of prices whatever its numbers.
    """

    def form(value: str | None) -> str | None:
        return shape_of(value) if value and any(map(str.isdigit, value)) else value or None

    def is_unusual(name: str, value: str | None) -> bool:
        kinds = Profile(usual, name).kinds.most_common(1)
        return bool(kinds) and not (value and kind_of(value) == kinds[0][0])

    return {
        name: value
        for name, value in row.items()
        if is_unusual(name, value)
        and any(form(other.get(name)) == form(value) for other in profile.reference)
    }


def with_profile(own: Baseline, profile: Baseline | None) -> Baseline:
    """A page's baseline, with the markup and the values that the other pages have shown."""
    if profile is None or not own.wrapper.has_fields_of(profile.wrapper):
        return own
    others = profile.reference if _is_typical(own.rows, profile.reference) else ()
    return replace(
        own, reference=(*own.reference, *others), layouts=(*profile.layouts, *own.layouts)
    )


def known_profile(profile: Baseline | None, edited: Baseline) -> Baseline | None:
    """The profile of just those fields that a page still knows after an edit."""
    names = {name: name for name in edited.wrapper.fields}
    if profile is None or not names.keys() <= profile.wrapper.fields.keys():
        return None
    return part_of_baseline(replace(profile, edit=None), names)


def as_borne_out(edited: Baseline, profile: Baseline | None) -> Baseline:
    """Once an edited selector has worked on another page, this one may just lack the value."""
    if edited.edit and profile and not profile.edit:
        return replace(edited, edit=replace(edited.edit, moved=()))
    return edited


def _layouts(profile: Baseline, page: Baseline) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*profile.layouts, *page.layouts)))[-REMEMBERED_LAYOUTS:]


def _reference(reference: tuple[Row, ...], rows: Sequence[Row]) -> tuple[Row, ...]:
    """The first rows, and later any that shows for the first time that a field can be empty."""
    for row in rows:
        blanks = (name for name, value in row.items() if not value)
        is_news = any(all(known.get(name) for known in reference) for name in blanks)
        if is_news or (len(reference) < SAMPLE and row not in reference):
            reference = (*reference, row)
    return reference


def _with_marks(context: Context, other: Context) -> Context:
    """A struck-out value that one page has published is no alarm on the next."""
    fields = {
        name: replace(field, struck=field.struck or other.fields[name].struck)
        for name, field in context.fields.items()
    }
    return replace(context, fields=fields)


def _is_typical(rows: Sequence[Row], reference: Sequence[Row]) -> bool:
    """A page that has always been unlike the others is not measured by them."""
    for name in rows[0] if rows else ():
        own, usual = Profile(rows, name), Profile(reference, name)
        if not own.values or (usual.values and own.kind != usual.kind):
            return False
    return True
