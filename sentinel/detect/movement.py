"""How much each aspect of a page, such as its title, changes between good checks."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from sentinel.detect.comparison import Comparison
from sentinel.detect.phrases import is_same_wording, wording_of
from sentinel.model import Context, PageIdentity

FADING = 0.995
"""Per changed page, so that a daily change is remembered at a check every quarter of an hour."""
FORGOTTEN = 0.3
DAY_NAMES = re.compile(
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?"
    r"|(nov|dec)(ember)?|(mon|tue|wed|thu|fri|sat|sun)((s|nes|rs|ur)?day)?",
    re.IGNORECASE,
)
"""What `${today:FORMAT}` can put in a path, with no gap around it."""

ADDRESS, TITLE, SECTION, RECORDS = "address", "title", "section", "records"


def next_movement(comparison: Comparison) -> dict[str, float]:
    """The baseline's counts, faded, with this check's changes added."""
    counts = {aspect: count * FADING for aspect, count in comparison.baseline.movement.items()}
    for aspect in _changed(comparison) if comparison.proven else ():
        counts[aspect] = counts.get(aspect, 0) + 1
    return {aspect: round(count, 4) for aspect, count in counts.items() if count > FORGOTTEN}


def _changed(comparison: Comparison) -> Iterator[str]:
    before, now, join = comparison.before, comparison.now, comparison.join
    yield from page_changes(before.page, now.page)
    if new_sections(before, now):
        yield SECTION
    if not join.same_list:
        yield RECORDS
    for name, context in now.fields.items():
        label = before.fields[name].label
        if context.label != label and wording_of(context.label) != wording_of(label):
            yield f"label {name}"
        values = join.values(name)
        if 2 * sum(was != value for was, value in values) > len(values):
            yield f"values {name}"


def page_changes(before: PageIdentity, now: PageIdentity) -> Mapping[str, tuple[str, str]]:
    """The old and new value of each aspect of the page's identity that has changed."""
    changes = {}
    if before.url and before.url != now.url and _path(before.url) != _path(now.url):
        changes[ADDRESS] = (before.url, now.url)
    for old, new in ((before.title, now.title), (before.heading, now.heading)):
        if old and new and not is_same_wording(old, new):
            changes[TITLE] = (old, new)
    return changes


def new_sections(before: Context, now: Context) -> list[str]:
    """The headings above the data that were not there, apart from the page's own."""
    old, new = (
        [*each.sections, *(field.section for field in each.fields.values())]
        for each in (before, now)
    )
    return [
        heading
        for heading in dict.fromkeys(new)
        if heading not in old and wording_of(heading) not in ("", *map(wording_of, old))
        if heading != now.page.heading and heading not in now.page.title
    ]


def _path(url: str) -> str:
    try:
        path = urlsplit(url).path.partition(";")[0]
    except ValueError:
        return url
    return DAY_NAMES.sub("", wording_of(path))
