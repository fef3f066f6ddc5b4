"""Pages that JavaScript builds, in Chromium. The tests share one browser: it is slow to start."""

import asyncio
import json
import shutil
from contextlib import suppress

import psutil
import pytest

from sentinel.config.settings import ProcessSettings
from sentinel.fetch import Fetcher
from tests.fetch.club import Club
from tests.fetch.fetching import MadeUpNetwork, fetch_each, request, text
from tests.support import shop
from tests.support.project import eventually

pytest.importorskip("playwright")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH"),
]

JSON = {"Content-Type": "application/json"}
SCRIPT = {"Content-Type": "text/javascript"}
OPEN = {"Access-Control-Allow-Origin": "*"}
FILL = "fetch('/data').then(r => r.json()).then(html => root.innerHTML = html)"


def shell(script=FILL):
    return f"<!doctype html><title>Shop</title><div id='root'></div><script>{script}</script>"


def browser_processes():
    children = psutil.Process().children(recursive=True)
    return {child for child in children if "chrom" in child.name()}


class Renderer:
    def __init__(self, loop):
        self.run = loop.run
        self.other_browsers = browser_processes()
        self.fetcher = Fetcher(ProcessSettings(max_renders=1), network=MadeUpNetwork())

    def start(self, url, **settings):
        return self.fetcher.fetch(request(url, render=True, **{"timeout": "90s", **settings}))

    def __call__(self, url, **settings):
        return self.run(self.start(url, **settings))


@pytest.fixture(scope="module")
def render():
    with asyncio.Runner() as loop:
        renderer = Renderer(loop)
        yield renderer
        loop.run(renderer.fetcher.aclose())


def test_a_shell_suggests_rendering_which_then_gives_the_records(project, site):
    site.serve("/data", json.dumps(shop.table()), headers=JSON)
    project.declare()
    line = project.check(shell(), headers={"ETag": '"same"'})
    assert (line["outcome"], "`render = true`" in " ".join(line["reasons"])) == (
        "unavailable",
        True,
    )
    project.declare(render=True, wait_for="table.books", timeout="90s")
    assert (project.check()["outcome"], project.records()) == ("ok", shop.records())
    site.serve("/data", json.dumps(shop.table(shop.MORE_BOOKS)), headers=JSON)
    assert (project.check()["outcome"], project.records()) == ("ok", shop.records(shop.MORE_BOOKS))
    assert not any(seen.headers["If-None-Match"] for seen in site.requests)


def test_wait_for_outlasts_a_quiet_spell(render, site):
    site.serve("/data", json.dumps("<p>Thé</p>"), headers=JSON)
    url = site.serve("/", shell(f"setTimeout(() => {FILL}, 1200)"))
    assert "<p>Thé</p>" in text(render(url, wait_for="#root p"))


def test_the_browser_reads_an_old_encoding(render, site):
    page = "<meta charset='windows-1252'><p>Thé €</p>".encode("cp1252")
    assert "Thé €" in text(render(site.serve("/", page, headers={"Content-Type": "text/html"})))


def test_a_script_may_move_to_another_page(render, site):
    site.redirect("/moved", target := site.serve("/new/", "<p>Tea</p>"))
    page = render(site.serve("/", shell("location = '/moved'")), wait_for="p").snapshot.pages[0]
    assert (page.url, b"Tea" in page.body) == (target, True)


@pytest.mark.parametrize(
    ("script", "settings", "cause"),
    [
        ("", {"wait_for": "table", "timeout": "2s"}, '`wait_for` ("table") matched nothing'),
        ("for (;;);", {"timeout": "2s"}, "did not come to rest"),
        (FILL, {}, "A request of the page's scripts failed. The server answered 500"),
        ("root.textContent = 'x'.repeat(20000)", {"max_size": "10KB"}, "`max_size`"),
        ("location = '/data'", {}, "The server answered 500"),
    ],
)
def test_a_page_that_is_never_whole_gives_its_cause(render, site, script, settings, cause):
    site.serve("/data", status=500)
    assert cause in render(site.serve("/", shell(script)), **settings).reason


