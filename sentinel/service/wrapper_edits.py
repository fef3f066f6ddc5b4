"""What an edit of a source's wrapper does to its versions and its baselines."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import pairwise

from sqlalchemy import Connection

from sentinel.config import Source
from sentinel.detect.partial import part_of_baseline
from sentinel.model import Baseline, Edit, Wrapper
from sentinel.service.wrapper_merge import FRAME_PARTS, Merge, Repairs, carried_over, merge
from sentinel.store.queries import baselines, sources, wrapper_versions
from sentinel.store.schema import Author, StoredSource, StoredVersion

OF_SETTINGS = (Author.CONFIG, Author.API)
MENDS = (Author.REPAIR, Author.REVIEW, Author.EDIT)
LAYOUT_IS_BACK = "The page is back in the layout of version {}."


def merged_with(db: Connection, source: StoredSource, in_use: Wrapper, settings: Source) -> Merge:
    """What it would mean if the source now had these settings. Nothing is stored."""
    before, written = source.declaration.wrapper, settings.wrapper
    assert written is not None
    if before and (lacking := settings.policy.lacked_by(in_use)):
        # A field that the editor or a rollback took out is added again once a setting names it.
        others = {n: spec for n, spec in before.fields.items() if n not in lacking}
        before = replace(before, fields=others)
    has_past = source.wrapper_version != 1 and written not in (before, in_use)
    repairs = _repairs(wrapper_versions.history(db, source.id), in_use) if has_past else Repairs()
    # Old selectors may be just what a broken source needs, or what its maker has previewed.
    may_go_back = bool(source.trouble and source.trouble.breaks) or not (before or settings.trusted)
    return merge(before or in_use, written, in_use, repairs, may_go_back=may_go_back)


def switch_to(
    db: Connection, source: StoredSource, in_use: Wrapper, edit: Merge, version: int
) -> None:
    """Make the merged wrapper current, and keep what is known of the fields left in place."""
    carried = (carried_over(edit, in_use, other) for other in source.rejected)
    rejected = tuple(other for other in carried if not other.selects_like(edit.wrapper))
    sources.switch_wrapper(db, source.id, version, (), rejected)
    baselines.rewrite(db, source.id, partial(_after_edit, in_use=in_use, edit=edit))


def make_current(
    db: Connection, source: StoredSource, in_use: Wrapper, now: datetime
) -> StoredSource:
    """Where an earlier version is in use, add a copy: an edit drops the earlier versions."""
    number = source.published_version
    if source.wrapper_version is None or number not in source.earlier_versions:
        return source
    why = LAYOUT_IS_BACK.format(number)
    version = wrapper_versions.add(db, source.id, in_use, Author.REPAIR, (why,), now)
    earlier = (source.wrapper_version, *(n for n in source.earlier_versions if n != number))
    sources.switch_wrapper(db, source.id, version, earlier, source.rejected)
    return source.model_copy(update={"wrapper_version": version, "earlier_versions": earlier})


def trust_on_other_page(db: Connection, source: StoredSource) -> None:
    """Selectors that have just broken must still give values like their old ones."""
    if source.trouble and source.trouble.breaks:
        baselines.rewrite(db, source.id, _with_other_records)
    else:
        baselines.forget(db, source.id)
    sources.forget_earlier_versions(db, source.id)


def _with_other_records(baseline: Baseline) -> Baseline:
    return replace(baseline, edit=replace(baseline.edit or Edit(), other_records=True))


def _repairs(history: Sequence[StoredVersion], in_use: Wrapper) -> Repairs:
    # The fix for one page never was the source's wrapper.
    history = [each for each in history if each.author is not Author.PAGE]
    rolled_back = max((v.version for v in history if v.author is Author.ROLLBACK), default=0)
    replaced = [
        old.wrapper
        for old, new in pairwise(history)
        if new.author in MENDS or (old.author in MENDS and old.version < rolled_back)
    ]
    if not (current := history[-1].wrapper).selects_like(in_use):
        return Repairs([*replaced, current], in_use)
    made = (each.wrapper for each in reversed(history) if each.author not in OF_SETTINGS)
    return Repairs(replaced, next(made, None))


def _after_edit(baseline: Baseline, in_use: Wrapper, edit: Merge) -> Baseline | None:
    old, new, earlier = baseline.wrapper, edit.wrapper, baseline.edit or Edit(baseline.wrapper)
    kept = {name: was for name, was in edit.kept.items() if was in old.fields}
    has_repairs = not edit.written.selects_like(new)
    is_vouched_for = (
        earlier.vouched is not None
        and earlier.vouched.selects_like(in_use)
        and all(new.fields[name].is_where(in_use.fields[was]) for name, was in kept.items())
        # Fields that were repaired below one item prove nothing below another.
        and (new.item == in_use.item or (edit.other_records and not has_repairs))
    )
    if not is_vouched_for:
        kept = {
            name: was
            for name, was in kept.items()
            if (spec := new.fields[name].with_rules_of(in_use.fields[was])) == in_use.fields[was]
            or not spec.is_where(in_use.fields[was])
        }
    known = part_of_baseline(baseline, kept)
    if known is None or (not baseline.edit and known.wrapper.selects_like(new)):
        return known
    had_values = {
        *earlier.moved,
        *(n for row in baseline.rows for n, value in row.items() if value),
    }
    names = (*edit.moved.items(), *edit.kept.items())
    is_back = all(getattr(new, part) == getattr(old, part) for part in FRAME_PARTS)
    other_records = (edit.other_records or earlier.other_records) and not is_back
    pending = Edit(
        vouched=new if is_vouched_for else None,
        moved=tuple(name for name, was in names if was in had_values and name not in kept),
        other_records=other_records,
        written=edit.written if other_records and has_repairs else None,
    )
    return replace(known, edit=pending)
