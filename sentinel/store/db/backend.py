"""What the store needs from a kind of database."""

from typing import Literal, Protocol

from sqlalchemy import Connection, Engine

from sentinel.errors import SentinelError

Access = Literal["read", "write", "write_rows"]

LONGEST_WAIT_SECONDS = 30
"""How long a writer waits for the lock: far longer than any of our transactions holds it."""


class StoreError(SentinelError):
    """The database cannot be opened, read or written."""


class Backend(Protocol):
    engine: Engine
    """Its connections begin no transaction by themselves."""
    place: str
    """Names the database in messages, and holds no password."""

    def close(self) -> None: ...

    def require_available(self) -> None:
        """Raise at once if the database is known to be out of reach."""

    def probe(self) -> None:
        """Find out whether it is, within seconds. Raises StoreError."""

    def is_read_only(self, db: Connection) -> bool: ...

    def begin(self, db: Connection, access: Access) -> None: ...

    def prepare(self, db: Connection, *, upgrade: bool) -> None:
        """Make a database that is ours, or empty, ready for use."""

    def optimize(self, db: Connection) -> None: ...

    def explain(self, error: BaseException | None) -> str:
        """The driver's error in one line."""
