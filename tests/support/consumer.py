"""A consumer of the change feed, which keeps one copy by key and one by content."""

import json
from collections import Counter


def text(*values):
    return json.dumps(values, sort_keys=True)


class Consumer:
    """Fails on an event that does not fit what it holds. It takes the events of one source."""

    def __init__(self):
        self.by_key, self.keyless, self.by_content = {}, Counter(), Counter()

    def take(self, *events):
        for event in events:
            url, kind = event.get("url"), event["change"]
            key = event["key"] and text(url, event["key"])
            if kind != "added":
                self._drop(key, text(url, event["previous"] or event["record"]))
            if kind != "removed":
                self._hold(key, text(url, event["record"]))
        return self

    def _drop(self, key, record):
        assert self.by_key.pop(key) == record if key else self.keyless[record] > 0
        self.keyless[record] -= not key
        self.by_content[record] -= 1

    def _hold(self, key, record):
        assert key not in self.by_key
        if key:
            self.by_key[key] = record
        self.keyless[record] += not key
        self.by_content[record] += 1

    def assert_holds(self, lines):
        """`lines` are those of `export`."""
        published = Counter(text(line.get("url"), line["record"]) for line in lines)
        assert Counter(self.by_key.values()) + self.keyless == published
        assert +self.by_content == published
