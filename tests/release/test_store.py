"""Stores that a release wrote, one folder for each format, open and go on as before."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import tomlkit

from tests.release import pages
from tests.support.receiver import Receiver

FORMATS = sorted(Path(__file__).parent.glob("format_*"))
HEALTHY = [name for name in pages.SOURCES if name not in ("waiting", "paused")]
(NEW_RECORD,) = pages.records(pages.GOODS[8:])


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture(params=["sqlite", "postgresql"])
def release(request, folder, project, site, receiver, monkeypatch):
    """Gives the project the saved store and config. Returns what the release said of them."""
    dump = (folder / f"{request.param}.sql").read_text(encoding="utf-8")
    if request.param == "sqlite":
        database = "sqlite:///sentinel.db"
        with closing(sqlite3.connect(project.folder / "sentinel.db")) as db:
            db.executescript(dump)
    else:
        postgres = request.getfixturevalue("postgres")
        database = postgres.new_database()
        postgres.execute(database, dump)
    config = (folder / "sentinel.toml").read_text()
    project.config.write_text(tomlkit.dumps({"database": database}) + config)
    monkeypatch.setenv("SHOP_PROXY", site.url(""))
    monkeypatch.setenv("HOOK", receiver.url())
    pages.serve(site)
    return json.loads((folder / f"{request.param}.json").read_text(encoding="utf-8"))


def cut_to(now, then):
    """`now` without the keys that were added since `then`. Records are kept whole."""
    if isinstance(now, dict) and isinstance(then, dict):
        whole = ("record", "previous", "key")
        return {k: now[k] if k in whole else cut_to(now[k], then[k]) for k in then if k in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(cut_to, now, then))
    return now


def events(project, release):
    new = project.lines("changes", "--after", release["said"]["changes"][-1]["cursor"])
    return sorted(((e["source"], e["change"], e["record"]) for e in new), key=lambda e: e[:2])


def check_is_ok(project):
    """Of every source that is not paused. The one in review stays in the same review."""
    found = {
        line["source"]: (line["outcome"], line["wrapper_version"], line["review"])
        for line in project.lines("check")
    }
    others = {"repaired": ("ok", 2, None), "waiting": ("review", 1, 1)}
    assert found == dict.fromkeys(HEALTHY, ("ok", 1, None)) | others


def send(project):
    result = project.run("notify", "send")
    assert result.exit_code == 0, result.output


def test_the_records_history_feed_and_review_are_as_the_release_left_them(release, project):
    for question, lines in release["said"].items():
        # Whether records are stale depends on today's date.
        then = [{k: v for k, v in line.items() if k != "stale"} for line in lines]
        assert cut_to(project.lines(*question.split()), then) == then, question
    for name in pages.ENCODINGS:
        assert project.records(name) == pages.records(pages.GOODS[:8]), name


@pytest.mark.parametrize("tail", ["", "<!-- 2 -->"], ids=["same bytes", "other bytes"])
def test_the_same_pages_are_ok_and_make_no_event(release, project, site, receiver, tail):
    # The same bytes may be passed without being verified.
    pages.serve(site, tail=tail)
    check_is_ok(project)
    assert events(project, release) == []
    assert project.authors("repaired") == ["config", "repair"]
    send(project)
    assert sorted(receiver.types()) == sorted(each["type"] for each in release["owed"])


def test_one_more_record_is_ok_and_is_the_only_event(release, project, site):
    pages.serve(site, pages.GOODS)
    check_is_ok(project)
    added = dict.fromkeys(set(HEALTHY) - {"single"}, NEW_RECORD) | {
        "list": {"text": NEW_RECORD["name"]}
    }
    assert events(project, release) == [(name, "added", added[name]) for name in sorted(added)]
    assert project.records("repaired") == pages.records(pages.GOODS)
    assert project.authors("repaired") == ["config", "repair"]


def test_an_edited_record_is_still_known_by_its_key(release, project, site):
    goods = [(*pages.GOODS[0][:2], "€12.90"), *pages.GOODS[1:8]]
    pages.serve(site, goods)
    assert project.lines("check", "keyed")[0]["outcome"] == "ok"
    assert events(project, release) == [("keyed", "changed", pages.records(goods)[0])]


def test_the_baseline_still_stops_swapped_columns(release, project, site):
    pages.serve(site, [each[::-1] for each in pages.GOODS[:8]])
    assert project.lines("check", "keyed")[0]["outcome"] == "suspect"
    assert events(project, release) == []


def test_the_review_can_be_shown_and_approved(release, project):
    assert "Candidate 1: 8 records" in project.run("review", "show", 1).stdout
    assert project.lines("review", "approve", 1)[0]["wrapper_version"] == 2
    assert project.lines("check", "waiting")[0]["outcome"] == "ok"
    assert project.authors("waiting") == ["config", "review"]
    assert project.records("waiting") == pages.records(pages.GOODS[:8])
    assert project.lines("review", "list") == []
    assert events(project, release) == []


def test_the_paused_source_stays_paused_until_it_is_resumed(release, project, site):
    project.lines("check")
    assert project.status("paused")["paused"]
    assert not site.hits(f"{pages.HOST}/paused")
    assert not project.lines("resume", "paused")[0]["paused"]
    assert project.lines("check", "paused")[0]["outcome"] == "ok"
    assert events(project, release) == []


def test_the_waiting_notices_are_delivered_once(release, project, receiver):
    send(project)
    send(project)
    # Changes and notices are two streams, with no order between them.
    got, owed = (
        sorted(payloads, key=lambda each: each["type"])
        for payloads in (receiver.accepted(), release["owed"])
    )
    assert {each["type"] for each in got} == {
        "incident.opened",
        "records.changed",
        "source.repaired",
    }
    assert cut_to(got, owed) == owed
    # A receiver drops a repeat by its id.
    assert set(release["refused"]) <= {post.headers["webhook-id"] for post in receiver.posts}


@pytest.mark.parametrize("folder", FORMATS[:1], ids=["format_1"])
@pytest.mark.parametrize(
    ("content_type", "is_ok"),
    [("text/html; charset=utf-8", False), ("text/html;charset=UTF-8", True)],
)
def test_a_kept_encoding_garbles_nothing_when_the_site_moves_to_utf8(
    release, project, site, content_type, is_ok
):
    name = "not-utf-8-meta"
    page = f"<main><h1>Fresh today</h1>{pages.table(pages.GOODS[:8])}</main>"
    site.serve(f"{pages.HOST}/{name}", page, headers={"Content-Type": content_type})
    (line,) = project.lines("check", name)
    assert (line["outcome"] == "ok") == is_ok
    assert is_ok or "`encoding`" in line["reasons"][0]
    assert events(project, release) == []


def test_an_added_field_joins_the_releases_repair_and_a_sync_writes_both(release, project):
    assert [each["source"] for each in project.lines("status") if each["file_behind"]] == [
        "repaired"
    ]
    before, start, rest = project.config.read_text().partition('name = "repaired"')
    rest = rest.replace("[sources.fields]", '[sources.fields]\ntitle = "h2"', 1)
    project.config.write_text(before + start + rest)
    assert project.lines("check", "repaired")[0]["outcome"] == "ok"
    goods = pages.records(pages.GOODS[:8])
    assert project.records("repaired") == [each | {"title": each["name"]} for each in goods]
    assert [each["source"] for each in project.lines("wrappers", "sync")] == ["repaired"]
    assert not project.status("repaired")["file_behind"]
