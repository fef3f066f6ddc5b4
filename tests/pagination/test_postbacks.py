"""Paging by a form's buttons, and by the postback links of ASP.NET."""

from urllib.parse import parse_qsl

import pytest

from tests.pagination.api import BOOKS
from tests.support import shop

PAGERS = {
    "link": "<a class='on' href=\"javascript:__doPostBack(&#39;grid&#39;,'Page$Next')\">Next</a>",
    "button": "<input class='on' type='submit' name='on' value='Next'>",
}


class Catalogue:
    """Knows its search and its page only from the ViewState that comes back."""

    def __init__(self, site, pager):
        self.pager, self.forgets_at = pager, None
        site.route("/books", self.respond)

    def respond(self, handler):
        sent = dict(parse_qsl(handler.body.decode()))
        clicked = "on" in sent or sent.get("__EVENTARGUMENT") == "Page$Next"
        at = 0 if "find" in sent else int(sent["__VIEWSTATE"]) + 8 if clicked else None
        at = 0 if at and at == self.forgets_at else at
        pager = self.pager if (at or 0) < 16 else self.pager.replace("class", "disabled class")
        page = shop.page("") if at is None else shop.table(BOOKS[at : at + 8])
        form = (
            f"<main><form method='post'><input type='hidden' name='__VIEWSTATE' value='{at}'>"
            "<input name='q'><input type='submit' name='find' value='Find'>"
        )
        handler.reply(page.replace("<main>", form).replace("</main>", f"{pager}</form></main>"))


@pytest.fixture(params=PAGERS)
def catalogue(request, project, site):
    project.declare(submit_form={"q": "new"}, next=".on")
    return Catalogue(site, PAGERS[request.param])


def test_each_page_posts_its_own_state(project, catalogue):
    assert (project.check(times=2)["outcome"], project.records()) == ("ok", shop.records(BOOKS))


def test_a_forgotten_search_publishes_no_part_of_the_list(project, catalogue):
    catalogue.forgets_at = 16
    assert project.check()["reasons"][0].startswith("Page 3: It repeats page 1")
    assert project.records() == []


def test_a_renamed_button_is_a_break(project, catalogue):
    project.check()
    catalogue.pager = catalogue.pager.replace("class='on'", "class='forward'")
    assert {project.check()["outcome"] for _ in range(3)} <= {"suspect", "review"}
    assert project.records() == shop.records(BOOKS)


def test_a_form_that_only_stands_in_the_pager_is_not_sent(project, site):
    jump = "<div class='pager'><form method=post><input name=page><button>Go</button></form></div>"
    project.declare(next=".pager")
    assert project.check(shop.table() + jump)["outcome"] == "ok"
    assert [each.method for each in site.hits("/books")] == ["GET"]
