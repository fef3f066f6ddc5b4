"""A connection that gives up on a server which has stopped answering.

libpq's timeouts cover only the first contact and a dead network. A frozen server, or a proxy in
front of one, still acknowledges every packet.
"""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen

T = TypeVar("T")


class NoAnswer(psycopg.OperationalError):
    def __init__(self) -> None:
        super().__init__("the server does not answer")


class BoundedConnection(psycopg.Connection[Any]):
    longest_silence: Callable[[], float]
    """In seconds. It is asked again and again during a wait."""

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        try:
            return super().wait(self._while_heard(gen), *args, **kwargs)
        except NoAnswer:
            self.pgconn.finish()
            raise

    def _while_heard(self, gen: PQGen[T]) -> PQGen[T]:
        heard_at = time.monotonic()
        try:
            wanted = next(gen)
            while True:
                if ready := (yield wanted):
                    heard_at = time.monotonic()
                elif time.monotonic() - heard_at > self.longest_silence():
                    raise NoAnswer
                wanted = gen.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result
