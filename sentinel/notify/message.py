"""What is sent, and why it was not."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal
from uuid import uuid4

from sentinel.errors import SentinelError

Blame = Literal["message", "receiver", "either"]
"""Where the answer puts the cause of a failure."""


@dataclass(frozen=True)
class Message:
    """One notification, as JSON values. A program gets `data`, and a person gets the words."""

    type: str
    timestamp: str
    data: dict[str, Any]
    title: str
    text: str
    tone: Literal["info", "success", "failure"] = "info"
    id: str = field(default_factory=lambda: f"msg_{uuid4().hex}")


class Undelivered(SentinelError):
    """A failed attempt to send. It never quotes the address, which is often the secret itself."""

    def __init__(self, cause: str, wait_seconds: float = 0, blame: Blame = "receiver") -> None:
        super().__init__(cause)
        self.wait_seconds = wait_seconds
        """How long the receiver asked to be left alone."""
        self.blame = blame


def seconds_in(retry_after: str) -> float:
    try:
        if retry_after.replace(".", "", 1).isdigit():
            return float(retry_after)
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError, OverflowError):
        return 0
