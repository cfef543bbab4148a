"""A server on loopback that stands for a notification service and an outside monitor."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "s3cret-token"


class Inbox:
    """Use as a context manager. Apprise posts to it as `json://`, and the monitor's ping gets."""

    def __init__(self):
        self.messages = []  # dicts with title, message and type
        self.pings = 0
        self.tries = 0
        self.status = 200
        self.answering = threading.Event()  # clear it, and requests hang
        self.answering.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.inbox = self
        self._server.handle_error = lambda *_: None
        address = f"127.0.0.1:{self._server.server_port}"
        self.notify_url = f"json://{address}/{TOKEN}"
        self.ping_url = f"http://{address}/{TOKEN}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def variables(self):
        return {"KETFOLIO_NOTIFY_URLS": self.notify_url, "KETFOLIO_PING_URL": self.ping_url}

    @property
    def alarms(self):
        return [sent["message"] for sent in self.messages if sent["type"] == "failure"]

    @property
    def digests(self):
        return [sent["message"] for sent in self.messages if sent["type"] != "failure"]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        inbox = self.server.inbox
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        inbox.tries += 1
        inbox.answering.wait()
        if inbox.status == 200 and body:
            inbox.messages.append(json.loads(body))
        elif inbox.status == 200:
            inbox.pings += 1
        self.send_response(inbox.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass
