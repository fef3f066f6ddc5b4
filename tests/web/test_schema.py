"""schemathesis against the running API: no server error, and answers as OpenAPI describes them.

SENTINEL_FUZZ_EXAMPLES sets how many requests each operation gets.
"""

import os

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.support import shop

schemathesis = pytest.importorskip("schemathesis")

EXAMPLES = int(os.environ.get("SENTINEL_FUZZ_EXAMPLES", "12"))
# These name other machines, and a test sends nothing to any.
ADDRESSES = ("page_url", "proxy", "login", "urls", "sitemap")


def checks():
    from schemathesis.specs.openapi import checks as openapi

    return [
        schemathesis.checks.not_a_server_error,
        openapi.status_code_conformance,
        openapi.content_type_conformance,
        openapi.response_schema_conformance,
    ]


@pytest.fixture
def api(web, project):
    web.start(project.source(min_confidence=1.0), allow_private_sources=True)
    web.post("sources", 201, **project.source("made"))
    web.check(shop.table(), name="made")
    web.check(shop.table())
    web.check(shop.cards(), times=2)
    return schemathesis.openapi.from_url(f"{web.address}/openapi.json")


def operations(api):
    """Those that only read come first, while the review is still open."""
    found = [result.ok() for result in api.get_all_operations()]
    return sorted(found, key=lambda each: (each.method != "get", each.method == "delete"))


def test_no_request_makes_a_server_error(api, site):
    statuses = []
    modes = schemathesis.GenerationMode
    for operation in operations(api):

        @settings(
            max_examples=EXAMPLES,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(
            st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes]),
            st.sampled_from(["made", "books", None]),
        )
        def send(case, name):
            # Made-up names alone would never get past a 404.
            real = {"name": name, "id": 1, "snapshot": 2} if name else {}
            for key in real.keys() & (case.path_parameters or {}).keys():
                case.path_parameters[key] = real[key]
            if isinstance(case.body, dict):
                case.body = {k: v for k, v in case.body.items() if k not in ADDRESSES}
                if isinstance(case.body.get("url"), str):
                    case.body["url"] = site.url("/books")
            statuses.append(case.call_and_validate(checks=checks()).status_code)

        send()
    print(f"{len(statuses)} requests to {len(operations(api))} operations")
    assert {200, 404, 409, 422} <= set(statuses)


def test_the_answers_to_good_requests_fit_their_schemas(api, site):
    wrapper = {"wrapper": shop.CARD_WRAPPER}
    bodies = {
        "preview_wrapper": wrapper,
        "find_candidates": {"pointers": {"author": "Ada Quill"}},
        "suggest_wrappers": {"url": site.url("/books"), "examples": ["Ada Quill"]},
        "add_source": {"name": "new", "url": site.url("/books"), "item": "h3"},
        "change_source": {"every": "2h"},
        "approve_review": {},
        "roll_back_wrapper": {},
        "edit_wrapper": wrapper,
    }
    by_name = {each.definition.raw["operationId"]: each for each in operations(api)}
    gets = [name for name in by_name if by_name[name].method == "get"]
    # There is an earlier version to go back to only after the edit.
    for name in sorted((*gets, *bodies), key=lambda name: name == "preview_rollback"):
        body = {"body": bodies[name], "media_type": "application/json"} if name in bodies else {}
        source = "made" if name in ("export_source", "change_source") else "books"
        case = by_name[name].Case(path_parameters={"name": source, "id": 1, "snapshot": 2}, **body)
        assert case.call_and_validate(checks=checks()).status_code in (200, 201), name
