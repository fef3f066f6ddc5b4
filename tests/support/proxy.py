"""A reverse proxy on loopback, which serves another server below a path and strips that path."""

from http.client import HTTPConnection
from urllib.parse import urlsplit

from tests.support.site import Handler, Site


class Proxy(Site):
    """Set `upstream` to the server's address. `strays` has the requests outside the path."""

    def __init__(self, base="/tools/sentinel"):
        super().__init__()
        self.RequestHandlerClass = Forwarder
        self.base, self.upstream, self.strays = base, None, []

    @property
    def address(self):
        return self.url(self.base)


class Forwarder(Handler):
    def do_GET(self):
        proxy = self.server
        if not f"{self.path}/".startswith(f"{proxy.base}/"):
            proxy.strays.append(self.path)
            return self.reply("not Sentinel's", 404)
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        headers = {name: value for name, value in self.headers.items() if name.lower() != "host"}
        upstream = HTTPConnection(urlsplit(proxy.upstream).netloc)
        upstream.request(self.command, self.path.removeprefix(proxy.base) or "/", body, headers)
        answer = upstream.getresponse()
        content = answer.read()
        upstream.close()
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            self.send_header(name, value)
        self.end_headers()
        return self.wfile.write(content)

    def do_PUT(self):
        self.do_GET()

    def do_DELETE(self):
        self.do_GET()
