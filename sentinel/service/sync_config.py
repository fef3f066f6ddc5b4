"""What an edit of the config file does to the store.

The file is compared with its own last state, not with the current wrapper, so neither a restart
nor an edit of something else undoes a repair.
"""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from sentinel.config import Config, Source
from sentinel.model import Wrapper
from sentinel.service import wrapper_edits
from sentinel.service.wrapper_merge import Merge
from sentinel.store.queries import (
    actions,
    baselines,
    outbox,
    records,
    reviews,
    sources,
    wrapper_versions,
)
from sentinel.store.queries.feed import feed_keys
from sentinel.store.queries.pages import page_records, source_pages
from sentinel.store.schema import ActionKind, Author, Crawl, Declaration, ReviewStatus, StoredSource
from sentinel.telemetry import warn

REPAIR_KEPT = (
    'source "{0}" has gone back to selectors that were replaced, so the newer ones stay in use. '
    "To undo a repair, run `sentinel wrappers rollback {0}`."
)


@dataclass(frozen=True)
class _Edit:
    """Who edited the settings, and when."""

    author: Author
    actor: str | None
    now: datetime

    @property
    def place(self) -> str:
        return " in the config file" if self.author is Author.CONFIG else ""

    def add_version(
        self, db: Connection, source: StoredSource, wrapper: Wrapper, why: str, *more: str
    ) -> int:
        reasons = (f"{why}{self.place}.", *more)
        return wrapper_versions.add(
            db, source.id, wrapper, self.author, reasons, self.now, None, self.actor
        )


def apply_config(db: Connection, config: Config, now: datetime, actor: str | None = None) -> None:
    """Bring the store in step with `config`, in which `actor` edits the API's sources."""
    applied = sources.settings_digests(db)
    for name, wanted in config.sources.digests():
        if applied.get(name) != wanted:
            settings = config.sources[name]
            edit = (
                _Edit(Author.CONFIG, None, now)
                if settings.trusted
                else _Edit(Author.API, actor, now)
            )
            _apply_settings(db, settings, edit)
    for name, digest in applied.items():
        if digest and name not in config.sources and (source := sources.find(db, name)):
            _end_trouble(db, source, now)
            sources.retire(db, source.id)
            if source.definition is None:
                actions.add(
                    db, source.id, ActionKind.REMOVED, actor or "an edit of the config", now
                )
    outbox.note_removals(db, now)
    sources.set_config_digest(db, config.digest)


def wrapper_under(db: Connection, source: StoredSource, settings: Source) -> Wrapper | None:
    """The wrapper that would be in use once these settings are applied."""
    in_use = wrapper_versions.in_use(db, source)
    if settings.wrapper is None:
        return in_use if settings.examples == source.declaration.examples else None
    merge = _merge(db, source, settings, in_use) if in_use else None
    return merge.wrapper if merge else settings.wrapper


def _declaration(source: StoredSource, settings: Source) -> Declaration:
    # Once a learned wrapper is written down, taking it out again asks for no new one.
    has_examples = not settings.wrapper or settings.examples == source.declaration.examples
    examples = settings.examples if has_examples else ()
    return Declaration(
        settings.public_url, settings.encoding, settings.wrapper, examples, settings.scope
    )


def _end_trouble(db: Connection, source: StoredSource, now: datetime) -> None:
    reviews.close(db, source.review_id, ReviewStatus.SUPERSEDED, now)
    sources.end_trouble(db, source.id)


def _apply_settings(db: Connection, settings: Source, edit: _Edit) -> None:
    source = sources.find(db, settings.name) or sources.add(
        db, settings.name, Declaration(settings.public_url, settings.encoding)
    )
    before, declared = source.declaration, _declaration(source, settings)
    feed_keys.switch(db, source, settings.key, edit.now)
    due_at = edit.now
    differs = declared != before or _field_names(declared.wrapper) != _field_names(before.wrapper)
    differs |= source.file_behind
    if is_other := differs and _apply_declaration(db, source, settings, declared, edit):
        _end_trouble(db, source, edit.now)
    elif source.due_at and source.checked_at and not source.trouble:
        due_at = settings.schedule.next_after(source.checked_at)
    if settings.has_many_pages:
        due_at = edit.now
        _apply_to_pages(db, source, settings, edit.now, is_other=is_other)
    elif source.crawl:
        _drop_pages(db, source, settings, edit.now)
    sources.apply_settings(
        db,
        source,
        declared,
        settings.digest,
        due_at,
        in_file=settings.trusted,
        home=settings.home,
        preset=settings.preset,
        tags=settings.tags,
    )
    if source.wrapper_version and differs:
        wrapper_versions.compare_with_file(db, source.name)


