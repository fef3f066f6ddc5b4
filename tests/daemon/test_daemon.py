"""`sentinel run` as a real process, with real workers."""

import signal
import subprocess
import sys

import psutil

from tests.support import shop
from tests.support.project import eventually


def checks(daemon, source="books", **values):
    return daemon.events("check.finished", source=source, **values)


def test_a_redesign_is_repaired_and_the_repair_outlives_a_restart(project, site):
    site.serve("/books", shop.table())
    site.serve("/weekly", shop.table())
    project.write(project.source(every="1s"), project.source("weekly", every="7d"))
    with project.daemon() as daemon:
        eventually(lambda: checks(daemon, outcome="ok") and checks(daemon, "weekly"))
        assert (daemon.get("/healthz"), daemon.get("/readyz")) == ("ok\n", "ok\n")
        assert project.records() == shop.records()

        site.serve("/books", shop.cards(shop.MORE_BOOKS))
        eventually(lambda: checks(daemon, outcome="repaired"))
        assert project.records() == shop.records(shop.MORE_BOOKS)
        assert project.authors() == ["config", "repair"]
        metrics = daemon.metrics()
        assert metrics['sentinel_checks_total{outcome="repaired"}'] == 1
        assert metrics['sentinel_repairs_total{result="committed"}'] == 1
        assert metrics['sentinel_source_broken{source="books"}'] == 0
        assert metrics['sentinel_source_records{source="books"}'] == 9
        assert metrics['sentinel_source_last_success_timestamp_seconds{source="books"}'] > 0
        assert metrics["sentinel_reviews_open"] == 0
        assert metrics["sentinel_check_duration_seconds_count"] >= 4
        assert metrics["sentinel_schedule_lag_seconds_count"] >= 4

        workers = psutil.Process(daemon.process.pid).children()
        assert daemon.stop() == 0
        assert workers and not any(worker.is_running() for worker in workers)
        assert daemon.events("daemon.stopped")

    site.serve("/books", shop.cards())
    with project.daemon() as daemon:
        first = eventually(lambda: checks(daemon))[0]
        assert (first["outcome"], first["wrapper_version"], first["records"]) == ("ok", 2, 8)
    assert project.authors() == ["config", "repair"]
    assert len(site.hits("/weekly")) == 1


def test_a_hanging_source_delays_no_other_overlaps_nothing_and_allows_a_clean_stop(project, site):
    site.serve("/books", shop.table())
    arrived, _ = site.hold("/stuck", shop.table())
    project.write(project.source("stuck", every="1s", timeout="1h"), project.source(every="1s"))
    with project.daemon() as daemon:
        eventually(lambda: arrived.is_set() and len(checks(daemon)) >= 3)
        assert len(site.hits("/stuck")) == 1
        assert daemon.stop() == 0
    with project.stored("stuck") as (_, source):
        assert (source.lease, source.outcome) == (None, None)


def test_commands_and_edits_work_beside_the_daemon(project, site):
    site.serve("/books", shop.table())
    project.declare(every="1s", min_confidence=1.0)
    with project.daemon() as daemon:
        eventually(lambda: checks(daemon))
        site.serve("/books", shop.cards())
        eventually(lambda: checks(daemon, outcome="review"))
        metrics = daemon.metrics()
        assert metrics['sentinel_source_broken{source="books"}'] == 1
        assert metrics['sentinel_repairs_total{result="queued"}'] == 1
        assert metrics["sentinel_reviews_open"] == 1
        assert project.lines("review", "approve", 1)[0]["outcome"] == "repaired"
        assert project.check()["outcome"] == "ok"

        project.declare(every="1s", url=site.serve("/moved", shop.cards(shop.MORE_BOOKS)))
        project.status()
        eventually(lambda: checks(daemon, records=9))
        assert daemon.events("config.reloaded")


def test_sighup_reloads_the_config_and_a_bad_file_leaves_the_old_one_running(project, site):
    site.serve("/books", shop.table())
    site.serve("/more", shop.table())
    project.declare(every="1s")
    unusable = {"name": "chat", "apprise": "${NOT_SET_ANYWHERE}"}
    with project.daemon() as daemon:

        def hang_up(event):
            before = len(daemon.events(event))
            daemon.process.send_signal(signal.SIGHUP)
            return eventually(lambda: daemon.events(event)[before:])[0]

        project.config.write_text("[[sources]\n")
        assert "not valid TOML" in hang_up("config.not_reloaded")["error"]
        project.write(project.source("more"), notify=[unusable])
        assert "NOT_SET_ANYWHERE" in hang_up("config.not_reloaded")["error"]
        assert daemon.metrics()["sentinel_config_last_reload_successful"] == 0
        so_far = len(checks(daemon))
        eventually(lambda: len(checks(daemon)) > so_far + 1)
        assert not site.hits("/more")

        project.write(project.source("more"), listen="127.0.0.1:1")
        assert hang_up("config.restart_needed")["keys"] == ["listen"]
        eventually(lambda: checks(daemon, "more"))
        assert daemon.metrics()["sentinel_config_last_reload_successful"] == 1
        assert project.status()["paused"]


def test_a_command_with_another_config_in_the_same_folder_stops_no_checks(project, site):
    site.serve("/books", shop.table())
    project.write(project.source(every="1s"), database="sqlite:///sentinel.db")
    (project.folder / "other.toml").write_text("sources = []")
    with project.daemon() as daemon:
        for times in (1, 2):
            project.run("--config", project.folder / "other.toml", "status")
            eventually(lambda times=times: len(daemon.events("config.reloaded")) == times)
        so_far = len(checks(daemon))
        eventually(lambda: len(checks(daemon)) > so_far + 1)
        assert project.authors() == ["config"]


def test_the_daemon_applies_retention(project):
    project.write(project.source(), retention={"changes": "0s"})
    project.check(shop.table())
    with project.daemon() as daemon:
        assert eventually(lambda: daemon.events("store.pruned"))[0]["changes"] == 8


def test_the_demo_tells_its_whole_story(tmp_path):
    command = [sys.executable, "-m", "sentinel", "demo", "--exit"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=240)
    assert done.returncode == 0, done.stdout + done.stderr
    for line in ("teas: ok", "teas: unavailable", "version 2", "mends them all", "ferries: review"):
        assert line in done.stdout
    assert list(tmp_path.iterdir()) == []
