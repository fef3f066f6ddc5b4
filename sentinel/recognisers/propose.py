"""Ranked pieces as wrappers that a person can choose from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from sentinel.extract import Document, extract_rows
from sentinel.extract.text import match_key
from sentinel.model import Row, Wrapper
from sentinel.recognisers.pieces import Method, ScoredPiece, union_of
from sentinel.recognisers.scores import Recogniser

PIECES_TRIED_FOR_A_UNION = 20


@dataclass(frozen=True)
class PieceWrapper:
    score: float
    wrapper: Wrapper
    rows: tuple[Row, ...]


def propose(
    recogniser: Recogniser, method: Method, examples: Sequence[str] = ()
) -> Iterator[PieceWrapper]:
    """Best first, leaving out a wrapper whose rows a better one gives too."""
    document = recogniser.document
    # Otherwise a whole list, as one item with many anchors, can outscore the items in it.
    ranking = recogniser.rank(method, examples, every_anchor=False)
    leading = list(islice(ranking, PIECES_TRIED_FOR_A_UNION))
    by_examples = method in ("rlike", "backoff")
    unions = _covering_union(leading, examples, document) if by_examples else []
    pieces = ((score, piece.wrapper()) for score, piece in chain(leading, ranking))
    seen: set[tuple[tuple[str | None, ...], ...]] = {()}
    for score, wrapper in chain(unions, pieces):
        rows = tuple(extract_rows(wrapper, document))
        if (values := tuple(tuple(row.values()) for row in rows)) not in seen:
            seen.add(values)
            yield PieceWrapper(score, wrapper, rows)


def _covering_union(
    ranking: Sequence[ScoredPiece], examples: Sequence[str], document: Document
) -> list[tuple[float, Wrapper]]:
    """The best piece and others, if only together they hold every example word for word."""
    missing = {match_key(example) for example in examples} - {""}
    chosen: list[ScoredPiece] = []
    for ranked in ranking:
        if missing and not any(ranked.piece.overlaps(other.piece) for other in chosen):
            rows = extract_rows(ranked.piece.wrapper(), document)
            if found := missing & {match_key(row["text"]) for row in rows}:
                chosen.append(ranked)
                missing -= found
            elif not chosen:
                break
    if missing or len(chosen) < 2:
        return []
    union = union_of([each.piece.wrapper() for each in chosen], document)
    return [(min(sum(each.score for each in chosen), 1.0), union)] if union else []
