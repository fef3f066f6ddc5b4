"""The corpus's list and hotlist pages, and what counts as right on them."""

import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sentinel.extract import Document, extract_rows, parse_wrapper
from sentinel.extract.rows import locate
from sentinel.extract.text import match_key
from sentinel.model import Page, Wrapper
from sentinel.recognisers.scores import Recogniser

RIGHT = 0.95

Records = Counter[tuple[str, ...]]


@dataclass(frozen=True)
class Judgement:
    supplies: frozenset[int]
    """The labelled pieces that the wrapper gives. Empty unless it is meaningful."""
    strictly_right: bool


@dataclass(frozen=True)
class Trial:
    """One ranking of one page."""

    meaningful_first: bool
    right_first: bool
    skips: int | None
    """None if nothing in the ranking is meaningful."""
    covered_at: int | None


class Case:
    """The new page of a pair, with its labelled wrapper."""

    def __init__(self, folder: Path, meta: dict) -> None:
        self.site, self.family, self.kind = meta["site"], meta["family"], meta["kind"]
        self.document, wrapper = _labelled(folder, meta, "new")
        self.texts = _texts(wrapper, self.document)
        old_document, old_wrapper = _labelled(folder, meta, "old")
        self.old_texts = _texts(old_wrapper, old_document)
        self.recogniser = Recogniser(self.document, self.kind)
        self._fields = list(wrapper.fields)
        self.pieces = self._by_piece(wrapper)
        self._judged: dict[str, Judgement] = {}

    def judge(self, wrapper: Wrapper) -> Judgement:
        """Meaningful: on each tag path that it uses, it gives a labelled piece's records."""
        if (key := repr(wrapper)) not in self._judged:
            parts = self._by_piece(wrapper)
            supplied = [
                {n for n, piece in enumerate(self.pieces) if _recall(part, piece) >= RIGHT}
                for part in parts
            ]
            got, wanted = sum(parts, Counter()), sum(self.pieces, Counter())
            f1 = 2 * (got & wanted).total() / (got.total() + wanted.total())
            supplies = frozenset().union(*supplied) if all(supplied) else frozenset()
            self._judged[key] = Judgement(supplies, f1 >= RIGHT)
        return self._judged[key]

    def trial(self, ranking: Iterable[Wrapper]) -> Trial:
        missing = set(range(len(self.pieces)))
        first = Judgement(frozenset(), False)
        passed, skips, covered_at = 0, None, None
        for rank, wrapper in enumerate(ranking, 1):
            judgement = self.judge(wrapper)
            if rank == 1:
                first = judgement
            if not judgement.supplies:
                passed += 1
            elif missing & judgement.supplies:
                missing -= judgement.supplies
                skips = passed
                if not missing:
                    covered_at = rank
                    break
        return Trial(bool(first.supplies), first.strictly_right, skips, covered_at)

    def _by_piece(self, wrapper: Wrapper) -> list[Records]:
        """The wrapper's records, grouped by the tag paths of the nodes that they come from."""
        groups: defaultdict[tuple[int, ...], Records] = defaultdict(Counter)
        rows, places = extract_rows(wrapper, self.document), locate(wrapper, self.document)
        for row, (item, nodes) in zip(rows, places, strict=True):
            paths = tuple((nodes.get(name) or item).path for name in self._fields)
            groups[paths][tuple(match_key(row.get(name)) for name in self._fields)] += 1
        return list(groups.values())


def load_cases(corpus: Path) -> list[Case]:
    metas = {
        file.parent: json.loads(file.read_text("utf-8"))
        for file in sorted(corpus.glob("pairs/*/case.json"))
    }
    return [
        Case(folder, meta)
        for folder, meta in metas.items()
        if meta["kind"] in ("list", "hotlist") and meta["new"]["wrapper"]
    ]


def _labelled(folder: Path, meta: dict, side: str) -> tuple[Document, Wrapper]:
    body = gzip.decompress((folder / f"{side}.html.gz").read_bytes())
    return Document(Page(body, "https://site.example/")), parse_wrapper(meta[side]["wrapper"])


def _texts(wrapper: Wrapper, document: Document) -> list[str]:
    return [text for row in extract_rows(wrapper, document) if (text := row["text"])]


def _recall(got: Records, wanted: Records) -> float:
    return (got & wanted).total() / wanted.total()
