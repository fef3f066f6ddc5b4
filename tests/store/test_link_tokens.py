"""Which changes in links are events."""

import pytest

from sentinel.store.queries.feed.change_feed import differences
from sentinel.store.queries.feed.link_tokens import changing_tokens


def events(old, new, key=(), names="ABC"):
    before, after = (
        [
            {"name": name, "link": f"https://x.example/{link.format(n)}"}
            for n, name in enumerate(names)
        ]
        for link in (old, new)
    )
    return differences(before, after, key, changing_tokens(before, after))


@pytest.mark.parametrize("key", [(), ("name",), ("link",)])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("doc;jsessionid=A1?id={}", "doc;jsessionid=B2?id={}"),
        ("doc;jsessionid=A1?id={}", "doc?id={}"),
        ("doc?PHPSESSID=abc&id={}", "doc?id={}"),
        ("(S(abc))/doc/{}", "(S(xyz))/doc/{}"),
        ("doc/{}?k=9f3a77c1d0", "doc/{}?k=07be5a12ff"),
        ("s/9f3a77c1d0/doc/{}", "s/07be5a12ff/doc/{}"),
        ("{0}.pdf?Expires=1&h=9f3a77c1d{0}", "{0}.pdf?Expires=2&h=07be5a12f{0}"),
    ],
)
def test_a_token_that_is_new_at_each_fetch_is_no_event(old, new, key):
    assert events(old, new, key) == []


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("doc?id=1{}", "doc?id=2{}", "ABC"),
        ("doc/{}?year=2026", "doc/{}?year=2027", "ABC"),
        ("doc/{}?session_id=11", "doc/{}?session_id=12", "ABC"),
        ("doc;jsessionid=A1?id=1{}", "doc;jsessionid=B2?id=2{}", "ABC"),
        ("9f3a77c1d{}/a.pdf", "07be5a12f{}/a.pdf", "ABC"),
        ("doc?guid=9f3a77c1d{}", "doc?guid=07be5a12f{}", "AAA"),
        ("doc?guid=9f3a77c1d{}", "doc?guid=07be5a12f{}", "A"),
    ],
)
def test_a_link_that_leads_elsewhere_is_one(old, new, names):
    assert len(events(old, new, names=names)) == 2 * len(names)
