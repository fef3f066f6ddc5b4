"""Which sources share an incident.

Pages of one markup can fall into several template groups, as when some have much longer lists. So
the groups of one host count as one where their sources have the same wrapper. So do the sources of
one preset, on any host.
"""

from dataclasses import dataclass
from urllib.parse import urlsplit

from sqlalchemy import Connection, Text, or_, select, type_coerce

from sentinel.model import Outcome
from sentinel.store.schema import REVIEWS, SOURCES, VERSIONS, ReviewStatus

_GROUP = SOURCES.c.template_group
_WRAPPER = type_coerce(VERSIONS.c.wrapper, Text).label("wrapper")
"""As it is stored, so that thousands are compared without being read."""
_WITH_WRAPPERS = SOURCES.outerjoin(
    VERSIONS,
    (VERSIONS.c.source_id == SOURCES.c.id) & (VERSIONS.c.version == SOURCES.c.wrapper_version),
)
_IS_OPEN = (REVIEWS.c.source_id == SOURCES.c.id) & (REVIEWS.c.status == ReviewStatus.OPEN)
_QUEUE = (
    select(REVIEWS.c.id, SOURCES.c.name, _GROUP, REVIEWS.c.cause, _WRAPPER, SOURCES.c.preset)
    .select_from(_WITH_WRAPPERS.join(REVIEWS, _IS_OPEN))
    .order_by(REVIEWS.c.opened_at, REVIEWS.c.id)
)


@dataclass(frozen=True)
class Waiting:
    """An open review, without its bulk."""

    id: int
    source: str
    group: str | None


@dataclass(frozen=True)
class Member:
    """A source that another's fix may be right for."""

    id: int
    source: str
    outcome: Outcome | None
    review: int | None


def incidents(db: Connection) -> list[list[Waiting]]:
    """The open reviews, longest waiting first, with those of one template and cause together."""
    together: dict[object, list[Waiting]] = {}
    places: dict[object, object] = {}
    for review_id, name, group, cause, wrapper, preset in db.execute(_QUEUE):
        ties: list[object] = [("preset", preset, wrapper, cause)] if preset else []
        if group:
            ties += [(group, cause), (_host_of(group), wrapper or group, cause)]
        place = next((places[tie] for tie in ties if tie in places), review_id)
        for tie in ties:
            places.setdefault(tie, place)
        together.setdefault(place, []).append(Waiting(review_id, name, group))
    return list(together.values())


def members_beside(db: Connection, source_id: int) -> list[Member]:
    """The others of its template or preset that have broken, or that have its wrapper and may."""
    columns = (SOURCES.c.id, SOURCES.c.name, SOURCES.c.outcome, REVIEWS.c.id.label("review"))
    query = select(*columns, SOURCES.c.url, SOURCES.c.preset, _GROUP, _WRAPPER)
    query = query.select_from(_WITH_WRAPPERS.outerjoin(REVIEWS, _IS_OPEN))
    own = db.execute(query.where(SOURCES.c.id == source_id)).one()
    group, preset = own.template_group, own.preset
    if not (group or preset):
        return []
    has_broken = REVIEWS.c.id.is_not(None) | (SOURCES.c.outcome == Outcome.SUSPECT)
    # A source has no group before its first check.
    is_alike = _WRAPPER.in_([own.wrapper]) & (_GROUP.is_not(None) | SOURCES.c.outcome.is_(None))
    shares_preset = SOURCES.c.preset.in_([preset]) & (has_broken | _WRAPPER.in_([own.wrapper]))
    query = query.where(
        SOURCES.c.id != source_id,
        SOURCES.c.settings_digest.is_not(None),
        REVIEWS.c.id.is_not(None) | ~SOURCES.c.paused,
        or_(_GROUP.in_([group]) & has_broken, is_alike, shares_preset),
    )
    rows = db.execute(query.order_by(REVIEWS.c.id.is_(None), REVIEWS.c.opened_at, SOURCES.c.id))
    host = urlsplit(own.url).hostname
    return [
        Member(*row[:4])
        for row in rows
        if (preset and row.preset == preset) or (group and urlsplit(row.url).hostname == host)
    ]


def _host_of(group: str) -> str:
    return group.rpartition("#")[0]
