"""The thread on which the store is used, so that the event loop never waits for the database."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

Job = tuple[Callable[[], Any], "asyncio.Future[Any]"]


class StoreThread:
    """Runs jobs in their order. An executor would spend as much on each as a short one takes."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._thread: threading.Thread | None = None

    def close(self) -> None:
        if self._thread:
            self._jobs.put(None)
            self._thread.join()

    async def run(self, work: Callable[[], T]) -> T:
        if not self._thread:
            self._thread = threading.Thread(target=self._serve, name="store", daemon=True)
            self._thread.start()
        result: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._jobs.put((work, result))
        return await result

    def _serve(self) -> None:
        while job := self._jobs.get():
            work, result = job
            if result.cancelled():
                continue
            try:
                value, error = work(), None
            except BaseException as raised:
                value, error = None, raised
            # The loop may have closed meanwhile.
            with suppress(RuntimeError):
                result.get_loop().call_soon_threadsafe(_settle, result, value, error)


def _settle(result: "asyncio.Future[Any]", value: Any, error: BaseException | None) -> None:
    if result.cancelled():
        return
    if error:
        result.set_exception(error)
    else:
        result.set_result(value)
