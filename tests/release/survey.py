"""Lists what the product offers, by using it. Each entry is one string that a user may rely on.

`python -m tests.release.survey > surface.json`, in a release's environment, writes its listing.
"""

import inspect
import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from sentinel import api
from tests.support import shop
from tests.support.project import Project, eventually
from tests.support.receiver import Receiver
from tests.support.site import Site

# Below these, the keys are the user's own.
DATA = {"record", "records", "previous", "key", "fields", "values"}


def keys(value, prefix):
    """Nested ones too, as in `status: outer.inner`."""
    if isinstance(value, list):
        return {key for each in value for key in keys(each, prefix)}
    found = set()
    for key, inner in value.items() if isinstance(value, dict) else ():
        found |= {prefix + key} | (set() if key in DATA else keys(inner, f"{prefix}{key}."))
    return found


def commands(project, *path):
    text, name = project.run(*path, "--help").stdout, " ".join(["sentinel", *path])
    options, _, below = text.partition("\nOptions:\n")[2].partition("\nCommands:\n")
    found = {name}
    for spelling in re.findall(r"(?m)^  (-\S+(?: \S+)*)", options):
        flags = re.findall(r"(?:^| )(--?[\w-]+)", spelling)
        found |= {f"{name} {flag}" for flag in flags}
        if choices := re.search(r"\[([\w-]+(?:\|[\w-]+)+)\]", spelling):
            found |= {f"{name} {flags[-1]} {choice}" for choice in choices[1].split("|")}
    for command in re.findall(r"(?m)^  (\w\S*)", below):
        found |= commands(project, *path, command)
    return found


def python():
    found = {f"{name} is exported" for name in api.__all__}
    for name in api.__all__:
        if not inspect.isfunction(function := getattr(api, name)):
            continue
        required = []
        for place, each in enumerate(inspect.signature(function).parameters.values()):
            where = "keyword" if each.kind is each.KEYWORD_ONLY else f"place {place}"
            default = "" if each.default is each.empty else f"={each.default!r}"
            found.add(f"{name}({each.name}{default}): {where}, {each.kind.name}")
            required += [] if default else [each.name]
        # A new parameter breaks callers unless it has a default.
        found.add(f"{name} needs only {', '.join(required)}")
    old = {"wrapper": shop.TABLE_WRAPPER, "good_html": shop.table()}
    for result in (api.verify(shop.cards(), **old), api.repair(shop.cards(), **old)[0]):
        for name in (name for name in dir(result) if name[0] != "_"):
            found.add(f"{type(result).__name__}.{name}: {type(getattr(result, name)).__name__}")
    return found


def routes(document):
    def properties(schema, prefix):
        if "$ref" in schema:
            schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        for each in [*schema.get("anyOf", ()), *filter(None, [schema.get("items")])]:
            yield from properties(each, prefix)
        yield from (f"{prefix.rstrip('.')} = {value}" for value in schema.get("enum", ()))
        for name, inner in schema.get("properties", {}).items():
            yield prefix + name
            yield from properties(inner, f"{prefix}{name}.")

    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield (route := f"{method.upper()} {path}")
            for each in operation.get("parameters", ()):
                yield (parameter := f"{route} {each['in']}: {each['name']}")
                yield from properties(each["schema"], parameter)
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            yield from properties(body.get("schema", {}), f"{route} body: ")


def break_sources(project, receiver):
    """Leaves "books" repaired, and a review open for each of the others."""
    doubted = ["first", "second", "third"]
    tables = [project.source(name, min_confidence=1.0) for name in doubted]
    channel = receiver.channel(events=["incidents", "repairs", "changes"])
    project.write(
        project.source(key="title"), *tables, notify=[channel], allow_private_sources=True
    )
    # Only a page on which the wrapper still finds records can be accepted.
    swapped = shop.table([book[::-1] for book in shop.BOOKS])
    for page, third in [(shop.table(), shop.table()), *[(shop.cards(), swapped)] * 2]:
        for name in ("books", *doubted):
            project.site.serve(f"/{name}", third if name == "third" else page)
        project.lines("check")
    receiver.status = 503
    return {line["source"]: line["id"] for line in project.lines("review", "list")}


