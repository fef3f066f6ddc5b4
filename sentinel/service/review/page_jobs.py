"""The jobs that show a page and suggest wrappers for it. Each parses one, so runs in a worker."""

from collections.abc import Sequence

from sentinel.errors import SentinelError
from sentinel.extract import Document
from sentinel.extract.display.safe_html import display
from sentinel.extract.other_forms import feeds_of
from sentinel.extract.readers import guess_format
from sentinel.model import HTML, Candidate, Format, Page, Row, Wrapper
from sentinel.repair.suggest import suggest_best, suggest_from_feed

MOST_SUGGESTIONS = 3
"""As many as a person will compare."""


def show_page(page: Page, wrapper: Wrapper | None, form: Format) -> str:
    return display(Document.of(page, wrapper, form), wrapper)


def suggest(page: Page, examples: Sequence[Row], form: Format | None) -> list[Candidate]:
    """With no format given, the page shows its own."""
    document = Document(page, form or guess_format(page))
    if document.problem:
        raise SentinelError(document.problem)
    return suggest_best(document, None, examples, MOST_SUGGESTIONS)


def feeds_linked_from(page: Page) -> list[str]:
    return feeds_of(Document(page)) if guess_format(page) == HTML else []


def suggest_feed(page: Page, examples: Sequence[Row]) -> Candidate | None:
    return suggest_from_feed(page, None, examples)
