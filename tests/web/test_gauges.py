"""The series of each source, as Prometheus's parser reads them."""

from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from sentinel.service.workspace import now, open_workspace
from sentinel.web.gauges import SourceGauges
from tests.support import shop
from tests.support.rows import set_columns


def samples(text):
    families = list(text_string_to_metric_families(text))
    assert len({family.name for family in families}) == len(families)
    return {
        (each.name.removeprefix("sentinel_"), *each.labels.values()): each.value
        for family in families
        for each in family.samples
    }


def test_each_source_has_its_series_or_only_the_unhealthy_ones(any_project, site):
    project, names = any_project, ("bücher", "broken", "late", "paused", "new")
    url, tags = site.serve("/books", shop.table()), ["shop", "team:a/b"]
    tables = [project.source(n, url=url, every="1h", jitter="0s", tags=tags) for n in names]
    project.write(*tables)
    project.run("check", *names[:-1])
    site.serve("/books", shop.notice())
    project.run("check", "broken")
    project.run("pause", "paused")
    hour = now().replace(minute=0, second=0, microsecond=0)
    fetched_at = hour - timedelta(hours=3, microseconds=100)
    with project.stored("late") as (db, late):
        set_columns(db, late.id, due_at=hour - timedelta(hours=1))
    with project.stored("broken") as (db, broken):
        set_columns(db, broken.id, published_at=fetched_at)

    with open_workspace(project.config) as workspace:
        gauges = SourceGauges(workspace)
        every, few = (samples(gauges.as_text(healthy_too=b).decode()) for b in (True, False))
    for name, is_broken, count in [("bücher", 0, 8), ("broken", 1, 8), ("new", 0, 0)]:
        assert (every["source_broken", name], every["source_records", name]) == (is_broken, count)
        assert [every["source_tag", name, tag] for tag in tags] == [1, 1]
    assert ("source_broken", "paused") not in every
    assert every["source_last_success_timestamp_seconds", "broken"] == fetched_at.timestamp()
    assert every["source_last_success_timestamp_seconds", "new"] == 0
    since = (now() - hour).total_seconds()
    for found in (every, few):
        stale = {key[1]: n for key, n in found.items() if key[0] == "source_stale_seconds"}
        assert stale == pytest.approx({"broken": since + 7200, "late": since + 3600}, abs=60)
        assert (found["sources",], found["reviews_open",]) == (4, 0)
    assert {key[1] for key in few if key[1:]} == {"broken", "late"}


def test_the_route_leaves_healthy_sources_out_if_asked(web):
    web.start(web.project.source())
    web.check(shop.table())
    assert samples(web.http.get("/metrics").text)["source_records", "books"] == 8
    few = samples(web.http.get("/metrics?sources=unhealthy").text)
    assert few["sources",] == 1 and ("source_records", "books") not in few