def lines(project, receiver):
    reviews, folder, found = break_sources(project, receiver), project.folder, set()

    def ask(name, *arguments):
        found.update(keys(project.lines(*name.split(), *arguments), f"{name}: "))

    for name in ("validate", "check", "status", "export", "changes", "review list"):
        ask(name)
    for name in ("pause", "resume", "wrappers history", "wrappers show", "replay"):
        ask(name, "books")
    ask("replay --save", folder / "incident", "books")
    ask("replay --fixture", folder / "incident")
    ask("review show", reviews["first"])
    ask("review approve", reviews["first"])
    ask("review reject", reviews["second"])
    ask("review accept", reviews["third"])
    ask("wrappers rollback", "books")
    ask("notify status")
    ask("prune")
    ask("query", "q(T) :- books(T, _, _).")
    (saved := folder / "saved").mkdir()
    for number in range(3):
        (saved / f"{number}.html").write_text(shop.table(shop.BOOKS[number:]))
    ask("templates", saved, "--min-pages", 2, "--tree", 5, "--path", 2, "--strip", folder / "out")
    ask("suggest", saved / "0.html", "--example", shop.BOOKS[0][0])
    ask("add", project.site.serve("/new", shop.table()), "--example", shop.BOOKS[0][0], "--pick", 1)
    return found


def served(project, receiver):
    """The routes, the keys of real answers, and the metrics of a daemon."""
    reviews, answers = break_sources(project, receiver), set()
    with project.daemon() as daemon, httpx.Client(trust_env=False, timeout=90) as http:

        def call(route, body=None, ok=True, **parts):
            method, path = route.split()
            url = f"{daemon.address}/api/v1/{path.format(**{'name': 'books'} | parts)}"
            response = http.request(method, url, json=body)
            assert response.is_success == ok, response.text
            answers.update(keys(response.json() if response.content else {}, f"{route}: "))
            own = [name for name in response.headers if name.startswith("sentinel-")]
            answers.update(f"{route} header: {name}" for name in own)

        eventually(lambda: http.get(f"{daemon.address}/readyz").is_success)
        offered = set(routes(json.loads(daemon.get("/openapi.json"))))
        views = ["/", "/add", "/reviews", "/reviews/1", "/reviews/next", "/sign-in"]
        for path in [*views, "/sources/books", "/sources/books/edit"]:
            if not http.get(daemon.address + path).is_error:
                offered.add(f"GET {path}")
        metrics = set()
        for sample in daemon.metrics():
            if sample.startswith("sentinel_") and "_created" not in sample:
                name = sample.partition("{")[0]
                # Queries match on the values of these two.
                labels = re.findall(r'((?:outcome|result)="\w+"|\w+(?==))', sample)
                metrics |= {name, *(f"{name}{{{label}}}" for label in labels)}
        for path in ("sources", "changes", "reviews"):
            call(f"GET {path}")
        for path in ("", "/records", "/checks", "/wrappers"):
            call(f"GET sources/{{name}}{path}")
        call("GET sources/unknown", ok=False)
        for action in ("pause", "checks"):
            call(f"POST sources/{{name}}/{action}")
        call("POST sources/{name}/preview", {"wrapper": shop.CARD_WRAPPER})
        call("POST sources/{name}/candidates", {"pointers": {"title": shop.BOOKS[0][0]}})
        call("POST sources/{name}/wrappers", {"wrapper": shop.CARD_WRAPPER})
        for action in ("rollback", "resume"):
            call(f"POST sources/{{name}}/{action}")
        call("GET reviews/{id}", id=reviews["first"])
        call("POST reviews/{id}/approve", id=reviews["first"])
        call("POST reviews/{id}/reject", id=reviews["second"])
        call("POST reviews/{id}/accept", id=reviews["third"])
        url = project.site.serve("/new", shop.table())
        call("POST suggestions", {"url": url, "examples": [shop.BOOKS[0][0]]})
        call("POST sources", project.source("new"))
        call("PUT sources/{name}", {"url": url, **shop.TABLE_WRAPPER}, name="new")
        call("DELETE sources/{name}", name="new")
        daemon.stop()
    return {"routes": offered, "answers": answers, "metrics": metrics}


def main():
    with TemporaryDirectory() as one, TemporaryDirectory() as two, Site() as site:
        project = Project(Path(one), site)
        found = {"commands": commands(project), "python": python()}
        with Receiver() as receiver:
            found["lines"] = lines(project, receiver)
            found |= served(Project(Path(two), site), receiver)
    print(json.dumps({part: sorted(entries) for part, entries in found.items()}, indent=1))


if __name__ == "__main__":
    main()
