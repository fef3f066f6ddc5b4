"""The jobs that show a page and suggest wrappers for it. Each parses one, so runs in a worker."""

from collections.abc import Sequence

from sentinel.extract import Document
from sentinel.extract.safe_html import display
from sentinel.model import Candidate, Page, Row, Wrapper
from sentinel.repair.suggest import suggest_best

MOST_SUGGESTIONS = 3
"""As many as a person will compare."""


def show_page(page: Page, wrapper: Wrapper | None) -> str:
    return display(Document(page), wrapper)


def suggest(page: Page, examples: Sequence[Row]) -> list[Candidate]:
    return suggest_best(Document(page), None, examples, MOST_SUGGESTIONS)
