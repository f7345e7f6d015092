"""The HTTP side: the token, the routes, and faults to inject."""

import json
import threading
import traceback
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from . import app, queries, rest
from .descriptions import Operation
from .state import TOKEN, PullRequest, State


@cache
def routes():
    return [(method, Operation(method, path), needs, handle) for method, path, needs, handle in rest.ROUTES]


@cache
def app_routes():
    return [(method, Operation(method, path), handle) for method, path, handle in app.ROUTES]


class FakeGitHub(State):
    """`intercept` gets each call's name and a function that carries it out, and returns the reply."""

    def __init__(self, repository):
        super().__init__(repository)
        self.app = app.App()
        self.calls = []
        self.one_at_a_time = threading.Lock()
        # A call or a reply that GitHub's descriptions do not allow.
        self.violations = []
        self.intercept = lambda _name, carry_out: carry_out()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), self.handler())
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.clone_url = f"{self.url}/acme/shop.git"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def open(self, base, *commits):
        number = len(self.pulls) + 1
        self.pulls[number] = PullRequest(number, base, list(commits))
        return self.pulls[number]

    def answer_in_turn(self, method, address, body):
        with self.one_at_a_time:
            return self.answer(method, address, body)

    def answer(self, method, address, body):
        url = urlsplit(address)
        if url.path == "/graphql":
            return 200, queries.execute(self, body)
        query = dict(parse_qsl(url.query))
        for own_method, operation, handle in app_routes() if url.path.startswith("/app") else []:
            if own_method == method and (match := operation.pattern.fullmatch(url.path)):
                operation.check_request(query, body)
                return operation.reply(handle(self.app, *match.groups(), body))
        for own_method, operation, needs, handle in routes():
            if own_method == method and (match := operation.pattern.fullmatch(url.path)):
                operation.check_request(query, body)
                rest.require(needs not in self.lacks, "Resource not accessible by integration", 403)
                value = handle(self, *match.groups()[2:], query if body is None else body)
                return (200, value) if isinstance(value, str) else operation.reply(value)
        raise AssertionError(f"no route for {method} {address}")

    def reply(self, method, address, headers, body):
        """A status, a body and perhaps headers."""
        self.calls.append(f"{method} {urlsplit(address).path}")
        try:
            assert headers["user-agent"] and headers["x-github-api-version"]
            if address.startswith("/app-manifests/"):
                assert headers["authorization"] is None
            elif address.startswith("/app"):
                app.check_web_token(headers["authorization"])
            else:
                rest.require(headers["authorization"] == f"Bearer {TOKEN}", "Bad credentials", 401)
            name = self.calls[-1] + (body or {}).get("query", "")
            return self.intercept(name, lambda: self.answer_in_turn(method, address, body))
        except rest.Refusal as refusal:
            return refusal.status, {"message": refusal.message}
        except Exception:
            self.violations.append(traceback.format_exc()[-3000:])
            return 400, {"message": "a violation"}

    def handler(self):
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                length = int(self.headers.get("content-length", 0))
                sent = self.rfile.read(length)
                if len(sent) < length:
                    return
                url = urlsplit(self.path)
                if ".git/" in url.path:
                    status, body, *headers = app.git_reply(
                        fake.repository, self.command, url, self.headers, sent
                    )
                else:
                    status, body, *headers = fake.reply(
                        self.command, self.path, self.headers, json.loads(sent or "null")
                    )
                    body = (body if isinstance(body, str) else json.dumps(body)).encode()
                # The client may have been killed.
                with suppress(ConnectionError):
                    self.send_response(status)
                    for name, value in dict(*headers).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

            do_GET = do_POST = do_PATCH = do_PUT = serve

            def log_message(self, *_):
                pass

        return Handler
