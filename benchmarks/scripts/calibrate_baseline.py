"""Python reference timing for calibration. Usage: calibrate_baseline.py FINDINGS.csv

Needs numpy, pandas and scikit-learn. Reads case,finding,confidence,label (both
classes present) and prints one JSON object; "seconds" leaves out the imports.
"""

import json
import sys
import time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import precision_recall_curve

REPLICATES = 2000
GRID = np.arange(101) / 100
BATCH_CELLS = 16_000_000

Intervals = list[list[float] | None]


def calibration_error(confidence: np.ndarray, label: np.ndarray) -> float:
    """ECE over ten right-closed bins, as sklearn's calibration_curve forms them."""
    bins = np.searchsorted(np.linspace(0, 1, 11)[1:-1], confidence)
    return float(np.abs(np.bincount(bins, label - confidence)).sum() / len(label))


def cluster_bootstrap(
    case: np.ndarray, confidence: np.ndarray, label: np.ndarray
) -> tuple[Intervals, Intervals]:
    """95% percentile intervals at each GRID threshold, resampling whole cases.

    A batch of replicates is one product: draw counts times per-case counts.
    Unused grid steps are left out. float32 is exact for counts below 2**24.
    """
    cases = case.max() + 1
    step = np.searchsorted(GRID, confidence, side="right") - 1
    column, used = pd.factorize(step * 2 + label)
    counts = np.bincount(case * len(used) + column, minlength=cases * len(used))
    counts = counts.reshape(cases, -1).astype(np.float32)

    rng = np.random.default_rng(0)
    totals = np.zeros((REPLICATES, 2 * len(GRID)))
    batch = min(REPLICATES, max(1, BATCH_CELLS // cases))
    weights = np.empty((batch, cases), np.float32)
    for start in range(0, REPLICATES, batch):
        rows = weights[: min(batch, REPLICATES - start)]
        for row in rows:  # Row by row stays in cache; rng.multinomial is slower.
            row[:] = np.bincount(rng.integers(cases, size=cases), minlength=cases)
        totals[start : start + len(rows), used] = rows @ counts

    at_least = totals.reshape(REPLICATES, -1, 2)[:, ::-1].cumsum(axis=1)[:, ::-1]
    false, true = at_least[..., 0], at_least[..., 1]
    with np.errstate(invalid="ignore"):
        return intervals(true / (true + false)), intervals(true / true[:, :1])


def intervals(replicates: np.ndarray) -> Intervals:
    """Percentile interval per column over its defined replicates, or None."""
    defined = (column[~np.isnan(column)] for column in replicates.T)
    return [np.quantile(c, [0.025, 0.975]).tolist() if len(c) else None for c in defined]


def calibrate(path: str) -> dict[str, Any]:
    started = time.perf_counter()
    table = pd.read_csv(path, usecols=["case", "confidence", "label"])
    case = pd.factorize(table["case"])[0]
    confidence = table["confidence"].to_numpy(float)
    label = table["label"].to_numpy(np.int64)
    loaded = time.perf_counter()

    precision, recall, thresholds = precision_recall_curve(label, confidence)
    # Ties are pooled first: the same fit as on every row, without another sort.
    ties = pd.Series(label).groupby(confidence).agg(["mean", "size"])
    isotonic = IsotonicRegression().fit_transform(
        ties.index.to_numpy(), ties["mean"], sample_weight=ties["size"]
    )
    report = {
        "n": len(label),
        "cases": int(case.max() + 1),
        "positives": int(label.sum()),
        "brier": float(np.mean((confidence - label) ** 2)),
        "ece": calibration_error(confidence, label),
        "average_precision": float(-np.diff(recall) @ precision[:-1]),
        "thresholds": thresholds.tolist(),
        "precision": precision[:-1].tolist(),
        "recall": recall[:-1].tolist(),
        "isotonic": isotonic.tolist(),
    }
    scored = time.perf_counter()

    precision_interval, recall_interval = cluster_bootstrap(case, confidence, label)
    report["bootstrap"] = {
        "replicates": REPLICATES,
        "thresholds": GRID.tolist(),
        "precision": precision_interval,
        "recall": recall_interval,
    }
    done = time.perf_counter()
    report["seconds"] = {
        "load": loaded - started,
        "metrics": scored - loaded,
        "bootstrap": done - scored,
        "total": done - started,
    }
    return report


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(json.dumps(calibrate(sys.argv[1])))
