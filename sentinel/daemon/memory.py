"""Keeps a long-lived process small, and its garbage collector quick."""

import ctypes
import gc

ALLOCATIONS_BETWEEN_COLLECTIONS = 10_000
"""With Python's default of 700, a single check would set off several collections."""
TRIM_SECONDS = 30
"""Seldom, since memory that was given back must be faulted in again."""


def freeze_startup_objects() -> None:
    """Exempt the libraries and the config from collection, which would walk them each time."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)


async def trim() -> None:
    """Give freed memory back. glibc would keep what the pages of one burst of checks took."""
    if release := getattr(ctypes.CDLL(None), "malloc_trim", None):
        release(0)
