from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.extract.links import Links, join

PIECES = ["a", "b c", "é", "/", "/", "//", ".", "..", "?", "#", ";", ":", "=", "\t", "\xa0", "["]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=7).map("".join)
STARTS = ["https://shop.example", "http://shop.example/", "HTTP://a/", "file:///", "mailto:", ""]


@settings(derandomize=True, max_examples=1500, deadline=None)
@given(st.sampled_from(STARTS), TEXTS, TEXTS)
def test_the_quick_way_gives_what_the_library_does(start, path, link):
    assert Links(start + path).absolute(link) == join(start + path, link)
