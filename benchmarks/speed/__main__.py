"""The CPU of a check of the next real snapshot, beside the floor and other tools.

uv run --group bench python -m benchmarks.speed CORPUS/../score.py [--beside CHECKOUT]

Every tool gets the corpus's timelines from the same server. Sentinel's figure is that of the
daemon and all its workers, divided by the snapshots.
"""

import argparse
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from benchmarks.fit.pairs import load_timelines
from benchmarks.speed import histories, others
from benchmarks.speed.histories import History
from benchmarks.speed.replay import Replay, replay
from benchmarks.speed.site import Sites

WORKLOADS = {
    "whole": histories.whole,
    "healthy": histories.between_redesigns,
    "same": histories.same_bytes,
    "304": histories.not_modified,
}
FLOOR, SENTINEL = "The floor", "Sentinel"
PEERS = {"urlwatch": others.urlwatch, "Scrapy with Spidermon": others.scrapy}


def seconds_of(tool: others.Tool, workload: Sequence[History]) -> float:
    """The other tools cannot repair, so each snapshot comes with its right wrapper."""
    with Sites([history.specimen for history in workload], hosts=len(workload)) as sites:
        rounds = [
            [
                (sites.url(each.kind, place, each.name, place), each.wrapper_at(number))
                for place, each in enumerate(workload)
                if number < len(each.sides)
            ]
            for number in range(max(len(history.sides) for history in workload))
        ]
        return others.in_own_process(tool, rounds)


def compare(
    workload: Sequence[History], tools: Mapping[str, others.Tool], options: argparse.Namespace
) -> None:
    """Prints the median of the repeats. The tools take turns, so noise reaches all alike."""
    seconds: dict[str, list[float]] = defaultdict(list)
    for _ in range(options.repeats):
        for name, tool in tools.items():
            seconds[name].append(seconds_of(tool, workload))
        if options.beside:
            seconds[str(options.beside)].append(replay(workload, options.beside).used.cpu)
        run = replay(workload)
        used = run.used
        searching = used.cpu - used.daemon_cpu - used.routine_cpu - used.ended_cpu
        seconds[SENTINEL].append(used.cpu)
        seconds["- the daemon"].append(used.daemon_cpu)
        seconds["- routine workers"].append(used.routine_cpu)
        seconds["- search workers"].append(searching)
        seconds["- workers that ended"].append(used.ended_cpu)
    _print(workload, seconds, run)


def _print(workload: Sequence[History], seconds: Mapping[str, list[float]], run: Replay) -> None:
    sides = [side for history in workload for side in history.sides[1:]]
    size = statistics.mean(len(side.page.body) for side in sides) / 1000
    print(f"{len(sides)} snapshots of {len(workload)} sources, of {size:.0f} KB on average.")
    print("| tool | CPU a snapshot | range | times the floor |\n|---|---|---|---|")
    costs = {name: 1000 * statistics.median(each) / len(sides) for name, each in seconds.items()}
    for name, cost in costs.items():
        least, most = (1000 * pick(seconds[name]) / len(sides) for pick in (min, max))
        print(f"| {name} | {cost:.1f} ms | {least:.1f} to {most:.1f} | {cost / costs[FLOOR]:.1f} |")
    if peers := [costs[name] for name in PEERS if name in costs]:
        print(f"Sentinel costs {costs[SENTINEL] / min(peers):.2f} times the cheaper peer.")
    print(
        f"It made {run.used.checks} checks and {run.searches} searches, and asked a person "
        f"{run.reviews} times. {run.healthy_searches} of {run.healthy} healthy checks searched "
        f"({run.healthy_searches / run.healthy:.1%}).\n",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorer", type=Path, help="the corpus's score.py, for the floor")
    parser.add_argument("--corpus", type=Path, help="by default, the one beside the scorer")
    parser.add_argument("--only", choices=WORKLOADS, action="append", help="a workload")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-peers", action="store_true", help="needs no `bench` group")
    parser.add_argument("--beside", type=Path, help="another checkout, with its own .venv")
    options = parser.parse_args()
    if not options.scorer.is_file():
        parser.error(f"{options.scorer} is no file.")
    corpus = options.corpus or options.scorer.parent / "corpus"
    if not (timelines := load_timelines(corpus)):
        parser.error(f"{corpus} has no timelines/*/timeline.json. Give the corpus with --corpus.")
    if options.beside:
        options.beside = options.beside.resolve()
        if not (options.beside / ".venv/bin/python").exists():
            parser.error(f"{options.beside} has no .venv. Run `make install` there.")
    tools: dict[str, others.Tool] = {FLOOR: partial(others.floor, options.scorer)}
    tools |= {} if options.no_peers else PEERS
    for name in options.only or WORKLOADS:
        print(f"## {name}")
        compare(WORKLOADS[name](timelines), tools, options)


if __name__ == "__main__":
    main()
