"""What the decision on a changed JSON source costs beside HTML, and as it grows.

uv run python -m benchmarks.speed.formats
"""

import argparse
import json
import statistics
import time
from datetime import UTC, datetime
from random import Random
from string import ascii_lowercase

from benchmarks.speed.pages import MARK, Specimen
from sentinel.decide import advance, decide
from sentinel.extract import parse_wrapper
from sentinel.model import Outcome, Page, Snapshot, SourceState

FIELDS = ("name", "town", "spaces", "url")
FEW, MANY = 100, 1000
DECISIONS = 20
FORMATIVE_ROUNDS = 5
"""Until then a baseline still grows."""
STAMP = "STAMP"


def entries(count: int) -> list[dict[str, object]]:
    """Each has two more values than the wrapper takes. One name changes with each version."""
    random = Random(count)

    def word() -> str:
        return "".join(random.choices(ascii_lowercase, k=random.randint(4, 9))).title()

    return [
        {
            "id": number,
            "name": f"{word()} {word()}{STAMP * (number == count // 2)}",
            "town": word(),
            "spaces": random.randint(10, 900),
            "url": f"https://parking.example/lots/{number}",
            "note": f"{word()} {word()} {word()}",
        }
        for number in range(count)
    ]


def as_json(count: int) -> Specimen:
    wrapper = {"format": "json", "item": "$.lots[*]", "fields": {n: f"$.{n}" for n in FIELDS}}
    return _specimen(f"JSON, {count}", wrapper, json.dumps({"lots": entries(count)}))


def as_html(count: int) -> Specimen:
    """A bare table, with none of the menus and scripts that make real pages dearer."""
    wrapper = {"item": "tr", "fields": {name: f"td.{name}" for name in FIELDS}}
    cells = ("".join(f'<td class="{k}">{v}</td>' for k, v in e.items()) for e in entries(count))
    rows = "".join(f"<tr>{each}</tr>" for each in cells)
    return _specimen(f"HTML, {count}", wrapper, f"<html><body><table>{rows}</table></body></html>")


def _specimen(name: str, wrapper: dict[str, object], body: str) -> Specimen:
    return Specimen(name, parse_wrapper(wrapper), (body.encode().replace(STAMP.encode(), MARK),))


def decision_cost(specimen: Specimen) -> float:
    """The milliseconds of parsing, extracting and verifying, which is where formats differ."""
    state, spent = SourceState(specimen.wrapper), []
    for number in range(FORMATIVE_ROUNDS + DECISIONS):
        snapshot, started = Snapshot((Page(specimen.version(number)),)), time.process_time()
        decision = decide(state, snapshot, datetime.now(UTC))
        spent.append(time.process_time() - started)
        assert decision.outcome is Outcome.OK, decision.reasons
        state = advance(state, decision, snapshot)
    return 1000 * statistics.mean(spent[FORMATIVE_ROUNDS:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    specimens = [as_html(FEW), as_json(FEW), as_json(MANY)]
    names = " | ".join(specimen.name for specimen in specimens)
    print(f"| {names} | JSON to HTML | ten times the records |\n{'|---' * 5}|")
    # They take turns, so noise reaches all alike.
    runs = [[decision_cost(specimen) for specimen in specimens] for _ in range(options.repeats)]
    cells = [f"{statistics.median(each):.1f} ms" for each in zip(*runs, strict=True)]
    cells += [f"{statistics.median(run[n] / run[n - 1] for run in runs):.2f}" for n in (1, 2)]
    print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
