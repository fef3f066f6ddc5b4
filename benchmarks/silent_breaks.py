"""Breaks the corpus's healthy pages in ways that leave the wrapper working, and checks them."""

import argparse
from collections import Counter
from collections.abc import Callable
from functools import partial
from multiprocessing import Pool
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser, LexborNode

from benchmarks.fit.held_out import checks
from benchmarks.fit.pairs import DEFAULT_CORPUS, Pair, Side, load_pairs, rewritten
from sentinel.detect.agreement import same_rows
from sentinel.extract import Document
from sentinel.extract.encoding import decode
from sentinel.model import Wrapper
from sentinel.repair.features.weights import shipped_weights

Change = Callable[[list[LexborNode], Wrapper], None]


def fragment(html: str) -> LexborNode:
    parsed = LexborHTMLParser(f"<table><tr>{html}" if html.startswith("<td") else html)
    return parsed.css("td, span")[0]


def glue(text: str, front: bool, items: list[LexborNode], wrapper: Wrapper) -> None:
    field = next((spec for spec in wrapper.fields.values() if not spec.attr), None)
    for item in items if field else ():
        below = (n for n in item.css(field.css) if n.mem_id != item.mem_id) if field.css else [item]
        node = next(iter(below), None)
        if node and node.text().strip():
            note = fragment(f'<span class="note">{text}</span>')
            node.child.insert_before(note) if front else node.last_child.insert_after(note)


def insert_column(items: list[LexborNode], wrapper: Wrapper) -> None:
    for number, item in enumerate(items):
        if item.tag == "tr" and item.child:
            item.child.insert_before(fragment(f"<td>{number + 1}</td>"))


def rename_some(items: list[LexborNode], wrapper: Wrapper) -> None:
    for item in items[1::3] if len(items) > 5 else ():
        item.attrs["class"] = "highlight"


def double(items: list[LexborNode], wrapper: Wrapper) -> None:
    for item in () if wrapper.one_record else items:
        item.insert_after(item)


CHANGES: dict[str, Change] = {
    "a label before each value": partial(glue, "Listed as: ", True),
    "a badge before each value": partial(glue, "New ", True),
    "a link text after each value": partial(glue, " Read more", False),
    "a column inserted": insert_column,
    "every third item has another class": rename_some,
    "every item twice": double,
}


def outcome_of(change: Change, pair: Pair) -> str | None:
    """None where the change does not spoil the old wrapper's records."""
    wrapper, answer = pair.old.wrapper, pair.new.rows()
    tree = LexborHTMLParser(decode(pair.new.page))
    change(list({node.mem_id: node for node in tree.css(wrapper.item)}.values()), wrapper)
    page = rewritten(pair.new.page, tree.html or "")
    if same_rows(Side(page, wrapper).rows(), answer) or not Document(page).matches(wrapper.item):
        return None
    _, *later = checks(wrapper, [pair.old.page, page, page], shipped_weights())
    published = [decision.records for decision in later if decision.outcome.publishes]
    if not published:
        return "held"
    return "repaired" if all(same_rows(records, answer) for records in published) else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=DEFAULT_CORPUS)
    parser.add_argument("-v", "--verbose", action="store_true", help="name each wrong case")
    args = parser.parse_args()
    pairs = [pair for pair in load_pairs(args.corpus) if pair.expect == "keep"]
    with Pool() as pool:
        for name, change in CHANGES.items():
            outcomes = pool.map(partial(outcome_of, change), pairs)
            tally = Counter(filter(None, outcomes))
            counts = ", ".join(f"{word} {tally[word]}" for word in ("repaired", "held", "wrong"))
            print(f"{name} [{tally.total()}]: {counts}")
            for pair, outcome in zip(pairs, outcomes, strict=True):
                if args.verbose and outcome == "wrong":
                    print(f"  {pair.name}")


if __name__ == "__main__":
    main()
