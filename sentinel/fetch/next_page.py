"""The request for a later page of a list."""

from dataclasses import replace

from sentinel.extract.forms import Submission
from sentinel.fetch.http.client import SourceClient
from sentinel.fetch.http.headers import is_same_site
from sentinel.fetch.http.parameters import with_parameter
from sentinel.fetch.http.send import HttpRequest, HttpResponse, web_address
from sentinel.pagination import ApiLink, Cursor, Onward


def request_for(
    step: Onward, client: SourceClient, first: HttpRequest, response: HttpResponse
) -> HttpRequest:
    """`first` asked for the list's first page, and `response` has the page that gave `step`."""
    request = client.request
    is_json = request.post_json is not None
    match step:
        case Submission():
            return client.submitted(step, response)
        case Cursor(value):
            assert request.cursor_param
            return with_parameter(first, request.cursor_param, value, is_json=is_json)
        case int() if request.page_param:
            number = request.number_of_page(step)
            return with_parameter(first, request.page_param, number, is_json=is_json)
        case int():
            return client.written(web_address(request.url_of_page(step)))
        case ApiLink(link):
            url = web_address(link)
            # A link to the endpoint that took a POST is that search again. Any other holds it all.
            same_endpoint = is_same_site(first.url, url) and url.path == first.url.path
            if same_endpoint and response.raw.request.method == "POST":
                return replace(first, url=url, public_only=response.public)
            return HttpRequest(url, response.public)
        case str():
            return HttpRequest(web_address(step), response.public)
