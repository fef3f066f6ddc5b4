"""What must hold at any moment, and what must hold once everything has come to rest."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from sqlalchemy import Connection, select
from standardwebhooks import Webhook

from benchmarks.faults.shelves import Shelf
from sentinel.extract import Document, extract_rows
from sentinel.model import Outcome
from sentinel.store import Store
from sentinel.store.queries import (
    baselines,
    change_feed,
    records,
    snapshots,
    sources,
    wrapper_versions,
)
from sentinel.store.schema import CHECKS, REVIEWS, Author, ReviewStatus, StoredSource
from tests.support.receiver import SECRET, Receiver

EVERYTHING = 10**9


class Replay:
    """What a consumer of the change feed believes."""

    def __init__(self) -> None:
        self.cursor = 0
        self.problems: list[str] = []
        self._records: dict[str, Counter] = defaultdict(Counter)

    def apply(self, cursor: int, source: str, kind: str, record: dict, previous: dict) -> None:
        if cursor != self.cursor + 1:
            self.problems.append(f"the feed jumps from {self.cursor} to {cursor}")
        self.cursor, held = cursor, self._records[source]
        if gone := record if kind == "removed" else previous:
            held[_content(gone)] -= 1
            if held[_content(gone)] < 0:
                self.problems.append(f"event {cursor} takes away a record that was not there")
        if kind != "removed":
            held[_content(record)] += 1

    def agrees(self, source: str, published: list[dict]) -> bool:
        return +self._records[source] == Counter(map(_content, published))


class Audit:
    def __init__(self, shelves: Mapping[str, Shelf], receiver: Receiver) -> None:
        self.figures: Counter[str] = Counter()
        self.with_baseline: set[str] = set()
        self.up_to_date: set[str] = set()
        """Sources that publish what their page shows, or have asked a person about that page."""
        self._shelves, self._receiver = shelves, receiver
        self._problems: list[str] = []
        self._replay = Replay()
        self._last_checks: dict[str, int] = defaultdict(int)
        self._published: dict[str, tuple[int, int]] = {}
        self._repairs: dict[str, list[int]] = defaultdict(list)
        self._broken: set[str] = set()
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
        # Only with all writers held off is every event sure to be in the feed.
        with store.write() if store.place.startswith("postgresql:") else store.read() as db:
            newest = change_feed.newest(db)
            for name, event in change_feed.between(
                db, self._replay.cursor, newest, None, EVERYTHING
            ):
                self._replay.apply(event.id, name, event.kind, event.record, event.previous)
            for name in self._shelves:
                if source := sources.find(db, name):
                    self._read_checks(db, source)
                    self._problems += (f"{name}: {flaw}" for flaw in self._flaws(db, source))
                    if self._shelves[name].frozen and self._is_up_to_date(db, source):
                        self.up_to_date.add(name)
        self._read_posts()

    def conclude(self, feed: list[dict], exported: list[dict]) -> None:
        """With the lines of `sentinel changes` and `sentinel export`, when nothing is under way."""
        replay = Replay()
        for line in feed:
            event = (line[key] for key in ("source", "change", "record", "previous"))
            replay.apply(int(line["cursor"]), *event)
        self._problems += replay.problems
        for name in self._shelves:
            published = [line["record"] for line in exported if line["source"] == name]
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
                self.with_baseline.add(name)
                self._published[name] = (check.wrapper_version, check.snapshot_id)
                if name in self._broken:
                    self._broken.remove(name)
                    self._owed[name].append("incident.resolved")
                elif check.outcome is Outcome.REPAIRED:
                    self._owed[name].append("source.repaired")
            elif check.outcome is Outcome.REVIEW and name not in self._broken:
                self._broken.add(name)
                self.figures["incidents"] += 1
                self._owed[name].append("incident.opened")

    def _is_up_to_date(self, db: Connection, source: StoredSource) -> bool:
        shelf = self._shelves[source.name]
        at_rest = source.outcome is Outcome.OK or (source.name in self._broken and not shelf.asks)
        seen = at_rest and snapshots.load(db, source.snapshot_id).pages[0].body.decode()
        return seen == shelf.page(has_baseline=False)

    def _flaws(self, db: Connection, source: StoredSource) -> Iterator[str]:
        name, published = source.name, records.load(db, source.id)
        if not self._replay.agrees(name, published):
            yield "the published records differ from the replayed feed"
        history = {each.version: each for each in wrapper_versions.history(db, source.id)}
        if [n for n, each in history.items() if each.author is Author.REPAIR] != self._repairs[
            name
        ]:
            yield "a repair has no check of its own, or the other way round"
        is_open = (REVIEWS.c.source_id == source.id) & (REVIEWS.c.status == ReviewStatus.OPEN)
        waiting = list(db.scalars(select(REVIEWS.c.id).where(is_open)))
        if waiting != ([source.review_id] if name in self._broken else []):
            yield "its open reviews do not match its checks"
        if name not in self._published:
            if published:
                yield "it has records, and no check that published"
            return
        version, snapshot_id = self._published[name]
        if source.published_version != version or source.wrapper_version != max(history):
            yield "its wrapper version is not that of its last repair"
        if baselines.good_snapshot(db, source.id) != snapshot_id:
            yield "its baseline is not that of its records"
        page = snapshots.load(db, snapshot_id).pages[0]
        if extract_rows(history[version].wrapper, Document(page)) != published:
            yield "its records are not what its wrapper finds on its page"
        if tuple(tuple(record.values()) for record in published) not in self._shelves[name].served:
            yield "the site never showed its records"

    def _read_posts(self) -> None:
        for post in self._receiver.posts[self._posts_read :]:
            self._posts_read += 1
            message = (post.path[1:], Webhook(SECRET).verify(post.body, post.headers))
            first = self._messages.setdefault(post.headers["webhook-id"], message)
            self.figures["messages sent again, with the same id"] += first is not message
            if first != message:
                self.note(f"message {post.headers['webhook-id']} changed between two attempts")


def _content(record: dict) -> frozenset:
    return frozenset(record.items())
