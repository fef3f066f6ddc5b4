"""Every answer and pause is kept, with who and when."""

from tests.support import shop


def test_each_action_is_in_the_api_and_the_timeline(web, any_project):
    web.start(any_project.source(min_confidence=1.0))
    web.check(shop.table())
    web.check(shop.cards(), times=2)
    web.http.headers["Sentinel-Actor"] = "Ada"
    web.post("reviews/1/approve")
    web.post("sources/books/wrappers", wrapper=shop.CARD_WRAPPER | {"item": "main .book"})
    web.post("sources/books/pause")
    any_project.run("resume", "books")
    web.post("sources/books/rollback", to=2)
    review = web.check(shop.bullets(), times=2)["review"]
    assert web.post(f"reviews/{review}/reject")["answer"]["actor"] == "Ada (API)"
    found = web.get("sources/books/actions")["items"][::-1]
    assert [(each["action"], each["review"], each["wrapper_version"]) for each in found] == [
        ("approved", 1, 2),
        ("edited", None, 3),
        ("paused", None, None),
        ("resumed", None, None),
        ("rolled_back", None, 4),
        ("rejected", review, None),
    ]
    assert [each["actor"] == "Ada (API)" for each in found] == [True] * 3 + [False] + [True] * 2
    assert "approved already, by Ada (API) at 20" in web.refusal("reviews/1/reject")
    timeline = web.http.get("/sources/books").text.partition('id="timeline"')[2]
    timeline = timeline.partition("</section>")[0]
    assert timeline.count("By Ada (API)") == 5
    assert ">edited<" in timeline and "repaired" not in timeline


def test_a_message_calls_a_hand_edit_an_edit(web, project, other_site):
    other_site.serve("/hook", "ok")
    address = other_site.url("/hook").replace("http", "json", 1)
    web.start(
        project.source(), notify=[{"name": "chat", "apprise": address, "events": ["repairs"]}]
    )
    web.check(shop.table())
    edit = shop.TABLE_WRAPPER | {"item": "tbody tr"}
    assert web.post("sources/books/wrappers", wrapper=edit)["outcome"] == "repaired"
    project.run("notify", "send")
    (message,) = other_site.hits("/hook")
    assert b"books was edited (version 2)" in message.body
