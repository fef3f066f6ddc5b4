"""Turns notices and change events into the messages that one channel gets."""

import json
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from urllib.parse import quote

from sqlalchemy import Connection

from sentinel.config import Config, wrapper_toml
from sentinel.config.operations import Channel
from sentinel.notify import Message, cut
from sentinel.service.output.serialize import Line, change_line, timestamp
from sentinel.store.queries import outbox, sources, wrapper_versions
from sentinel.store.queries.feed import change_feed
from sentinel.store.schema import Author, NoticeKind, StoredNotice, StoredSubscription

# After this, a review that nobody answers no longer hides new breaks of the same template.
JOINING_TIME = timedelta(days=1)
NOTICES_AT_ONCE = 100
"""Keeps the transaction short."""
EVENTS_FOR_A_PROGRAM = 500
"""A webhook gets every event, in requests that it can handle in time."""
EVENTS_FOR_A_PERSON = 5000
"""A person gets a summary, so more events mean fewer messages."""
BATCH_BYTES = 250_000
"""Well under the megabyte at which many servers refuse a body."""
MOST_LINES = 10
LONGEST_LINE = 300
"""With MOST_LINES, keeps a message short enough to read in a chat."""


@dataclass
class Incident:
    """Sources of one template that broke together, or one source alone."""

    id: str
    group: str | None
    opened_at: str
    broken: list[str]
    recovered: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)

    def takes_in(self, notice: StoredNotice) -> bool:
        recent = notice.created_at - datetime.fromisoformat(self.opened_at) < JOINING_TIME
        return recent and self.group is not None and self.group == notice.group


