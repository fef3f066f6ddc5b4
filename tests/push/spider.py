"""A user's spider, for `scrapy runspider`. It knows links, and no selector for the data."""

import scrapy

from sentinel.scrapy import extract


class Books(scrapy.Spider):
    name = "books"

    async def start(self):
        yield scrapy.Request(self.shop)

    def parse(self, response):
        yield from response.follow_all(css="main a", callback=self.parse_book)

    async def parse_book(self, response):
        for record in await extract(self, response, "books"):
            yield record
