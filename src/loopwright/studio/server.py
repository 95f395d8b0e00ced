"""The studio's HTTP, on loopback. It answers only its own page, and reads no file that a request names."""

import json
import secrets
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qs

from loopwright.errors import InputError
from loopwright.report.page.document import document_of
from loopwright.studio.session import Refused, Session

LARGEST_REQUEST = 16_384
_ADDRESS = "127.0.0.1"
_EXTENSIONS = [Path(__file__).with_name(name) for name in ("studio.css", "choices.js", "studio.js")]
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Server(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    session: Session

    def __init__(self, port: int) -> None:
        try:
            super().__init__((_ADDRESS, port), _Handler)
        except OSError as error:
            raise InputError(f"--port: cannot listen on port {port}: {error.strerror}") from None
        port = self.server_address[1]
        self.token = secrets.token_urlsafe(32)
        self.hosts = [name + f":{port}" * (port != 80) for name in (_ADDRESS, "localhost")]
        self.url = f"http://{self.hosts[0]}/?token={self.token}"

    @contextmanager
    def serving(self, session: Session) -> Iterator[None]:
        self.session = session
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield
        finally:
            self.shutdown()

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(sys.exception(), ConnectionError | TimeoutError):  # a tab was closed
            super().handle_error(request, client_address)  # type: ignore[arg-type]


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 20

    def do_GET(self) -> None:
        self._answer(self._get)

    def do_POST(self) -> None:
        self._answer(self._post)

    def log_message(self, *_: object) -> None:
        """A log would hold the token."""

    def _answer(self, method: Callable[[str], None]) -> None:
        path, _, query = self.path.partition("?")
        try:
            self._admit(parse_qs(query).get("token", [""])[0] if path == "/" else self.headers.get("X-Token", ""))
            method(path)
        except Refused as refusal:
            self._send(str(refusal).encode(errors="replace"), "text/plain", status=refusal.status)

    def _admit(self, token: str) -> None:
        """Host stops a foreign name that resolves to loopback, Origin other sites' pages, and the token the rest."""
        hosts, origins = self.headers.get_all("Host", []), self.headers.get_all("Origin", [])
        if len(hosts) != 1 or hosts[0] not in self.server.hosts:
            raise Refused(HTTPStatus.FORBIDDEN, f"the Host header must be {' or '.join(self.server.hosts)}")
        if (origins or self.command == "POST") and origins != [f"http://{hosts[0]}"]:
            raise Refused(HTTPStatus.FORBIDDEN, "the Origin header must be the studio's own")
        if not secrets.compare_digest(token.encode(errors="replace"), self.server.token.encode()):
            raise Refused(HTTPStatus.FORBIDDEN, "the token is wrong; open the address that `loopwright studio` printed")

    def _get(self, path: str) -> None:
        session = self.server.session
        if path == "/":
            document = document_of(session.picture(), _EXTENSIONS)
            self._send(document.html, "text/html", document.policy)
        elif path in ("/state", "/picture"):
            self._send(json.dumps(session.state() if path == "/state" else session.picture()).encode())
        else:
            raise Refused(HTTPStatus.NOT_FOUND, "there is no such page")

    def _post(self, path: str) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            raise Refused(HTTPStatus.LENGTH_REQUIRED, "a request needs a Content-Length")
        if len(length) > 9 or int(length) > LARGEST_REQUEST:
            raise Refused(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"a request may have {LARGEST_REQUEST:,} bytes")
        try:
            request = json.loads(self.rfile.read(int(length)))
        except (ValueError, RecursionError):
            request = None
        if not isinstance(request, dict):
            raise Refused(HTTPStatus.BAD_REQUEST, "a request is a JSON object")
        self.server.session.order(path.removeprefix("/"), request)
        self._send(json.dumps(self.server.session.state()).encode())

    def _send(
        self,
        body: bytes,
        kind: str = "application/json",
        policy: str = "default-src 'none'",
        status: HTTPStatus = HTTPStatus.OK,
    ) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", f"{policy}; frame-ancestors 'none'")
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
