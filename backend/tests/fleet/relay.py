"""A proxy between an agent and the test's server, which can be made to misbehave."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from backend.tests.support import Server

#: A status and a body, or `None` to hang up.
Answer = tuple[int, bytes] | None
#: Takes a request's body, and a function that passes the request on.
Behaviour = Callable[[bytes, Callable[[], Answer]], Answer]


@contextmanager
def relaying(server: Server, behaviour: Behaviour) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))

            def forward() -> Answer:
                headers = {"Authorization": self.headers["Authorization"]}
                answer = server.api.post(server.url + self.path, content=body, headers=headers)
                return answer.status_code, answer.content

            if answer := behaviour(body, forward):
                self.send_response(answer[0])
                self.send_header("Content-Length", str(len(answer[1])))
                self.end_headers()
                self.wfile.write(answer[1])

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{relay.server_port}"
        finally:
            relay.shutdown()
