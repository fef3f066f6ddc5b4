"""From page to page through one list. Pure, and run in a worker, since it parses the pages."""

from sentinel.paging.trail import Plan, Trail, advance

__all__ = ["Plan", "Trail", "advance"]
