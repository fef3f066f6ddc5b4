"""The experiment of Cohen (1999) on the corpus's list and hotlist pages.

uv run --group bench python -m benchmarks.recognisers [CORPUS] [--only paper|best] [--plot FILE]

docs/benchmarks.md defines the measures.
"""

import argparse
import json
import random
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from benchmarks.fit.pairs import fold_of
from benchmarks.fit.train import Tables
from benchmarks.recogniser_measures import Case, Trial, load_cases
from sentinel.model import Wrapper
from sentinel.recognisers.pieces import Method
from sentinel.recognisers.propose import propose
from sentinel.recognisers.reference import rank_by_views
from sentinel.recognisers.scores import Recogniser
from sentinel.repair.suggest import suggest_best
from sentinel.whirl.vectors import best_similarities

DOMAIN_PAGES = 5
SHOWN = 10
"""How many wrappers `sentinel suggest` prints."""
DEEPEST_PLOTTED = 20

Ranker = Callable[[Case, Sequence[str]], Iterable[Wrapper]]


@dataclass(frozen=True)
class Setting:
    name: str
    method: Method
    examples: Callable[[Case, random.Random], Sequence[str]]
    panel: str
    is_random: bool = False


def settings(cases: Sequence[Case], words: Sequence[str]) -> list[Setting]:
    def nothing(case: Case, rng: random.Random) -> list[str]:
        return []

    def domain(case: Case, rng: random.Random) -> list[str]:
        """The records of the other sites' pages that are most like the case's old page."""
        others = [c.texts for c in cases if c.site != case.site and c.family == case.family]
        others.sort(key=lambda texts: -best_similarities(texts, case.old_texts).mean())
        return [text for texts in others[:DOMAIN_PAGES] for text in texts]

    def sample(m: int, case: Case, rng: random.Random) -> list[str]:
        return rng.sample(case.texts, min(m, len(case.texts)))

    def corrupted(p: int, c: int, case: Case, rng: random.Random) -> list[str]:
        """p% of the items, after c edits for each: a word deleted, or a dictionary word added."""
        kept = [
            text.split() for text in sample(max(1, round(len(case.texts) * p / 100)), case, rng)
        ]
        for item in rng.choices(kept, k=c * len(kept)):
            if rng.random() < 0.5:
                item.append(rng.choice(words))
            elif item:
                item.pop(rng.randrange(len(item)))
        return [" ".join(item) for item in kept if item]

    general, learning, upkeep = "Nothing from the page", "Examples", "An old page"
    return [
        Setting("fruitful", "fruitful", nothing, general),
        Setting("anchorlike", "anchorlike", nothing, general),
        Setting("domainlike", "rlike", domain, general),
        Setting("domainlike with backoff", "backoff", domain, general),
        *(
            Setting(f"examplelike m={m}", "rlike", partial(sample, m), learning, True)
            for m in (2, 3, 10)
        ),
        *(
            Setting(f"oldpagelike p={p} c={c}", "rlike", partial(corrupted, p, c), upkeep, True)
            for p, c in ((20, 3), (50, 2), (80, 1))
        ),
        Setting("the real old page", "rlike", lambda case, rng: case.old_texts, upkeep),
    ]


def by_pieces(method: Method, case: Case, examples: Sequence[str]) -> Iterable[Wrapper]:
    return (piece.wrapper() for _, piece in case.recogniser.rank(method, examples))


def by_proposals(method: Method, case: Case, examples: Sequence[str]) -> Iterable[Wrapper]:
    return (each.wrapper for each in islice(propose(case.recogniser, method, examples), SHOWN))


def by_best(case: Case, examples: Sequence[str]) -> Iterable[Wrapper]:
    rows = [{"text": text} for text in examples]
    return (each.wrapper for each in suggest_best(case.document, case.kind, rows, SHOWN))


def by_best_unseen(folds: list[Tables], case: Case, examples: Sequence[str]) -> Iterable[Wrapper]:
    with patch("sentinel.repair.search.shipped_weights", return_value=folds[fold_of(case.site)]):
        return by_best(case, examples)


def run(setting: Setting, ranker: Ranker, cases: Sequence[Case], runs: int) -> list[Trial]:
    """Every ranker gets the same examples."""
    return [
        case.trial(ranker(case, setting.examples(case, random.Random(f"{seed} {number}"))))
        for seed in range(runs if setting.is_random else 1)
        for number, case in enumerate(cases)
    ]


def coverage(trials: Sequence[Trial], rank: float) -> float:
    return 100 * mean(t.covered_at is not None and t.covered_at <= rank for t in trials)


def print_heading(title: str) -> None:
    print(
        f"\n{title}\n{'':26}meaningful at 1  right at 1  skips  covered in {SHOWN}  covered at all"
    )


