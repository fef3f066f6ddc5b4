"""A database that freezes or is deleted under a running daemon."""

import httpx

from tests.support import shop
from tests.support.project import eventually
from tests.support.relay import Relay


def health(daemon):
    ready = httpx.get(f"{daemon.address}/readyz", trust_env=False, timeout=90).status_code
    return ready, daemon.metrics()["sentinel_store_up"]


def assert_goes_on(daemon, project):
    eventually(lambda: health(daemon) == (200, 1))
    project.site.serve("/books", shop.table(shop.MORE_BOOKS))
    eventually(lambda: daemon.events("check.finished", records=9))
    assert project.records() == shop.records(shop.MORE_BOOKS)
    assert [line["cursor"] for line in project.lines("changes")] == [str(n) for n in range(1, 10)]
    assert daemon.stop() == 0


def test_a_server_that_stops_answering_is_reported_down_until_it_answers(project, site, postgres):
    site.serve("/books", shop.table())
    with Relay(postgres.port) as relay:
        project.write(project.source(every="1s"), database=relay.before(postgres.new_database()))
        with project.daemon() as daemon:
            eventually(lambda: daemon.events("check.finished"))
            relay.passing.clear()
            assert daemon.metrics()["sentinel_store_up"] == 0
            assert (
                "does not answer"
                in eventually(lambda: daemon.events("store.unavailable"))[0]["error"]
            )
            eventually(lambda: health(daemon) == (503, 0), 30)
            relay.passing.set()
            assert_goes_on(daemon, project)


def test_deleted_files_are_reported_and_their_data_is_rescued(project, site):
    site.serve("/books", shop.table())
    database = project.folder / "own.db"
    project.write(project.source(every="1s"), database=f"sqlite:///{database}")
    with project.daemon() as daemon:
        eventually(lambda: daemon.events("check.finished"))
        for file in list(project.folder.glob("own.db*")):
            file.unlink()
        eventually(lambda: health(daemon) == (503, 0))
        assert "deleted" in eventually(lambda: daemon.events("store.unavailable"))[0]["error"]
        (rescued,) = eventually(lambda: list(project.folder.glob("own-rescued-*.db")))
        assert health(daemon) == (503, 0) and not database.exists()
        rescued.rename(database)
        assert_goes_on(daemon, project)
