"""Tells why a page has no data: an outage, a block, a login, a script's shell or a notice."""

from collections.abc import Set
from dataclasses import dataclass
from enum import StrEnum

from sentinel.detect import phrases
from sentinel.detect.comparison import texts_outside
from sentinel.detect.phrases import LONGEST_NOTICE, NUMBER, WORD
from sentinel.extract import Document
from sentinel.extract.extraction import Extraction
from sentinel.model import Baseline


class Cause(StrEnum):
    OUTAGE = "The site reports an error or maintenance"
    BLOCK = "The site blocks the request or asks for proof of a human"
    LOGIN = "The site asks for a login"
    SHELL = "The page is a shell that JavaScript fills"
    REDIRECT = "The page only forwards to another"
    BLANK = "The page is blank"
    EMPTY = "The page is there, but its list is empty"
    FILTERED = "The list is there, and none of its entries meets the conditions in `item`"
    NOTICE = "The page shows a short message in place of the data"


PATTERNS = {
    Cause.BLOCK: phrases.BLOCK,
    Cause.LOGIN: phrases.LOGIN,
    Cause.OUTAGE: phrases.OUTAGE,
    Cause.EMPTY: phrases.EMPTY,
}
APP_ROOTS = "#root, #app, #__next, #__nuxt, app-root, [ng-app], [data-reactroot], noscript"
SHORT_MESSAGE = 600
SHORTEST_TELLING = 4
"""A shorter value, such as a status code, turns up on an error page by chance."""


@dataclass(frozen=True)
class Absence:
    cause: Cause
    quote: str = ""

    @property
    def stated(self) -> bool:
        """Whether the page gives a sign of it. Otherwise it is only short of text."""
        return self.cause is not Cause.NOTICE and (
            self.cause is not Cause.EMPTY or bool(self.quote)
        )

    @property
    def reason(self) -> str:
        if self.cause is Cause.SHELL:
            return (
                f"{self.cause}. Set `render = true` with a `wait_for`, or use the address that it "
                "loads data from."
            )
        return f'{self.cause}: "{self.quote[:120]}".' if self.quote else f"{self.cause}."


def diagnose(
    document: Document, baseline: Baseline | None, good_page: Document | None, usual: Set[str]
) -> Absence | None:
    """None if the page has enough new text that the data could be in it.

    `usual` is text that is no news, though the good page did not have it around its data.
    """
    around, data_size = _around_data(baseline, good_page)
    texts = document.tree.texts()
    # A counter or a time of day in the frame is no news.
    worded = {NUMBER.sub("", text) for text in around if WORD.search(text)}
    new = [text for text in texts if text not in around and text not in usual]
    new = [text for text in new if NUMBER.sub("", text) not in worded or phrases.EMPTY.search(text)]
    size = sum(map(len, new))
    framed = bool(around) and len(around.intersection(texts)) >= 0.7 * len(around)
    # Too little to be the data in another layout.
    scant = size < min(SHORT_MESSAGE, data_size / 2) or not new
    said = {
        cause: next((t for t in new if len(t) <= 2 * LONGEST_NOTICE and pattern.search(t)), "")
        for cause, pattern in PATTERNS.items()
    }
    if size <= 3 * SHORT_MESSAGE:
        if _asks_for_password(document) and not (good_page and _asks_for_password(good_page)):
            return Absence(Cause.LOGIN)
        for cause, quote in said.items():
            if quote and (size <= SHORT_MESSAGE or len(quote) <= 80):
                return Absence(cause, quote)
    if scant and _grew_scripts(document, good_page, framed=framed):
        return Absence(Cause.SHELL)
    if scant and document.matches('meta[http-equiv="refresh" i]') and not framed:
        return Absence(Cause.REDIRECT)
    if not new:
        kept_markup = not around and document.matches("body ul, body ol, body table")
        return Absence(
            Cause.EMPTY if framed or kept_markup or (texts and not around) else Cause.BLANK
        )
    if scant and baseline:
        message = max(new, key=len)
        # A changed date or counter in the frame is no message.
        if framed and len(message.split()) < 3:
            return Absence(Cause.EMPTY)
        return Absence(Cause.NOTICE, message)
    if framed and said[Cause.EMPTY]:
        return Absence(Cause.EMPTY, said[Cause.EMPTY])
    return None


def is_too_bare(document: Document, baseline: Baseline) -> bool:
    """Whether the whole page has too little text to hold the data, and none of its values."""
    if document.format.is_data or document.matches('script[type*="json" i]'):
        return False
    text, values = document.tree.text, _texts_in(baseline)
    if len(text) >= min(SHORT_MESSAGE, sum(map(len, values)) / 2):
        return False
    return not any(len(value) >= SHORTEST_TELLING and value in text for value in values)


def _texts_in(baseline: Baseline) -> list[str]:
    values = (value for row in baseline.rows for value in row.values())
    return [value for value in values if value and not value.startswith("http")]


def _around_data(baseline: Baseline | None, good_page: Document | None) -> tuple[set[str], float]:
    """The good page's text outside the data, and how much text the data had."""
    if baseline is None:
        return set(), 100
    size = sum(map(len, _texts_in(baseline)))
    if good_page is None:
        return set(), size
    around = texts_outside(Extraction(baseline.wrapper, [good_page]))
    return around, max(size, 150) if baseline.wrapper.one_record else size


def _asks_for_password(document: Document) -> bool:
    return bool(document.matches('input[type="password" i]'))


def _grew_scripts(document: Document, good_page: Document | None, *, framed: bool) -> bool:
    scripts = len(document.matches("script"))
    if not framed:
        return scripts > 0 and (len(document.tree.text) < 200 or bool(document.matches(APP_ROOTS)))
    return (
        good_page is not None
        and scripts > len(good_page.matches("script"))
        and (len(document.matches(APP_ROOTS)) > len(good_page.matches(APP_ROOTS)))
    )
