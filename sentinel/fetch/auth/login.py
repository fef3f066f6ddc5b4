"""Logs in with a form, and notices when that has worn off."""

from dataclasses import dataclass, replace
from http.cookiejar import Cookie

from sentinel.config.fetching.request import Login
from sentinel.extract.forms import Submission, pairs_of
from sentinel.fetch.auth.login_form import fill_login, is_logged_in
from sentinel.fetch.content_type import page_in
from sentinel.fetch.failures import FetchError, RateLimited, as_fetch_error, status_text
from sentinel.fetch.http.client import SourceClient
from sentinel.fetch.http.cookies import SourceCookies
from sentinel.fetch.http.form_request import form_request
from sentinel.fetch.http.headers import is_same_site
from sentinel.fetch.http.send import Budget, HttpRequest, HttpResponse, web_address
from sentinel.model import Page
from sentinel.workers.runner import Runner

LOGGED_OUT_STATUSES = (401, 403, 419, 440)
NO_FORM_HERE = (400, 401, 403, 404, 405, 501)


@dataclass
class Session:
    """One source's login. Kept in memory alone: its cookies are as good as the password."""

    login: Login
    jar: SourceCookies
    granted: frozenset[str] | None = None
    """The names of the cookies that the login set. None until it has been made."""

    @property
    def lapsed(self) -> bool:
        alive = {cookie.name for cookie in self.jar if not cookie.is_expired()}
        return self.granted is None or not self.granted <= alive

    async def renew(self, client: SourceClient, runner: Runner) -> None:
        self.granted = None
        self.jar = client.jar = client.empty_jar()
        try:
            outgoing = await self._filled_form(client, runner)
            before = set(map(_state, self.jar))
            # robots.txt often bars the login page, to keep it out of search results.
            response = await client.follow(
                outgoing, Budget.of(client.request), obey_robots=False, refresh=False
            )
            if response.paused_until or response.status == 429:
                page_in(response, None)
        except RateLimited:
            raise
        except FetchError as error:
            raise FetchError(f"The login failed. {error}") from None
        # The page that a login leads on to may well be missing.
        if response.raw.is_error and response.raw.request.method == "POST":
            raise FetchError(
                f"The login was answered with {status_text(response.status)}. Check `login`."
            )
        self.granted = frozenset(c.name for c in self.jar if _state(c) not in before)

    def is_logged_out(self, outgoing: HttpRequest, response: HttpResponse) -> bool:
        login_page = web_address(self.login.url)
        places = [
            (url.host, url.path.rstrip("/")) for url in (login_page, response.url, outgoing.url)
        ]
        # With the form on the front page, that is also where a site sends you for other reasons.
        return response.status in LOGGED_OUT_STATUSES or (
            places[0] == places[1] != places[2] and not self.login.logged_in
        )

    async def is_logged_in_on(self, page: Page, runner: Runner) -> bool:
        with as_fetch_error():
            return await runner.run(is_logged_in, page, self.login.logged_in, [*self.login.form])

    async def _filled_form(self, client: SourceClient, runner: Runner) -> HttpRequest:
        request, url = client.request, web_address(self.login.url)
        login_page = HttpRequest(url, request.public_only)
        response = await client.follow(login_page, Budget.of(request), obey_robots=False)
        found = None
        kind = response.raw.headers.get("content-type", "html")
        failed = response.raw.is_error and response.status not in NO_FORM_HERE
        if failed or ("html" in kind and b"<" in response.body):
            page = client.page_in(response)
            with as_fetch_error():
                found = await runner.run(fill_login, page, self.login.form)
        form = found or Submission(str(url), tuple(pairs_of(self.login.form)))
        action = web_address(form.action)
        if not (is_same_site(url, action) or client.is_own_origin(action)):
            raise FetchError(
                f"The form posts to {action.host[:100]}, another origin. If you trust it, write "
                "that address as `login.url`."
            )
        # A password never goes in an address, whatever the form says.
        outgoing = form_request(replace(form, posts=True), response)
        return outgoing if found else replace(outgoing, public_only=login_page.public_only)


def _state(cookie: Cookie) -> tuple[str, str | None]:
    return cookie.name, cookie.value
