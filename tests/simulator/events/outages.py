"""Something else in place of the page: failures, error pages, other pages and walls."""

from sentinel.model import Failure
from tests.simulator import frames, markup
from tests.simulator.events.event import Event, a_while, is_list
from tests.simulator.truth import Served, Truth, page_with, page_without_data

FAILURES = ("The server answered 503.", "The server answered 404.", "The connection timed out.")
GATEWAY_ERRORS = ("502 Bad Gateway", "Service Unavailable", "Database connection failed")
TEASER_ITEMS = 2


def _notice(site, title, content, url=None):
    """The same notice for a while, in the site's frame or without it."""
    content = f"<h1>{title}</h1>{content}"
    in_frame = site.chance.random() < 0.5
    for _ in a_while(site):
        html = frames.framed(site, title, content) if in_frame else frames.bare(title, content)
        yield page_without_data(html, url or site.url)


def _pairs(site, pairs):
    """Labels and values, in markup that a loose selector could take for data."""
    around, each = site.chance.choice(
        [
            ("<table>{}</table>", "<tr><td>{}</td><td>{}</td></tr>"),
            ("<ul>{}</ul>", "<li><span>{}</span> <span>{}</span></li>"),
            ("<dl>{}</dl>", "<dt>{}</dt><dd>{}</dd>"),
        ]
    )
    return around.format("".join(each.format(*pair) for pair in pairs))


def _request_details(site):
    number = f"{site.chance.getrandbits(48):012x}"
    details = [("Request ID", number), ("IP", "192.0.2.17"), ("UTC", f"{site.now:%F %R}")]
    return _pairs(site, details)


def _other_entries(site):
    """Entries that are not the watched ones, in the same markup, under a heading that says so."""
    entries = site.new_entries(site.chance.randint(3, 6) if is_list(site) else 1)
    listing = markup.listing(site.layout, markup.items(site, site.layout, entries))
    return f"<h2>{site.say('related')}</h2>{listing}"


def failure(site):
    reason = site.chance.choice(FAILURES)
    for _ in a_while(site):
        yield Served(Failure(reason), Truth())


def error_page(site):
    title = site.chance.choice([site.say("error"), site.chance.choice(GATEWAY_ERRORS)])
    yield from _notice(site, title, site.chance.choice(["", _request_details(site)]))


def _other_page(site, title, url):
    content = f"<h1>{title}</h1>{_other_entries(site)}"
    for _ in a_while(site):
        yield page_without_data(frames.framed(site, title, content), url)


def soft_404(site):
    yield from _other_page(site, site.say("missing"), site.url)


def home_redirect(site):
    yield from _other_page(site, site.say("welcome"), site.home)


def _login_form(site):
    inputs = ('<input name="user">', '<input type="password" name="password">')
    pairs = zip(site.words["credentials"], inputs, strict=True)
    return f'<form method="post" action="/login">{_pairs(site, pairs)}</form>'


def login_wall(site):
    url = site.chance.choice([site.url, f"{site.home}login?next=1"])
    yield from _notice(site, site.say("login"), _login_form(site), url)


def teaser_wall(site):
    """The first few items, and a request to sign in where the rest were."""
    wall = markup.full_width(site.layout, site.say("login") + _login_form(site), "gate")
    for _ in a_while(site):
        shown = site.wanted[:-1][:TEASER_ITEMS]
        html = page_with(site, [*markup.items(site, site.layout, shown), wall])
        yield page_without_data(html, site.url)


def consent_wall(site):
    boxes = [(purpose, '<input type="checkbox">') for purpose in site.words["purposes"]]
    form = f"<form>{_pairs(site, boxes)}<button>OK</button></form>"
    url = site.chance.choice([site.url, "https://consent.example/choose"])
    yield from _notice(site, site.say("consent"), form, url)


def bot_check(site):
    challenge = '<div id="challenge"></div><script src="/challenge.js"></script>'
    yield from _notice(site, site.say("robot"), challenge + _request_details(site))


EVENTS = (
    Event(failure, weight=2),
    Event(error_page, weight=1.5),
    Event(soft_404, weight=1.5),
    Event(home_redirect),
    Event(login_wall),
    Event(teaser_wall, is_list, 0.6),
    Event(consent_wall),
    Event(bot_check),
)
