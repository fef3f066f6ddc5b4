"""One source's requests: what each carries, and where redirects may take it."""

import json
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from hashlib import sha256
from typing import Any
from urllib.parse import urlencode

import httpx

from sentinel.config.fetching.request import Request
from sentinel.extract.forms import Submission
from sentinel.fetch.content_type import page_in
from sentinel.fetch.failures import FetchError, as_fetch_error
from sentinel.fetch.http.cookies import SourceCookies, merged, pairs_in
from sentinel.fetch.http.form_request import URLENCODED, form_request
from sentinel.fetch.http.headers import SourceHeaders, is_same_site
from sentinel.fetch.http.meta_refresh import may_refresh, refresh_target
from sentinel.fetch.http.send import Budget, HttpRequest, HttpResponse, Sender, web_address
from sentinel.fetch.politeness.robots import Robots
from sentinel.model import KeptEncodings, Page
from sentinel.workers.runner import Runner

MOST_REDIRECTS = 10
"""Enough for a sign-on that passes through several hosts."""
KEEP_METHOD = (307, 308)
CONDITIONS = ("if-none-match", "if-modified-since")


class SourceClient:
    """The HTTP client of one source. Raises SentinelError if a variable is missing or unfit."""

    def __init__(
        self,
        written: Request,
        sender: Sender,
        robots: Robots,
        runner: Runner,
        kept_encodings: KeptEncodings,
    ) -> None:
        self._runner = runner
        self.request = written.revealed()
        self._kept_encodings = kept_encodings
        self._sender = sender
        self._robots = robots
        self.headers = SourceHeaders(written, self.request)
        self.start = self.headers.origins[0]
        self.jar = self.empty_jar()

    def empty_jar(self) -> SourceCookies:
        login, origins = self.request.login, self.headers.origins
        return SourceCookies([*origins, web_address(login.url)] if login else origins)

    def is_own_origin(self, url: httpx.URL) -> bool:
        return self.headers.is_own_origin(url)

    def page_in(self, response: HttpResponse) -> Page:
        """The response's page, labelled with the encoding that the source has set or kept."""
        request = self.request
        page = page_in(response, request.encoding, None if request.any_format else request.format)
        kept = None if page.encoding else self._kept_encodings.get(page.content_type or "")
        return replace(page, **dict[str, Any](kept or {}))

    def written(self, url: httpx.URL) -> HttpRequest:
        """The request for an address from the config, with the config's body."""
        request = self.request
        if request.submit_form is not None:
            return HttpRequest(url, request.public_only)
        if request.post_form is not None:
            content, kind = urlencode(request.post_form, doseq=True), URLENCODED
        elif request.post_json is not None:
            content, kind = json.dumps(request.post_json), "application/json"
        else:
            return HttpRequest(url, request.public_only)
        headers = {"content-type": self.headers.sent_to(self.start).get("content-type", kind)}
        return HttpRequest(url, request.public_only, "POST", content.encode(), headers)

    def submitted(self, form: Submission, shown_in: HttpResponse) -> HttpRequest:
        """The request for a form of the site. Its values go to no other origin."""
        action = web_address(form.action)
        if not self.is_own_origin(action):
            raise FetchError(
                f"The form is sent to {action.host[:100]}, another origin than that of `url`, "
                "and its values do not go there."
            )
        return form_request(form, shown_in)

    async def follow(
        self,
        outgoing: HttpRequest,
        budget: Budget,
        validators: Mapping[str, str] | None = None,
        *,
        obey_robots: bool = True,
        refresh: bool = True,
    ) -> HttpResponse:
        """The response at the end of the redirects. With `refresh`, a meta refresh is one too."""
        request = self.request
        sent: list[HttpRequest] = []
        for _ in range(MOST_REDIRECTS + 1):
            prepared, gap = self._with_headers(outgoing, validators or {}), request.host_delay
            # A site may come back to an address once, after it has noted something on its side.
            if sent.count(prepared) > 1:
                raise FetchError("The page redirects in a loop.")
            sent.append(prepared)
            if request.obey_robots and obey_robots:
                gap = max(gap, await self._robots.check(request, prepared, self.headers.general))
            response = await self._sender.send(request, prepared, budget, gap)
            self.jar.keep(response.raw)
            target = response.redirect() or (await self._refreshed(response) if refresh else None)
            if not target:
                return response
            # Only a page's scripts read the fragment, which outlasts a redirect that names none.
            fragment = str(outgoing.url).partition("#")[2] if request.render else ""
            if fragment and "#" not in str(target):
                target = web_address(f"{target}#{fragment}")
            outgoing = redirected(outgoing, response, target)
        raise too_many_redirects()

    async def _refreshed(self, response: HttpResponse) -> httpx.URL | None:
        # A browser follows it by itself, after the page's scripts have set their cookies.
        if self.request.render or not may_refresh(response):
            return None
        page = Page(response.body, str(response.url), response.raw.headers.get("content-type"))
        with as_fetch_error():
            target = await self._runner.run(refresh_target, page)
        return web_address(target) if target else None

    async def send_for_script(
        self, outgoing: HttpRequest, budget: Budget, *, trusted: bool, is_page: bool
    ) -> HttpResponse:
        """One request of the browser, which has its own cookies and waits for no delay."""
        ours = self.headers.sent_to(outgoing.url) if trusted else self.headers.general
        headers = ours | {k: text for k, text in outgoing.headers.items() if k != "user-agent"}
        if cookies := self._cookies_for_script(outgoing.url, headers.pop("cookie", "")):
            headers["cookie"] = cookies
        prepared = replace(outgoing, headers=headers)
        if is_page and self.request.obey_robots:
            await self._robots.check(self.request, prepared, self.headers.general)
        response = await self._sender.send(
            self.request, prepared, budget, timedelta(), read_errors=True
        )
        self.jar.keep(response.raw)
        return response

    def _cookies_for_script(self, url: httpx.URL, offered: str) -> str:
        """A browser shares cookies between the ports of a host, which are other origins."""
        if self.is_own_origin(url):
            return offered
        ours = {*pairs_in(self.headers.cookies), *(f"{c.name}={c.value}" for c in self.jar)}
        barred = ours.difference(pairs_in(self.jar.header_for(url)))
        return "; ".join(pair for pair in pairs_in(offered) if pair not in barred)

    def _with_headers(self, outgoing: HttpRequest, validators: Mapping[str, str]) -> HttpRequest:
        is_own = self.is_own_origin(outgoing.url)
        headers = {**self.headers.sent_to(outgoing.url), **outgoing.headers}
        if cookies := merged(
            self.headers.cookies if is_own else "", self.jar.header_for(outgoing.url)
        ):
            headers["cookie"] = cookies
        if validators and validators.get("url") == self.digest_of(outgoing.url):
            headers |= {name: validators[name] for name in CONDITIONS if name in validators}
        return replace(outgoing, headers=headers)

    @staticmethod
    def digest_of(url: httpx.URL) -> str:
        """A digest of an address for the store, where the secrets in it must not go."""
        return sha256(str(url).encode()).hexdigest()[:32]


def redirected(outgoing: HttpRequest, response: HttpResponse, target: httpx.URL) -> HttpRequest:
    stays = is_same_site(outgoing.url, target)
    headers = dict(outgoing.headers) if stays else {}
    if response.status not in KEEP_METHOD or outgoing.method == "GET":
        headers.pop("content-type", None)
        return HttpRequest(target, response.public, headers=headers)
    if not stays:
        raise FetchError(
            f"The site redirects a {outgoing.method} to {target.host[:100]}, another origin, "
            "and the body is not sent there. If you trust it, write that address in the config."
        )
    return HttpRequest(target, response.public, outgoing.method, outgoing.content, headers)


def too_many_redirects() -> FetchError:
    return FetchError(f"The page redirects more than {MOST_REDIRECTS} times, perhaps in a loop.")
