"""The calls of a GitHub App, and git over HTTP."""

import base64
import os
import subprocess
from dataclasses import dataclass, field
from functools import cache

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from .rest import require
from .state import TOKEN

APP_ID = 4242
INSTALLATION = 42
SLUG = "shop-reviewer"
WEBHOOK_SECRET = "synthetic-webhook-secret"
PERMISSIONS = {"checks": "write", "contents": "read", "issues": "write", "pull_requests": "write"}


@cache
def key():
    return rsa.generate_private_key(65537, 2048)


def pem(form=serialization.PrivateFormat.TraditionalOpenSSL):
    return key().private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()


@dataclass
class App:
    """`accepted` is what its installation has agreed to."""

    permissions: dict = field(default_factory=PERMISSIONS.copy)
    accepted: dict = field(default_factory=PERMISSIONS.copy)
    events: tuple = ("issue_comment", "pull_request")
    is_installed: bool = True

    def describe(self, _body):
        return {"id": APP_ID, "slug": SLUG, "permissions": self.permissions, "events": list(self.events)}

    def installations(self, _body):
        installation = {"id": INSTALLATION, "permissions": self.accepted, "events": list(self.events)}
        return [installation] if self.is_installed else []

    def mint(self, installation, body):
        require(self.is_installed and int(installation) == INSTALLATION, "Not Found", 404)
        assert len(body["repositories"]) == 1
        return {"token": TOKEN}

    def convert(self, code, _body):
        require(code == "synthetic-code", "Not Found", 404)
        page = f"https://github.invalid/apps/{SLUG}"
        return {"id": APP_ID, "html_url": page, "pem": pem(), "webhook_secret": WEBHOOK_SECRET}


ROUTES = [
    ("GET", "/app", App.describe),
    ("GET", "/app/installations", App.installations),
    ("POST", "/app/installations/{installation_id}/access_tokens", App.mint),
    ("POST", "/app-manifests/{code}/conversions", App.convert),
]


def check_web_token(authorization):
    try:
        token = (authorization or "").removeprefix("Bearer ")
        claims = jwt.decode(token, jwt.Key.load(key().public_key(), "RS256"), ["RS256"], issuer=str(APP_ID))
    except jwt.InvalidTokenError:
        claims = None
    require(claims and claims["exp"] - claims["iat"] <= 600, "A JSON web token could not be decoded", 401)


def git_reply(repository, method, url, headers, sent):
    """The status, the body and the headers that git's own server gives."""
    if headers["authorization"] != "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode():
        return 401, b"", {"www-authenticate": "Basic"}
    environment = {
        "PATH": os.environ["PATH"],
        "GIT_PROJECT_ROOT": str(repository),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": headers.get("git-protocol", ""),
        "PATH_INFO": url.path.split(".git", 1)[1],
        "QUERY_STRING": url.query,
        "REQUEST_METHOD": method,
        "CONTENT_TYPE": headers.get("content-type", ""),
        "HTTP_CONTENT_ENCODING": headers.get("content-encoding", ""),
    }
    ran = subprocess.run(["git", "http-backend"], input=sent, env=environment, capture_output=True)
    head, _, body = ran.stdout.partition(b"\r\n\r\n")
    return 200, body, dict(line.split(": ", 1) for line in head.decode().splitlines())