def print_row(name: str, trials: Sequence[Trial]) -> None:
    skips = [trial.skips for trial in trials if trial.skips is not None]
    print(
        f"{name:26}{100 * mean(t.meaningful_first for t in trials):15.1f}"
        f"{100 * mean(t.right_first for t in trials):12.1f}{mean(skips or [0]):7.1f}"
        f"{coverage(trials, SHOWN):15.1f}{coverage(trials, float('inf')):16.1f}",
        flush=True,
    )


def print_speed(cases: Sequence[Case]) -> None:
    """Both ways start from the parsed page."""
    start = time.process_time()
    direct = [list(Recogniser(c.document, c.kind).rank("backoff", c.old_texts)) for c in cases]
    middle = time.process_time()
    views = [rank_by_views(c.document, c.kind, "backoff", c.old_texts) for c in cases]
    end = time.process_time()
    alike = sum(
        len(ours) == len(theirs)
        and all(abs(a.score - b.score) < 1e-9 for a, b in zip(ours, theirs, strict=True))
        for ours, theirs in zip(direct, views, strict=True)
    )
    print(
        f"\nbackoff with the real old page: direct {1000 * (middle - start) / len(cases):.0f} ms a "
        f"page, WHIRL views {1000 * (end - middle) / len(cases):.0f} ms; equal scores on {alike} "
        f"of {len(cases)} pages"
    )


def plot(results: dict[Setting, list[Trial]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.8), layout="constrained")
    titles = list(dict.fromkeys(setting.panel for setting in results))
    panels = dict(zip(titles, figure.subplots(1, len(titles), sharey=True), strict=True))
    ranks = range(1, DEEPEST_PLOTTED + 1)
    for setting, trials in results.items():
        panel = panels[setting.panel]
        curve = [coverage(trials, rank) for rank in ranks]
        # Hollow marks and a dashed line, since curves can coincide.
        style = ("o-", "s-", "^-", "x:")[len(panel.lines)]
        panel.plot(ranks, curve, style, markersize=5, fillstyle="none", label=setting.name)
    for title, panel in panels.items():
        panel.set(title=title, xlabel="K: pieces looked at", ylim=(0, 100))
        panel.set_xticks([1, 5, 10, 15, 20])
        panel.grid(alpha=0.3)
        panel.legend(loc="lower right")
    panels[titles[0]].set_ylabel("Pages covered by the top K (%)")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, default=Path("../shared/corpus"))
    parser.add_argument("--only", choices=["paper", "best"], help="the paper's methods, or ours")
    parser.add_argument("--runs", type=int, default=10, help="for each setting with chance in it")
    parser.add_argument("--words", type=Path, default=Path("/usr/share/dict/words"))
    parser.add_argument("--plot", type=Path, help="where to draw the paper's methods' coverage")
    parser.add_argument(
        "--folds",
        type=Path,
        help="from benchmarks.fit: rank each site by weights fitted without it",
    )
    args = parser.parse_args()
    if not args.words.is_file():
        parser.error(f"no word list at {args.words}. Install Debian's wamerican, or give --words.")
    cases = load_cases(args.corpus)
    if not cases:
        parser.error(f"no list or hotlist pages under {args.corpus}/pairs.")
    every = settings(cases, args.words.read_text("utf-8").split())
    hotlists = sum(case.kind == "hotlist" for case in cases)
    print(
        f"{len(cases)} pages of {len({case.site for case in cases})} sites: "
        f"{len(cases) - hotlists} lists, {hotlists} hotlists; "
        f"{sum(len(case.pieces) > 1 for case in cases)} need several pieces; {args.runs} runs"
    )
    # Those two have the same examples as the settings after them.
    distinct = [s for s in every if s.name not in ("fruitful", "domainlike")]
    if args.only != "best":
        print_heading("The paper's methods, over all pieces")
        results = {}
        for setting in every:
            results[setting] = run(setting, partial(by_pieces, setting.method), cases, args.runs)
            print_row(setting.name, results[setting])
        if args.plot:
            plot(results, args.plot)
        print_heading(f"The same as `suggest` prints them: with unions, no repeats, top {SHOWN}")
        for setting in distinct:
            ranker = partial(by_proposals, setting.method)
            print_row(setting.name, run(setting, ranker, cases, args.runs))
        print_speed(cases)
    if args.only != "paper":
        print_heading(f"--method best, given each setting's examples, top {SHOWN}")
        folds = json.loads(args.folds.read_text("utf-8")) if args.folds else None
        ranker = partial(by_best_unseen, folds) if folds else by_best
        for setting in distinct:
            print_row(setting.name, run(setting, ranker, cases, args.runs))


if __name__ == "__main__":
    main()
