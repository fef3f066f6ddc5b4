"""Expected scores are counted from the pages below, with no help from the package."""

import random
from math import log, sqrt

import pytest
from pytest import approx

from sentinel.errors import SentinelError
from sentinel.extract import Document, extract_rows, parse_wrapper
from sentinel.model import Page
from sentinel.recognisers.page_relations import PAGE_RELATIONS, paths, tag_path
from sentinel.recognisers.pieces import Piece, union_of
from sentinel.recognisers.propose import propose
from sentinel.recognisers.reference import rank_by_views
from sentinel.recognisers.scores import Recogniser
from sentinel.whirl.database import Database
from sentinel.whirl.parser import parse

LIST = """<h1>Trustees</h1><table>
<tr><td>Ada Quill, Lough Tech</td><td>Ben Marsh, Fen College</td></tr>
<tr><td>Cy Reed, Bog Institute</td><td>Di Moss, Heath School</td></tr></table>"""
MEMBERS = [
    "Ada Quill, Lough Tech",
    "Ben Marsh, Fen College",
    "Cy Reed, Bog Institute",
    "Di Moss, Heath School",
]
HOTLIST = """<h1>Writings</h1><ul>
<li>Peat (<a href="peat.pdf">PDF</a>)</li>
<li>Reeds (<a href="reeds.ps">postscript</a>)</li></ul>"""
WRITINGS = [
    ("Peat (PDF)", "https://quill.example/peat.pdf"),
    ("Reeds (postscript)", "https://quill.example/reeds.ps"),
]


def page(html):
    return Document(Page(html.encode(), "https://quill.example/"))


def paths_of(piece):
    if piece.to_anchor is None:
        return (tag_path(piece.to_item),)
    return tag_path(piece.to_item), tag_path((piece.to_item[-1], *piece.to_anchor))


def rank_directly(document, kind, method, examples=()):
    return [(s, paths_of(piece)) for s, piece in Recogniser(document, kind).rank(method, examples)]


def ask(program, html):
    relations = {name: encode(page(html)) for name, encode in PAGE_RELATIONS.items()}
    return [values for _, values in Database(parse(program), relations).materialise()]


def texts(proposal):
    return [row["text"] for row in proposal.rows]


either_way = pytest.mark.parametrize("rank", [rank_by_views, rank_directly])


def test_a_list_wrapper_is_a_view():
    program = 'page1(Text) :- elt(_, _, Text, "html_body_table_tbody_tr_td").'
    assert ask(program, LIST) == [(member,) for member in MEMBERS]


def test_a_hotlist_wrapper_is_a_view():
    program = """page2(Title, Url) :- elt(Item, _, Title, "html_body_ul_li"),
        path(Item, Anchor, "li_a"), attr(Anchor, "href", Url)."""
    assert ask(program, HOTLIST) == WRITINGS


def test_a_position_is_a_single_term():
    assert ask('q(T) :- elt(_, T, _, P), P ~ "html_body_h1".', LIST) == [("h1",)]


@either_way
def test_fruitful_scores_a_pieces_share_of_all_items(rank):
    # With text: html, body, h1, table, tbody, two rows and four cells.
    assert rank(page(LIST), "list", "fruitful")[:2] == [
        (approx(4 / 11), ("html_body_table_tbody_tr_td",)),
        (approx(2 / 11), ("html_body_table_tbody_tr",)),
    ]


@either_way
def test_anchorlike_scores_how_like_its_anchor_each_item_is(rank):
    # Of 9 elements, 4 hold an item's title and 5 its format. Each anchor is in 5 pieces.
    title, link = log(9 / 4), log(9 / 5)
    assert rank(page(HOTLIST), "hotlist", "anchorlike")[:3] == [
        (approx(2 / 10), ("html_body_ul_li_a", "a")),
        (approx(2 * link / sqrt(title**2 + link**2) / 10), ("html_body_ul_li", "li_a")),
        (approx(2 * link / sqrt(2 * title**2 + 2 * link**2) / 10), ("html_body_ul", "ul_li_a")),
    ]


@either_way
def test_r_like_drops_items_that_score_under_a_half(rank):
    # All 16 words of the table weigh the same. So an example scores 1 with its cell, 1/sqrt(2)
    # with its row, exactly 1/2 with tbody and table, and less with body, which adds the heading.
    total = 1 + sqrt(0.5) + 0.5 + 0.5
    assert rank(page(LIST), "list", "rlike", MEMBERS[:1]) == [
        (approx(1 / total), ("html_body_table_tbody_tr_td",)),
        (approx(sqrt(0.5) / total), ("html_body_table_tbody_tr",)),
        (approx(0.5 / total), ("html_body_table",)),
        (approx(0.5 / total), ("html_body_table_tbody",)),
    ]


@either_way
@pytest.mark.parametrize(
    ("html", "kind", "fallback"), [(LIST, "list", "fruitful"), (HOTLIST, "hotlist", "anchorlike")]
)
def test_backoff_falls_back_only_when_nothing_is_like_the_examples(rank, html, kind, fallback):
    document, known = page(html), [MEMBERS[0], WRITINGS[0][0]]
    assert rank(document, kind, "rlike", ["Oolong"]) == []
    assert rank(document, kind, "backoff", ["Oolong"]) == rank(document, kind, fallback)
    assert rank(document, kind, "backoff", known) == rank(document, kind, "rlike", known) != []


