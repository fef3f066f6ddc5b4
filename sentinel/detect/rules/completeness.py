"""Is the page whole? A few bad records are enough: publishing them would remove good ones."""

import re
from collections.abc import Iterator

from sentinel.detect.comparison import Comparison
from sentinel.detect.phrases import LOADING, reads_as_trouble
from sentinel.detect.rules.records import unfilled_items
from sentinel.detect.rules.signals import broken, quote, wrong_page
from sentinel.detect.truncation import CUT_OFF, is_cut
from sentinel.detect.value_types import kind_of
from sentinel.extract.context import read_identity
from sentinel.extract.context.markup import is_busy
from sentinel.model import Verdict

TEMPLATE = r"\{\{.*\}\}|\$\{.*\}|\{%.*%\}|<%.*%>|\[\[.*\]\]|%[a-z_.]{3,}%|\{[a-z_.]+\}"
PLACEHOLDER = re.compile(
    rf"\W{{0,3}}(?:{TEMPLATE}|undefined|null|NaN|Invalid Date|\[object Object\])\W{{0,3}}"
    r"|(?i:translation missing|lorem ipsum|liquid error)\b.*|#(?:REF!|VALUE!|DIV/0!|NAME\?)"
    r"|[░▒▓█\s]+|https?://.*(?:\{\{|%7B%7B|\$\{|/undefined\b).*"
)
ELLIPSIS = ("…", "...")
LONGEST_STAND_IN = 24
ALERT_CLASS = re.compile(r"error|alert|danger|fail|paywall|login|spinner|loading", re.IGNORECASE)


def cut_short(check: Comparison) -> Iterator[Verdict]:
    unclosed = (read_identity(each) for each in check.found.documents if not each.is_closed)
    if any(is_cut(check.before.page, page) for page in unclosed):
        yield wrong_page(CUT_OFF)
    if check.now.followed or not check.is_in_place:
        return
    unclosed = check.before.page.closed and not check.now.page.closed
    if (unclosed and check.found.documents[0].is_whole_page) or _lost_end(check):
        yield wrong_page("The page stops inside its records, and its usual end is missing.")


def _lost_end(check: Comparison) -> bool:
    """Whether the usual last text is missing and elements are open, whatever tags end it."""
    if not (check.before.followed and check.good):
        return False
    old, new = check.good.documents[0], check.found.documents[0]
    return new.left_open > old.left_open and not set(old.tree.texts()[-1:]) <= set(new.tree.texts())


def stand_ins(check: Comparison) -> Iterator[Verdict]:
    """Values and items that a script should have filled."""
    for name in check.names:
        last = check.last[name]
        fresh = check.new[name].distinct - last.distinct
        typed = bool(last.values) and last.kind in ("amount", "date")
        found = sorted(value for value in fresh if _is_stand_in(value, typed=typed))
        usual = (*last.distinct, *check.reference[name].distinct) if found else ()
        if found and not any(_is_stand_in(value, typed=typed) for value in usual):
            signal = wrong_page if check.proven else broken
            yield signal(f"`{name}` holds {quote(found[0])}, a placeholder for a value to come.")
    for item in unfilled_items(check) if check.proven else ():
        texts = (text for text in item.tree.texts(item) if _is_stand_in(text, typed=False))
        if (text := next(texts, "")) or is_busy(item.tree.sources[item.index]):
            yield wrong_page(f"A record lacks a value, and shows {quote(text or '…')} meanwhile.")
            break
    if check.now.blanks and not check.before.blanks and check.proven and _has_shrunk(check):
        yield wrong_page(f"{check.now.blanks} of the list's entries are still empty.")


def _is_stand_in(value: str, *, typed: bool) -> bool:
    if PLACEHOLDER.fullmatch(value):
        return True
    if len(value) > LONGEST_STAND_IN or kind_of(value) != "text":
        return False
    words = value.strip(" .…")
    return bool(LOADING.fullmatch(words)) or (
        value.endswith(ELLIPSIS) and (typed or not words or bool(LOADING.match(words)))
    )


def _has_shrunk(check: Comparison) -> bool:
    return len(check.found.rows) < check.baseline.counts[-1] or bool(check.join.gone)


def notice_by_the_list(check: Comparison) -> Iterator[Verdict]:
    """A new error, spinner or wall beside a list that has lost records."""
    if not _has_shrunk(check):
        return
    names, texts = ({note[part] for note in check.before.notes} for part in (0, 1))
    fewer = len(check.found.rows) < check.baseline.counts[-1]
    for name, text in check.now.notes:
        if text in texts and name in names:
            continue
        alarming = text not in texts and (reads_as_trouble(text) or _is_stand_in(text, typed=False))
        marked = name not in names and bool(ALERT_CLASS.search(name.partition(".")[2]))
        # A redesign brings many notes of its own.
        if not (check.proven or ((alarming or marked) and check.frame_is_kept)):
            continue
        if (alarming and marked) or ((alarming or marked) and fewer):
            says = f"says {quote(text)}" if text else "is still loading"
            yield wrong_page(f"Records are missing, and the page {says}.")
            return
