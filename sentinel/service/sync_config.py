"""What an edit of the config file does to the store.

The file is compared with its own last state, not with the current wrapper, so a restart never
undoes a repair.
"""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from sentinel.config import Config, Source
from sentinel.model import Wrapper
from sentinel.store.queries import (
    actions,
    baselines,
    feed_keys,
    outbox,
    records,
    reviews,
    sources,
    wrapper_versions,
)
from sentinel.store.queries.pages import page_records, source_pages
from sentinel.store.schema import ActionKind, Author, Crawl, Declaration, ReviewStatus, StoredSource


@dataclass(frozen=True)
class _Edit:
    """Who edited the settings, and when."""

    author: Author
    actor: str | None
    now: datetime

    @property
    def place(self) -> str:
        return " in the config file" if self.author is Author.CONFIG else ""

    def add_version(self, db: Connection, source: StoredSource, wrapper: Wrapper, why: str) -> int:
        reasons = (f"{why}{self.place}.",)
        return wrapper_versions.add(
            db, source.id, wrapper, self.author, reasons, self.now, None, self.actor
        )


def apply_config(db: Connection, config: Config, now: datetime, actor: str | None = None) -> None:
    """Bring the store in step with `config`, in which `actor` edits the API's sources."""
    applied = sources.settings_digests(db)
    for name, settings in config.sources.items():
        if applied.get(name) != settings.digest:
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


def _end_trouble(db: Connection, source: StoredSource, now: datetime) -> None:
    reviews.close(db, source.review_id, ReviewStatus.SUPERSEDED, now)
    sources.end_trouble(db, source.id)


def _apply_settings(db: Connection, settings: Source, edit: _Edit) -> None:
    examples = () if settings.wrapper else settings.examples
    declared = Declaration(
        settings.public_url, settings.encoding, settings.wrapper, examples, settings.scope
    )
    source = sources.find(db, settings.name) or sources.add(
        db, settings.name, Declaration(declared.url, declared.encoding)
    )
    feed_keys.switch(db, source, settings.key, edit.now)
    before = source.declaration
    due_at = edit.now
    if declared != before or _field_names(declared.wrapper) != _field_names(before.wrapper):
        _apply_declaration(db, source, declared, edit)
    elif source.due_at and source.checked_at and not source.trouble:
        due_at = settings.schedule.next_after(source.checked_at)
    if settings.has_many_pages:
        due_at = edit.now
        _apply_to_pages(db, source, settings, edit.now, is_other=declared != before)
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
    if source.wrapper_version and declared != before:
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
    db: Connection, source: StoredSource, declared: Declaration, edit: _Edit
) -> None:
    before, written = source.declaration, declared.wrapper
    current = wrapper_versions.wrapper(db, source.id, source.wrapper_version)
    _end_trouble(db, source, edit.now)
    if written is None:
        if declared.examples != before.examples:
            _start_over(db, source, None, edit)
    elif current and any(old and written.selects_like(old) for old in (before.wrapper, current)):
        if written != before.wrapper or list(written.fields) != _field_names(before.wrapper):
            _change_rules(db, source, current, written, edit)
        other_page = replace(declared, wrapper=before.wrapper, examples=before.examples) != before
        # Only selectors that a person wrote are trusted on another page. A repair must prove
        # itself there against the baseline.
        if other_page and written.selects_like(current):
            baselines.forget(db, source.id)
            sources.forget_earlier_versions(db, source.id)
    else:
        _start_over(db, source, written, edit)


def _change_rules(
    db: Connection, source: StoredSource, current: Wrapper, written: Wrapper, edit: _Edit
) -> None:
    ruled = current.with_rules_of(written).fields
    in_order = {name: ruled[name] for name in (*written.fields, *ruled) if name in ruled}
    if list(in_order.items()) != list(current.fields.items()):
        wrapper = replace(current, fields=in_order)
        version = edit.add_version(
            db, source, wrapper, "The fields' rules or their order were edited"
        )
        sources.switch_wrapper(db, source.id, version, source.earlier_versions, source.rejected)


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
