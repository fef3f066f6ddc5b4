"""Reads the time of day and its zone. The rest of the text is left to `dates`."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from email.utils import parsedate_to_datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from sentinel.extract.values import dates

ISO = re.compile(r"\d{4}-?\d\d-?\d\d[T ]\d\d")
AS_IN_MAIL = re.compile(r"\w{3}, \d\d? \w{3} \d{4} \d\d:\d\d:\d\d (?:[ECMP][SD]T|GMT|UT)")
CLOCK = re.compile(
    r"""(?:(?P<opening>午前|午後|上午|下午|오전|오후)\ ?)?
    (?<![\d:+])(?<!\d[./-])(?P<hour>\d\d?)
    (?: :(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?(?!\d)
      | \ ?[h時时시]\ ?(?:(?P<minutes>\d\d?)(?!\d)\ ?[分분]?|(?![^\W\d]))
      | (?:\.(?P<dotted>\d\d))?(?=\ ?(?:[ap]\.?\ ?m\b|uhr\b|uur\b))
    )
    (?:\ ?(?P<half>[ap])\.?\ ?m\b\.?|\ ?(?:uhr|uur|hrs?|h)\b\.?)?
    | (?:12(?::00)?\ )?\b(?P<noon>noon)\b""",
    re.IGNORECASE | re.VERBOSE,
)
ZONE = re.compile(
    r" ?[(\[]?(?:(?:(?:UTC|GMT) ?)?(?P<sign>[+−-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?![\d:])"
    r"|(?P<name>[A-Z][a-z]+/[\w/-]+|[A-Z]{2,5}\b|Z\b|(?:Eastern|Central|Mountain|Pacific)\b))"
    r"(?: (?:Standard |Daylight )?[Tt]ime)?[)\]]?(?: \([A-Z]{2,5}\))?"
)
OFFSETS = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2}
OFFSETS |= {"MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9, "HKT": 8}
OFFSETS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
OFFSETS |= {"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "SGT": 8}
"""Names such as CST, IST and BST are several zones' each, so only the source's zone reads them."""
REGIONS = {"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver"}
REGIONS |= {"PT": "America/Los_Angeles"}
REGIONS |= {name: REGIONS[f"{name[0]}T"] for name in ("Eastern", "Central", "Mountain", "Pacific")}
JOINER = re.compile(r"(?:\b(?:at|um|à|a las?|às|om|kl|ore|alle|в|o)\b\.?|(?<=\d)T|[\s,@|·–—-])+$")
AFTERNOON = ("p", "午後", "下午", "오후")


class Moment(NamedTuple):
    """A text, cut into its day, which is still to be read, and its time."""

    day: str
    clock: time
    zone: tzinfo
    name: str = ""
    """What the text calls the zone, where the offset depends on the day."""

    def on(self, day: date) -> str | None:
        """ISO 8601. None for a time that the day has twice or not at all, as when clocks change."""
        moments = [datetime.combine(day, self.clock.replace(fold=n), self.zone) for n in (0, 1)]
        if self.name and not (named := [each for each in moments if each.tzname() == self.name]):
            if self.name not in OFFSETS:
                return None
            named = [moments[0].replace(tzinfo=timezone(timedelta(hours=OFFSETS[self.name])))]
        written = {each.isoformat() for each in (named if self.name else moments)}
        return written.pop() if len(written) == 1 else None


def zone_problem(name: str) -> str | None:
    """What is wrong with a `timezone`, as the rest of a sentence about it."""
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError, TypeError):
        return f'is "{name}", which is unknown. Use a name such as "Europe/Berlin".'
    return None


def split(text: str, source_zone: str) -> Moment | None:
    """None if the text has several times, or a part that could be one and cannot be read."""
    zone = ZoneInfo(source_zone)
    if whole := _standard(text, source_zone):
        own = timezone(offset) if (offset := whole.utcoffset()) is not None else zone
        return Moment(whole.date().isoformat(), whole.time(), own)
    found = list(CLOCK.finditer(text))
    if not found:
        return Moment(text, time(), zone) if _is_only_a_day(text) else None
    clock, end = _clock(found[0]), found[0].end()
    stated = ZONE.match(text, end)
    rest = text[stated.end() if stated else end :].strip(" ,|·–—-")
    day = f"{JOINER.sub('', text[: found[0].start()])} {rest.removeprefix('on ')}".strip()
    if clock is None or not _is_only_a_day(day):
        return None
    return _in_zone(Moment(day, clock, zone), stated) if stated else Moment(day, clock, zone)


def _standard(text: str, source_zone: str) -> datetime | None:
    """A time in a format that programs write."""
    with suppress(ValueError):
        if ISO.match(text) and not re.search(r"-\d\d:\d\d$", text[:22] if " " in text else ""):
            return datetime.fromisoformat(text)
        if AS_IN_MAIL.fullmatch(text):
            return parsedate_to_datetime(text)
    return dates.timestamp(text, source_zone)


def _is_only_a_day(text: str) -> bool:
    numbers = len(re.findall(r"\d+", text))
    unread_time = re.search(r"\b(?:midnight|[ap]\.m\b|[AP]M\b)", text)
    return not unread_time and numbers <= (3 if dates.readings(text, words=False) else 2)


def _clock(found: re.Match[str]) -> time | None:
    if found["noon"]:
        return time(12)
    hour = int(found["hour"])
    if half := (found["half"] or found["opening"] or "").lower():
        if hour > 12 and half not in AFTERNOON:
            return None
        hour = hour % 12 + 12 * (half in AFTERNOON)
    minute = int(found["minute"] or found["minutes"] or found["dotted"] or 0)
    microsecond = int((found["fraction"] or "").ljust(6, "0")[:6])
    try:
        return time(hour, minute, int(found["second"] or 0), microsecond)
    except ValueError:
        return None


def _in_zone(moment: Moment, stated: re.Match[str]) -> Moment | None:
    name = stated["name"]
    try:
        if not name:
            # "18:00-20:00" is from six to eight, and "09:00-11" may be.
            exact = stated[0][0] == " " or stated.string[: stated.start()].count(":") > 1
            offset = timedelta(hours=int(stated["hours"]), minutes=int(stated["minutes"] or 0))
            if stated["sign"] == "+":
                return moment._replace(zone=timezone(offset))
            return moment._replace(zone=timezone(-offset)) if exact else None
        if name in REGIONS or "/" in name:
            return moment._replace(zone=ZoneInfo(REGIONS.get(name, name)))
    except (ValueError, KeyError, OSError):
        return None
    return moment._replace(zone=UTC) if OFFSETS.get(name) == 0 else moment._replace(name=name)
