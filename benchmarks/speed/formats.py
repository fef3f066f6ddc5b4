"""What a changed JSON source costs beside the same records in HTML, and as it grows.

uv run python -m benchmarks.speed.formats
"""

import argparse
import json
import statistics
from collections import defaultdict
from random import Random
from string import ascii_lowercase

from benchmarks.speed.__main__ import FORMATIVE_ROUNDS, ROUNDS, sentinel_cost, sources_on
from benchmarks.speed.pages import MARK, Specimen
from benchmarks.speed.site import Sites
from sentinel.extract import parse_wrapper

FIELDS = ("name", "town", "spaces", "url")
FEW, MANY = 100, 1000
SOURCES = 12
EVERY = 2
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    specimens = html, few, many = as_html(FEW), as_json(FEW), as_json(MANY)
    costs: dict[str, list[float]] = defaultdict(list)
    for repeat in range(parser.parse_args().repeats):
        for specimen in specimens:
            with Sites([specimen] * SOURCES) as sites:
                sources = sources_on(sites, [specimen] * SOURCES, "changed", f"formats{repeat}")
                used = sentinel_cost(sources, "changed", ROUNDS, EVERY, FORMATIVE_ROUNDS)
            costs[specimen.name].append(used.milliseconds_per_check)
    print("| records | CPU a check | range |\n|---|---|---|")
    for name, found in costs.items():
        print(
            f"| {name} | {statistics.median(found):.1f} ms | {min(found):.1f} to {max(found):.1f} |"
        )
    for one, other in ((few, html), (many, few)):
        ratios = [a / b for a, b in zip(costs[one.name], costs[other.name], strict=True)]
        print(f"{one.name} costs {statistics.median(ratios):.2f} times {other.name}.")


if __name__ == "__main__":
    main()
