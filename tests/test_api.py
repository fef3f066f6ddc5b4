import pytest

from sentinel import api
from sentinel.extract import Document
from sentinel.repair.suggest import suggest_best
from tests.support.pages import TABLE_WRAPPER, URL, cards, only, site, snapshot, table, tools

OLD, NEW = tools(12, seed=1), tools(10, seed=2)


def test_the_public_names_are_these():
    classes = ["Candidate", "Client", "PushResult", "SentinelError", "Verdict"]
    assert api.__all__ == [*classes, "extract", "repair", "verify"]


def test_extract_verify_and_repair_work_together():
    assert api.verify(table(NEW), TABLE_WRAPPER, good_html=table(OLD))
    verdict = api.verify(cards(NEW), TABLE_WRAPPER, good_html=table(OLD))
    assert not verdict
    assert "matches nothing" in verdict.reasons[0]
    best = api.repair(cards(NEW), TABLE_WRAPPER, good_html=table(OLD), url=URL)[0]
    assert api.extract(cards(NEW).encode(), best.wrapper, url=URL) == best.records == [*only(NEW)]


def test_repair_learns_from_examples():
    best = api.repair(cards(NEW), examples=[NEW[0]["name"], NEW[4]["name"]])[0]
    assert best.records == [{"text": thing["name"]} for thing in NEW]


def test_verify_names_an_outage():
    verdict = api.verify(site("Back soon"), TABLE_WRAPPER, good_html=table(OLD))
    assert "maintenance" in verdict.reasons[0]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: api.repair(cards(NEW), TABLE_WRAPPER), "needs either"),
        (
            lambda: api.verify("", TABLE_WRAPPER, good_html=cards(OLD)),
            "`good_html` gives no records",
        ),
        (lambda: api.extract(None, TABLE_WRAPPER), "must be str or bytes"),
        (lambda: api.extract("", "li"), "A wrapper is a dict"),
        (
            lambda: api.extract("<p>1/2/2026", {"item": "p", "fields": {"d": {"type": "date"}}}),
            "either way",
        ),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, words):
    with pytest.raises(api.SentinelError, match=words):
        call()


@pytest.mark.parametrize(
    ("page", "names"),
    [(table(NEW), ("tool", "code", "price")), (cards(NEW), ("title", "code", "cost"))],
)
def test_records_are_suggested_with_no_example_and_named_after_the_page(page, names):
    best = suggest_best(Document(snapshot(page).pages[0]), "records", [], 3)[0]
    named = [dict(zip((*names, "url"), row.values(), strict=True)) for row in only(NEW)]
    assert list(best.records) == named
