"""What the other pages of a source say for or against one page."""

import pytest

from tests.support.vacancies import framed, new_design, old_design, serve, source, vacancy

ALL = range(9)
FILLED = framed("Stelle", '<h1 class="job-title">Diese Stelle ist leider besetzt</h1>')


@pytest.fixture
def board(project, site):
    """Two of its vacancies state no salary, and one has words for it."""
    urls = serve(site, ALL)
    serve(site, [6, 7], salary=None)
    serve(site, [8], salary="Negotiable")
    project.write(source(urls=urls))
    assert project.check()["records"] == len(ALL)
    return project


def stale(project):
    return [n for n, line in enumerate(project.lines("export")) if line["stale"]]


def test_the_first_pages_are_verified_against_each_other(project, site):
    odd = [site.serve("/jobs/filled", FILLED), *serve(site, [20], salary="{{ salary }}")]
    project.write(source(urls=[*odd, *serve(site, ALL), *serve(site, [21], salary=None)]))
    assert project.check()["outcome"] == "ok"
    assert project.records() == [*map(vacancy, ALL), vacancy(21, salary=None)]


def test_a_notice_is_no_record_though_each_field_is_optional(project, site):
    urls = serve(site, ALL)
    for number, name in enumerate(("town", "salary", "posted", "skills")):
        serve(site, [number], **{name: ""})
    project.write(source(urls=urls))
    project.check()
    project.write(source(urls=[*urls, site.serve("/jobs/filled", FILLED)]))
    assert project.check()["records"] == len(ALL)


def test_a_page_may_take_on_a_value_that_others_have(board, site):
    serve(site, [0], salary=None)
    serve(site, [1], salary="Negotiable")
    serve(site, [2], salary="Apply now")
    board.check()
    assert board.records()[:2] == [vacancy(0, salary=None), vacancy(1, salary="Negotiable")]
    assert stale(board) == [2]


def test_a_usual_field_that_leaves_all_pages_at_once_is_held(board, site):
    before = board.records()
    serve(site, range(6), salary=None)
    assert board.check(times=2)["outcome"] == "review"
    assert board.records() == before


def test_pages_that_all_come_to_show_one_record_are_held_until_each_has_its_own(board, site):
    for number in range(3):
        site.serve(f"/jobs/{number}", old_design(vacancy(50)))
    board.check()
    assert stale(board) == [0, 1, 2]
    serve(site, [0, 1])
    board.check()
    assert stale(board) == [2]


def test_a_field_that_becomes_one_value_on_all_pages_is_held(project, site):
    project.write(source(urls=serve(site, ALL)))
    project.check()
    serve(site, ALL, salary="€39,950")
    assert project.check()["outcome"] == "suspect"


def test_a_repair_fills_the_blanks_of_pages_that_came_before_it(board, site):
    def renamed(job):
        return old_design(job).replace('class="salary"', 'class="pay"')

    serve(site, [6], renamed)
    board.check()
    serve(site, range(6), renamed)
    assert board.check()["outcome"] == "repaired"
    board.check()
    assert board.records()[:7] == [vacancy(n) for n in range(7)]


def test_a_redesign_is_repaired_though_only_one_page_has_some_field(project, site):
    project.write(source(urls=[*serve(site, range(14), salary=None), *serve(site, [14])]))
    project.check()
    before = project.records()
    serve(site, range(14), new_design, salary=None)
    serve(site, [14], new_design)
    assert project.check()["outcome"] == "repaired"
    assert (project.records(), stale(project)) == (before, [])


def test_pages_that_never_had_the_data_do_not_outvote_a_repair(project, site):
    urls = serve(site, ALL)
    project.write(source(urls=urls))
    project.check()
    areas = [site.serve(f"/area/{n}", framed("Area", f"<h2>Area {n}</h2>" * 40)) for n in range(5)]
    project.write(source(urls=[*urls, *areas]))
    serve(site, range(4), new_design)
    assert project.check()["outcome"] == "repaired"


def test_dates_may_gain_a_day_and_tags_a_sign_in_a_redesign(project, site):
    def show(design, day, sign):
        for n, month in enumerate(("January", "March", "May", "July", "October")):
            job = vacancy(n, posted=f"{month}{day}, 2021")
            job["skills"] = [sign + skill for skill in job["skills"]]
            mention = f"<p>Ask about <i>{vacancy(n)['skills'][0]}</i>.</p></main>"
            yield site.serve(f"/jobs/{n}", design(job).replace("</main>", mention))

    project.write(source(urls=list(show(old_design, "", ""))))
    project.check()
    list(show(new_design, " 17", "#"))
    assert project.check()["outcome"] == "repaired"
    assert (project.records()[1]["posted"], stale(project)) == ("March 17, 2021", [])


def test_a_notice_on_most_of_the_first_pages_is_not_trusted(project, site):
    notices = [site.serve(f"/filled/{n}", FILLED) for n in range(6)]
    project.write(source(urls=[*notices, *serve(site, range(4))]))
    project.check()
    assert project.records() == [vacancy(n) for n in range(4)]


@pytest.mark.parametrize("heading", ["You may also like", "Weitere Stellen"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_new_page_never_takes_the_price_of_a_teaser(project, site, heading, is_first):
    def design(job):
        teaser = f'<h2>{heading}</h2><div class="card"><b class="salary">€44,000</b></div>'
        return old_design(job).replace("</main>", f"{teaser}</main>")

    urls, odd = serve(site, ALL, design), serve(site, [20], design, salary=None)
    for listed in ([*odd, *urls],) if is_first else (urls, [*urls, *odd]):
        project.write(source(urls=listed, fields={"title": "h1", "salary": ".salary"}))
        project.check()
    assert [record["salary"] for record in project.records()] == [vacancy(n)["salary"] for n in ALL]
