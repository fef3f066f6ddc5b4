"""What must hold at any moment, and what must hold once everything has come to rest."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, bindparam, select
from standardwebhooks import Webhook

from benchmarks.faults.pusher import Place, Pusher
from benchmarks.faults.shelves import Books, Shelf
from sentinel.extract import Document, extract_rows
from sentinel.model import Outcome
from sentinel.store import Store
from sentinel.store.queries import baselines, records, snapshots, sources, wrapper_versions
from sentinel.store.queries.feed import change_feed
from sentinel.store.queries.pages import page_records
from sentinel.store.schema import (
    CHECKS,
    REVIEWS,
    SOURCE_PAGES,
    VERSIONS,
    Author,
    ReviewStatus,
    StoredSource,
)
from tests.support.receiver import SECRET, Post, Receiver

Pages = dict[str | None, list[dict]]
"""A source's records by their page's address. That is None for a source's only page."""

EVERYTHING = 10**9

_SOURCE = bindparam("source")
_AUTHORS = (
    select(VERSIONS.c.version, VERSIONS.c.author)
    .where(VERSIONS.c.source_id == _SOURCE)
    .order_by(VERSIONS.c.version)
)
_OPEN_REVIEWS = select(REVIEWS.c.id).where(
    REVIEWS.c.source_id == _SOURCE, REVIEWS.c.status == ReviewStatus.OPEN
)
_PAGES = select(
    *SOURCE_PAGES.c["url", "outcome", "published_version", "snapshot_id", "good_snapshot_id"]
).where(SOURCE_PAGES.c.source_id == _SOURCE)


class Replay:
    """What a consumer of the change feed believes."""

    def __init__(self) -> None:
        self.cursor = 0
        self.problems: list[str] = []
        self._records: dict[str, Counter] = defaultdict(Counter)

    def apply(
        self, cursor: int, source: str, url: str | None, kind: str, record: dict, previous: dict
    ) -> None:
        if cursor != self.cursor + 1:
            self.problems.append(f"the feed jumps from {self.cursor} to {cursor}")
        self.cursor, held = cursor, self._records[source]
        if gone := record if kind == "removed" else previous:
            held[url, _content(gone)] -= 1
            if held[url, _content(gone)] < 0:
                self.problems.append(f"event {cursor} takes away a record that was not there")
        if kind != "removed":
            held[url, _content(record)] += 1

    def agrees(self, source: str, published: Pages) -> bool:
        held = self._records[source] = +self._records[source]
        return held == Counter((url, _content(r)) for url, page in published.items() for r in page)


