"""A stand-in for DBpedia Spotlight, over real HTTP on loopback.

with SpotlightServer({"Obama": ("Barack_Obama", PERSON)}) as server:
    SpotlightLinker(server.url).link(articles)
"""

import json
import re
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl

PERSON = "DBpedia:Agent,Schema:Person,DBpedia:Person"
ORGANISATION = "DBpedia:Agent,Schema:Organization,DBpedia:Organisation"
PLACE = "Schema:Place,DBpedia:Place"


class Reply(NamedTuple):
    status: int
    body: bytes = b""
    headers: tuple = ()


class Request(NamedTuple):
    path: str
    headers: dict
    form: dict


SILENCE = Reply(0)


class SpotlightServer(ThreadingHTTPServer):
    """Annotates `names` (surface form -> title, types) in any text, overlaps included.

    Replies put in `script` are given first. `hold` is called in the middle of every request.
    """

    def __init__(self, names=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.names = names or {}
        self.script = deque()
        self.requests = []
        self.hold = lambda: None
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def reply_to(self, request):
        self.requests.append(request)
        self.hold()
        try:
            return self.script.popleft()
        except IndexError:
            return self._annotate(request)

    def _annotate(self, request):
        text = request.form.get("text", "")
        if not request.path.partition("?")[0].endswith("/annotate"):
            return Reply(404)
        if not text.strip():
            return Reply(400, b"org.dbpedia.spotlight.exceptions.InputException")
        resources = [
            {
                "@URI": f"http://dbpedia.org/resource/{title}",
                "@types": types,
                "@surfaceForm": name,
                "@offset": str(len(text[: match.start()].encode("utf-16-le")) // 2),
                "@similarityScore": "0.9",
            }
            for name, (title, types) in self.names.items()
            for match in re.finditer(rf"(?<!\w){re.escape(name)}(?!\w)", text)
        ]
        answer = {"@text": text} | ({"Resources": resources} if resources else {})
        return Reply(200, json.dumps(answer).encode())


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        reply = self.server.reply_to(Request(self.path, dict(self.headers), form))
        if reply is SILENCE:
            self.server.closing.wait()
            return
        self.send_response(reply.status)
        for name, value in (("Content-Length", len(reply.body)), *reply.headers):
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, *arguments):
        """Keeps the tests' output clean."""
