"""Checks simulated sites with known truth, and fails if anything wrong is published."""

import argparse
import math
import sys
from functools import partial
from multiprocessing import Pool
from pprint import pformat

from sentinel.model import Failure
from tests.simulator import Tally, run, watch
from tests.simulator.events import EVENTS
from tests.simulator.story import LENGTH

STORIES_PER_SEED = 1_000_000
"""Runs with different seeds share no story."""


def simulate(checks: int, seed: int, jobs: int, only: str | None) -> Tally:
    """Runs whole stories until there are at least `checks` checks."""
    tally, start = Tally(), seed * STORIES_PER_SEED
    with Pool(jobs) as pool:
        while (left := checks - tally.total()) > 0:
            seeds = range(start, start + math.ceil(left / LENGTH))
            for part in pool.imap(partial(run, only=only), ([each] for each in seeds)):
                tally.merge(part)
            start = seeds.stop
    return tally


def show(seed: int, number: int, only: str | None) -> None:
    check = next((each for each in watch(seed, only) if each.step.number == number), None)
    if check is None:
        sys.exit(f"Story {seed} has no check {number}. Give the `--only` of the run that named it.")
    good, fetched, truth = check.state.good_page, check.step.fetched, check.step.truth
    page = fetched if isinstance(fetched, Failure) else fetched.pages[0]
    decision = check.decision
    parts = {
        "last good page": good and f"{good.url}\n{good.body.decode()}",
        "this page": page if isinstance(page, Failure) else f"{page.url}\n{page.body.decode()}",
        "policy": check.state.policy,
        "wrapper": check.state.wrapper.to_dict(),
        "right wrapper": truth.wrapper and truth.wrapper.to_dict(),
        "right answers": truth.answers or "Nothing may be published.",
        "publishing expected": check.expected,
        "decision": str(check),
        "decided wrapper": decision.wrapper and decision.wrapper.to_dict(),
        "decided records": decision.records,
        "candidates": [(each.confidence, each.wrapper.to_dict()) for each in decision.candidates],
    }
    for title, part in parts.items():
        text = part if isinstance(part, str) else pformat(part, width=160, sort_dicts=False)
        print(f"== {title}\n{text}\n")


def seed_and_step(text: str) -> tuple[int, int]:
    seed, step = text.split(":")
    return int(seed), int(step)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--only", choices=EVENTS, metavar="EVENT", help=", ".join(EVENTS))
    parser.add_argument("-v", "--verbose", action="store_true", help="describe each fault")
    parser.add_argument("--show", type=seed_and_step, metavar="SEED:STEP", help="print one check")
    args = parser.parse_args()
    if args.checks < 1 or args.jobs < 1 or args.seed < 0:
        parser.error("--checks and --jobs must be at least 1, and --seed at least 0")
    if args.show:
        show(*args.show, args.only)
        return 0
    tally = simulate(args.checks, args.seed, args.jobs, args.only)
    if args.verbose:
        print(*tally.wrong, *tally.other_faults, "", sep="\n")
    print(tally)
    return 1 if tally.wrong else 0


if __name__ == "__main__":
    sys.exit(main())
