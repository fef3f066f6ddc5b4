"""Does a list-valued field still take all of its members, and nothing else?"""

from collections import Counter
from collections.abc import Iterator

from sentinel.detect.comparison import Comparison
from sentinel.detect.rules.signals import broken, doubtful, quote
from sentinel.extract.context.markup import name_of
from sentinel.extract.extraction import Extraction
from sentinel.extract.lists import members_of
from sentinel.extract.text import match_key
from sentinel.extract.tree import Node
from sentinel.model import Verdict

SEVERAL = 1.5
"""The mean length from which lists of one member are a change."""
FEWEST_LISTS = 4
"""Fewer lists may all have one member by chance."""
RESIZED = 2.5
"""The factor on the mean length that new markup has to explain."""
MOST_SOUGHT = 24


def _lists(check: Comparison) -> list[str]:
    fields = check.found.wrapper.fields.items()
    return [n for n, spec in fields if spec.many and check.last[n].values and check.new[n].values]


def resized_lists(check: Comparison) -> Iterator[Verdict]:
    for name in _lists(check):
        old, new = check.last[name], check.new[name]
        was, now = (len(each.values) / each.filled for each in (old, new))
        merged = (
            text
            for text in new.sample
            if text not in old.distinct and sum(member in text for member in old.distinct) > 1
        )
        if now == 1 and was >= SEVERAL and (text := next(merged, None)):
            yield broken(f"The members of `{name}` are now one text: {quote(text)}.")
        elif now == 1 and was >= SEVERAL and new.filled >= FEWEST_LISTS:
            yield broken(f"Every list of `{name}` is down to one member.")
        elif not (check.markup_is_known or 1 / RESIZED < now / was < RESIZED):
            yield doubtful(f"The lists of `{name}` went from {was:.0f} members to {now:.0f}.")


def dropped_members(check: Comparison) -> Iterator[Verdict]:
    """Members that a known record has lost, and that the page shows as often as before."""
    for name in _lists(check):
        lost = [
            (now, member)
            for now, was in check.join.numbers.items()
            if now < len(check.found.pages[0])
            for member in _without(check.baseline.rows[was][name], check.found.rows[now][name])
        ][:MOST_SOUGHT]
        taken = [node for _, node in check.found.members(0)] if lost else []
        for number, member in lost:
            item = check.found.located(0)[number][0]
            shown = (node for node in item.descendants() if node.text == member)
            if any(not _overlaps(node, taken) for node in shown) and _is_as_common(check, member):
                yield broken(f"`{name}` no longer takes {quote(member)}, which its record shows.")
                break


def _without(old: str | None, new: str | None) -> list[str]:
    """A member that has only gained a sign, as a tag gains "#", is still there."""
    if old == new:
        return []
    kept = set(map(match_key, members_of(new)))
    return [member for member in members_of(old) if match_key(member) not in kept]


def _overlaps(node: Node, others: list[Node]) -> bool:
    return any(other.contains(node) or node.contains(other) for other in others)


def _is_as_common(check: Comparison, text: str) -> bool:
    """If it is not, the member has gone and what is left is a mention."""
    if check.good is None:
        return False
    old, new = (each.documents[0].tree.text.count(text) for each in (check.good, check.found))
    return new >= old


def foreign_members(check: Comparison) -> Iterator[Verdict]:
    """Members from new markup, beside those from the usual one, in most of the lists."""
    for name in _lists(check) if check.proven and not check.markup_is_known else ():
        old = _by_holder(check.good, name) if check.good else {}
        new = _by_holder(check.found, name)
        for holder, nodes in new.items() if not new.keys().isdisjoint(old) else ():
            fresh = Counter(n.text for n in nodes if n.text not in check.last[name].distinct)
            if not fresh or any(_is_variant(holder, usual) for usual in old):
                continue
            # New records bring members of their own, but not the same one each.
            text, repeats = fresh.most_common(1)[0]
            count = fresh.total() if check.join.same_list else repeats * (repeats > 1)
            if 2 * count > check.new[name].filled:
                yield broken(f"`{name}` now also takes {quote(text)}, from other markup.")


def _is_variant(one: str, other: str) -> bool:
    """Whether two names differ at most by a further class, such as `selected`."""
    (tag, *classes), (other_tag, *others) = one.split("."), other.split(".")
    fewer, more = sorted(map(set, (classes, others)), key=len)
    return tag == other_tag and fewer <= more and bool(fewer) == bool(more)


def _by_holder(found: Extraction, name: str) -> dict[str, list[Node]]:
    """The members, by the name of the element that holds each."""
    nodes: dict[str, list[Node]] = {}
    for node in (node for field, node in found.members(0) if field == name):
        holder = name_of(node.tree.sources[(node.parent or node).index])
        nodes.setdefault(holder, []).append(node)
    return nodes
