"""Generated sites whose template is known."""

from sentinel.model import Page

MENU = ("Home", "News", "Events", "People", "Courses", "Jobs", "Shop", "Maps", "Help", "Legal")


def frame_texts(site: str, menu: tuple[str, ...] = MENU) -> list[str]:
    return [*(f"{site} {entry}" for entry in menu), f"Made by {site}", f"Write to {site}"]


def html(site: str, content: str, menu: tuple[str, ...] = MENU) -> str:
    """The template has 12 leaves and 37 nodes: nav, ul, 3 for each entry, and 5 in the footer."""
    *entries, credit, contact = frame_texts(site, menu)
    links = "".join(f'<li><a href="/{n}">{entry}</a></li>' for n, entry in enumerate(entries))
    return (
        f"<!doctype html><html><head><title>{content}</title></head><body>"
        f"<nav><ul>{links}</ul></nav><main><p>{content}</p></main>"
        f"<footer><p>{credit}</p><p>{contact}</p></footer></body></html>"
    )


def page(site: str, number: int, menu: tuple[str, ...] = MENU, news: str = "") -> Page:
    body = html(site, f"Story {number} of {site}{news}", menu)
    return Page(body.encode(), f"http://127.0.0.1/{site}/{number}")
