"""The worker processes in which a command has its pages parsed."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import TypeVar

import click

from sentinel.config.settings import ProcessSettings
from sentinel.workers.pool import Limits, WorkerPool
from sentinel.workers.runner import Runner

T = TypeVar("T")


def pool_class() -> type[WorkerPool]:
    """WorkerPool, unless the program that invoked `main` passed another class as click's `obj`."""
    return click.get_current_context().meta["sentinel.pool_class"] or WorkerPool


def with_worker(
    work: Callable[[Runner], Awaitable[T]], settings: ProcessSettings | None = None
) -> T:
    """Run `work` with a pool of one worker, for a command that has no event loop."""

    async def run() -> T:
        async with aclosing(pool_class()(1, Limits.of(settings) if settings else None)) as pool:
            return await work(pool)

    return asyncio.run(run())
