"""Sentinel beside Scrapling and AutoScraper on the corpus's redesigns: accuracy and CPU time.

uv run --group bench python -m benchmarks.peers
"""

import argparse
import gc
import logging
import statistics
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from autoscraper import AutoScraper
from scrapling import Selector
from scrapling.core.utils import _StorageTools

from benchmarks.fit.pairs import DEFAULT_CORPUS, Side, load_pairs, without
from sentinel.decide.inspection import Inspection
from sentinel.decide.shortlist import checked_candidates
from sentinel.detect.agreement import SAME_RECORDS, agreement
from sentinel.detect.baseline import start_baseline
from sentinel.extract import Document
from sentinel.extract.encoding import decode
from sentinel.extract.extraction import Extraction
from sentinel.extract.text import match_key
from sentinel.model import Field, Page, Snapshot, SourceState, Wrapper

AUTOSCRAPER_EXAMPLES = 10


@dataclass(frozen=True)
class Answer:
    values: list[str]
    seconds: float
    unattended: bool = True


Tool = Callable[[Page], Answer]


def sentinel(old: Side, field: str) -> Tool:
    """Timed: parsing both pages, finding all fields, writing the selectors and verifying them."""
    baseline = start_baseline(Extraction(old.wrapper, [Document(old.page)]))
    state = SourceState(old.wrapper, baseline, good_page=old.page)

    def run(page: Page) -> Answer:
        start = time.process_time()
        inspection = Inspection(state, Snapshot((page,)))
        best = next(checked_candidates(inspection, inspection.search), None)
        seconds = time.process_time() - start
        if best is None:
            return Answer([], seconds)
        values = [record[field] for record in best.candidate.records]
        return Answer(values, seconds, best.is_sure(state.policy))

    return run


def scrapling(old: Side, field: str) -> Tool:
    """Timed: parsing the new page and relocating one element. `find_similar` is not timed."""
    spec = old.wrapper.fields[field]
    try:
        items = Selector(decode(old.page)).css(old.wrapper.item)
        element = next(found[0] for i in items if (found := i.css(spec.css) if spec.css else [i]))
    except Exception:  # its parser builds another tree, and lacks some selectors
        element = _by_text(old, field)
    saved = _StorageTools.element_to_dict(element._root) if element is not None else None

    def run(page: Page) -> Answer:
        if saved is None:
            return Answer([], float("nan"))
        start = time.process_time()
        found = Selector(decode(page)).relocate(saved, selector_type=True)
        seconds = time.process_time() - start
        nodes = [
            *found[:1],
            *(found[0].find_similar() if found and not old.wrapper.one_record else []),
        ]
        return Answer([node.get_all_text() for node in nodes], seconds)

    return run


def _by_text(old: Side, field: str) -> Selector | None:
    wanted = next(match_key(row[field]) for row in old.rows() if row[field])
    nodes = Selector(decode(old.page)).css("body *")
    return next((n for n in reversed(nodes) if match_key(n.get_all_text()) == wanted), None)


def autoscraper(old: Side, field: str) -> Tool:
    wanted = [row[field] for row in old.rows() if row[field]][:AUTOSCRAPER_EXAMPLES]

    def run(page: Page) -> Answer:
        start = time.process_time()
        try:
            values = AutoScraper().build(html=decode(page), url=page.url, wanted_list=wanted)
        except ValueError:  # it fails on a malformed link anywhere in the page
            values = []
        return Answer(values or [], time.process_time() - start)

    return run


def main_field(side: Side) -> str | None:
    """The text field with the most distinct text."""
    rows = side.rows()
    names = [name for name, spec in side.wrapper.fields.items() if not spec.attr]
    return max(names, key=lambda n: sum(map(len, {row[n] or "" for row in rows})), default=None)


def is_right(values: list[str], wanted: list[str | None]) -> bool:
    # AutoScraper drops repeats, so none of the tools is asked for them.
    bags = (Counter(set(map(match_key, each)) - {""}) for each in (values, wanted))
    return bool(values) and agreement(*bags) >= SAME_RECORDS


def compare(corpus: Path) -> None:
    tools = {"Sentinel": sentinel, "Scrapling": scrapling, "AutoScraper": autoscraper}
    tally = {name: Counter() for name in tools}
    seconds = {name: [] for name in tools}
    for pair in load_pairs(corpus):
        if pair.expect != "repair" or (field := main_field(pair.old)) is None:
            continue
        wanted = [row[field] for row in pair.new.rows()]
        gone = None if pair.kind == "detail" else without(pair.new.page, pair.new.wrapper.item)
        for name, prepare in tools.items():
            run = prepare(pair.old, field)
            answer = run(pair.new.page)
            seconds[name].append(answer.seconds)
            tally[name].update(redesigns=1, right=is_right(answer.values, wanted))
            if gone:
                answer = run(gone)
                wrong = answer.unattended and answer.values and not is_right(answer.values, wanted)
                tally[name].update(gone=1, invented=bool(wrong))
    medians = {n: statistics.median(s for s in times if s == s) for n, times in seconds.items()}
    for name, counts in tally.items():
        print(
            f"{name}: main field right in {counts['right']} of {counts['redesigns']}; wrong data "
            f"on {counts['invented']} of {counts['gone']} pages without it; median "
            f"{medians[name] * 1000:.0f} ms "
            f"({medians[name] / medians['Scrapling']:.2f} of Scrapling)"
        )


def listing(rows: int, *, cards: bool) -> Page:
    records = [
        (f"Lot {n * 7919 % 10007} walnut chair", f"${n % 90 + 10}.50", n) for n in range(rows)
    ]
    card = '<div class="lot"><h3><a href="/lot/{2}">{0}</a></h3><p class="bid">{1}</p></div>'
    row = '<tr><td><a href="/lot/{2}">{0}</a></td><td>{1}</td></tr>'
    body = "".join((card if cards else row).format(*record) for record in records)
    html = f"<h1>Lots</h1><main>{body}</main>" if cards else f"<h1>Lots</h1><table>{body}</table>"
    return Page(html.encode(), "http://site.example/")


def scaling() -> None:
    fields = {"lot": Field("a"), "bid": Field("td:nth-child(2)"), "url": Field("a", "href")}
    seconds = {}
    for rows in (200, 2000, 20000):
        run = sentinel(Side(listing(rows, cards=False), Wrapper("tr", fields)), "lot")
        answers = [run(listing(rows, cards=True)) for _ in range(3)]
        if len(answers[0].values) != rows:
            raise SystemExit(f"The repair of {rows} rows found {len(answers[0].values)}.")
        seconds[rows] = min(answer.seconds for answer in answers)
        growth = f", {seconds[rows] / seconds[rows // 10]:.1f} times" if rows > 200 else ""
        print(f"Sentinel, table to cards, {rows} rows: {seconds[rows] * 1000:.0f} ms{growth}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=DEFAULT_CORPUS)
    logging.disable(logging.WARNING)
    # As in a worker process: no tool pays for the collector's walks over all imported modules.
    gc.freeze()
    compare(parser.parse_args().corpus)
    scaling()


if __name__ == "__main__":
    main()
