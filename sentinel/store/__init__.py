"""The database. `Store` opens transactions; each other module has the statements for one noun."""

from sentinel.store.engine import Store, StoreError

__all__ = ["Store", "StoreError"]
