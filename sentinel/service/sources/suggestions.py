"""Wrappers for a source that is not made yet."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sentinel.config import untrusted_source
from sentinel.errors import SentinelError
from sentinel.extract.syntax.paths import FORMAT_KEYS
from sentinel.service.check.checker import Checker
from sentinel.service.review import page_jobs
from sentinel.service.sources.offers import Offer, describe
from sentinel.service.workspace import Workspace
from sentinel.workers.runner import Runner


async def suggest_wrappers(
    workspace: Workspace, checker: Checker, runner: Runner, definition: Mapping[str, Any]
) -> list[Offer]:
    """Best first, under the rules that the source would have."""
    unnamed = {"name": "preview", "key": [], **definition}
    is_stated = any(definition.get(key) for key in FORMAT_KEYS)
    settings = untrusted_source(unnamed, workspace.config, any_format=not is_stated)
    page, examples = await checker.first_page(settings), settings.examples
    form = settings.policy.format if is_stated else None
    found = await runner.run(page_jobs.suggest, page, examples, form)
    offers = [await runner.run(describe, candidate, examples) for candidate in found]
    for url in () if is_stated else await runner.run(page_jobs.feeds_linked_from, page):
        # The page's own candidates stand, whatever is wrong with its feed.
        with suppress(SentinelError):
            written = {"name": "preview", "key": [], "url": url, "examples": definition["examples"]}
            feed = await checker.first_page(
                untrusted_source(written, workspace.config, any_format=True)
            )
            if candidate := await runner.run(page_jobs.suggest_feed, feed, examples):
                offer = await runner.run(describe, candidate, examples, url)
                return [*offers[:1], offer, *offers[1:]]
    return offers
