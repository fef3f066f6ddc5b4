"""Lists, filters and tokens in links, through the commands."""

from tests.support.listed import FIELDS, NEW, NEW_TAG, OLD, OLD_TAG, shown, tagged


def test_an_incident_with_a_list_and_a_filter_replays_as_a_fixture(project, tmp_path):
    project.declare(item=".tool", fields=FIELDS | {"shelf": {"value": 4}}, unless={"tags": "ing$"})
    project.check(shown(tagged(), OLD, OLD_TAG))
    before = project.records()
    assert project.check(shown(tagged(), NEW, NEW_TAG), times=2)["outcome"] == "repaired"
    assert project.records() == before
    assert project.run("replay", "books", "--save", tmp_path / "case").exit_code == 0
    assert '"tags": [' in (tmp_path / "case" / "expected.jsonl").read_text()
    assert project.run("replay", "--fixture", tmp_path / "case").exit_code == 0


def test_a_query_sees_a_list_as_one_text(project):
    project.declare(item=".tool", fields=FIELDS)
    project.check(shown(tagged()[:2], OLD, OLD_TAG))
    (answer,) = project.lines("query", 'q(T) :- books(N, P, T), T ~ "turning".')
    assert answer["values"] == ["framing; turning"]


def test_an_edited_filter_applies_to_an_unchanged_page_and_makes_no_version(project):
    project.declare(item=".tool", fields=FIELDS)
    project.check(shown(tagged(), OLD, OLD_TAG))
    project.declare(item=".tool", fields=FIELDS, where={"name": "lathe"})
    line = project.check()
    assert (line["outcome"], line["wrapper_version"], project.records()) == ("ok", 1, [])
    project.declare(item=".tool", fields=FIELDS, where={"nme": "lathe"})
    assert '`where` names "nme"' in project.refusal("check")


def test_links_with_a_new_session_are_published_without_events(project):
    project.declare(item=".tool", fields={"name": "h3", "link": "a::attr(href)"})
    for session in ("9f3a77c1d0", "07be5a12ff"):
        link = f'<a href="/u?k={session}">{{}}</a>'
        assert project.check(shown(tagged(), OLD, link))["outcome"] == "ok"
    assert project.records()[0]["link"].endswith("07be5a12ff")
    assert len(project.lines("changes")) == len(tagged())
