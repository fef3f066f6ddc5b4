"""Template detection on three real manuals, and what removing templates does to search.

uv run --group bench python -m benchmarks.templates
"""

import asyncio
import gc
import random
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from scipy.stats import wilcoxon

from benchmarks.manuals import MANUALS, ManualPage, Query, known_item_queries, mix_into
from sentinel.extract.document import Document
from sentinel.model import Page
from sentinel.template.frames import FOR_SOURCES, HostGroups
from sentinel.template.grouping import Grouping, Thresholds
from sentinel.template.matching import Fingerprint, fingerprint
from sentinel.tools.page_folder import OutputFolder, PageFolder
from sentinel.tools.strip_templates import PageGroup, Saving, TemplateFinder

SEED = 1
ORDERS = 10
QUERIES_PER_MANUAL = 500
SOURCES = 10_000
SETTINGS = {"default": Thresholds(), "--tree 40": Thresholds(tree=40), "daemon": FOR_SOURCES}

Pages = Mapping[str, ManualPage]


def main() -> None:
    with TemporaryDirectory() as scratch:
        pages = mix_into(Path(scratch, "mixed"), SEED)
        folder = PageFolder(Path(scratch, "mixed"))
        groups = report_speed(folder, list(pages))
        report_groups(groups, pages)
        output = OutputFolder(Path(scratch, "stripped"), apart_from=folder)
        report_stripping(folder, groups, output)
        report_search(folder.root, output.root, pages)
        fingerprints = {name: fingerprint(folder.read(name)) for name in pages}
        gc.freeze()  # Only the benchmark holds every fingerprint; do not time sweeps over them.
        report_orders(fingerprints, pages)
        report_sources(folder, fingerprints, pages)


def report_speed(folder: PageFolder, names: Sequence[str]) -> list[PageGroup]:
    """All pages against the mean of their ten tenths, so that both see the same mix of sizes."""
    groups: list[PageGroup] = []

    def group(part: Sequence[str]) -> None:
        groups[:] = asyncio.run(finder(folder).group(part, Thresholds()))

    def unrelated(count: int) -> None:
        grouping = Grouping(Thresholds())
        for number in range(count):
            grouping.add(str(number), fingerprint(page_without_template(number)))

    rows = []
    for label, count, tenths, whole in (
        (
            "manuals",
            len(names),
            [partial(group, names[start::10]) for start in range(10)],
            partial(group, names),
        ),
        ("no template", 10_000, [partial(unrelated, 1000)] * 10, partial(unrelated, 10_000)),
    ):
        small, large = mean(map(cpu_seconds, tenths)), cpu_seconds(whole)
        ratio = f"{large / small:.1f}"
        rows.append((label, count, f"{small:.2f}", f"{large:.1f}", ratio, f"{count / large:.0f}"))
    table("Speed", ("pages", "count", "a tenth, s", "all, s", "ratio", "pages a second"), rows)
    return groups


def page_without_template(number: int) -> Page:
    """MTD's worst case: each page is a candidate for every group, and joins none."""
    shared = "".join(f'<meta name="m{n}">' for n in range(15))
    own = "".join(f"<p>{number} {n}</p>" for n in range(30))
    return Page(f"{shared}{own}".encode())


def report_groups(groups: Sequence[PageGroup], pages: Pages) -> None:
    rows = [
        (
            len(group.pages),
            dict(Counter(pages[name].manual.package for name in group.pages)),
            len(group.template.nodes),
            sum(len(text.split()) for text in group.texts),
        )
        for group in groups
    ]
    table("Groups", ("pages", "sites", "template nodes", "template words"), rows)


def report_orders(fingerprints: Mapping[str, Fingerprint], pages: Pages) -> None:
    """MTD depends on the order of the pages."""
    rows = []
    for label, thresholds in SETTINGS.items():
        counts, mixed, purities, shares = [], 0, [], []
        for seed in range(ORDERS):
            grouping = Grouping(thresholds)
            for name in random.Random(seed).sample(list(pages), len(pages)):
                grouping.add(name, fingerprints[name])
            large = [
                Counter(pages[name].manual.package for name in group.members)
                for group in grouping.groups
                if len(group.members) >= 10
            ]
            covered = sum(sites.total() for sites in large)
            counts.append(len(large))
            mixed += sum(len(sites) > 1 for sites in large)
            purities.append(sum(max(sites.values()) for sites in large) / covered)
            shares.append(covered / len(pages))
        spans = f"{min(counts)} to {max(counts)}", f"{min(shares):.1%} to {max(shares):.1%}"
        rows.append((label, *spans, mixed, f"{min(purities):.1%}"))
    headers = ("setting", "groups", "pages in them", "mixed groups", "lowest purity")
    table(f"Groups of ten or more, over {ORDERS} orders", headers, rows)


def report_stripping(folder: PageFolder, groups: Sequence[PageGroup], out: OutputFolder) -> None:
    total = sum((asyncio.run(finder(folder).strip(group, out)) for group in groups), Saving())
    row = (*change(total.bytes_before, total.bytes_after), total.words_removed)
    table("Stripping", ("bytes before", "after", "change", "words removed"), [row])


