import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import shop


def walk(web, path, **query):
    items, after = [], ""
    while after is not None:
        page = web.get(path, after=after, **query)
        items, after = items + page["items"], page["next"]
    return items


def test_items_have_the_keys_of_the_commands_lines(waiting, project):
    assert waiting.get("sources")["items"] == project.lines("status")
    assert waiting.get("sources/books/records")["items"] == project.lines("export")
    assert waiting.get("reviews")["items"] == project.lines("review", "list")
    assert waiting.changes() == project.lines("changes")
    history = project.lines("wrappers", "history", "books")
    assert waiting.get("sources/books/wrappers") == {"items": history, "next": None}


def test_sources_are_paged_searched_and_filtered(web, project):
    names = ["books", "Café", "a_b", "axb", "maps"]
    web.start(*map(project.source, names))
    web.check(shop.table())
    web.post("sources/maps/pause")

    def found(**query):
        return [item["source"] for item in walk(web, "sources", limit=2, **query)]

    assert found() == names
    assert found(q="a_b") == ["a_b"]
    assert found(q="CAFé 127.0") == ["Café"]
    assert (found(state="ok"), found(state="paused")) == (["books"], ["maps"])
    assert web.get("sources/Café")["outcome"] is None


def test_records_come_in_pages_of_one_moment(healthy):
    paged = walk(healthy, "sources/books/records", limit=3)
    assert [item["record"] for item in paged] == shop.records()
    after = healthy.get("sources/books/records", limit=3)["next"]
    healthy.check(shop.table(shop.MORE_BOOKS))
    gone = healthy.call("GET", "sources/books/records", 410, after=after)
    assert gone["error"]["code"] == "cursor_gone"


@pytest.mark.parametrize("form", ["json", "jsonl", "csv"])
def test_records_tell_their_age_and_whether_they_are_stale(healthy, form):
    def fetch():
        response = healthy.http.get(f"/api/v1/sources/books/records?format={form}")
        if form == "csv":
            rows = list(csv.DictReader(io.StringIO(response.text)))
            rows = [{"record": row, "stale": json.loads(row["stale"])} for row in rows]
        elif form == "jsonl":
            rows = [json.loads(line) for line in response.text.splitlines()]
        else:
            rows = response.json()["items"]
        assert [row["record"]["title"] for row in rows] == [book[0] for book in shop.BOOKS]
        assert int(response.headers["Sentinel-Age-Seconds"]) >= 0
        return response.headers["Sentinel-Stale"], rows[0]["stale"]

    assert fetch() == ("false", False)
    healthy.check("down", status=500)
    assert fetch() == ("true", True)


@pytest.mark.parametrize(
    ("method", "path", "status", "code", "words"),
    [
        ("GET", "sources/boks", 404, "not_found", 'Did you mean "books"?'),
        ("GET", "nothing", 404, "not_found", "nothing at this address"),
        ("GET", "reviews/99999999999999999999", 404, "not_found", "no review"),
        ("GET", "sources?limit=0", 422, "invalid", "`limit`"),
        ("GET", "sources?after=x", 422, "invalid", "`after`"),
        ("GET", "changes?after=99", 410, "cursor_gone", "ahead of the feed"),
        ("PATCH", "changes", 405, "method_not_allowed", "Not Allowed"),
        ("POST", "sources/books/rollback", 409, "conflict", "no earlier wrapper"),
        ("POST", "reviews/1/approve?candidate=2", 422, "invalid", "JSON body"),
        ("DELETE", "sources/books", 409, "conflict", "config file"),
    ],
)
def test_errors_have_one_shape(healthy, method, path, status, code, words):
    response = healthy.http.request(method, f"/api/v1/{path}")
    error = response.json()["error"]
    assert (response.status_code, error["code"]) == (status, code)
    assert words in error["message"]


def test_a_body_that_is_not_json_is_not_taken_for_none(waiting):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    sent = waiting.http.post("/api/v1/reviews/1/approve", content='{"candidate": 2}', headers=form)
    assert (sent.status_code, "Content-Type" in sent.text) == (422, True)
    assert waiting.get("reviews/1")["status"] == "open"


def test_approval_publishes_at_once_and_names_who_approved(waiting):
    who = {"Sentinel-Actor": "Zoë".encode()}
    report = waiting.http.post("/api/v1/reviews/1/approve", headers=who).json()
    assert (report["outcome"], report["wrapper_version"]) == ("repaired", 2)
    assert waiting.records() == shop.records(shop.MORE_BOOKS)
    version = waiting.get("sources/books/wrappers")["items"][-1]
    assert (version["author"], version["actor"]) == ("review", "Zoë (API)")
    assert "review 1" in version["reasons"][0]


