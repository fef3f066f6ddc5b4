"""From a source's request settings to a snapshot. The only user of httpx."""

from sentinel.fetch.fetcher import Fetched, Fetcher, NotModified
from sentinel.fetch.hosts import host_of

__all__ = ["Fetched", "Fetcher", "NotModified", "host_of"]
