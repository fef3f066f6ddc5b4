"""From page to page through one list. Pure, and run in a worker, since it parses the pages."""

from sentinel.pagination.walk import PageSettings, Walk, start_walk, step

__all__ = ["PageSettings", "Walk", "start_walk", "step"]
