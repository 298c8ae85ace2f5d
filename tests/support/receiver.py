"""A webhook endpoint on loopback."""

import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

from tests.support.client import eventually


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes
    at: float

    def verified(self, secret):
        return Webhook(secret).verify(self.body, self.headers)


class Receiver:
    def __init__(self):
        self.received = []
        self.statuses = [204]
        """One for each request. The last is repeated."""
        self.reply_headers = {}
        self.delay_seconds = 0

    def wait_for(self, number):
        eventually(lambda: len(self.received) >= number)
        return self.received[number - 1]

    @contextmanager
    def running(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                headers = {name.lower(): value for name, value in self.headers.items()}
                statuses = receiver.statuses
                status = statuses.pop(0) if len(statuses) > 1 else statuses[0]
                receiver.received.append(Received(self.path, headers, body, time.monotonic()))
                time.sleep(receiver.delay_seconds)
                self.send_response(status)
                for name, value in receiver.reply_headers.items():
                    self.send_header(name, value)
                self.end_headers()

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            self.port = server.server_port
            self.url = f"http://127.0.0.1:{self.port}/hook"
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            try:
                yield self
            finally:
                server.shutdown()
