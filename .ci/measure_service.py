"""Measures the webhook's latency while three reviews run, and the idle service's memory.

GitHub and the model are the synthetic ones of the tests. It exits 1 if a figure is over its target.
"""

import multiprocessing
import os
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from conftest import Shop
from loopback import commit, git
from service import Service, pull_event, until

DELIVERIES = 2000
PULL_REQUESTS = 60


def resident_mib(service: Service) -> float:
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024


def running(service: Service) -> int:
    return len(service.sql("SELECT id FROM jobs WHERE state = 'running'"))


def send(service: Service, results: multiprocessing.SimpleQueue) -> None:
    """It has a process of its own, so that it never waits for the fakes' threads."""
    name, payload = pull_event(service.shop.pull, padding="x" * 25_000)
    times = []
    for number in range(DELIVERIES):
        start = time.perf_counter()
        service.deliver((name, payload), f"timed-{number}")
        times.append((time.perf_counter() - start) * 1000)
        time.sleep(0.005)
    results.put(times)


def time_to_sync(folder: Path) -> list[float]:
    times = []
    with (folder / "probe").open("wb", buffering=0) as file:
        for _ in range(500):
            start = time.perf_counter()
            file.write(bytes(4096))
            os.fsync(file.fileno())
            times.append((time.perf_counter() - start) * 1000)
    return times


def percentile_99(times: list[float]) -> float:
    return statistics.quantiles(times, n=100)[98]


def main(folder: Path) -> int:
    shop = Shop(folder)
    shop.model.findings = [(1, "high", "The discount is added")]
    shop.model.before_reply = lambda: time.sleep(0.5)
    for number in range(PULL_REQUESTS):
        git(shop.origin, "switch", "-c", f"branch-{number}", shop.pull.base)
        commit(shop.origin, "".join(f"total_{line} = price + {number}\n" for line in range(500)))
        shop.github.open(shop.pull.base, shop.head())
    service = Service(shop, folder / "data")
    service.start()
    try:
        time.sleep(2)
        fresh = resident_mib(service)
        for pull in shop.github.pulls.values():
            service.deliver(pull_event(pull))
        until(lambda: running(service) == 3)
        processes = multiprocessing.get_context("fork")
        results = processes.SimpleQueue()
        processes.Process(target=send, args=(service, results)).start()
        times = results.get()
        assert service.sql("SELECT id FROM jobs WHERE state = 'queued'"), "the reviews ran out"
        service.settle(seconds=600)
        time.sleep(15)
        reviewed = resident_mib(service)
        service.get("/calibration")
        time.sleep(15)
        afterwards = resident_mib(service)
    finally:
        service.kill()
    print(f"webhook: median {statistics.median(times):.1f} ms, 99th percentile {percentile_99(times):.1f} ms")
    print(f"one write to this disk: 99th percentile {percentile_99(time_to_sync(folder)):.1f} ms")
    print(f"idle: {fresh:.0f} MiB at the start, and {reviewed:.0f} MiB after the reviews")
    print(f"idle after the calibration page: {afterwards:.0f} MiB")
    return int(percentile_99(times) >= 20 or max(fresh, reviewed, afterwards) >= 50)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary)))
