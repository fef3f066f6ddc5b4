"""Is the page whole? A few bad records are enough: publishing them would remove good ones."""

import re
from collections.abc import Iterator

from sentinel.detect.absence.truncation import CUT_OFF, is_cut
from sentinel.detect.comparison import Comparison
from sentinel.detect.phrases import LOADING, reads_as_trouble
from sentinel.detect.rules.records import unfilled_items
from sentinel.detect.rules.signals import broken, quote, wrong_page
from sentinel.detect.value_types import kind_of
from sentinel.extract.context import read_identity
from sentinel.extract.context.markup import is_busy, texts_inside
from sentinel.extract.tree import Node
from sentinel.model import Note, Verdict

TEMPLATE = r"\{\{.*\}\}|\$\{.*\}|\{%.*%\}|<%.*%>|\[\[.*\]\]|%[a-z_.]{3,}%|\{[a-z_.]+\}"
PLACEHOLDER = re.compile(
    rf"\W{{0,3}}(?:{TEMPLATE}|undefined|null|NaN|Invalid Date|\[object Object\])\W{{0,3}}"
    r"|(?i:translation missing|lorem ipsum|liquid error)\b.*|#(?:REF!|VALUE!|DIV/0!|NAME\?)"
    r"|[░▒▓█\s]+|https?://.*(?:\{\{|%7B%7B|\$\{|/undefined\b).*"
)
LOSS_UNDER_A_BANNER = 0.8
ELLIPSIS = ("…", "...")
LONGEST_STAND_IN = 24
ERROR_CLASS = re.compile(r"error|danger|fail", re.IGNORECASE)
ALERT_CLASS = re.compile(r"error|alert|danger|fail|paywall|spinner|loading", re.IGNORECASE)


def cut_short(check: Comparison) -> Iterator[Verdict]:
    pages = (read_identity(each) for each in check.found.documents if not each.is_closed)
    if any(is_cut(check.before.page, page) for page in pages):
        yield wrong_page(CUT_OFF)
    if check.now.followed or not check.is_in_place:
        return
    unclosed = check.before.page.closed and not check.now.page.closed
    if (unclosed and check.found.documents[0].is_whole_page) or has_lost_end(check):
        yield wrong_page("The page stops inside its records, and its usual end is missing.")


def has_lost_end(check: Comparison) -> bool:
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
    for item in (*unfilled_items(check), *items_without_record(check)) if check.proven else ():
        texts = (text for text in item.tree.texts(item) if _is_stand_in(text, typed=False))
        text = next((each for each in texts if each not in check.good_texts), "")
        # A whole page has spinners for other things too, and a redesign brings new ones.
        if check.found.wrapper.one_record and not (text and check.frame_is_kept):
            continue
        if text or is_busy(item.tree.sources[item.index]):
            yield wrong_page(f"A record lacks a value, and shows {quote(text or '…')} meanwhile.")
            break
    if check.now.blanks and not check.before.blanks and check.proven and _has_shrunk(check):
        yield wrong_page(f"{check.now.blanks} of the list's entries are still empty.")


def items_without_record(check: Comparison) -> list[Node]:
    """Those on the first page, if records have gone that they could stand for."""
    found = check.found
    document, item = found.documents[0], found.wrapper.item
    # Most are header rows, which are not worth the trees of two pages.
    if not _has_shrunk(check) or not any(
        is_busy(node) or any(_is_stand_in(text, typed=False) for text in texts_inside(node))
        for node in found.items_without_record()
    ):
        return []
    records = {node for node, _ in found.located(0)}
    usual = check.good.documents[0].select(item) if check.good else []
    texts = {node.text for node in usual}
    return [
        node for node in document.select(item) if node not in records and node.text not in texts
    ]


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
    for note in check.now.notes:
        # A redesign brings many notes of its own.
        if _tells_of_a_loss(check, note) and (check.proven or check.frame_is_kept):
            says = f"says {quote(note.text)}" if note.text else "is still loading"
            yield wrong_page(f"The list is incomplete: the page {says}.")
            return


def _tells_of_a_loss(check: Comparison, note: Note) -> bool:
    usual = check.before.notes
    new_words = all(note.text != each.text for each in usual)
    alarming = new_words and (reads_as_trouble(note.text) or _is_stand_in(note.text, typed=False))
    new_name = all(note.name != each.name for each in usual)
    marked = new_name and (note.login or bool(ALERT_CLASS.search(note.name.partition(".")[2])))
    grave = alarming or bool(ERROR_CLASS.search(note.name))
    # An error in an entry's place may stand for a new record, which no count can miss.
    replaces = note.login or (alarming and note.as_entry)
    if grave and marked and note.after and (replaces or _has_shrunk(check)):
        return True
    # Above a list there are banners on any day, so one record fewer proves nothing there.
    enough = check.baseline.counts[-1] * (1 if note.after else LOSS_UNDER_A_BANNER)
    return (alarming or marked) and len(check.found.rows) < enough