class Audit:
    def __init__(self, shelves: Mapping[str, Shelf], receiver: Receiver, pusher: Pusher) -> None:
        self.figures: Counter[str] = Counter()
        self.up_to_date: set[str] = set()
        """Sources that publish what their pages show."""
        self._shelves, self._receiver, self._pusher = shelves, receiver, pusher
        self._problems: list[str] = []
        self._replay = Replay()
        self._last_checks: dict[str, int] = defaultdict(int)
        self._published: dict[str, tuple[int, int]] = {}
        self._repairs: dict[str, list[int]] = defaultdict(list)
        self.in_review: set[str] = set()
        self._owed: dict[str, list[str]] = defaultdict(list)
        self._messages: dict[str, tuple[str, dict]] = {}
        self._posts_read = 0

    @property
    def problems(self) -> list[str]:
        return list(dict.fromkeys(self._problems + self._replay.problems))

    def note(self, problem: str) -> None:
        self._problems.append(problem)

    def look(self, store: Store) -> None:
        """One consistent view. A half-applied change could be covered up by the next check."""
        self.figures["audits"] += 1
        self.up_to_date.clear()
        acknowledged = dict(self._pusher.acknowledged)
        # Only with all writers held off is every event sure to be in the feed.
        with store.write() if store.place.startswith("postgresql:") else store.read() as db:
            newest = change_feed.newest(db)
            for name, event in change_feed.between(
                db, self._replay.cursor, newest, None, EVERYTHING
            ):
                self._replay.apply(
                    event.id, name, event.url, event.kind, event.record, event.previous
                )
            for name in self._shelves:
                if source := sources.find(db, name):
                    self._read_checks(db, source)
                    published = _published(db, source)
                    flaws = [
                        *self._flaws(db, source, published),
                        *self._lost_pushes(name, published, acknowledged),
                    ]
                    self._problems += (f"{name}: {flaw}" for flaw in flaws)
                    if self._is_up_to_date(source, published):
                        self.up_to_date.add(name)
        self._read_posts()

    def conclude(self, feed: list[dict], exported: list[dict]) -> None:
        """With the lines of `sentinel changes` and `sentinel export`, when nothing is under way."""
        replay = Replay()
        for line in feed:
            event = (line.get(key) for key in ("source", "url", "change", "record", "previous"))
            replay.apply(int(line["cursor"]), *event)
        self._problems += replay.problems
        for name in self._shelves:
            published = defaultdict(list)
            for line in exported:
                if line["source"] == name:
                    published[line.get("url")].append(line["record"])
            if not published or not replay.agrees(name, published):
                self.note(f"{name}: the export differs from the replayed feed")
        pushed, told = [], defaultdict(list)
        for channel, payload in self._messages.values():
            if payload["type"] == "records.changed":
                pushed += payload["data"]["items"]
            else:
                told[payload["data"].get("source", channel)].append(payload["type"])
        if pushed != feed:
            self.note(f"the pushed feed ({len(pushed)} events) differs from the feed ({len(feed)})")
        for name, shelf in self._shelves.items():
            # Incidents of one template are merged, so only those with a channel of their own count.
            owed = [kind for kind in self._owed[name] if shelf.asks or kind == "source.repaired"]
            if told[name] != owed:
                self.note(f"{name}: was owed {owed}, and got {told[name]}")
        self.figures["change events"] = len(feed)
        self.figures.update(self._pusher.figures)
        self.figures.update(f"{each['type']} messages" for _, each in self._messages.values())

    def _read_checks(self, db: Connection, source: StoredSource) -> None:
        """Works out from the checks alone, not from the outbox, which messages are owed."""
        name = source.name
        new = (CHECKS.c.source_id == source.id) & (CHECKS.c.id > self._last_checks[name])
        for check in db.execute(select(CHECKS).where(new).order_by(CHECKS.c.id)):
            self._last_checks[name] = check.id
            self.figures["checks"] += 1
            if check.outcome is Outcome.REPAIRED:
                self.figures["repairs"] += 1
                self._repairs[name].append(check.wrapper_version)
            if check.outcome.publishes:
                self._published[name] = (check.wrapper_version, check.snapshot_id)
                if name in self.in_review:
                    self.in_review.remove(name)
                    self._owed[name].append("incident.resolved")
                elif check.outcome is Outcome.REPAIRED:
                    self._owed[name].append("source.repaired")
            elif check.outcome is Outcome.REVIEW and name not in self.in_review:
                self.in_review.add(name)
                self.figures["incidents"] += 1
                self._owed[name].append("incident.opened")

    def _is_up_to_date(self, source: StoredSource, published: Pages) -> bool:
        shown = {url: _books(each) for url, each in published.items()}
        is_whole = source.outcome is Outcome.OK and not (source.crawl and source.crawl.failing)
        return is_whole and shown == self._shelves[source.name].shown()

    def _flaws(self, db: Connection, source: StoredSource, published: Pages) -> Iterator[str]:
        name = source.name
        if not self._replay.agrees(name, published):
            yield "the published records differ from the replayed feed"
        if source.record_count != sum(map(len, published.values())):
            yield "its count of records is wrong"
        if any(
            (url, _books(each)) not in self._shelves[name].served for url, each in published.items()
        ):
            yield "the site never showed its records"
        authors = dict(db.execute(_AUTHORS, {"source": source.id}).all())
        if [n for n, author in authors.items() if author is Author.REPAIR] != self._repairs[name]:
            yield "a repair has no check of its own, or the other way round"
        waiting = list(db.scalars(_OPEN_REVIEWS, {"source": source.id}))
        if waiting != ([source.review_id] if name in self.in_review else []):
            yield "its open reviews do not match its checks"
        if source.crawl:
            yield from self._flaws_of_pages(db, source, published)
        elif name in self._published:
            version, snapshot_id = self._published[name]
            # The two differ when an earlier layout is back, as the keys of JSON come back.
            if source.wrapper_version != max(authors):
                yield "its wrapper version is not that of its last repair"
            if source.published_version != version:
                yield "its records' version is not that of their check"
            if baselines.good_snapshot(db, source.id) != snapshot_id:
                yield "its baseline is not that of its records"
            if self._found(db, source, version, snapshot_id) != published.get(None):
                yield "its records are not what its wrapper finds on its page"
        elif published:
            yield "it has records, and no check that published"

    def _flaws_of_pages(
        self, db: Connection, source: StoredSource, published: Pages
    ) -> Iterator[str]:
        pages, crawl = _pages(db, source), source.crawl
        outcomes = [page.outcome for page in pages if page.outcome]
        counts = (len(pages), len(outcomes), sum(not each.publishes for each in outcomes))
        if (crawl.pages, crawl.checked, crawl.failing) != counts:
            yield "its counts of pages are wrong"
        for page in pages:
            found = page.good_snapshot_id and self._found(
                db, source, page.published_version, page.good_snapshot_id
            )
            if found != published.get(page.url):
                yield "a page's records are not what its wrapper finds on it"

    @staticmethod
    def _found(db: Connection, source: StoredSource, version: int, snapshot_id: int) -> list[dict]:
        wrapper = wrapper_versions.wrapper(db, source.id, version)
        page = snapshots.load(db, snapshot_id).pages[0]
        return extract_rows(wrapper, Document.of(page, wrapper))

    def _lost_pushes(
        self, name: str, published: Pages, acknowledged: Mapping[Place, int]
    ) -> Iterator[str]:
        for place, number in acknowledged.items():
            since = [(book,) for book in self._pusher.sent[place][number:]]
            if place[0] == name and _books(published.get(place[1], [])) not in since:
                yield "a push that was answered with records is lost"

    def _read_posts(self) -> None:
        for post in self._receiver.posts[self._posts_read :]:
            self._posts_read += 1
            message = (post.path[1:], post.json)
            if not _is_signed(post):
                self.note(f"message {post.headers['webhook-id']} has a wrong signature")
            first = self._messages.setdefault(post.headers["webhook-id"], message)
            self.figures["messages sent again, with the same id"] += first is not message
            if first != message:
                self.note(f"message {post.headers['webhook-id']} changed between two attempts")


def _content(record: dict) -> frozenset:
    return frozenset(record.items())


def _books(page: list[dict]) -> Books:
    return tuple(tuple(record.values()) for record in page)


def _pages(db: Connection, source: StoredSource) -> list[Any]:
    return list(db.execute(_PAGES, {"source": source.id}))


def _published(db: Connection, source: StoredSource) -> Pages:
    found = defaultdict(list)
    for record in records.load(db, source.id):
        found[None].append(record)
    for each in page_records.load(db, source.id, None) if source.crawl else ():
        found[each.url].append(each.record)
    return dict(found)


def _is_signed(post: Post) -> bool:
    """Not `verify`, which refuses a time that differs from the machine's."""
    sent = datetime.fromtimestamp(int(post.headers["webhook-timestamp"]), UTC)
    signature = Webhook(SECRET).sign(post.headers["webhook-id"], sent, post.body.decode())
    return post.headers["webhook-signature"] == signature
