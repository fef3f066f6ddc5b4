from collections import Counter

import pytest

from sentinel.model import Baseline, Decision, Failure, Outcome, Snapshot, Trouble
from tests.simulator import Result, pairs, run, story, watch
from tests.simulator.events import EVENTS, ORDINARY
from tests.simulator.languages import LANGUAGES
from tests.simulator.site import Site
from tests.simulator.story import LENGTH
from tests.simulator.truth import records_on

SEEDS = range(40)


def seeds_for(event, count):
    """Seeds of sites that the event can happen to."""
    sites = (seed for seed in range(1000) if EVENTS[event].applies(Site(seed)))
    return range(count) if event == "reversion" else [next(sites) for _ in range(count)]


def publish_anything(state, fetched, now):
    if isinstance(fetched, Failure):
        return Decision(Outcome.UNAVAILABLE)
    baseline = Baseline(state.wrapper, (), (), (0,))
    return Decision(Outcome.OK, (), records_on(fetched, state.wrapper), state.wrapper, baseline)


@pytest.fixture(scope="module")
def steps():
    return [step for seed in SEEDS for step in story(seed)]


def assert_truth_is_extracted(steps):
    for step in steps:
        if step.truth.wrapper:
            found = records_on(step.fetched, step.truth.wrapper)
            assert found, (step.seed, step.number)
            assert found == step.truth.answers[0], (step.seed, step.number, step.event)


def test_the_right_wrapper_extracts_the_truth_from_every_page_with_data(steps):
    assert_truth_is_extracted(steps)


@pytest.mark.parametrize("event", EVENTS)
def test_every_event_occurs_and_keeps_the_truth(event):
    steps = [step for seed in seeds_for(event, 2) for step in story(seed, event)]
    own = [step for step in steps if step.event == event]
    assert own
    assert_truth_is_extracted(own)


@pytest.mark.slow
@pytest.mark.parametrize("event", [name for name in EVENTS if EVENTS[name] not in ORDINARY])
def test_nothing_wrong_is_published_through_any_event(event):
    assert run(seeds_for(event, 1), event).wrong == []


@pytest.mark.slow
def test_mixed_stories_publish_nothing_wrong_and_seldom_call_a_person_in_vain():
    tally = run(range(12))
    assert tally.wrong == []
    assert tally.total(Result.FALSE_REVIEW) <= tally.total() / 200


def test_most_checks_see_ordinary_life(steps):
    ordinary = {event.name for event in ORDINARY}
    assert 0.83 < sum(step.event in ordinary for step in steps) / len(steps) < 0.92


def test_sites_come_in_every_language():
    assert {Site(seed).language for seed in SEEDS} == set(LANGUAGES)


def test_a_seed_gives_the_same_story_twice_and_another_seed_does_not():
    assert list(story(7)) == list(story(7))
    assert next(story(7)).fetched != next(story(8)).fetched


@pytest.mark.parametrize("event", ["sale", "soft_404", "cut_after_tag", "column_swap"])
def test_publishing_whatever_the_wrapper_finds_is_caught(event):
    tally = run(seeds_for(event, 4), event, publish_anything)
    assert tally.counts[event, Result.WRONG] == len(tally.wrong) > 0
    assert event in tally.wrong[0]


def test_publishing_whatever_the_wrapper_finds_is_right_under_churn():
    tally = run(range(3), "churn", publish_anything)
    assert (tally.total(), tally.wrong, tally.other_faults) == (3 * LENGTH, [], [])


def test_a_typed_price_in_another_currency_is_wrong_until_a_person_accepts_it():
    seed = next(seed for seed in SEEDS if "EUR" in next(story(seed)).truth.units)
    checks = watch(seed, "currency_change", publish_anything)
    first, second, *_ = (check for check in checks if check.step.event == "currency_change")
    assert (first.results, second.results) == ((Result.WRONG,), ())


def test_one_mistake_counts_once():
    checks = watch(0, "soft_404", publish_anything)
    wrong = Counter(check.step.episode for check in checks if Result.WRONG in check.results)
    assert set(wrong.values()) == {1}


@pytest.mark.parametrize(
    ("outcome", "result"), [(Outcome.SUSPECT, Result.LATE), (Outcome.REVIEW, Result.FALSE_REVIEW)]
)
def test_holding_back_a_healthy_page_is_a_false_alarm(outcome, result):
    tally = run([0], "churn", lambda state, fetched, now: Decision(outcome, trouble=Trouble(now)))
    assert tally.total(result) == LENGTH


def test_an_unbroken_run_of_trouble_calls_a_person_once():
    def ask_on_failure(state, fetched, now):
        failed = isinstance(fetched, Failure)
        return Decision(Outcome.REVIEW) if failed else publish_anything(state, fetched, now)

    marks = "".join("x" if step.event == "failure" else " " for step in story(0, "failure"))
    calls = run([0], "failure", ask_on_failure).total(Result.CALL)
    assert calls == len(marks.split()) < marks.count("x")


def test_pairs_hold_redesigns_and_pages_without_data():
    found = [pair for only in ("redesign", "soft_404") for pair in pairs(0, only)]
    assert {pair.new_wrapper is None for pair in found} == {True, False}
    for old_page, old_wrapper, new_page, new_wrapper in found:
        assert records_on(Snapshot((old_page,)), old_wrapper)
        assert new_wrapper is None or records_on(Snapshot((new_page,)), new_wrapper)


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed",
    [7000009, 7000113, 7000153, 7000263, 7000508, 7001254, 7001453],
    ids=[
        *("a rival narrows the list", "a first badge", "an error row", "a section of one"),
        *("a badge shifts a position", "a numbered class", "a rival drops the filter"),
    ],
)
def test_rare_turns_of_a_story_publish_nothing_wrong(seed):
    assert run([seed]).wrong == []
