"""Puts the real daemon through histories, one snapshot of each source at a time."""

import json
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks.speed.daemon import PATIENCE_SECONDS, Installation, Reading, running
from benchmarks.speed.histories import History
from benchmarks.speed.pages import redesigned
from benchmarks.speed.site import Sites
from sentinel.model import Wrapper

WARM_UP = "warm-up"
"""A source whose redesign starts a search worker before the count begins."""
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Replay:
    used: Reading
    healthy: int
    """How many snapshots were `ok`."""
    healthy_searches: int
    searches: int
    reviews: int


def replay(histories: Sequence[History], checkout: Path | None = None) -> Replay:
    """What all snapshots but each source's first cost, with second looks and a person's edits."""
    specimens = [history.specimen for history in histories]
    page = histories[0].sides[0].page
    bodies = (specimens[0].bodies[0], redesigned(page))
    specimens.append(replace(specimens[0], name=WARM_UP, bodies=bodies))
    kinds = [*(history.kind for history in histories), "changed"]
    with Sites(specimens, hosts=len(specimens)) as sites:
        sources = {
            each.name: (sites.url(kind, number, each.name, number), each.wrapper)
            for number, (each, kind) in enumerate(zip(specimens, kinds, strict=True))
        }
        with running(sources, {"every": "30d", "host_delay": "0s"}, checkout=checkout) as sentinel:
            sentinel.settle()
            driver = _Driver(sentinel, sites)
            driver.next_snapshot([WARM_UP])
            first, searches_before = sentinel.read(), driver.searches
            ends = [
                end
                for number in range(1, max(len(history.sides) for history in histories))
                for end in driver.live_through(histories, number)
            ]
            used = sentinel.read() - first
            assert not sentinel.complaints(), sentinel.complaints()
    healthy = [end for end in ends if end["outcome"] == "ok"]
    return Replay(
        used,
        len(healthy),
        sum(end["searched"] for end in healthy),
        driver.searches - searches_before,
        sum(end["outcome"] == "review" for end in ends),
    )


class _Driver:
    """Makes sources due, and follows the daemon's log."""

    def __init__(self, sentinel: Installation, sites: Sites) -> None:
        self._sentinel, self._sites = sentinel, sites
        self._log = sentinel.processes[0].log
        self._read = self._log.stat().st_size
        self.searches = 0

    def live_through(self, histories: Sequence[History], number: int) -> list[dict[str, Any]]:
        """How each source's snapshot of this number ended. A person answers each review."""
        wrappers = {h.name: h.sides[number].wrapper for h in histories if number < len(h.sides)}
        ends = self.next_snapshot(wrappers)
        for name, wrapper in wrappers.items():
            if wrapper and ends[name]["outcome"] == "review":
                self._edit(name, wrapper)
        return list(ends.values())

    def next_snapshot(self, names: Collection[str]) -> dict[str, dict[str, Any]]:
        ends = self._check(names)
        # A second look comes within seconds, when the site still has the same page.
        if suspects := [name for name, end in ends.items() if end["outcome"] == "suspect"]:
            self._sites.repeat(suspects)
            ends |= self._check(suspects)
        return ends

    def _check(self, names: Collection[str]) -> dict[str, dict[str, Any]]:
        self._sentinel.make_due(names)
        ends: dict[str, dict[str, Any]] = {}
        searched, deadline = set(), time.monotonic() + PATIENCE_SECONDS
        while len(ends) < len(names):
            if time.monotonic() > deadline or self._sentinel.processes[0].process.poll():
                raise SystemExit(f"The checks did not end. {self._sentinel.complaints()[:3]}")
            time.sleep(POLL_SECONDS)
            for line in self._new_lines():
                if line["event"] == "search.started":
                    searched.add(line["source"])
                    self.searches += 1
                elif line["event"] == "check.finished":
                    assert line["source"] in names, f"an unplanned check: {line}"
                    ends[line["source"]] = line | {"searched": line["source"] in searched}
        self._sentinel.put_off_all()
        return ends

    def _new_lines(self) -> list[dict[str, Any]]:
        *lines, _ = self._log.read_bytes()[self._read :].split(b"\n")
        self._read += sum(len(line) + 1 for line in lines)
        return [json.loads(line) for line in lines]

    def _edit(self, name: str, wrapper: Wrapper) -> None:
        request = Request(
            f"{self._sentinel.processes[0].address}/api/v1/sources/{name}/wrappers",
            json.dumps({"wrapper": wrapper.to_dict()}).encode(),
            {"Content-Type": "application/json"},
        )
        build_opener(ProxyHandler({})).open(request).close()
        self._sentinel.put_off_all()
