"""NumPy baseline for a sweep of 10,000 loop policies. Usage: sweep_baseline.py review_rounds.json

Prints the CSV of this command, and shares work between policies as far as NumPy allows:

    retrial sweep review_rounds.json --format csv --set convergence.blocking=P0,P1,P2 \
        --grid convergence.weights.P0=100..1000:100 --grid convergence.weights.P1=10..100:10 \
        --grid convergence.stall_window=2..11 --grid convergence.max_rounds=2..20:2
"""

import itertools
import json
import sys

import numpy as np

WEIGHTS = list(itertools.product(range(100, 1001, 100), range(10, 101, 10)))
P2_WEIGHT = 10
WINDOWS = range(2, 12)
BOUNDS = np.arange(2, 21, 2)
HORIZON = int(BOUNDS.max()) + 1  # Every loop has ended by this submission.
NEVER = HORIZON + 1


def read(path: str) -> tuple[np.ndarray, np.ndarray]:
    """Blocking counts by round, loop and priority, and each loop's length."""
    with open(path, encoding="utf-8") as file:
        loops = [pull["rounds"][:HORIZON] for pull in json.load(file)["pull_requests"]]
    lengths = np.array([len(rounds) for rounds in loops])
    counts = np.zeros((len(loops), HORIZON, 3), np.float32)
    counts[np.arange(HORIZON) < lengths[:, None]] = [
        entry["priorities"][:3] for rounds in loops for entry in rounds
    ]
    return np.ascontiguousarray(counts.swapaxes(0, 1)), lengths


def sweep(counts: np.ndarray, lengths: np.ndarray) -> None:
    recorded = np.arange(HORIZON)[:, None] < lengths
    clean = recorded & (counts.sum(axis=2) == 0)
    converges = np.where(clean.any(axis=0), clean.argmax(axis=0) + 1, NEVER)
    natural_end = np.minimum(converges, lengths).astype(np.int8)
    ends_clean = converges <= lengths

    # A loop is summarised by where it ends without a round bound, and how: open, converged or stalled.
    end, how = np.divmod(np.arange(3 * NEVER), 3)
    limit = BOUNDS[:, None] + 1
    converged = (how == 1) & (end <= limit)
    still_open = (how == 0) & (end < limit)
    totals = np.stack([converged, ~converged & ~still_open, still_open, np.minimum(end, limit)], axis=1)

    keys = ("weights.P0", "weights.P1", "stall_window", "max_rounds")
    print(*(f"convergence.{key}" for key in keys), "converged,escalated,open,rounds", sep=",")
    for p0, p1 in WEIGHTS:
        measure = counts @ np.array([p0, p1, P2_WEIGHT], np.float32)
        no_gain = measure[1:] >= measure[:-1]
        run = np.ones(len(lengths), np.int8)
        longest = np.ones((HORIZON, len(lengths)), np.int8)
        for index in range(1, HORIZON):
            run = run * no_gain[index - 1] + 1
            np.maximum(longest[index - 1], run, out=longest[index])
        for window in WINDOWS:
            stall = (longest < window).sum(axis=0, dtype=np.int8) + 1
            stalls = stall <= natural_end
            summary = np.minimum(stall, natural_end) * 3 + np.where(stalls, 2, ends_clean)
            rows = totals @ np.bincount(summary, minlength=3 * NEVER)
            by_bound = zip(BOUNDS, rows.tolist(), strict=True)
            print("\n".join(f"{p0},{p1},{window},{b},{c},{e},{o},{r}" for b, (c, e, o, r) in by_bound))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sweep(*read(sys.argv[1]))
