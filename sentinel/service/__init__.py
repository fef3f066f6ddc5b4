"""The use cases, shared by every front end. Import each from its own module.

`pages.fetch_page` needs no config. The others work on a `workspace.Workspace`.
"""

from sentinel.service.pages import fetch_page

__all__ = ["fetch_page"]
