"""Keeps a long-lived process small, and its garbage collector quick."""

import ctypes
import gc

ALLOCATIONS_BETWEEN_COLLECTIONS = 10_000
TRIM_SECONDS = 30


def settle_in() -> None:
    """The libraries and the config stay, and each full collection would walk them all."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)


async def trim() -> None:
    """glibc would keep for good what the pages of one burst of checks took."""
    if release := getattr(ctypes.CDLL(None), "malloc_trim", None):
        release(0)
