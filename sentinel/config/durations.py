"""Lengths of time as people write them: "90s", "1h30m", "2 days"."""

import re
from datetime import timedelta

UNITS = {
    name: seconds
    for seconds, names in {
        0.001: "ms",
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hrs hour hours",
        86400: "d day days",
        604800: "w week weeks",
    }.items()
    for name in names.split()
}
PART = re.compile(r"\s*([0-9]+(?:\.[0-9]+)?)\s*([a-z]+)\s*")
LONGEST = timedelta(days=3650)


def parse_duration(written: object) -> timedelta:
    """A duration such as "15m". Raises ValueError."""
    text = written.lower() if isinstance(written, str) else ""
    parts = PART.findall(text)
    if not parts or PART.sub("", text) or any(unit not in UNITS for _, unit in parts):
        shown = f'"{written}"' if isinstance(written, str) else written
        raise ValueError(
            f"is {shown}, which is no duration. Write a number and a unit (ms, s, m, h, d, w) "
            'in quotes, such as "15m" or "1h30m".'
        )
    seconds = sum(float(number) * UNITS[unit] for number, unit in parts)
    if seconds > LONGEST.total_seconds():
        raise ValueError(f'is "{written}". Use at most "{LONGEST.days}d".')
    return timedelta(seconds=seconds)


def exactly(length: timedelta) -> str:
    """What `parse_duration` reads back."""
    rest, parts = round(length.total_seconds() * 1000), []
    for unit in ("d", "h", "m", "s", "ms"):
        count, rest = divmod(rest, round(UNITS[unit] * 1000))
        parts += [f"{count}{unit}"] if count else []
    return "".join(parts) or "0s"


def roughly(length: timedelta) -> str:
    seconds = max(0, int(length.total_seconds()))
    unit = next((unit for unit in "dhm" if seconds >= UNITS[unit]), "s")
    return f"{seconds // int(UNITS[unit])}{unit}"


def at_least_a_second(interval: timedelta) -> timedelta:
    if interval < timedelta(seconds=1):
        raise ValueError('is too short. Use "1s" or more.')
    return interval
