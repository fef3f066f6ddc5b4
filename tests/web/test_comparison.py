from sentinel.extract import Document, parse_wrapper
from sentinel.extract.display.safe_html import display
from sentinel.model import Page
from sentinel.web.ui.comparison import compare


def numbered(count):
    return [{"name": f"Entry {number}", "price": number} for number in range(count)]


def test_records_are_paired_whatever_their_order():
    old = numbered(4)
    found = compare(old, [old[2], old[0] | {"price": 9}, {"name": "Other", "price": 7}])
    assert [(pair.kind, pair.old) for pair in found.pairs] == [
        ("same", old[2]),
        ("changed", old[0]),
        ("unrelated", old[1]),
        ("unrelated", old[3]),
    ]
    assert (found.same, found.changed, found.added, found.removed) == (1, 1, 1, 2)


def test_a_difference_far_down_a_long_list_is_shown():
    old = numbered(500)
    found = compare(old, [*old[:-1], old[-1] | {"price": -1}])
    assert (found.pairs[0].kind, len(found.pairs) + found.left_out) == ("changed", 500)


def test_a_difference_far_into_a_long_value_is_shown():
    old, new = ({"id": 1, "text": "word " * 100 + end} for end in ("yes", "no"))
    (pair,) = compare([old], [new], ["id"]).pairs
    assert pair.excerpt(old, "text").endswith("word yes")
    assert pair.excerpt(new, "text").endswith("word no")


def test_a_saved_page_keeps_its_text_and_marks_and_nothing_else():
    html = b"""<ul><li onclick="x()"><a href="/a">Tea &lt;b&gt;</a><script>x()</script></li></ul>
        <input type="hidden" value="session-token"><textarea><img src=x></textarea>"""
    wrapper = parse_wrapper({"item": "li", "fields": {"name": "a"}})
    shown = display(Document(Page(html)), wrapper)
    assert 'data-field="0">Tea &lt;b&gt;</a>' in shown and "data-item" in shown
    assert not any(part in shown for part in ("x()", "href", "session-token", "<img"))


def test_a_page_deeper_than_the_stack_is_shown():
    assert "Tea" in display(Document(Page(b"<span>" * 3000 + b"Tea")))