WORDS = ["oak", "elms", "elm", "ash", "Fir", "東京", "京都", "4.20"]
TAGS = ["div", "ul", "li", "span", "b", "o:p", "my_tag", "a", 'a href="x"', 'a href="y"', "script"]


def random_text(rng):
    return " ".join(rng.choices(WORDS, k=rng.randint(0, 3)))


def random_html(rng, depth=4):
    if not depth or rng.random() < 0.2:
        return random_text(rng)
    tag = rng.choice(TAGS)
    inner = (
        "".join(random_html(rng, depth - 1) for _ in range(2)) for _ in range(rng.randint(1, 2))
    )
    return "".join(f"<{tag}>{html}</{tag.split()[0]}>" for html in inner)


@pytest.mark.parametrize("kind", ["list", "hotlist"])
@pytest.mark.parametrize("method", ["fruitful", "anchorlike", "rlike", "backoff"])
def test_the_direct_path_ranks_as_the_views_do(kind, method):
    ranked = 0
    for seed in range(20):
        rng = random.Random(seed)
        document = page(random_html(rng))
        examples = [random_text(rng) for _ in range(rng.randint(0, 4))]
        defined = rank_by_views(document, kind, method, examples)
        direct = rank_directly(document, kind, method, examples)
        assert [score for score, _ in direct] == approx([score for score, _ in defined])
        assert {p: score for score, p in direct} == approx({p: score for score, p in defined})
        ranked += len(direct)
    assert ranked > 50


@pytest.mark.parametrize("kind", ["list", "hotlist"])
def test_a_pieces_wrapper_selects_exactly_its_items(kind):
    for seed in range(20):
        document = page(random_html(random.Random(seed)))
        nodes = document.tree.nodes
        for _, piece in Recogniser(document, kind).rank("fruitful"):
            expected = []
            for item in (node for node in nodes if Piece.of(node).to_item == piece.to_item):
                below = (n for n in (item, *item.descendants()) if "href" in n.attrs)
                anchor = next((a for a in below if Piece.of(item, a) == piece), None)
                if kind == "list" and item.text:
                    expected.append({"text": item.text})
                elif anchor:
                    url = "https://quill.example/" + anchor.attrs["href"]
                    expected.append({"text": item.text or None, "url": url})
            assert extract_rows(parse_wrapper(piece.wrapper().to_dict()), document) == expected


def test_a_proposal_counts_an_item_once_however_many_anchors_it_holds():
    document, examples = page(HOTLIST), ["Peat (PDF)"]
    assert rank_by_views(document, "hotlist", "rlike", examples)[0].values[0] == "html_body_ul"
    best = next(propose(Recogniser(document, "hotlist"), "rlike", examples))
    assert [tuple(row.values()) for row in best.rows] == WRITINGS


def test_examples_in_two_pieces_give_their_union_in_page_order():
    document = page(f"<ol><li>Flo Sedge<li>Gil Rush</ol>{LIST}<p>Contact</p>")
    best, *others = propose(Recogniser(document, "list"), "rlike", ["Gil Rush", *MEMBERS[:2]])
    assert texts(best) == ["Flo Sedge", "Gil Rush", *MEMBERS]
    assert MEMBERS in map(texts, others)


def test_hotlist_pieces_join_unless_only_one_item_is_its_own_anchor():
    document = page(HOTLIST + '<p>Moss <b><a href="moss">HTML</a></b></p>')
    in_list = Piece(("html", "body", "ul", "li"), ("a",)).wrapper()
    union = union_of([in_list, Piece(("html", "body", "p"), ("b", "a")).wrapper()], document)
    moss = ("Moss HTML", "https://quill.example/moss")
    assert [tuple(row.values()) for row in extract_rows(union, document)] == [*WRITINGS, moss]
    assert (
        union_of([in_list, Piece(("html", "body", "p", "b", "a"), ()).wrapper()], document) is None
    )


def test_wrappers_with_the_same_rows_are_proposed_once():
    proposals = propose(Recogniser(page("<p><b>Oak</b></p><p><b>Elm</b></p>"), "list"), "fruitful")
    assert list(map(texts, proposals)) == [["Oak", "Elm"], ["Oak Elm"]]


@pytest.mark.parametrize("kind", ["list", "hotlist"])
def test_an_empty_page_has_no_pieces(kind):
    assert list(Recogniser(page(""), kind).rank("backoff", ["Oak"])) == []


def test_a_page_deeper_than_the_stack_is_ranked_but_not_listed_as_paths():
    document = page("<div>" * 1500 + '<a href="x">Oak</a><a href="y">Elm</a>')
    assert texts(next(propose(Recogniser(document, "hotlist"), "anchorlike"))) == ["Oak", "Elm"]
    with pytest.raises(SentinelError, match="too deep"):
        paths(document)
