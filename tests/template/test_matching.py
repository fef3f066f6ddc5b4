from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.extract.document import Document
from sentinel.extract.flat_dom import Outline
from sentinel.model import Page
from sentinel.template.matching import fingerprint, matched_subtrees, strip_template
from tests.template import sites


def page(html, url=""):
    return Page(html.encode(), url)


def common(one, other):
    return fingerprint(one).template & fingerprint(other).template


def stripped(html, other):
    return Document(Page(strip_template(page(html), common(page(html), page(other))).body))


def shared_in_body(one, other):
    """Nodes in common, but for the empty head that the parser adds to both."""
    return len(common(page(one), page(other)).nodes) - 1


def test_the_template_is_the_identical_subtrees():
    template = common(sites.page("Oak", 1), sites.page("Oak", 2))
    assert (len(template.nodes), len(template.leaves)) == (37, 12)


@pytest.mark.parametrize(
    ("one", "other", "nodes"),
    [
        ("<div><p>a</p></div>", "<nav><p>a</p></nav>", 0),
        ("<p>a</p><p>b</p>", "<p>c</p><h1>d</h1><p>a</p>", 2),
        ("<p>a</p><p>a</p><p>a</p>", "<p>a</p><p>a</p>", 4),
        ("<p><b>a</b><i>b</i></p>", "<p><i>b</i><b>a</b></p>", 4),
        ("<p> a\n b <!-- 1 --></p>x", "<p>a b</p>y", 2),
        ('<a href="2" class="on">Next</a>x', '<a href="3">Next</a>y', 2),
        ('<img src="cat.png">', '<img src="dog.png">', 0),
        ('<img src="a.png" alt="A">x', '<img alt="A" src="a.png">y', 1),
        ('<video src="1.mp4">No video</video>', '<video src="2.mp4">No video</video>', 1),
        ("x<script>id = 1</script>", "y<script>id = 2</script>", 0),
        ("x<script>id = 1</script>", "y<script>id = 1</script>", 1),
        ("x<template><p>1</p></template>", "y<template><p>2</p></template>", 0),
    ],
    ids=[
        "another path",
        "another position",
        "repeats match one to one",
        "order of children",
        "white space and comments",
        "attributes around text",
        "other image",
        "same image",
        "other video",
        "other script",
        "same script",
        "other inert content",
    ],
)
def test_what_counts_as_identical(one, other, nodes):
    assert shared_in_body(one, other) == nodes


def test_relative_addresses_of_one_image_match():
    top = page('<img src="logo.png">x', "http://127.0.0.1/index.html")
    below = page('<img src="../logo.png">y', "http://127.0.0.1/news/index.html")
    assert len(common(top, below).nodes) == 2


def test_a_twin_in_the_content_does_not_take_the_place_of_a_part_of_the_menu():
    menu = "<div><a>Help</a><a>Home</a></div>"
    assert stripped(f"<div><a>Help</a> wanted</div>{menu}", menu).tree.text == "Help wanted"


def test_stripping_counts_the_words_removed():
    one = sites.page("Oak", 1)
    result = strip_template(one, common(one, sites.page("Oak", 2)))
    assert Document(Page(result.body)).tree.text == "Story 1 of Oak Story 1 of Oak"
    assert result.words_removed == 26


def test_stripping_does_not_join_words():
    assert stripped("<p>one<br>two</p>", "<p>three<br>four</p>").tree.text == "one two"


def test_stripping_keeps_columns_in_place():
    row = "<table><tr><td>Open</td><td>{}</td></tr></table>"
    cells = stripped(row.format("Ada"), row.format("Ben")).select("td")
    assert [cell.text for cell in cells] == ["", "Ada"]


def test_stripping_keeps_the_base_of_links():
    html = '<base href="http://127.0.0.1/docs/"><p>{}</p>'
    assert stripped(html.format(1), html.format(2)).base_url == "http://127.0.0.1/docs/"


@pytest.mark.parametrize(
    "declaration",
    [
        '<meta charset="koi8-r">',
        '<meta http-equiv="Content-Type" content="text/html; charset=koi8-r">',
        '<?xml version="1.0" encoding="koi8-r"?>',
    ],
)
def test_a_stripped_page_is_utf8_and_says_so(declaration):
    one = Page(f"{declaration}<p>меню</p><p>новости</p>".encode("koi8-r"))
    body = strip_template(one, common(one, page("<p>меню</p>"))).body
    assert '<meta charset="utf-8">' in body.decode()
    assert "charset=koi8" not in body.decode().replace('"', "")
    assert Document(Page(body)).tree.text == "новости"


def test_nesting_deeper_than_the_stack():
    deep = "<div>" * 3000 + "<p>menu</p><p>{}</p>"
    assert stripped(deep.format("one"), deep.format("two")).tree.text == "one"


# A tree is (tag, children). These tags nest freely, so the parser keeps the tree as written.
TAGS = st.sampled_from(["div", "section"])
TREES = st.recursive(
    st.sampled_from([("span", (("x", ()),)), ("span", (("y", ()),)), ("hr", ())]),
    lambda trees: st.tuples(TAGS, st.lists(trees, max_size=4).map(tuple)),
    max_leaves=14,
)
FORESTS = st.lists(TREES, max_size=4).map(tuple)


def markup(forest):
    return "".join(
        tag if tag in "xy" else "<hr>" if tag == "hr" else f"<{tag}>{markup(children)}</{tag}>"
        for tag, children in forest
    )


def size(tree):
    return 1 + sum(map(size, tree[1]))


def mapped_nodes(ours, theirs):
    """RBM-TD spelled out: pair equal subtrees, then go down each path in what is left."""
    total, left, theirs = 0, [], list(theirs)
    for tree in ours:
        if tree in theirs:
            theirs.remove(tree)
            total += size(tree)
        else:
            left.append(tree)
    for tag in {tag for tag, _ in left}:
        below = [[c for t, kids in side if t == tag for c in kids] for side in (left, theirs)]
        total += mapped_nodes(*below)
    return total


@settings(derandomize=True, max_examples=200, deadline=None)
@given(FORESTS, FORESTS)
def test_matching_agrees_with_pairing_the_subtrees_directly(ours, theirs):
    one = page(f"<title>1</title><h1>1</h1>{markup(ours)}")
    other = page(f"<title>2</title><h1>2</h1>{markup(theirs)}")
    template, outline = common(one, other), Outline(one)
    cut = sum(outline.stops[root] - root for root in matched_subtrees(outline, template))
    assert len(template.nodes) == cut == mapped_nodes(ours, theirs)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(FORESTS, FORESTS)
def test_stripping_removes_only_text_that_the_other_page_has(ours, theirs):
    one, other = page(markup(ours)), page(markup(theirs))
    result = strip_template(one, common(one, other))
    before, after, others = (
        Counter("".join(Outline(p).texts()).replace(" ", ""))
        for p in (one, Page(result.body), other)
    )
    assert after <= before
    assert before - after <= others
    assert (before - after).total() == result.words_removed
