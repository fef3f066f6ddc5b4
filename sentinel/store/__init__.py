"""The database. `Store` opens transactions; most other modules have the statements for one noun."""

from sentinel.store.db.backend import StoreError
from sentinel.store.db.engine import Store

__all__ = ["Store", "StoreError"]
