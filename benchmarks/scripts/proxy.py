"""Measures `retrial record` and `rerun` beside mitmdump, on synthetic exchanges over loopback.

Usage: proxy.py RETRIAL MITMDUMP. It needs Linux and 1 GB of disk, and exits 1 if a target is missed.
"""

import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

EXCHANGES = 1000
USUAL_REQUEST = 16_000
ROUNDS = 3
USAGE = {"prompt_tokens": 4000, "completion_tokens": 400}
REPLY = json.dumps({"choices": [{"message": {"content": "A remark. " * 160}}], "usage": USAGE}).encode()


class Provider(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(REPLY)))
        self.end_headers()
        self.wfile.write(REPLY)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def client(base_url: str, count: int, size: int) -> None:
    """Sends `count` different requests in turn on one connection, and prints what it measured."""
    url = urlsplit(base_url)
    connection = socket.create_connection((url.hostname, url.port))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    diff = "".join(f"+    total_{line} = price(items[{line}]) - discount\n" for line in range(size // 40))
    template = json.dumps({"model": "m", "messages": [{"role": "user", "content": "NUMBER\n" + diff[:size]}]})
    first_bytes = []
    waited = 0.0
    for number in range(count):
        body = template.replace("NUMBER", str(number), 1)
        head = f"POST {url.path}/chat/completions HTTP/1.1\r\nhost: {url.netloc}\r\n"
        request = f"{head}content-length: {len(body)}\r\n\r\n{body}".encode()
        start = time.perf_counter()
        connection.sendall(request)
        reply = connection.recv(1 << 16)
        first_bytes.append(time.perf_counter() - start)
        assert reply.startswith(b"HTTP/1.1 200"), reply
        while not reply.endswith(b"0\r\n\r\n" if b"chunked" in reply else REPLY):
            reply += connection.recv(1 << 16)
        waited += time.perf_counter() - start
    status = Path(f"/proc/{os.getppid()}/status").read_text()
    peak_mib = int(status.split("VmHWM:")[1].split()[0]) / 1024
    first_byte_ms = statistics.median(first_bytes) * 1000
    print(json.dumps({"rate": count / waited, "first_byte_ms": first_byte_ms, "peak_mib": peak_mib}))


def measure(wrapper: list[str], url: str, count: int = EXCHANGES, size: int = USUAL_REQUEST) -> Any:
    command = [*wrapper, sys.executable, __file__, "client", url, str(count), str(size)]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


@contextmanager
def mitmdump(program: str, upstream: str, *flags: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    listening = ["--mode", f"reverse:{upstream}@127.0.0.1:{port}", "--set", "confdir=mitmproxy"]
    with subprocess.Popen(
        [program, "-q", *listening, "--set", "connection_strategy=lazy", *flags]
    ) as process:
        while socket.socket().connect_ex(("127.0.0.1", port)) and process.poll() is None:
            time.sleep(0.1)
        time.sleep(1)
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def main(retrial: str, mitm: str) -> int:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Provider)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    upstream = f"http://127.0.0.1:{server.server_port}"

    def record(file: str, count: int = EXCHANGES, size: int = USUAL_REQUEST) -> Any:
        return measure(
            [retrial, "record", "--upstream", upstream, "--output", file, "--"], "{base_url}", count, size
        )

    def rerun(file: str, count: int = EXCHANGES, size: int = USUAL_REQUEST) -> Any:
        return measure([retrial, "rerun", file, "--"], "{base_url}", count, size)

    with mitmdump(mitm, upstream, "-w", "flows") as url:
        measure([], url)
    rounds = []
    for turn in range(ROUNDS):
        added = record(f"{turn}.jsonl")["first_byte_ms"] - measure([], upstream)["first_byte_ms"]
        with mitmdump(mitm, upstream, "--server-replay", "flows", "--set", "server_replay_extra=kill") as url:
            rounds.append((added, rerun(f"{turn}.jsonl")["rate"], measure([], url)["rate"]))
    added, ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    print(f"record adds {added:.2f} ms to a first byte (target: under 2)")
    print(f"rerun serves {ours:.0f} requests a second, and mitmdump {theirs:.0f}")
    print(f"that is {ours / theirs:.1f} times as many (target: 10)")

    peaks = []
    for count in (100, 1000):
        file = f"large-{count}.jsonl"
        recording, serving = (step(file, count, 1_000_000)["peak_mib"] for step in (record, rerun))
        size = os.path.getsize(file) / 1e9
        print(f"{size:.1f} GB: record peaks at {recording:.0f} MiB, and rerun at {serving:.0f} MiB")
        peaks.append((recording, serving))
    is_flat = all(large < 1.5 * small for small, large in zip(*peaks, strict=True))
    return 0 if added < 2 and ours >= 10 * theirs and is_flat else 1


if __name__ == "__main__":
    if sys.argv[1] == "client":
        client(sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
    else:
        programs = [str(Path(path).resolve()) if "/" in path else path for path in sys.argv[1:3]]
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            sys.exit(main(*programs))