def test_of_simultaneous_approvals_one_wins(waiting):
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(waiting.http.post, ["/api/v1/reviews/1/approve"] * 4))
    assert sorted(answer.status_code for answer in answers) == [200, 409, 409, 409]
    assert sum("approved already" in answer.text for answer in answers) == 3
    assert len(waiting.get("sources/books/wrappers")["items"]) == 2


@pytest.mark.parametrize(
    ("newest", "words"), [(shop.bullets(), "See review 2"), (shop.notice(), "does not hold")]
)
def test_a_stale_approval_is_refused(waiting, newest, words):
    seen = waiting.get("reviews/1")["snapshot"]
    waiting.check(newest)
    assert words in waiting.refusal("reviews/1/approve", snapshot=seen)
    assert waiting.records() == shop.records()


def test_approval_publishes_the_newest_page_if_it_is_like_the_one_seen(waiting):
    seen = waiting.get("reviews/1")["snapshot"]
    waiting.check(shop.cards(shop.MORE_BOOKS[1:]))
    waiting.post("reviews/1/approve", snapshot=seen)
    assert waiting.records() == shop.records(shop.MORE_BOOKS[1:])


def test_a_rejection_keeps_the_last_good_records(waiting):
    assert waiting.post("reviews/1/reject")["status"] == "rejected"
    assert (waiting.get("reviews")["items"], waiting.records()) == ([], shop.records())
    assert "rejected already" in waiting.refusal("reviews/1/approve")


def test_a_preview_stores_nothing_and_the_same_wrapper_can_be_approved(waiting):
    preview = waiting.post("sources/books/preview", wrapper=shop.CARD_WRAPPER)
    assert (preview["health"], preview["records"]) == ("healthy", shop.records(shop.MORE_BOOKS))
    assert waiting.records() == shop.records()
    waiting.post("reviews/1/approve", wrapper=shop.CARD_WRAPPER)
    assert waiting.records() == preview["records"]
    assert waiting.check()["outcome"] == "ok"


def test_a_pasted_value_leads_to_candidates(waiting):
    found = waiting.post("sources/books/candidates", pointers={"author": "Ines Prado"})
    assert found["items"][0]["records"] == shop.records(shop.MORE_BOOKS)
    assert "no field" in waiting.refusal("sources/books/candidates", 422, pointers={"x": "y"})


def test_an_edit_must_find_records_keep_the_key_and_know_the_current_version(healthy):
    def wrapper(**fields):
        return {"item": "tbody tr", "fields": fields}

    path = "sources/books/wrappers"
    assert "does not hold" in healthy.refusal(path, wrapper=wrapper(title="blink"))
    assert "`key`" in healthy.refusal(path, wrapper=wrapper(name="td"))
    assert "XPath" in healthy.refusal(path, 422, wrapper={"item": "table/tr"})
    healthy.post(path, wrapper=wrapper(title="td"), replaces=1)
    assert healthy.records() == [{"title": book[0]} for book in shop.BOOKS]
    assert "no longer" in healthy.refusal(path, wrapper=shop.TABLE_WRAPPER, replaces=1)
    assert healthy.check(shop.table(shop.MORE_BOOKS))["outcome"] == "ok"


def test_the_timeline_can_leave_out_checks_that_changed_nothing(healthy):
    healthy.check(times=2)
    healthy.check("down", status=500)

    def outcomes(**query):
        return [c["outcome"] for c in walk(healthy, "sources/books/checks", limit=1, **query)]

    assert outcomes() == ["unavailable", "ok", "ok", "ok"]
    assert outcomes(notable=True) == ["unavailable", "ok"]


def test_a_source_is_added_changed_and_removed(web, project, site):
    web.start(allow_private_sources=True)
    url = site.serve("/books", shop.table())
    found = web.post("suggestions", url=url, examples=shop.records()[:2])["items"][0]
    assert found["records"] == shop.records()
    assert web.post("sources", 201, name="books", url=url, **found["wrapper"])["origin"] == "api"
    assert "already" in web.refusal("sources", name="books", url=url, item="li")
    web.check()
    assert project.records() == shop.records()
    web.call("PUT", "sources/books", body={"url": url, "item": "tbody td:first-child"})
    web.check()
    assert web.records()[0] == {"text": "The Salt Road"}
    assert web.call("DELETE", "sources/books")["origin"] == "removed"
    assert "removed" in web.refusal("sources/books/checks")
    assert len(web.records()) == 8


def test_a_page_that_cannot_be_fetched_gives_its_reason(web, site):
    web.start(allow_private_sources=True)
    message = web.refusal("suggestions", url=site.url("/nowhere"), examples=["Tea"])
    assert message.startswith("The server answered 404")


def test_a_paused_source_keeps_its_records_and_is_due_when_resumed(healthy, project):
    assert healthy.post("sources/books/pause")["due_at"] is None
    assert healthy.records() == shop.records()
    assert project.lines("check") == []
    assert project.lines("resume", "books")[0]["due_at"] is not None
    assert project.lines("pause", "books")[0]["paused"] is True