def test_scripts_have_the_login_and_other_origins_have_nothing(render, site, other_site):
    club = Club(site)
    tracker = other_site.serve("/t.js", "")
    script = "fetch('/books').then(r => r.text()).then(html => root.innerHTML = html)"
    url = site.serve("/", shell(script) + f"<script src='{tracker}'></script><img src='/a.png'>")
    secrets = {"headers": {"X-Key": "k"}, "cookies": {"plan": "gold"}, "login": club.login()}
    assert "The Salt Road" in text(render(url, wait_for="table", **secrets))
    own, crossed = site.hits("/books")[0].headers, other_site.hits("/t.js")[0].headers
    assert (own["X-Key"], "plan=gold" in own["Cookie"]) == ("k", True)
    assert (crossed["X-Key"], crossed["Cookie"]) == (None, None)
    assert crossed["User-Agent"].startswith("Sentinel/")
    assert not site.hits("/a.png")


def test_a_public_pages_scripts_reach_no_private_address(render, site, public_site):
    inside = site.serve("/", "<p>Secret</p>", headers={"Access-Control-Allow-Origin": "*"})
    public_site.redirect("/away", inside)
    script = f"""
        const socket = new WebSocket('{inside.replace("http", "ws")}');
        const closed = new Promise(done => socket.onclose = done);
        Promise.allSettled([fetch('{inside}'), fetch('/away'), closed])
            .then(() => root.innerHTML = '<b>done</b>');
    """
    url = public_site.serve("/", shell(script) + f"<iframe src='{inside}'></iframe>")
    assert "<b>done</b></div>" in text(render(url, wait_for="b"))
    assert "private" in render(public_site.serve("/", shell(f"location = '{inside}'"))).reason
    assert not site.requests


def test_a_cookie_that_a_scripts_redirect_sets_is_kept(render, site):
    site.redirect("/enter", "/data", **{"Set-Cookie": "plan=gold"})
    site.route(
        "/data", lambda handler: handler.reply(json.dumps(f"<p>{handler.headers['Cookie']}"))
    )
    url = site.serve("/", shell(f"fetch('/enter').then(() => {FILL})"))
    assert "<p>plan=gold</p>" in text(render(url))
    assert [seen.headers["Cookie"] for seen in site.hits("/data")] == ["plan=gold"] * 2


def test_a_module_behind_a_redirect_imports_from_where_it_is(render, site):
    site.redirect("/app.js", "/v2/app.js")
    site.serve("/v2/app.js", "import {row} from './row.js'; root.innerHTML = row", headers=SCRIPT)
    site.serve("/v2/row.js", "export const row = '<p>Tea</p>'", headers=SCRIPT)
    url = site.serve("/", shell("") + "<script type='module' src='/app.js'></script>")
    assert "<p>Tea</p>" in text(render(url))


@pytest.mark.parametrize(
    ("start", "charset", "settings"),
    [
        ("", "; charset=iso-8859-1", {}),
        ("<meta charset=windows-1252>é", "", {}),
        ("", "", {}),
        ("", "; charset=utf-8", {"encoding": "latin1"}),
    ],
)
def test_a_script_inherits_the_pages_encoding(render, site, start, charset, settings):
    site.serve("/app.js", "root.textContent = 'Thé €'".encode("cp1252"), headers=SCRIPT)
    page = f"{start}<div id='root'></div><script src='/app.js'></script>".encode("cp1252")
    url = site.serve("/", page, headers={"Content-Type": f"text/html{charset}"})
    assert "Thé €" in text(render(url, **settings))


@pytest.mark.parametrize(
    ("start", "location", "route"),
    [
        ("/old#/tea", "/app", "#/tea"),
        ("/old#/tea", "/app#/cups", "#/cups"),
        ("/by-script", "/app", "#/tea"),
    ],
)
def test_a_fragment_outlasts_a_redirect_that_names_none(render, site, start, location, route):
    site.serve("/by-script", shell("location = '/old#/tea'"))
    site.redirect("/old", location)
    site.serve("/app", shell("root.innerHTML = `<p>${location.hash}</p>`"))
    assert f"<p>{route}</p>" in text(render(site.url(start), wait_for="p"))


