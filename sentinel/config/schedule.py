"""When a source is next due."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from zoneinfo import ZoneInfo

from cronsim import CronSim

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Interval:
    every: timedelta
    offset: timedelta

    def next_after(self, checked_at: datetime) -> datetime:
        # Slots are fixed, so slow checks cause no drift. One that is too near is left out.
        earliest = checked_at + self.every / 2
        slots = (earliest - EPOCH - self.offset) // self.every + 1
        return EPOCH + self.offset + slots * self.every


@dataclass(frozen=True)
class Cron:
    expression: str
    timezone: str
    offset: timedelta

    def next_after(self, checked_at: datetime) -> datetime:
        start = (checked_at - self.offset).astimezone(ZoneInfo(self.timezone))
        # In the hour that repeats when clocks go back, the first match can lie in the past.
        times = (time.astimezone(UTC) + self.offset for time in CronSim(self.expression, start))
        return next(time for time in times if time > checked_at)


def offset_within(jitter: timedelta, name: str) -> timedelta:
    """A source's own share of `jitter`, the same in every process and after every restart."""
    return jitter * (int.from_bytes(sha256(name.encode()).digest()[:4]) / 2**32)
