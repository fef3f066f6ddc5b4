"""One Chromium for all sources that need it: started on first use, and again after a crash."""

import asyncio
import os
import shutil
from contextlib import suppress
from typing import TYPE_CHECKING

import structlog

from sentinel.config.settings import ProcessSettings
from sentinel.errors import SentinelError
from sentinel.fetch.failures import FetchError
from sentinel.fetch.http.client import SourceClient
from sentinel.fetch.http.send import USER_AGENT, Budget, HttpResponse
from sentinel.model import Page

if TYPE_CHECKING:
    from playwright import async_api as playwright

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
ARGUMENTS = (
    # The browser reaches nothing by itself: its requests are handed to us, under our rules.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--js-flags=--max-old-space-size=512",
)
# The rest of the environment holds the secrets.
VARIABLES = ("PATH", "HOME", "TMPDIR", "TZ", "LANG", "LD_LIBRARY_PATH", "FONTCONFIG_PATH")
START_SECONDS = 90
"""A cold start on a busy machine can take a minute."""
CLOSE_SECONDS = 15
"""A browser that takes longer to close is taken for dead."""

log = structlog.get_logger()


def find_chromium(process: ProcessSettings) -> str:
    """The path of the browser's program. Raises FetchError."""
    if process.chromium:
        if found := shutil.which(process.chromium):
            return found
        raise FetchError(f"`chromium` names {process.chromium}, which is no program.")
    if found := next(filter(None, map(shutil.which, PROGRAMS)), None):
        return found
    raise FetchError(
        "`render` needs Chromium. Put it on PATH, or name it in the setting `chromium`."
    )


def require_playwright() -> None:
    try:
        import playwright.async_api  # noqa: F401
    except ImportError:
        raise FetchError("`render` needs Playwright. Install wrapper-sentinel[render].") from None


class Browser:
    """Renders pages in one shared Chromium, a few at a time."""

    def __init__(self, process: ProcessSettings) -> None:
        self._process = process
        self._slots = asyncio.Semaphore(process.max_renders)
        self._starting = asyncio.Lock()
        self._driver: playwright.Playwright | None = None
        self._chromium: playwright.Browser | None = None

    async def aclose(self) -> None:
        driver, self._driver, self._chromium = self._driver, None, None
        if driver:
            # The driver ends its browsers. Either may be dead already.
            with suppress(Exception):
                await asyncio.wait_for(driver.stop(), CLOSE_SECONDS)

    async def render(
        self, client: SourceClient, response: HttpResponse, budget: Budget
    ) -> tuple[HttpResponse, Page]:
        """The page once its scripts have run, and the response that it grew from."""
        await asyncio.to_thread(require_playwright)
        async with self._slots:
            for _ in range(2):
                chromium = await self._running()
                if rendered := await self._try(chromium, client, response, budget):
                    return rendered
        raise FetchError("The browser crashed on this page, twice.")

    async def _try(
        self,
        chromium: "playwright.Browser",
        client: SourceClient,
        response: HttpResponse,
        budget: Budget,
    ) -> tuple[HttpResponse, Page] | None:
        from sentinel.fetch.browser.render import Tab

        context = None
        try:
            async with asyncio.timeout(START_SECONDS):
                context = await chromium.new_context(
                    user_agent=client.headers.general.get("user-agent", USER_AGENT),
                    service_workers="block",
                    accept_downloads=False,
                )
                page = await context.new_page()
            return await Tab(page, client, response, budget).render()
        except SentinelError:
            raise
        # A dead driver raises a bare Exception.
        except Exception as error:
            if structlog.is_configured():
                log.warning("browser.crashed", error=type(error).__name__)
            return None
        finally:
            closed = False
            if context:
                with suppress(Exception):
                    await asyncio.wait_for(context.close(), CLOSE_SECONDS)
                    closed = True
            if not closed and self._chromium is chromium:
                self._chromium = None

    async def _running(self) -> "playwright.Browser":
        from playwright.async_api import async_playwright

        async with self._starting:
            if self._chromium and self._chromium.is_connected():
                return self._chromium
            await self.aclose()
            program = find_chromium(self._process)
            try:
                self._driver = await async_playwright().start()
                self._chromium = await _launch(self._driver, program)
            except Exception as error:
                cause = str(error).partition("\n")[0][:200].rstrip(".")
                raise FetchError(f"Chromium ({program}) did not start: {cause}.") from None
            return self._chromium


async def _launch(driver: "playwright.Playwright", program: str) -> "playwright.Browser":
    async def launch(*, sandbox: bool) -> "playwright.Browser":
        return await driver.chromium.launch(
            executable_path=program,
            args=ARGUMENTS,
            env={name: os.environ[name] for name in VARIABLES if name in os.environ},
            chromium_sandbox=sandbox,
            handle_sigint=False,
            handle_sigterm=False,
            timeout=START_SECONDS * 1000,
        )

    # Chromium has no sandbox for root, or where a container forbids namespaces.
    if os.geteuid() != 0:
        with suppress(Exception):
            return await launch(sandbox=True)
    chromium = await launch(sandbox=False)
    if structlog.is_configured():
        log.warning("browser.started_without_sandbox")
    return chromium