class MessageBuilder:
    """Builds a subscription's next message. The caller stores `cursor` and `incidents` again."""

    def __init__(self, config: Config, channel: Channel, subscription: StoredSubscription) -> None:
        self._site = public_url(config)
        self._channel = channel
        self._stream = subscription.stream
        self._wanted: dict[str, bool] = {}
        self.cursor = subscription.cursor
        self.incidents = [Incident(**each) for each in subscription.incidents]

    def read(self, db: Connection) -> Message | None:
        """The next message. None if this stretch held nothing for the channel."""
        newest = change_feed.newest(db, self._stream)
        if self._stream == "changes":
            return self._read_changes(db, newest)
        notices = outbox.between(db, self.cursor, newest, NOTICES_AT_ONCE)
        for notice in notices:
            self.cursor = notice.id
            if message := self._message_for(db, notice):
                return message
        self.cursor = self.cursor if notices else newest
        return None

    def _message_for(self, db: Connection, notice: StoredNotice) -> Message | None:
        if notice.kind in (NoticeKind.RECOVERED, NoticeKind.REMOVED):
            return self._leave(notice)
        topic = "repairs" if notice.kind is NoticeKind.REPAIRED else "incidents"
        if topic not in self._channel.events or not self._wants(db, notice.source):
            return None
        if notice.kind is NoticeKind.HELD:
            return self._held(notice)
        return self._join(notice) if topic == "incidents" else self._repaired(db, notice)

    def _join(self, notice: StoredNotice) -> Message | None:
        if incident := next((each for each in self.incidents if each.takes_in(notice)), None):
            incident.broken.append(notice.source)
            return None
        time, url = _time(notice), f"{self._site}/reviews/{notice.review_id}"
        self.incidents.append(Incident(str(notice.id), notice.group, time, [notice.source]))
        data = {
            "incident": str(notice.id),
            "source": notice.source,
            "group": notice.group,
            "reasons": notice.reasons,
            "review": notice.review_id,
            "url": url,
        }
        lines = [*_shortened(list(notice.reasons)), "Its last good records stay published."]
        if notice.group:
            lines.append("Sources with the same template that break too get no message.")
        title = f"{notice.source} needs a review"
        return Message("incident.opened", time, data, title, "\n".join([*lines, url]), "failure")

    def _held(self, notice: StoredNotice) -> Message:
        """No incident: it would hide a later break of the whole source."""
        url, reasons = f"{self._site}/reviews/{notice.review_id}", notice.reasons
        data = {"source": notice.source, "reasons": reasons, "review": notice.review_id, "url": url}
        title = f"A page of {notice.source} needs a review"
        text = "\n".join([*_shortened(list(reasons)), url])
        return Message("page.held", _time(notice), data, title, text)

    def _leave(self, notice: StoredNotice) -> Message | None:
        incident = next((each for each in self.incidents if notice.source in each.broken), None)
        if incident is None:
            return None
        incident.broken.remove(notice.source)
        ended = incident.removed if notice.kind is NoticeKind.REMOVED else incident.recovered
        if notice.source not in ended:
            ended.append(notice.source)
        if incident.broken:
            return None
        self.incidents.remove(incident)
        url = self._page_of(notice.source)
        data = {
            "incident": incident.id,
            "group": incident.group,
            "opened_at": incident.opened_at,
            "recovered": incident.recovered,
            "removed": incident.removed,
            "url": url,
        }
        lines = [f"{name} publishes again." for name in incident.recovered]
        lines += [f"{name} was removed." for name in incident.removed]
        first = (incident.recovered or incident.removed)[0]
        who = first if len(lines) == 1 else f"{first} and {len(lines) - 1} more"
        title = f"{who} {'recovered' if incident.recovered else 'removed'}"
        text = "\n".join([*_shortened(lines), url])
        return Message("incident.resolved", _time(notice), data, title, text, "success")

    def _wants(self, db: Connection, source: str) -> bool:
        if source not in self._wanted:
            tags = sources.tags_of(db, source) if self._channel.tags else ()
            self._wanted[source] = self._channel.wants(source, tags)
        return self._wanted[source]

    def _repaired(self, db: Connection, notice: StoredNotice) -> Message:
        source = sources.find(db, notice.source)
        wrapper = (
            wrapper_versions.wrapper(db, source.id, notice.wrapper_version) if source else None
        )
        url = self._page_of(notice.source)
        data = {
            "source": notice.source,
            "wrapper_version": notice.wrapper_version,
            "wrapper": wrapper.to_dict() if wrapper else None,
            "reasons": notice.reasons,
            "url": url,
        }
        author = source and wrapper_versions.author(db, source.id, notice.wrapper_version)
        verb = "edited" if author is Author.EDIT else "repaired"
        title = f"{notice.source} was {verb} (version {notice.wrapper_version})"
        selectors = wrapper_toml(wrapper).splitlines() if wrapper else []
        text = "\n".join([*_shortened(list(notice.reasons)), *_shortened(selectors), url])
        return Message("source.repaired", _time(notice), data, title, text)

    def _read_changes(self, db: Connection, newest: int) -> Message | None:
        for_program = bool(self._channel.webhook)
        limit = EVENTS_FOR_A_PROGRAM if for_program else EVENTS_FOR_A_PERSON
        events = change_feed.between(db, self.cursor, newest, None, limit)
        items: list[Line] = []
        size = 0
        for source, event in events:
            if self._wants(db, source):
                line = change_line(source, event)
                size += len(json.dumps(line))
                if for_program and items and size > BATCH_BYTES:
                    break
                items.append(line)
            self.cursor = event.id
        self.cursor = self.cursor if events else newest
        if not items:
            return None
        time = items[0]["published_at"]
        if for_program:
            return Message("records.changed", time, {"items": items}, "", "")
        return Message("records.changed", time, {}, *_changes_in_words(items))

    def _page_of(self, source: str) -> str:
        return f"{self._site}/sources/{quote(source)}"


def public_url(config: Config) -> str:
    host, port = config.listen
    host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return config.operations.public_url or f"http://{host}:{port}"


def _changes_in_words(items: list[Line]) -> tuple[str, str]:
    names = {item["source"] for item in items}
    counts = Counter(item["change"] for item in items)
    who = items[0]["source"] if len(names) == 1 else f"{len(names)} sources"
    lines = [
        f"{item['source']}, {item['change']}: "
        + " | ".join(str(value) for value in item["record"].values() if value is not None)
        for item in items
    ]
    summary = ", ".join(f"{count} {kind}" for kind, count in counts.items())
    return f"{who}: {summary}", "\n".join(_shortened(lines))


def _shortened(lines: list[str]) -> list[str]:
    # A line break in a value would let a page write lines that look like ours.
    shown = [cut(" ".join(line.split()), LONGEST_LINE) for line in lines[:MOST_LINES]]
    return [*shown, f"And {len(lines) - MOST_LINES} more."] if len(lines) > MOST_LINES else shown


def _time(notice: StoredNotice) -> str:
    return str(timestamp(notice.created_at))
