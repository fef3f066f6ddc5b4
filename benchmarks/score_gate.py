"""Fails if the corpus's scorers rate Sentinel below what it has reached.

uv run python -m benchmarks.score_gate ../shared/score.py

The scorers of stories and timelines lie beside the one that is named.
"""

import argparse
import json
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

RIGHT, OFFERED = ("right",), ("right", "held, fix first")
REACHED = [
    ("repair, same content", RIGHT, 24),
    ("repair, same content", OFFERED, 24),
    ("repair, new content", RIGHT, 52),
    ("repair, new content", OFFERED, 67),
    ("keep", RIGHT, 78),
    ("no_data", RIGHT, 22),
    ("gone", RIGHT, 85),
    ("healthy", RIGHT, 319),
    ("scripted", RIGHT, 72),
    ("cut short", RIGHT, 84),
    ("field lost", RIGHT, 123),
    ("redesign undone", RIGHT, 93),
    ("formats, read", RIGHT, 13),
    ("formats, keep", RIGHT, 6),
    ("formats, no_data", RIGHT, 3),
    ("formats, repair", RIGHT, 11),
    ("sites, redesigned", RIGHT, 5),
    ("sites, half and then all", RIGHT, 5),
    ("timelines", RIGHT, 482),
]
NEVER = ("wrong", "lost", "not adopted", "false alarm")


def score(scorer: Path, *options: str) -> dict[str, Counter[str]]:
    product = shlex.join([sys.executable, "-m", "sentinel"])
    command = [sys.executable, str(scorer), "--json", "--command", product, *options]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return {group: Counter(verdicts) for group, verdicts in json.loads(printed).items()}


def shortfalls(tally: Mapping[str, Counter[str]]) -> Iterator[str]:
    for group, verdicts, least in REACHED:
        count = sum(tally.get(group, Counter())[verdict] for verdict in verdicts)
        if count < least:
            yield f"{group}: {count} are {' or '.join(verdicts)}, and {least} were."
    for group, counts in tally.items():
        yield from (f"{group}: {counts[v]} are {v}." for v in NEVER if counts[v])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorer", type=Path)
    scorer = parser.parse_args().scorer
    tally = score(scorer) | score(scorer, "--series")
    tally |= score(scorer.with_name("stories.py"), "scripted", "damaged", "formats", "sites")
    tally["timelines"] = sum(score(scorer.with_name("timelines.py")).values(), Counter())
    for group, counts in sorted(tally.items()):
        print(f"{group}: {', '.join(f'{v} {n}' for v, n in counts.most_common())}")
    sys.exit("\n".join(shortfalls(tally)) or None)


if __name__ == "__main__":
    main()