def _apply_to_pages(
    db: Connection, source: StoredSource, settings: Source, now: datetime, *, is_other: bool
) -> None:
    """The list is read again, and under new settings even an unchanged page must be verified."""
    if source.crawl is None and source.record_count:
        records.replace(db, source, (), settings.key, source.published_version, now)
    sources.note_crawl(db, source.id, replace(source.crawl or Crawl(), listed_at=None))
    source_pages.forget_shortcuts(db, source.id)
    if is_other:
        source_pages.make_due(db, source.id, now)
    elif not settings.push:
        next_read = (
            now + settings.revisit if settings.revisit else settings.schedule.next_after(now)
        )
        source_pages.make_due(db, source.id, next_read)


def _drop_pages(db: Connection, source: StoredSource, settings: Source, now: datetime) -> None:
    """For a source that had many pages, and now has one `url`."""
    while pages := source_pages.unlisted(db, source.id, now, source_pages.REMOVED_AT_ONCE):
        for page in pages:
            page_records.replace(db, page, (), settings.key, page.published_version, now)
        source_pages.remove(db, pages)
    sources.note_records(db, source.id, 0, "")
    sources.note_crawl(db, source.id, None)


def _apply_declaration(
    db: Connection, source: StoredSource, settings: Source, declared: Declaration, edit: _Edit
) -> bool:
    """Whether the source now reads other pages, or reads them in another way."""
    before, written = source.declaration, declared.wrapper
    other_page = _is_other_page(before, settings)
    if written is None:
        if is_new := declared.examples != before.examples:
            _start_over(db, source, None, edit)
        return is_new or other_page
    in_use = wrapper_versions.in_use(db, source)
    if not (in_use and (merge := _merge(db, source, settings, in_use))):
        _start_over(db, source, written, edit)
        return True
    if merge.goes_back and merge.wrapper != written:
        warn("config.repair_kept", REPAIR_KEPT.format(source.name))
    if other_page or not merge.wrapper.selects_like(in_use):
        source = wrapper_edits.make_current(db, source, in_use, edit.now)
    is_edited = _switch_to_merged(db, source, in_use, merge, edit)
    # Only selectors that a person wrote are trusted on another page. A repair must prove itself
    # there against the baseline.
    if other_page and written.selects_like(merge.wrapper) and not merge.goes_back:
        wrapper_edits.trust_on_other_page(db, source)
    return is_edited or other_page


def _merge(db: Connection, source: StoredSource, settings: Source, in_use: Wrapper) -> Merge | None:
    """None for another format, or for another list on another page if that undoes no repair."""
    before, written = source.declaration, settings.wrapper
    kinds = [each.format.kind for each in (in_use, before.wrapper) if each]
    if written is None or written.format.kind not in kinds:
        return None
    merge = wrapper_edits.merged_with(db, source, in_use, settings)
    keeps_repairs = not (merge.goes_back or written.selects_like(merge.wrapper))
    is_other_list = merge.other_records and _is_other_page(before, settings)
    return None if is_other_list and not keeps_repairs else merge


def _is_other_page(before: Declaration, settings: Source) -> bool:
    # `next` counts in the scope only while there is no wrapper for it to be a part of.
    is_comparable = not settings.next or bool(before.wrapper) == bool(settings.wrapper)
    other_scope = is_comparable and settings.scope != before.scope
    return other_scope or (settings.public_url, settings.encoding) != (before.url, before.encoding)


def _switch_to_merged(
    db: Connection, source: StoredSource, in_use: Wrapper, merge: Merge, edit: _Edit
) -> bool:
    """Whether that took a new version."""
    wrapper = merge.wrapper
    if wrapper == in_use and list(wrapper.fields) == list(in_use.fields):
        return False
    if wrapper.selects_like(in_use) and not merge.moved:
        current = wrapper_versions.wrapper(db, source.id, source.wrapper_version)
        assert current is not None
        why = "The fields' rules or their order were edited"
        version = edit.add_version(db, source, current.with_rules_of(wrapper), why)
        sources.switch_wrapper(db, source.id, version, source.earlier_versions, source.rejected)
    else:
        kept = [] if merge.written.selects_like(wrapper) else ["The repairs made since were kept."]
        version = edit.add_version(db, source, wrapper, "The selectors were edited", *kept)
        wrapper_edits.switch_to(db, source, in_use, merge, version)
    return True


def _start_over(db: Connection, source: StoredSource, wrapper: Wrapper | None, edit: _Edit) -> None:
    """Trust the file's wrapper or, with none, learn one from its examples."""
    version, rejected = None, source.rejected
    if wrapper:
        verb = "edited" if source.declaration.wrapper else "written"
        version = edit.add_version(db, source, wrapper, f"The selectors were {verb}")
        rejected = tuple(other for other in rejected if not other.selects_like(wrapper))
    sources.switch_wrapper(db, source.id, version, (), rejected)
    baselines.forget(db, source.id)


def _field_names(wrapper: Wrapper | None) -> list[str]:
    return list(wrapper.fields) if wrapper else []