@pytest.mark.parametrize("mode", ["open", "closed"])
def test_shadow_roots_are_read_as_they_are_shown(render, site, mode):
    script = f"""
        const define = (name, html) => customElements.define(name, class extends HTMLElement {{
            constructor() {{ super(); this.attachShadow({{mode: '{mode}'}}).innerHTML = html; }}
        }});
        function Set() {{}}
        define('x-frame', '<style>div {{}}</style><div><slot></slot></div>');
        define('x-row', '<style>p {{}}</style><p><slot></slot>: <slot name=price>none</slot></p>');
        setTimeout(() => define('x-list', '<x-row><b slot=price>$4</b>Tea</x-row><x-row>Cup'), 700);
    """
    data = '<script type="application/json">[1]</script>'
    plain = "<x-frame><i>a &amp; b</i></x-frame><noscript><b>No</b></noscript>"
    plain += '<form><input name="childNodes"><input name="shadowRoot"></form>'
    url = site.serve("/", f"<x-list>{data}</x-list>{plain}<script>{script}</script>")
    rows = '<x-row><p>Tea: <b slot="price">$4</b></p></x-row><x-row><p>Cup: none</p></x-row>'
    assert f"<x-list>{rows}{data}</x-list>{plain}" in text(render(url, wait_for="x-list p > b"))


def test_credentials_follow_no_redirect_of_a_script(render, site, other_site):
    site.redirect("/data", other_site.serve("/", json.dumps("<p>Tea</p>"), headers=OPEN))
    headers = {"X-Key": "k", "User-Agent": "Ours/1", "Accept-Language": "de"}
    url = site.serve("/", shell())
    fetched = render(url, headers=headers, cookies={"plan": "gold"}, auth={"user": "ada"})
    assert "<p>Tea</p>" in text(fetched)
    own, crossed = site.hits("/data")[0].headers, other_site.requests[0].headers
    assert [own[name] for name in headers] == ["k", "Ours/1", "de"]
    assert [crossed[name] for name in headers] == [None, "Ours/1", "de"]
    assert (crossed["Cookie"], crossed["Authorization"]) == (None, None)


def test_a_worker_has_the_credentials_and_a_post_its_body(render, site):
    site.redirect("/old", site.serve("/data", "<p>Tea</p>"), 307)
    work = "fetch('/old', {method: 'POST', body: 'thé'}).then(r => r.text()).then(postMessage)"
    site.serve("/work.js", work, headers=SCRIPT)
    url = site.serve("/", shell("new Worker('/work.js').onmessage = e => root.innerHTML = e.data"))
    assert "<p>Tea</p>" in text(render(url, wait_for="p", headers={"X-Key": "k"}))
    (seen,) = site.hits("/data")
    assert (seen.body.decode(), seen.headers["X-Key"]) == ("thé", "k")


@pytest.mark.parametrize("host", ["127.0.0.1", "inside.test"], ids=["a port", "a site"])
def test_a_foreign_frame_works_but_borrows_and_reads_nothing(render, site, other_site, host):
    data = site.serve("/data", "<p>Secret</p>")
    other_site.redirect("/old.js", "/new.js")
    steal = f"fetch('{data}').then(r => r.text(), () => '<p>No</p>')"
    other_site.serve("/new.js", steal + ".then(t => parent.postMessage(t, '*'))", headers=SCRIPT)
    frame = other_site.serve("/", "<script src='/old.js'></script>").replace("127.0.0.1", host)
    page = shell("onmessage = e => root.innerHTML = e.data") + f"<iframe src='{frame}'></iframe>"
    assert "<p>No</p>" in text(render(site.serve("/", page), wait_for="p", headers={"X-Key": "k"}))
    assert [seen.headers["X-Key"] for seen in site.hits("/data")] == [None]


