"""Scores whole checks in process, each site under weights that were fitted without it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

from benchmarks.fit.pairs import (
    Pair,
    Side,
    blanked,
    fold_of,
    load_series,
    load_timelines,
    lost_fields,
    without,
)
from benchmarks.fit.train import Tables
from sentinel.decide import advance, commit, decide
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


def evaluate(pairs: Sequence[Pair], corpus: Path, folds: Sequence[Tables]) -> Iterator[Result]:
    for pair in pairs:
        yield from score_pair(pair, folds[fold_of(pair.site)])
    for site, wrapper, pages in load_series(corpus):
        for number, decision in enumerate(checks(wrapper, pages, folds[fold_of(site)])):
            verdict = "right" if decision.outcome is Outcome.OK else "false alarm"
            yield Result(f"{site}/{number}", "series", verdict)
    for site, sides in load_timelines(corpus).items():
        yield from score_timeline(site, sides, folds[fold_of(site)])


def checks(wrapper: Wrapper | None, pages: Sequence[Page], weights: Tables) -> Iterator[Decision]:
    state = SourceState(wrapper)
    for page in pages:
        state, decision = _check(state, page, weights)
        yield decision


def _check(state: SourceState, page: Page, weights: Tables) -> tuple[SourceState, Decision]:
    with patch("sentinel.repair.search.shipped_weights", return_value=weights):
        decision = decide(state, Snapshot((page,)), NOW)
    return advance(state, decision, Snapshot((page,))), decision


def _settle(state: SourceState, page: Page, weights: Tables) -> tuple[SourceState, list[Decision]]:
    """One check, and a second if the first did not publish."""
    state, first = _check(state, page, weights)
    if first.outcome.publishes:
        return state, [first]
    state, second = _check(state, page, weights)
    return state, [first, second]


def score_pair(pair: Pair, weights: Tables) -> Iterator[Result]:
    answer, group = pair.new.rows(), pair.expect
    if group == "repair":
        same = agreement(bag_of(pair.old.rows()), bag_of(answer)) >= 0.5
        group += ", same content" if same else ", new content"
    cases = [(pair.name, group, pair.new.page, [answer])]
    if pair.expect == "repair" and pair.new.wrapper:
        if pair.kind != "detail":
            gone = without(pair.new.page, pair.new.wrapper.item)
            cases.append((f"{pair.name}-gone", "gone", gone, [answer]))
        for field, css, left in lost_fields(pair.new):
            page = blanked(pair.new.page, css)
            cases.append((f"{pair.name}-no-{field}", "field lost", page, [left, answer]))
    state, _ = _check(SourceState(pair.old.wrapper), pair.old.page, weights)
    for name, group, page, answers in cases:
        yield _result(name, group, _settle(state, page, weights)[1], answers)


def score_timeline(site: str, sides: Sequence[Side], weights: Tables) -> Iterator[Result]:
    """A source's whole history. A person mends each mistake, so that it counts once."""
    state = SourceState(sides[0].wrapper)
    for number, side in enumerate(sides):
        later, decisions = _settle(state, side.page, weights)
        answer = side.rows()
        result = _result(f"{site}/{number:02}", "timeline", decisions, [answer])
        yield result
        if side.wrapper is None or result.verdict == "right":
            state = later
            continue
        approved = result.verdict == "held, fix first"
        wrapper = decisions[-1].candidates[0].wrapper if approved else side.wrapper
        snapshot = Snapshot((side.page,))
        state = advance(state, commit(state, wrapper, snapshot), snapshot)


def _result(
    name: str, group: str, decisions: Sequence[Decision], answers: Sequence[list[Row]]
) -> Result:
    result = Result(name, group, _verdict(group, decisions, answers))
    if best := next(iter(decisions[0].candidates), None):
        right = any(same_rows(best.records, answer) for answer in answers)
        return replace(result, confidence=best.confidence, best_is_right=right)
    return result


def _verdict(group: str, decisions: Sequence[Decision], answers: Sequence[list[Row]]) -> str:
    last = decisions[-1]
    if last.outcome.publishes and not any(same_rows(last.records, each) for each in answers):
        return "wrong"
    if group == "keep":
        return "right" if decisions[0].outcome is Outcome.OK else "false alarm"
    if group in ("gone", "field lost") or not answers[0] or last.outcome.publishes:
        return "right"
    offers = last.candidates if last.outcome is Outcome.REVIEW else ()
    right = [same_rows(candidate.records, answers[0]) for candidate in offers]
    return "held, no fix" if not any(right) else "held, fix first" if right[0] else "held, fix in 3"


def report(results: Sequence[Result]) -> None:
    tally: dict[str, Counter[str]] = defaultdict(Counter)
    for result in results:
        tally[result.group][result.verdict] += 1
        if result.verdict != "right":
            print(f"{result.name}: {result.verdict} ({result.confidence})")
    for group, counts in sorted(tally.items()):
        parts = (f"{v} {n} ({n / counts.total():.0%})" for v, n in counts.most_common())
        print(f"{group} [{counts.total()}]: {', '.join(parts)}")
    # A candidate that lacks a field has a cap for its confidence, and no estimate.
    estimated = [result for result in results if result.group != "field lost"]
    print("confidence of the best candidate: how often it is right")
    for low, high in pairwise(BANDS):
        band = [r for r in estimated if r.confidence is not None and low <= r.confidence < high]
        print(f"  {low:.2f} to {high:.2f}: {sum(r.best_is_right for r in band)} of {len(band)}")
