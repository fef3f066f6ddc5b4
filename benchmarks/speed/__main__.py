"""The CPU of one check, beside the floor and the tools that Sentinel replaces.

uv run python -m benchmarks.speed [--beside CHECKOUT]

Every tool gets the same pages from the same server, equally often. Sentinel's figure is that of
the daemon and all its workers, on their own schedule, divided by the checks that they stored.
With --beside, a changed page is measured in this tree and in another checkout instead.
"""

import argparse
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from benchmarks.fit.pairs import DEFAULT_CORPUS
from benchmarks.speed import others
from benchmarks.speed.daemon import Reading, Sources, running
from benchmarks.speed.pages import Specimen, edited_pages, histories
from benchmarks.speed.site import Sites

KINDS = {"changed": "changed", "same": "same bytes", "etag": "304"}
EVERY = 2
ROUNDS = 5
RIVALS_ROUNDS = 2
FORMATIVE_ROUNDS = 5
"""Until then a baseline still grows."""
RIVALS = {"urlwatch": others.urlwatch, "Scrapy and Spidermon": others.scrapy}


def sources_on(sites: Sites, specimens: Sequence[Specimen], kind: str, prefix: str) -> Sources:
    return {
        name: (sites.url(kind, number, name), specimen.wrapper)
        for number, specimen in enumerate(specimens)
        for name in [f"{prefix}-{kind}-{number}"]
    }


def other_cost(tool: others.Tool, sources: Sources, rounds: int) -> float:
    return others.milliseconds_per_check(tool, [list(sources.values())] * (rounds + 1))


def sentinel_cost(
    sources: Sources, kind: str, rounds: int, every: int, warm_up: int, checkout: Path | None = None
) -> Reading:
    with running(
        sources, {"every": f"{every}s", "host_delay": "0s"}, checkout=checkout
    ) as sentinel:
        sentinel.settle()
        time.sleep(warm_up * every)
        first = sentinel.read()
        time.sleep(rounds * every)
        used = sentinel.read() - first
        outcomes = Counter(line["outcome"] for line in sentinel.checks())
    assert set(outcomes) == {"ok"}, outcomes
    if kind == "changed":
        assert used.snapshots == used.checks <= used.changes, used
    else:
        assert used.snapshots == used.changes == 0, used
    # A daemon that falls behind would check the cheap pages more often than the others.
    if used.checks < 0.95 * rounds * len(sources):
        raise SystemExit("The daemon did not keep up. Use a calmer machine, or raise --every.")
    return used


def compare(specimens: Sequence[Specimen], options: argparse.Namespace) -> None:
    """Prints the median of the repeats. The tools take turns, so noise reaches all alike."""
    costs: dict[tuple[str, str], list[float]] = defaultdict(list)
    kinds, rounds, every, warm_up = list(KINDS), ROUNDS, options.every, FORMATIVE_ROUNDS
    if options.histories:
        kinds, every, warm_up = ["changed"], 1, 0
        rounds = min(len(specimen.bodies) for specimen in specimens) - FORMATIVE_ROUNDS
    with Sites(specimens) as sites:
        for repeat in range(options.repeats):
            for kind in kinds:
                for name, tool in {"floor": others.floor, **RIVALS}.items():
                    # Only urlwatch does less for a page that has not changed.
                    if kind == "changed" or name == "urlwatch":
                        sources = sources_on(sites, specimens, kind, f"{tool.__name__}{repeat}")
                        few = name in RIVALS and not options.histories
                        cost = other_cost(tool, sources, RIVALS_ROUNDS if few else rounds)
                        costs[name, kind].append(cost)
                sources = sources_on(sites, specimens, kind, f"sentinel{repeat}")
                first = warm_up if kind == "changed" else 0
                used = sentinel_cost(sources, kind, rounds, every, first)
                costs["Sentinel", kind].append(used.milliseconds_per_check)
                if kind == "changed":
                    for part, cpu in _parts(used).items():
                        costs[f"- {part}", kind].append(1000 * cpu / used.checks)
    size = statistics.mean(len(specimen.version(0)) for specimen in specimens) / 1000
    print(f"{len(specimens)} sources, whose pages have {size:.0f} KB on average.")
    print("| tool | page | CPU a check | range | times the floor |\n|---|---|---|---|---|")
    floor = statistics.median(costs["floor", "changed"])
    for (name, kind), found in costs.items():
        cost = statistics.median(found)
        print(
            f"| {name} | {KINDS[kind]} | {cost:.2f} ms | {min(found):.2f} to {max(found):.2f} "
            f"| {cost / floor:.2f} |"
        )


def compare_checkouts(specimens: Sequence[Specimen], options: argparse.Namespace) -> None:
    """Prints the cost of a changed page here and there. They take turns at going first."""
    trees = [None, options.beside.resolve()]
    ratios = []
    print("| tree | CPU a check | daemon | routine workers | searches |\n|---|---|---|---|---|")
    for repeat in range(options.repeats):
        costs = {}
        for tree in reversed(trees) if repeat % 2 else trees:
            # The same names give both trees the same pages, and the same moments to ask.
            with Sites(specimens) as sites:
                sources = sources_on(sites, specimens, "changed", f"sentinel{repeat}")
                used = sentinel_cost(
                    sources, "changed", ROUNDS, options.every, FORMATIVE_ROUNDS, tree
                )
            costs[tree] = used.milliseconds_per_check
            cpus = (used.cpu, *_parts(used).values())
            cells = " | ".join(f"{1000 * cpu / used.checks:.2f} ms" for cpu in cpus)
            print(f"| {tree or 'this one'} | {cells} |", flush=True)
        ratios.append(costs[trees[0]] / costs[trees[1]])
    print(
        f"A changed page costs {statistics.median(ratios):.2f} times what it does in {trees[1]} "
        f"({min(ratios):.2f} to {max(ratios):.2f})."
    )


def _parts(used: Reading) -> dict[str, float]:
    rest = used.cpu - used.daemon_cpu - used.routine_cpu
    return {"daemon": used.daemon_cpu, "routine workers": used.routine_cpu, "searches": rest}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=DEFAULT_CORPUS)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--every", type=int, default=EVERY, help="seconds between rounds")
    parser.add_argument("--histories", action="store_true", help="real snapshots, in their order")
    parser.add_argument("--beside", type=Path, help="another checkout, with its own .venv")
    options = parser.parse_args()
    if options.beside:
        if not (options.beside / ".venv/bin/python").exists():
            parser.error(f"{options.beside} has no .venv. Run `make install` there.")
        compare_checkouts(edited_pages(options.corpus), options)
    elif options.histories:
        compare([each for each in histories(options.corpus) if len(each.bodies) > 40], options)
    else:
        compare(edited_pages(options.corpus), options)


if __name__ == "__main__":
    main()
