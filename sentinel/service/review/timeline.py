"""A source's checks and what people did to it, in one order."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from sentinel.store.queries import actions, check_log
from sentinel.store.schema import StoredAction, StoredCheck


@dataclass(frozen=True)
class Entry:
    """A check, an action, or an action with the check that logged what it published."""

    at: datetime
    check: StoredCheck | None
    action: StoredAction | None = None


def load_timeline(db: Connection, source_id: int, limit: int, *, notable: bool) -> list[Entry]:
    """Newest first. With `notable`, only the checks that changed the outcome or the version."""
    checks = check_log.newest_first(db, source_id, limit, notable=notable)
    by_id: dict[int | None, StoredCheck] = {check.id: check for check in checks}
    entries = [
        Entry(action.acted_at, by_id.pop(action.check_id, None), action)
        for action in actions.newest_first(db, source_id, limit)
    ]
    entries += [Entry(check.checked_at, check) for check in by_id.values()]
    return sorted(entries, key=lambda entry: entry.at, reverse=True)[:limit]
