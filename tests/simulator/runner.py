"""Runs Sentinel's decisions over a story, in process, with a person who steps in when called."""

import sentinel.decide
from sentinel.decide import advance, commit
from sentinel.model import Outcome, SourceState
from tests.simulator.check import Check, Result
from tests.simulator.story import story
from tests.simulator.tally import Tally
from tests.simulator.truth import records_on


def run(seeds, only=None, decide=sentinel.decide.decide):
    """The tally of these seeds' stories."""
    tally = Tally()
    for seed in seeds:
        for check in watch(seed, only, decide):
            tally.add(check)
    return tally


def watch(seed, only=None, decide=sentinel.decide.decide):
    """Each check of one story."""
    source = None
    for step in story(seed, only):
        source = source or _Source(step, decide)
        if step.episode != source.skipped_episode or step.truth.wrapper:
            yield source.check(step)


class _Source:
    def __init__(self, first, decide):
        self.decide = decide
        self.state = SourceState(first.truth.wrapper, policy=first.policy)
        self.accepted = first.truth
        """The truth of the last page whose records were published."""
        self.called = False
        self.skipped_episode = None
        """Where a mistake cannot be mended, the pages that would only repeat it are left out."""

    def check(self, step):
        before, truth = self.state, step.truth
        decision = self.decide(before, step.fetched, step.now)
        publishes = decision.outcome.publishes
        same_units = truth.units == self.accepted.units
        unchanged = same_units and truth.formats == self.accepted.formats
        gave_it = decision.wrapper == before.wrapper and decision.records in truth.answers
        expected = truth.healthy and unchanged and (gave_it or self._works(step))
        results = []
        if publishes and not (decision.records in truth.answers and self._in_unit(step, decision)):
            # The wrong decision is dropped, so that nothing is learned from it.
            results += [Result.WRONG, *self._step_in(step)]
            self.skipped_episode = step.episode
        elif publishes:
            self._publish(step, decision)
            if decision.outcome is Outcome.REPAIRED:
                results.append(Result.REPAIR)
        else:
            self.state = advance(before, decision, step.fetched)
            review = decision.outcome is Outcome.REVIEW
            if review and not self.called:
                results.append(Result.CALL)
                self.called = True
            if expected:
                results.append(Result.FALSE_REVIEW if review else Result.LATE)
            # A source with no baseline trusts any page, so a person sees its first one through.
            if review or not before.baseline:
                results += self._step_in(step)
        return Check(step, before, decision, expected, tuple(results))

    def _in_unit(self, step, decision):
        return not decision.records or step.truth.units == self.accepted.units

    def _works(self, step):
        return records_on(step.fetched, self.state.wrapper) in step.truth.answers

    def _publish(self, step, decision):
        self.state = advance(self.state, decision, step.fetched)
        self.called = False
        if decision.records:
            self.accepted = step.truth

    def _step_in(self, step):
        """Says that the page is fine, or gives the right wrapper, if the page has the data."""
        if step.truth.wrapper is None:
            return []
        wrapper = self.state.wrapper if self._works(step) else step.truth.wrapper
        decision = commit(self.state, wrapper, step.fetched)
        if not decision.outcome.publishes:
            return [Result.REFUSED]
        self._publish(step, decision)
        return [] if decision.records in step.truth.answers else [Result.REFUSED]
