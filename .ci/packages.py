"""Finds what `.ci/package` made, and serves it on loopback."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PACKAGES = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parent.parent / "target")) / "packages"


def package(pattern: str) -> Path:
    found = list(PACKAGES.glob(pattern))
    assert len(found) == 1, f"{PACKAGES} has {len(found)} files like {pattern}. Run `.ci/package release`."
    return found[0]


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    """Yields the address of the folder's files."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
