"""From page to page through one list. Pure, and run in a worker, since it parses the pages."""

from sentinel.pagination.progress import ApiLink, Cursor, Onward, PageSettings, Walk
from sentinel.pagination.walk import start_walk, step

__all__ = ["ApiLink", "Cursor", "Onward", "PageSettings", "Walk", "start_walk", "step"]
