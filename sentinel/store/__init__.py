"""The database. `Store` opens transactions; most other modules have the statements for one noun."""

from sentinel.store.backend import StoreError
from sentinel.store.engine import Store

__all__ = ["Store", "StoreError"]