class SearchIndex:
    """BM25 over the visible text. It stores no text, so its size is that of the postings."""

    def __init__(self, folder: Path, pages: Pages) -> None:
        self.items = []
        self.db = sqlite3.connect(":memory:")
        self.db.execute("create virtual table pages using fts5(text, content='', tokenize=porter)")
        for name, page in pages.items():
            if not page.is_index:
                text = Document(Page((folder / name).read_bytes())).tree.text
                row = (len(self.items), text)
                self.db.execute("insert into pages (rowid, text) values (?, ?)", row)
                self.items.append(page.manual.item(page.path))
        self.db.execute("insert into pages (pages) values ('optimize')")
        self.size: int = self.db.execute("select sum(length(block)) from pages_data").fetchone()[0]

    def reciprocal_rank(self, query: Query) -> float:
        match = " OR ".join(f'"{word}"' for word in query.text.split())
        hits = self.db.execute("select rowid from pages(?) order by rank, rowid", (match,))
        ranks = (rank for rank, (row,) in enumerate(hits, 1) if self.items[row] == query.item)
        return 1 / next(ranks, float("inf"))


def report_search(original: Path, stripped: Path, pages: Pages) -> None:
    whole, bare = SearchIndex(original, pages), SearchIndex(stripped, pages)
    size = (len(whole.items), *change(whole.size, bare.size))
    table("FTS5 index", ("pages", "bytes with templates", "without", "change"), [size])

    scores = {
        manual.package: [
            (whole.reciprocal_rank(query), bare.reciprocal_rank(query))
            for query in known_item_queries(manual, QUERIES_PER_MANUAL, SEED)
        ]
        for manual in MANUALS
    }
    scores["all"] = [pair for pairs in scores.values() for pair in pairs]
    rows = []
    for label, pairs in scores.items():
        sides = list(zip(*pairs, strict=True))
        better, worse = sum(b > a for a, b in pairs), sum(b < a for a, b in pairs)
        rows.append(
            (
                label,
                len(pairs),
                " / ".join(f"{mean(side):.4f}" for side in sides),
                " / ".join(f"{mean(score >= 1 / 10 for score in side):.1%}" for side in sides),
                f"{better} / {worse}",
                f"{wilcoxon(*sides).pvalue:.2g}" if better or worse else "no difference",
            )
        )
    headers = ("queries from", "count", "MRR", "in the top 10", "better / worse", "Wilcoxon p")
    table("Known-item search, with / without templates", headers, rows)


def report_sources(
    folder: PageFolder, fingerprints: Mapping[str, Fingerprint], pages: Pages
) -> None:
    """The daemon's rounds. Each host serves one manual, and pages repeat across sources."""
    by_manual = [[name for name in pages if pages[name].manual is manual] for manual in MANUALS]
    rows = []
    for host_count in (1, 400, 5000):
        choose = random.Random(SEED).choice
        hosts = [
            {str(source): choose(by_manual[host % 3]) for source in range(SOURCES // host_count)}
            for host in range(host_count)
        ]
        saves: list[bytes | None] = [None] * host_count
        # The first round's parsing is the rate under "Speed", so it is not repeated here.
        first = cpu_seconds(partial(update_hosts, hosts, saves, fingerprints.__getitem__))
        places = [(host, source) for host in range(host_count) for source in hosts[host]]
        for host, source in random.Random(SEED).sample(places, SOURCES // 100):
            hosts[host][source] = choose(by_manual[host % 3])
        later = cpu_seconds(
            partial(update_hosts, hosts, saves, lambda name: fingerprint(folder.read(name)))
        )
        megabytes = sum(len(saved or b"") for saved in saves) / 1e6
        rows.append((host_count, f"{first:.1f}", f"{later:.1f}", f"{megabytes:.1f}"))
    headers = ("hosts", "first round less parsing, s", "round with 1% changed, s", "saved, MB")
    table(f"{SOURCES:,} sources", headers, rows)


def update_hosts(
    hosts: Sequence[Mapping[str, str]],
    saves: list[bytes | None],
    read: Callable[[str], Fingerprint],
) -> None:
    for host, versions in enumerate(hosts):
        groups = HostGroups(str(host), saves[host])
        if outdated := groups.outdated(versions):
            for source in outdated:
                groups.place(source, versions[source], read(versions[source]))
            groups.memberships()
            saves[host] = groups.save()


class InThisProcess:
    """In place of the worker processes, so that CPU time counts all the work."""

    async def run(self, job: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return job(*args, **kwargs)


def finder(folder: PageFolder) -> TemplateFinder:
    return TemplateFinder(folder, InThisProcess(), on_skip=fail, on_copy=fail)


def cpu_seconds(work: Callable[[], None]) -> float:
    gc.collect()
    start = time.process_time()
    work()
    return time.process_time() - start


def change(before: int, after: int) -> tuple[str, str, str]:
    return f"{before:,}", f"{after:,}", f"{after / before - 1:+.1%}"


def fail(name: str, cause: str) -> None:
    raise SystemExit(f"{name}: {cause}")


def table(title: str, headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (headers, ["---"] * len(headers), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
