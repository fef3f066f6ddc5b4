"""Invented sites with known truth, which live through random events while Sentinel watches.

A seed determines one site and its whole story. `run(seeds)` checks each page and tallies the
results, and `run(seeds).wrong` must be empty. `pairs(seed)` gives the story's repair tasks.
"""

from tests.simulator.check import Check, Result
from tests.simulator.runner import run, watch
from tests.simulator.story import Pair, Step, pairs, story
from tests.simulator.tally import Tally

__all__ = ["Check", "Pair", "Result", "Step", "Tally", "pairs", "run", "story", "watch"]
