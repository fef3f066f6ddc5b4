"""Values to response bodies. Templates escape everything, and can hold any text."""

import json
import re
from datetime import UTC, datetime
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, JSONResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from sentinel.config import wrapper_toml
from sentinel.config.durations import roughly
from sentinel.config.fetching.today import fill_days, in_address, start_of_today
from sentinel.service.output.wording import ago, as_text, counted, percent, until
from sentinel.web.auth import Role

STATIC = Path(__file__).parent / "ui" / "static"
CODE = re.compile(r"`([^`]+)`")


def json_bytes(content: object) -> bytes:
    # Half a surrogate pair, which JSON-LD can hold, comes out as its JSON escape.
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


class Json(JSONResponse):
    """A JSON response that can hold any text from a page."""

    def render(self, content: Any) -> bytes:
        return json_bytes(content)


def render(request: Request, template: str, **values: Any) -> HTMLResponse:
    role = getattr(request.state, "role", None)
    text = TEMPLATES.get_template(template).render(
        request=request,
        root=request.state.root,
        live_url=partial(_live_url, request),
        has_access=role is not None,
        may_act=role is Role.OPERATOR,
        signed_in=getattr(request.state, "signed_in", False),
        **values,
    )
    return HTMLResponse(text.encode(errors="replace"))


def _live_url(request: Request, name: str, url: str) -> str:
    """A source's address with its days written out, so that a link to it works."""
    settings = request.app.state.daemon.workspace.config.sources.get(name)
    return str(fill_days(url, start_of_today(settings.timezone), in_address)) if settings else url


@cache
def static_url(name: str) -> str:
    """A static file's address. It changes with the file, so a browser may keep it for ever."""
    return f"/static/{name}?v={sha256((STATIC / name).read_bytes()).hexdigest()[:10]}"


def _link(query: dict[str, Any], **changes: Any) -> str:
    """This page's address with some parameters changed, and with no empty ones."""
    return "?" + urlencode({name: value for name, value in (query | changes).items() if value})


def _sentence(text: str) -> Markup:
    """A message with a capital letter, and with `code` set as code."""
    return Markup(CODE.sub(r"<code>\1</code>", str(escape(text[:1].upper() + text[1:]))))


def _exactly(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


TEMPLATES = Environment(
    loader=FileSystemLoader(STATIC.with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals |= {"static": static_url, "link": _link}
TEMPLATES.filters |= {
    "ago": ago,
    "as_text": as_text,
    "until": until,
    "roughly": roughly,
    "lasting": lambda since: roughly(datetime.now(UTC) - since),
    "exactly": _exactly,
    "counted": counted,
    "number": "{:,}".format,
    "percent": percent,
    "sentence": _sentence,
    "toml": wrapper_toml,
    "json": json.dumps,
}
