"""A job board with a page for each vacancy: labels, a list, an optional field and a sidebar."""

ROLES = (
    "Welder",
    "Archivist",
    "Night Porter",
    "Data Steward",
    "Pastry Cook",
    "Surveyor",
    "Luthier",
)
TOWNS = ("Tromsø", "Leeds", "Porto", "Graz", "Tartu")
SKILLS = ("Bookkeeping", "First aid", "Forklift", "French", "Scheduling", "Soldering", "Typing")
WRAPPER = {
    "item": "html",
    "fields": {
        "title": "h1.job-title",
        "town": "dd.town",
        "salary": "dd.salary",
        "posted": "time.posted",
        "skills": {"css": "ul.skills li", "many": True},
    },
}


def vacancy(number, **changes):
    return {
        "title": f"{ROLES[number % 7]}, grade {number + 1}",
        "town": TOWNS[number % 5],
        "salary": f"€{31 + number * 3 % 20},{100 + number * 50 % 900}",
        "posted": f"{number % 27 + 1} March 2026",
        "skills": [SKILLS[(number + n) % 7] for n in range(2 + number % 3)],
    } | changes


def framed(title, main):
    similar = "".join(
        f'<li><a href="/jobs/{n}">{vacancy(n)["title"]}</a> <b>{vacancy(n)["salary"]}</b></li>'
        for n in (90, 91, 92)
    )
    return (
        f"<!doctype html><html><head><title>{title} | Workboard</title></head><body><header>"
        '<a href="/">Workboard</a> <a href="/post">Post a job</a></header>'
        f"<main>{main}</main><aside><h2>Similar jobs</h2><ul>{similar}</ul></aside>"
        "<footer>Workboard is run by the chamber of trades.</footer></body></html>"
    )


def old_design(job):
    salary = '<dt>Salary</dt><dd class="salary">{salary}</dd>' if job["salary"] else ""
    skills = "".join(f"<li>{skill}</li>" for skill in job["skills"])
    main = (
        '<h1 class="job-title">{title}</h1><time class="posted">{posted}</time>'
        f'<dl><dt>Location</dt><dd class="town">{{town}}</dd>{salary}</dl>'
        f'<h2>Skills</h2><ul class="skills">{skills}</ul>'
    )
    return framed(job["title"], main.format(**job))


def new_design(job):
    salary = "<tr><th>Salary</th><td>{salary}</td></tr>" if job["salary"] else ""
    skills = "".join(f'<span class="chip">{skill}</span>' for skill in job["skills"])
    main = (
        '<section class="ad"><h1>{title}</h1><table class="facts">'
        f"{salary}<tr><th>Location</th><td>{{town}}</td></tr>"
        f'<tr><th>Posted</th><td>{{posted}}</td></tr></table><div class="chips">{skills}</div>'
        "</section>"
    )
    return framed(job["title"], main.format(**job))


def serve(site, numbers, design=old_design, **changes):
    """The addresses of these vacancies."""
    return [site.serve(f"/jobs/{n}", design(vacancy(n, **changes))) for n in numbers]


def source(name="books", **settings):
    return {"name": name, **WRAPPER, **settings}
