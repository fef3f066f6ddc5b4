from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.template.grouping import Grouping, Thresholds
from sentinel.template.matching import Fingerprint, Template, fingerprint
from tests.template import sites


def grouped(pages, **thresholds):
    grouping = Grouping(Thresholds(**thresholds))
    for number, page in enumerate(pages):
        grouping.add(str(number), page if isinstance(page, Fingerprint) else fingerprint(page))
    return grouping


def members(grouping):
    return [[int(name) for name in group.members] for group in grouping.groups]


def marked(marks):
    """A page of one-letter nodes. Small letters are leaves."""
    nodes = frozenset(mark.encode() for mark in marks)
    return Fingerprint(Template(nodes, frozenset(filter(bytes.islower, nodes))), {}, "", "")


def test_mixed_sites_come_apart():
    pages = [sites.page(site, number) for number in range(3) for site in ("Oak", "Elm")]
    assert members(grouped(pages)) == [[0, 2, 4], [1, 3, 5]]


@pytest.mark.parametrize(
    ("path", "tree", "groups"), [(11, 36, 1), (12, 36, 2), (11, 37, 2), (0, 0, 1)]
)
def test_both_thresholds_must_be_exceeded(path, tree, groups):
    pages = [sites.page("Oak", 1), sites.page("Oak", 2)]
    assert len(grouped(pages, path=path, tree=tree).groups) == groups


def test_the_group_that_shares_most_paths_is_tried_first():
    assert members(grouped(map(marked, ["abABC", "xyz", "abABCxyz"]), path=1, tree=2)) == [
        [0],
        [1, 2],
    ]


def test_a_candidate_with_too_small_a_template_is_passed_over():
    assert members(grouped(map(marked, ["abABC", "xyz", "abABCxyz"]), path=1, tree=3)) == [
        [0, 2],
        [1],
    ]


def test_a_template_is_trusted_from_the_tenth_page():
    nine = grouped(sites.page("Oak", number) for number in range(9))
    assert not nine.trusts(nine.groups[0])
    group = nine.add("9", fingerprint(sites.page("Oak", 9)))
    assert nine.trusts(group)
    assert list(group.texts) == sites.frame_texts("Oak")


def test_copies_of_a_page_do_not_make_it_a_template():
    copies = grouped(replace(sites.page("Oak", 1), url=f"file:///{n}") for n in range(12))
    (group,) = copies.groups
    assert (len(group.members), copies.trusts(group), group.texts) == (12, False, ())


def test_one_address_at_many_times_is_one_page():
    visits = grouped(sites.page("Oak", 1, news=f" at {hour}:00") for hour in range(12))
    assert [group.different_pages for group in visits.groups] == [1]


def test_one_page_is_never_its_own_template():
    alone = grouped([sites.page("Oak", 1)], min_pages=1)
    assert not alone.trusts(alone.groups[0])


def published_mtd(pages, path, tree):
    """Algorithm 1 of the paper, which looks at every group for every page."""
    groups = []
    for number, page in enumerate(pages):
        candidates = [group for group in groups if len(group["temp"].leaves & page.leaves) > path]
        candidates.sort(key=lambda group: -len(group["temp"].leaves & page.leaves))
        for group in candidates:
            if len((group["temp"] & page).nodes) > tree:
                group["temp"] &= page
                group["pages"].append(number)
                break
        else:
            groups.append({"temp": page, "pages": [number]})
    return groups


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.frozensets(st.sampled_from("abcdefgABCDE"), min_size=2), max_size=14),
    st.integers(0, 3),
    st.integers(0, 6),
)
def test_the_index_gives_the_groups_of_the_published_algorithm(marks, path, tree):
    pages = [marked(page) for page in marks]
    expected = published_mtd([page.template for page in pages], path, tree)
    grouping = grouped(pages, path=path, tree=tree)
    assert members(grouping) == [group["pages"] for group in expected]
    assert [group.template for group in grouping.groups] == [group["temp"] for group in expected]
