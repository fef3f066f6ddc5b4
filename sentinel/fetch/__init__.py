"""From a source's request settings to a snapshot."""

from sentinel.fetch.fetcher import Fetched, Fetcher, Link, NotModified, Throttled
from sentinel.fetch.politeness.host_queues import host_of
from sentinel.fetch.politeness.pacing import Host, LocalPacer, Pacer, Paused

__all__ = [
    "Fetched",
    "Fetcher",
    "Host",
    "Link",
    "LocalPacer",
    "NotModified",
    "Pacer",
    "Paused",
    "Throttled",
    "host_of",
]