def test_a_foreign_frame_gains_nothing_by_a_move_that_never_happens(render, site, other_site):
    data, nothing = site.serve("/data", "<p>Secret</p>"), site.serve("/nothing", status=204)
    ask = f"fetch('{data}', {{mode: 'no-cors'}}).finally(() => parent.postMessage('<p>No', '*'))"
    frame = other_site.serve("/", shell(f"location = '{nothing}'; setTimeout(() => {ask}, 700)"))
    page = shell("onmessage = e => root.innerHTML = e.data") + f"<iframe src='{frame}'></iframe>"
    assert "<p>No</p>" in text(render(site.serve("/", page), wait_for="p", headers={"X-Key": "k"}))
    assert [seen.headers["X-Key"] for seen in site.hits("/data")] == [None]


def test_an_endless_stream_of_events_is_not_waited_for(render, site):
    site.drip("/events")
    assert "<title>" in text(render(site.serve("/", shell("new EventSource('/events')"))))
    assert [seen.path for seen in site.requests] == ["/"]


@pytest.mark.parametrize("options", ["{}", "{mode: 'no-cors'}", "{headers: {'X-A': '1'}}"])
def test_a_private_pages_script_is_not_led_back_inside(render, site, public_site, options):
    def lead_inside(handler):
        status = 204 if handler.command == "OPTIONS" else 302
        allowed = {"Access-Control-Allow-Headers": "*", **OPEN}
        handler.reply("", status, {"Location": site.url("/admin"), **allowed})

    away = public_site.route("/", lead_inside)
    script = f"fetch('{away}', {options}).finally(() => root.innerHTML = '<b>done</b>')"
    assert "<b>done</b></div>" in text(render(site.serve("/", shell(script)), wait_for="b"))
    assert (public_site.requests[-1].method, site.hits("/admin")) == ("GET", [])


def test_a_scripts_redirects_end_and_obey_robots_txt(render, site):
    site.redirect("/data", "/data")
    assert "more than 10 times" in render(site.serve("/", shell())).reason
    site.serve("/robots.txt", "User-agent: *\nDisallow: /barred")
    site.redirect("/data", "/barred")
    url = site.serve("/", shell("location = '/data'"))
    assert "robots.txt" in render(url, obey_robots=True).reason
    assert {seen.path for seen in site.requests} == {"/", "/data", "/robots.txt"}


def test_pages_beyond_the_pool_wait_their_turn(render, site):
    site.serve("/data", json.dumps("<p>Tea</p>"))
    url = site.serve("/", shell())

    async def three():
        await asyncio.gather(*(render.start(url, wait_for="p") for _ in range(3)))

    render.run(three())
    times = [seen.at for seen in site.hits("/data")]
    # Each page has the browser until it has been quiet for half a second.
    assert times[2] - times[1] > 0.5 < times[1] - times[0]


def test_a_browser_that_dies_in_the_middle_is_replaced(render, site):
    arrived, release = site.hold("/data", json.dumps("<p>Tea</p>"))

    async def with_a_crash():
        fetching = asyncio.create_task(render.start(site.serve("/", shell()), wait_for="p"))
        await asyncio.to_thread(eventually, arrived.is_set)
        for process in browser_processes() - render.other_browsers:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        release.set()
        return await fetching

    assert "<p>Tea</p>" in text(render.run(with_a_crash()))
    assert len(site.hits("/data")) == 2


@pytest.mark.parametrize(("program", "cause"), [("/no/such", "no program"), ("false", "not start")])
def test_a_browser_that_is_missing_or_broken_is_named(site, program, cause):
    wanted = request(site.serve("/", shell()), render=True)
    assert cause in fetch_each(wanted, process=ProcessSettings(chromium=program))[0].reason


def test_a_refresh_and_the_answer_to_a_form_are_rendered(render, site):
    site.serve("/data", json.dumps(shop.table()), headers=JSON)
    site.serve("/results", shell())
    form = site.serve("/form", "<form method=post action=/results><input name=q></form>")
    assert "The Salt Road" in text(render(form, submit_form={"q": "a"}, wait_for="table"))
    assert [seen.body for seen in site.hits("/results")] == [b"q=a"]
    moved = site.serve("/", "<meta http-equiv='refresh' content='0; url=/results'>")
    assert "The Salt Road" in text(render(moved, wait_for="table"))
