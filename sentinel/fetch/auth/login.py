"""Logs in with a form, and notices when that has worn off."""

from dataclasses import dataclass
from http.cookiejar import Cookie
from urllib.parse import urlencode

from sentinel.config.request import Login
from sentinel.fetch.auth.login_form import LoginForm, find_form, is_logged_in
from sentinel.fetch.content_type import page_in
from sentinel.fetch.failures import FetchError, RateLimited, as_refusal, status_text
from sentinel.fetch.http.client import FORM, SourceClient, is_same_site
from sentinel.fetch.http.cookies import SourceCookies
from sentinel.fetch.http.send import Budget, HttpRequest, HttpResponse, web_address
from sentinel.model import Page
from sentinel.workers.runner import Runner

TURNED_AWAY = (401, 403, 419, 440)
NO_FORM_HERE = (400, 401, 403, 404, 405, 501)


@dataclass
class Session:
    """Kept in memory alone: its cookies are as good as the password."""

    login: Login
    jar: SourceCookies
    granted: frozenset[str] | None = None
    """The names of the cookies that the login set. None until it has been made."""

    @property
    def lapsed(self) -> bool:
        alive = {cookie.name for cookie in self.jar if not cookie.is_expired()}
        return self.granted is None or not self.granted <= alive

    async def renew(self, visit: SourceClient, runner: Runner) -> None:
        self.granted = None
        self.jar = visit.jar = visit.empty_jar()
        try:
            ask = await self._filled_form(visit, runner)
            before = set(map(_state, self.jar))
            # robots.txt often bars the login page, to keep it out of search results.
            answer = await visit.follow(ask, Budget.of(visit.request), obey_robots=False)
            if answer.paused_until or answer.status == 429:
                page_in(answer, None)
        except RateLimited:
            raise
        except FetchError as refusal:
            raise FetchError(f"The login failed. {refusal}") from None
        # The page that a login leads on to may well be missing.
        if answer.response.is_error and answer.response.request.method == "POST":
            raise FetchError(
                f"The login was answered with {status_text(answer.status)}. Check `login`."
            )
        self.granted = frozenset(c.name for c in self.jar if _state(c) not in before)

    def turned_away(self, ask: HttpRequest, answer: HttpResponse) -> bool:
        door = web_address(self.login.url)
        places = [(url.host, url.path.rstrip("/")) for url in (door, answer.url, ask.url)]
        # With the form on the front page, that is also where a site sends you for other reasons.
        return answer.status in TURNED_AWAY or (
            places[0] == places[1] != places[2] and not self.login.logged_in
        )

    async def holds_on(self, page: Page, runner: Runner) -> bool:
        with as_refusal():
            return await runner.run(is_logged_in, page, self.login.logged_in, [*self.login.form])

    async def _filled_form(self, visit: SourceClient, runner: Runner) -> HttpRequest:
        request, url = visit.request, web_address(self.login.url)
        door = HttpRequest(url, request.public_only)
        answer = await visit.follow(door, Budget.of(request), obey_robots=False)
        found = None
        kind = answer.response.headers.get("content-type", "html")
        failed = answer.response.is_error and answer.status not in NO_FORM_HERE
        if failed or ("html" in kind and b"<" in answer.body):
            page = visit.page_in(answer)
            with as_refusal():
                found = await runner.run(find_form, page, [*self.login.form])
        form = found or LoginForm(str(url), ())
        action = web_address(form.action)
        if not (is_same_site(url, action) or visit.is_home(action)):
            raise FetchError(
                f"The form posts to {action.host[:100]}, another origin. If you trust it, write "
                "that address as `login.url`."
            )
        content = urlencode([*form.presets, *self.login.form.items()], doseq=True).encode()
        origin = f"{answer.url.scheme}://{answer.url.netloc.decode()}"
        referer = str(answer.url) if is_same_site(answer.url, action) else f"{origin}/"
        headers = {"content-type": FORM, "origin": origin, "referer": referer}
        return HttpRequest(
            action, answer.public if found else door.public_only, "POST", content, headers
        )


def _state(cookie: Cookie) -> tuple[str, str | None]:
    return cookie.name, cookie.value
