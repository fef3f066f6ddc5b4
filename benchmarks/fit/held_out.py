"""Scores whole checks in process, each site under weights that were fitted without it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise
from multiprocessing import Pool
from pathlib import Path
from unittest.mock import patch

from benchmarks.fit.pairs import Pair, fold_of, load_series, without
from benchmarks.fit.train import Tables
from sentinel.decide import advance, decide
from sentinel.detect.agreement import agreement, bag_of, same_rows
from sentinel.model import Decision, Outcome, Page, Row, Snapshot, SourceState, Wrapper

NOW = datetime(2030, 1, 1, tzinfo=UTC)
BANDS = (0, 0.25, 0.5, 0.75, 0.9, 0.97, 1)


@dataclass(frozen=True)
class Result:
    name: str
    group: str
    verdict: str
    confidence: float | None = None
    best_is_right: bool = False


def evaluate(pairs: Sequence[Pair], corpus: Path, folds: Sequence[Tables]) -> list[Result]:
    with Pool() as pool:
        scored = pool.map(partial(_score_pair, folds), pairs, chunksize=4)
        scored += pool.map(partial(_score_series, folds), load_series(corpus))
    return [result for results in scored for result in results]


def checks(wrapper: Wrapper | None, pages: Sequence[Page], weights: Tables) -> Iterator[Decision]:
    state = SourceState(wrapper)
    for page in pages:
        with patch("sentinel.repair.search.shipped_weights", return_value=weights):
            decision = decide(state, Snapshot((page,)), NOW)
        state = advance(state, decision, Snapshot((page,)))
        yield decision


def _score_pair(folds: Sequence[Tables], pair: Pair) -> list[Result]:
    answer, group = pair.new.rows(), pair.expect
    if group == "repair":
        same = agreement(bag_of(pair.old.rows()), bag_of(answer)) >= 0.5
        group += ", same content" if same else ", new content"
    cases = [(pair.name, group, pair.new.page)]
    if pair.expect == "repair" and pair.kind != "detail" and pair.new.wrapper:
        cases.append((f"{pair.name}-gone", "gone", without(pair.new.page, pair.new.wrapper.item)))
    results = []
    for name, group, page in cases:
        _, *later = checks(pair.old.wrapper, [pair.old.page, page, page], folds[fold_of(pair.site)])
        result = Result(name, group, _verdict(group, later, answer))
        if best := next(iter(later[0].candidates), None):
            right = same_rows(best.records, answer)
            result = replace(result, confidence=best.confidence, best_is_right=right)
        results.append(result)
    return results


def _verdict(group: str, decisions: Sequence[Decision], answer: list[Row]) -> str:
    if any(d.outcome.publishes and not same_rows(d.records, answer) for d in decisions):
        return "wrong"
    if group == "keep":
        return "right" if decisions[0].outcome is Outcome.OK else "false alarm"
    last = decisions[-1]
    if not group.startswith("repair") or last.outcome.publishes:
        return "right"
    offered = [
        same_rows(c.records, answer) for c in last.candidates if last.outcome is Outcome.REVIEW
    ]
    return (
        "held, no fix"
        if not any(offered)
        else "held, fix first"
        if offered[0]
        else "held, fix in 3"
    )


def _score_series(folds: Sequence[Tables], series: tuple[str, Wrapper, list[Page]]) -> list[Result]:
    site, wrapper, pages = series
    return [
        Result(f"{site}/{number}", "series", "right" if d.outcome is Outcome.OK else "false alarm")
        for number, d in enumerate(checks(wrapper, pages, folds[fold_of(site)]))
    ]


def report(results: Sequence[Result]) -> None:
    tally: dict[str, Counter[str]] = defaultdict(Counter)
    for result in results:
        tally[result.group][result.verdict] += 1
        if result.verdict in ("wrong", "false alarm"):
            print(f"{result.name}: {result.verdict}")
    for group, counts in sorted(tally.items()):
        parts = (f"{v} {n} ({n / counts.total():.0%})" for v, n in counts.most_common())
        print(f"{group} [{counts.total()}]: {', '.join(parts)}")
    print("confidence of the best candidate: how often it is right")
    for low, high in pairwise(BANDS):
        band = [r for r in results if r.confidence is not None and low <= r.confidence < high]
        print(f"  {low:.2f} to {high:.2f}: {sum(r.best_is_right for r in band)} of {len(band)}")
