import html
import json
import time
from types import SimpleNamespace
from urllib.parse import quote

import pytest
import zstandard

from tests.fetch.club import FORM, PASSWORD, Club
from tests.fetch.fetching import fetch, fetch_each, request, text, with_fetcher
from tests.support import shop
from tests.support.project import eventually


@pytest.mark.parametrize(
    ("turn_away", "more"),
    [
        (None, {}),
        ({"status": 401}, {}),
        ({"body": shop.page(FORM)}, {}),
        ({"body": shop.table(shop.BOOKS[:2])}, {"logged_in": "#out"}),
    ],
    ids=["redirect", "401", "form in place", "less for guests"],
)
def test_a_login_is_kept_and_renewed_when_the_site_forgets_it(site, turn_away, more):
    club = Club(site, turn_away)
    wanted = request(club.url, login=club.login(**more))

    async def three_times(fetcher):
        logins = []
        for forget in (False, False, True):
            if forget:
                club.members.clear()
            assert text(await fetcher.fetch(wanted)).startswith(shop.table())
            logins.append(club.logins)
        return logins

    assert with_fetcher(three_times) == [1, 1, 2]


def test_an_expired_cookie_is_renewed_before_the_page_is_asked_for(site, monkeypatch):
    club = Club(site, {"body": shop.table(shop.BOOKS[:2])})
    club.cookie_rules = "Max-Age=3600"
    wanted = request(club.url, login=club.login())

    async def now_and_later(fetcher):
        await fetcher.fetch(wanted)
        monkeypatch.setattr("http.cookiejar.time", SimpleNamespace(time=lambda: time.time() + 4000))
        return await fetcher.fetch(wanted)

    assert text(with_fetcher(now_and_later)).startswith(shop.table())
    assert (club.logins, len(site.hits("/books"))) == (2, 2)


def test_each_source_has_a_login_of_its_own(site):
    club = Club(site)

    async def in_turn(fetcher):
        return [
            await fetcher.fetch(request(club.url, login=club.login(user)), source=user)
            for user in ("ada", "ben", "ada")
        ] + [await fetcher.fetch(request(club.url), source="guest")]

    *members, guest = map(text, with_fetcher(in_turn))
    assert [page[-7:-4] for page in members] == ["ada", "ben", "ada"]
    assert (club.logins, "password" in guest) == (2, True)


def test_a_wrong_password_is_tried_once_and_named(site):
    club = Club(site)
    assert "The login did not work" in fetch(club.url, login=club.login(password="no")).reason
    assert club.logins == 1


def test_an_outage_is_not_taken_for_a_lost_login(site):
    club = Club(site)
    site.serve("/books", "", 503)
    results = fetch_each(*[request(club.url, login=club.login())] * 2)
    assert all("503" in result.reason for result in results)
    assert club.logins == 1


def test_an_address_with_no_form_is_posted_to(site):
    def door(handler):
        status = 204 if handler.body == b"pin=1" else 405
        handler.reply("", status, {"Set-Cookie": f"status={status}"})

    login = {"url": site.route("/door", door), "form": {"pin": 1}}
    fetch(site.serve("/", shop.table()), login=login)
    assert site.hits("/")[0].headers["Cookie"] == "status=204"


def test_a_password_is_not_posted_to_another_origin(site, other_site):
    club = Club(site)
    site.serve("/login", FORM.replace("/session", other_site.url()))
    assert "another origin" in fetch(club.url, login=club.login()).reason
    assert not other_site.requests


def test_a_login_page_that_robots_txt_bars_is_still_used(site):
    club = Club(site)
    site.serve("/robots.txt", "User-agent: *\nDisallow: /login\nDisallow: /session")
    assert text(fetch(club.url, login=club.login(), obey_robots=True)).startswith(shop.table())


def test_a_plain_word_in_a_cookie_is_not_taken_out_of_the_data(site):
    url = site.serve("/", page := "<p>accepted")
    assert text(fetch(url, cookies={"cookie_choice": "accepted"})) == page


def test_a_site_that_echoes_secrets_gets_them_into_no_log_database_or_page(
    project, site, monkeypatch
):
    key = "k3y/0f+the<shop>"
    monkeypatch.setenv("SHOP_PASSWORD", PASSWORD)
    monkeypatch.setenv("SHOP_KEY", key)
    club, path = Club(site), f"/books?key={quote(key, safe='')}"
    echo = f"<p>{html.escape(key)} {html.escape(PASSWORD)}</p><script>{json.dumps(key)}</script>"
    club.page += echo
    site.route(path, club.for_members)
    secret_settings = {
        "headers": {"X-Key": "${SHOP_KEY}"},
        "cookies": {"pass": "${SHOP_KEY}"},
        "auth": {"user": "ada", "password": "${SHOP_PASSWORD}"},
        "login": club.login(password="${SHOP_PASSWORD}"),
    }
    url, often = site.url("/books?key=${SHOP_KEY}"), {"every": "1s", "min_confidence": 1}
    proxy = site.url("").replace("//", "//ada:${SHOP_PASSWORD}@")
    project.write(
        project.source(url=url, **often, **secret_settings),
        project.source("failing", proxy=proxy, post_form={"key": "${SHOP_KEY}"}),
    )
    with project.daemon() as daemon:
        eventually(lambda: daemon.events("check.finished", outcome="ok"))
        club.page = shop.cards() + echo
        eventually(lambda: daemon.events("check.finished", outcome="review"))
        api = ["sources", "sources/books", "sources/books/records", "changes", "reviews/1"]
        pages = ["/", "/metrics", "/sources/books", "/sources/failing", "/reviews/1"]
        shown = [daemon.get(path) for path in (*pages, *(f"/api/v1/{path}" for path in api))]
        daemon.stop()
    for command in ("status", "export", "validate", "review show 1"):
        shown.append(project.run(*command.split(), "--json").output)
    with project.stored() as (db, _):
        bodies = db.exec_driver_sql("SELECT body FROM pages").scalars().all()
    shown += [zstandard.decompress(body).decode() for body in bodies]
    assert "<p>${SHOP_KEY} ${SHOP_PASSWORD}</p>" in shown[-1]
    shown += [file.read_bytes().decode("latin-1") for file in project.folder.iterdir()]
    basic = site.hits(path)[0].headers["Authorization"].split()[1]
    for part in ("k3y", "0pen", basic, *club.members):
        assert not [each for each in shown if part in each], part
