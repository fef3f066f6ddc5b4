"""Ranked wrappers for a page, by Sentinel's own ranker or by one of the paper's recognisers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from sentinel.errors import SentinelError
from sentinel.extract import Document, extract_rows
from sentinel.extract.other_forms import feeds_of
from sentinel.model import Record, Row, Wrapper
from sentinel.recognisers.pieces import Kind, Method, union_of
from sentinel.recognisers.propose import propose
from sentinel.recognisers.scores import Recogniser
from sentinel.repair.suggest import suggest_best, suggest_from_feed
from sentinel.tools.load_page import fetch_page

FEED_SETTINGS = (
    "headers",
    "cookies",
    "auth",
    "login",
    "proxy",
    "ca_file",
    "obey_robots",
    "timeout",
)
"""Those that are about the site, and not about the one page."""


@dataclass(frozen=True)
class SuggestOptions:
    method: Literal["best"] | Method = "best"
    kind: Kind | Literal["records"] | None = None
    examples: Sequence[Row] = ()

    def __post_init__(self) -> None:
        if self.kind == "records" and self.method != "best":
            raise SentinelError(
                f"--method {self.method} finds only lists and hotlists. For records, use "
                "--method best."
            )
        if self.method == "rlike" and not self.examples:
            raise SentinelError("--method rlike needs examples. Give --example or --examples.")


@dataclass(frozen=True)
class Suggestion:
    score: float
    wrapper: Wrapper
    records: Sequence[Record]
    feed: str | None = None
    """The address of the page's feed, if the wrapper reads that."""


def suggest(document: Document, search: SuggestOptions, limit: int) -> list[Suggestion]:
    """Best first."""
    if search.method == "best":
        candidates = suggest_best(document, search.kind, search.examples, limit)
        return [Suggestion(each.confidence, each.wrapper, each.records) for each in candidates]
    if document.format.is_data:
        raise SentinelError(
            f"--method {search.method} reads only HTML. For {document.format.kind}, leave it out."
        )
    recogniser = Recogniser(document, _kind_of_piece(search))
    proposals = propose(recogniser, search.method, [_text_of(row) for row in search.examples])
    return [Suggestion(p.score, p.wrapper, _records(p.rows)) for p in islice(proposals, limit)]


def with_feed(
    suggestions: list[Suggestion], document: Document, search: SuggestOptions, **settings: Any
) -> list[Suggestion]:
    """With a wrapper for the page's feed in second place, if that holds the examples."""
    is_wanted = search.examples and search.method == "best" and not document.format.is_data
    for url in feeds_of(document) if is_wanted else ():
        # The page's own wrappers stand, whatever is wrong with its feed.
        with suppress(SentinelError):
            own = {key: value for key, value in settings.items() if key in FEED_SETTINGS}
            feed = fetch_page(url, **own, any_format=True)
            if found := suggest_from_feed(feed, search.kind, search.examples):
                offer = Suggestion(found.confidence, found.wrapper, found.records, url)
                return [*suggestions[:1], offer, *suggestions[1:]]
    return suggestions


def chosen(
    ranks: Sequence[int], suggestions: Sequence[Suggestion], document: Document
) -> Suggestion:
    """The suggestion of that rank, or the union of several."""
    for rank in ranks:
        if not 1 <= rank <= len(suggestions):
            raise SentinelError(f"there is no wrapper {rank}. The last is {len(suggestions)}.")
    picked = [suggestions[rank - 1] for rank in dict.fromkeys(ranks)]
    if len(picked) == 1:
        return picked[0]
    if any(each.wrapper.format.is_data for each in picked):
        raise SentinelError("only wrappers for HTML can be joined. Pick one.")
    union = union_of([each.wrapper for each in picked], document)
    if union is None:
        raise SentinelError(
            f"wrappers {' and '.join(map(str, ranks))} cannot be joined, since their fields "
            "differ. Add each as a source of its own."
        )
    return Suggestion(picked[0].score, union, _records(extract_rows(union, document)))


def _kind_of_piece(search: SuggestOptions) -> Kind:
    if search.kind == "list" or search.kind == "hotlist":
        return search.kind
    has_links = any(row.get("url") for row in search.examples)
    return "hotlist" if has_links or search.method == "anchorlike" else "list"


def _text_of(example: Row) -> str:
    """The recognisers compare an item's whole text, in which its address does not appear."""
    return " ".join(value for name, value in example.items() if value and name != "url")


def _records(rows: Sequence[Row]) -> list[Record]:
    return [dict(row) for row in rows]
