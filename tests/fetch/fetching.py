"""Fetches with no store, and a made-up network whose every address is on loopback."""

import asyncio
import socket
from contextlib import aclosing

from sentinel.config.settings import Request
from sentinel.fetch import Fetcher
from sentinel.fetch.http.ssrf import Network, literal_address

PUBLIC = "127.0.0.2"
PRIVATE = "127.0.0.1"


class MadeUpNetwork(Network):
    """Each name has a list of answers, of which the last one repeats."""

    def __init__(self, **answers):
        self.answers = {"public": [[PUBLIC]], "inside": [[PRIVATE]], **answers}

    async def resolve(self, host):
        if literal_address(host):
            return [host]
        if not (answers := self.answers.get(host.removesuffix(".test"))):
            raise socket.gaierror
        return answers.pop(0) if len(answers) > 1 else answers[0]

    def is_public(self, address):
        return address == PUBLIC


def named(name, site, path="/"):
    return f"http://{name}.test:{site.server_port}{path}"


def request(url, **settings):
    return Request(**{"url": url, "host_delay": "0s", "obey_robots": False, **settings})


def with_fetcher(work, **parts):
    async def run():
        async with aclosing(Fetcher(**{"network": MadeUpNetwork(), **parts})) as fetcher:
            return await work(fetcher)

    return asyncio.run(run())


def fetch(url, validators=None, **settings):
    return with_fetcher(lambda fetcher: fetcher.fetch(request(url, **settings), validators))


def fetch_each(*requests, **parts):
    """One after the other, in one process's lifetime."""

    async def each(fetcher):
        return [await fetcher.fetch(one) for one in requests]

    return with_fetcher(each, **parts)


def text(fetched):
    return fetched.snapshot.pages[0].body.decode()
