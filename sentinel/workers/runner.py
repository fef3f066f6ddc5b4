"""Where page parsing runs. A page can cost any amount of time and memory, so it is elsewhere."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import ParamSpec, Protocol, TypeVar

from sentinel.errors import SentinelError

P = ParamSpec("P")
T = TypeVar("T")

OWNER: ContextVar[str | None] = ContextVar("owner", default=None)
"""The source for which the current task runs its jobs."""


class JobFailed(SentinelError):
    """A job went past a limit, or crashed. The message is the reason."""


class OverLimit(JobFailed):
    """A job passed its time or memory limit, and would do so again."""

    def __init__(self, reason: str, setting: str | None = None) -> None:
        super().__init__(f"{reason} Raise `{setting}` to allow it." if setting else reason)


class Runner(Protocol):
    """Runs the jobs that parse a page."""

    async def run(self, job: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """The result of a pure function. Raises JobFailed, or the job's own SentinelError."""


class InlineRunner:
    """A Runner with no process and no limits, for a command that parses its one page anyway."""

    async def run(self, job: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return job(*args, **kwargs)
