"""Does a candidate read a field rightly that only some records have?"""

from collections.abc import Iterator
from itertools import combinations, islice

from sentinel.detect.comparison import Comparison
from sentinel.detect.rules.signals import broken, quote
from sentinel.extract.context.markup import path_of
from sentinel.extract.tree import Node
from sentinel.model import Verdict
from sentinel.sampling import evenly

MOST_RECORDS_READ = 100


def missed_values(check: Comparison) -> Iterator[Verdict]:
    """A candidate's field that counts its position, and so misses values in its own markup."""
    found = check.found
    for name, spec in found.wrapper.fields.items() if not check.proven else ():
        if check.new[name].fill in (0, 1) or ":nth-" not in (spec.css or "") or spec.regex:
            continue
        named = {path for path in check.now.fields[name].paths if "." in path.rpartition(" ")[2]}
        records = evenly(found.located(0), MOST_RECORDS_READ) if named else []
        alike = [(nodes, _nodes_at(item, named)) for item, nodes in records]
        # Markup that a record has twice says nothing of which one is the field.
        if all(len(each) <= 1 for _, each in alike):
            spare = (n for nodes, each in alike for n in each if n not in nodes.values())
            for node in islice(spare, 1):
                yield broken(f"`{name}` has no value in a record that shows {quote(node.text)}.")


def borrowed_values(check: Comparison) -> Iterator[Verdict]:
    """A candidate's optional field that falls to another field's element where it is missing."""
    rows = check.found.rows
    for one, other in combinations(check.names, 2) if not check.proven else ():
        same = [row for row in rows if row[one] and row[one] == row[other]]
        if not 0 < len(same) < len(rows) or any(r[one] == r[other] for r in check.baseline.rows):
            continue
        located = (nodes for _, nodes in check.found.located(0))
        if node := next((at[one] for at in located if at[one] and at[one] is at[other]), None):
            yield broken(f"`{one}` and `{other}` both take {quote(node.text)} in one record.")


def _nodes_at(item: Node, paths: set[str]) -> list[Node]:
    sources = item.tree.sources
    shown = (node for node in item.descendants() if node.text)
    return [node for node in shown if path_of(sources[node.index], sources[item.index]) in paths]
