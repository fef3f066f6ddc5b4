"""A site whose list is for members."""

from itertools import count
from urllib.parse import parse_qsl

from tests.support import shop

PASSWORD = "0pen s&same/42"
FORM = """<form action='/search'><input name='q'></form>
<form method='post' action='/session'><input type='hidden' name='token' value='t0k'>
<input name='user'><input type='password' name='password'><button name='go' value='1'>Go</button>
</form>"""


class Club:
    def __init__(self, site, turn_away=None):
        self.site, self.members, self.page = site, {}, shop.table()
        self.cookie_rules = "Path=/; HttpOnly"
        self._numbers = count(1000)
        self._turn_away = turn_away or {"status": 302, "headers": {"Location": "/login"}}
        site.serve("/login", shop.page(FORM), headers={"Set-Cookie": "guest=1"})
        site.route("/session", self._log_in)
        self.url = site.route("/books", self.for_members)

    def login(self, user="ada", password=PASSWORD, **more):
        return {
            "url": self.site.url("/login"),
            "form": {"user": user, "password": password},
            **more,
        }

    @property
    def logins(self):
        return len(self.site.hits("/session"))

    def for_members(self, handler):
        cookies = handler.headers["Cookie"] or ""
        if session := next((session for session in self.members if session in cookies), None):
            return handler.reply(
                f"{self.page}<a id='out' href='/out/{session}'>{self.members[session]}</a>"
            )
        return handler.reply(**self._turn_away)

    def _log_in(self, handler):
        form = dict(parse_qsl(handler.body.decode()))
        user = form.pop("user", "")
        expected = {"token": "t0k", "go": "1", "password": PASSWORD}
        if form != expected or "guest=1" not in handler.headers["Cookie"]:
            return handler.reply(shop.page(f"<p>Wrong password</p>{FORM}"))
        self.members[session := f"member-{next(self._numbers)}"] = user
        cookie = f"sid={session}; {self.cookie_rules}"
        return handler.reply("", 302, {"Location": "/welcome", "Set-Cookie": cookie})
