"""Write a synthetic Gaston evaluation artifact of any size (standard library only).

    make_artifact.py CASES SEED OUT [--labels OUT2] [--compact]

The same CASES and SEED give the same bytes, with or without --labels. The stored
resolutions, outputs, scores and metrics agree with the stored verdicts under the
default policy (0.80 / 8). A confirmed candidate is a real bug with a chance that
rises with verifier confidence; the corpus also holds bugs that no candidate found.
Prose lengths are estimates: no recorded run is public.
"""

import argparse
import json
import random
import shutil
import tempfile
from decimal import ROUND_HALF_UP, Decimal
from json.encoder import encode_basestring as quote
from typing import Any

Object = dict[str, Any]
# Labels, labels found, findings, cost, milliseconds, and whether the case failed.
Row = tuple[int, int, int, float, int, bool]

WORDS = """the a when after before because so but and of to in on with without caller callee request
response handler cache entry value branch guard returns throws retries drops writes reads stale null
empty missing session token buffer offset index queue worker lock await promise timeout cursor page
limit schema column migration rollback commit payload header path changed previous current never
always only still `loadState()` `retryCount` `flushQueue` `ctx.signal` `user_id` `parseRange()`
"pending" "closed" -> == is are not now then each every second first concurrent duplicate""".split()
DIRS = ["src", "src/api", "apps/web/src/hooks", "apps/server/src/jobs", "packages/core/lib", "internal/store"]
STEMS = ["session", "queue", "cache", "router", "billing", "upload", "search", "tokens", "sync", "report"]
EXTS = [".ts", ".tsx", ".py", ".go", ".rs"]
RANK = {"blocker": 0, "high": 1, "medium": 2, "low": 3}
GAPS = [
    "repository_reachability",
    "repository_symbol",
    "dependency_contract",
    "runtime_semantics",
    "tool_failure",
    "unknown",
]
PROOF = ["trigger", "changedBehavior", "executionPath", "observableFailure", "falsifier", "unresolvedFact"]
OUTCOMES = {
    "confirmed": 62,
    "refuted": 9,
    "model_insufficient": 15,
    "missing_verdict": 2,
    "duplicate_verdict": 1,
    "malformed_verdict": 2,
    "anchor_mismatch": 1,
    "evidence_incomplete": 2,
    "missing_evidence_statement": 0.5,
    "missing_evidence_scopes": 0.5,
    "unknown_evidence_scope": 3,
    "missing_changed_anchor_evidence": 2,
}


def pretty(value: Any, pad: str) -> str:
    """Two-space JSON; several times faster than json.dumps(indent=2)."""
    kind = type(value)
    if kind is str:
        return quote(value)
    if kind is dict:
        if not value:
            return "{}"
        inner = pad + "  "
        return (
            "{"
            + inner
            + ("," + inner).join(
                [f'"{k}": {quote(v) if type(v) is str else pretty(v, inner)}' for k, v in value.items()]
            )
            + pad
            + "}"
        )
    if kind is list:
        if not value:
            return "[]"
        inner = pad + "  "
        return "[" + inner + ("," + inner).join([pretty(v, inner) for v in value]) + pad + "]"
    if kind is bool:
        return "true" if value else "false"
    return "null" if value is None else repr(value)


def compact(value: Any, _pad: str) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def tidy(number: float) -> float:
    return int(number) if number == int(number) else number


def ratio(top: int, bottom: int) -> float | None:
    if not bottom:
        return None
    return tidy(float(Decimal(top / bottom).quantize(Decimal("0.0001"), ROUND_HALF_UP)))


def score(labels: list[Object], findings: list[Object]) -> Object:
    matches = []
    hits: list[list[int]] = [[] for _ in labels]
    for i, f in enumerate(findings if labels else []):
        text = " ".join((f["title"], f["why"], f["evidence"], f["suggestedFix"])).lower()
        for j, label in enumerate(labels):
            path, side = f["path"] == label["path"], f["side"] == label["side"]
            line = label["lineStart"] <= f["line"] <= label["lineEnd"]
            groups = [any(t.lower() in text for t in g) for g in label["requiredTermGroups"]]
            exact = path and side and line and all(groups)
            if exact:
                hits[j].append(i)
            matches.append(
                {
                    "findingIndex": i,
                    "labelId": label["id"],
                    "pathMatched": path,
                    "sideMatched": side,
                    "lineMatched": line,
                    "matchedTermGroups": groups,
                    "exactMatch": exact,
                }
            )
    found = sum(1 for h in hits if h)  # every label has its own symbol, so no two compete for a finding
    return {
        "labels": len(labels),
        "deterministicTruePositives": found,
        "deterministicFalseNegatives": len(labels) - found,
        "unmatchedFindingsPendingAdjudication": len(findings) - found,
        "matches": matches,
    }


def aggregate(rows: list[Row]) -> Object:
    labels, found, shown = (sum(int(r[i]) for r in rows) for i in range(3))
    times = sorted(r[4] for r in rows)
    cost = 0.0
    for r in rows:
        cost += r[3]
    return {
        "cases": len(rows),
        "failedCases": sum(r[5] for r in rows),
        "labels": labels,
        "deterministicTruePositives": found,
        "deterministicFalseNegatives": labels - found,
        "deterministicRecallLowerBound": ratio(found, labels),
        "publishedFindings": shown,
        "unmatchedFindingsPendingAdjudication": shown - found,
        "strictPrecisionLowerBound": ratio(found, shown),
        "totalCostUsd": tidy(round(cost, 8)),
        "medianElapsedMs": times[(len(times) - 1) // 2] if times else 0,
    }


class Maker:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        words = self.rng.choices(WORDS, k=60000)
        for i in range(0, len(words), 400):
            words[i] = self.rng.choice(["—", "→", "caller’s", "café"])
        self.pool = " ".join(words)
        self.fingerprint = self.hex(64)

    def between(self, low: int, high: int) -> int:
        return low + int(self.rng.random() * (high - low + 1))

    def hex(self, digits: int) -> str:
        return f"{self.rng.getrandbits(digits * 4):0{digits}x}"

    def text(self, low: int, high: int) -> str:
        start = self.pool.index(" ", self.between(0, len(self.pool) - 2000)) + 1
        return self.pool[start : start + self.between(low, high)].rstrip()

    def label(self, repo: str, number: int, symbol: str, path: str, side: str, line: int) -> Object:
        return {
            "id": f"bug-in-{symbol}",
            "path": path,
            "side": side,
            "lineStart": max(1, line - self.between(0, 8)),
            "lineEnd": line + self.between(0, 8),
            "rootCause": self.text(150, 280),
            "requiredTermGroups": [[symbol, symbol + "Impl"], ["mishandles", "breaks", "loses"]],
            "reviewUrl": f"https://example.com/{repo}/pull/{number}#r{self.between(10**8, 10**9)}",
            "fixSha": self.hex(40),
        }

    def coverage(
        self, total: int, calls: int, scopes: list[str], patches: list[Object], unresolved: list[Object]
    ) -> Object:
        return {
            "sufficient": not unresolved,
            "totalChangedFiles": total,
            "inspectedChangedFiles": 0,
            "inspectedChangedPaths": [],
            "toolCalls": calls,
            "okResults": calls - len(unresolved),
            "truncatedResults": len(unresolved),
            "transientErrors": 0,
            "permanentErrors": 0,
            "invalidArguments": 0,
            "initialDiffTruncated": False,
            "limitations": [u["limitation"] for u in unresolved],
            "unresolvedEvidence": unresolved,
            "completedEvidenceScopes": scopes,
            "completedChangedPatchScopes": patches,
            "completeChangedFileRanges": [],
            "changedPatchCoverage": [],
        }

    def reads(
        self, phase: str, paths: list[str], count: int, trace: list[Object]
    ) -> tuple[list[str], list[Object]]:
        scopes, unresolved = [], []
        for _ in range(count):
            path, start = self.rng.choice(paths), self.between(1, 600)
            scope, cut = f"read_file:head:{path}:{start}-{start + 240}", self.rng.random() < 0.08
            trace.append(
                {
                    "phase": phase,
                    "name": "read_file",
                    "arguments": compact(
                        {"path": path, "ref": "head", "start_line": start, "end_line": start + 240}, ""
                    ),
                    "status": "truncated" if cut else "ok",
                    "scope": scope,
                    "bytes": self.between(900, 12000),
                }
            )
            if cut:
                unresolved.append(
                    {
                        "scope": scope,
                        "status": "truncated",
                        "limitation": f"Only part of {path} from line {start} came back ({phase}).",
                    }
                )
            else:
                scopes.append(scope)
        return scopes, unresolved

    def verify(
        self, findings: list[Object], paths: list[str], total: int, trace: list[Object]
    ) -> tuple[Object, list[Object]]:
        rng, patches, verdicts, fates = self.rng, [], [], []
        for i, f in enumerate(findings, 1):
            patches.append(
                {
                    "scope": f"GASTON-EVIDENCE-{i}",
                    "path": f["path"],
                    "kind": "source",
                    "sourceLine": f["line"],
                    "sourceSide": f["side"],
                }
            )
            trace.append(
                {
                    "phase": "verification",
                    "name": "diff_for_source_line",
                    "arguments": f'{{"path":"{f["path"]}","source_line":{f["line"]},"side":"{f["side"]}"}}',
                    "status": "ok",
                    "scope": f"diff_for_file:{f['path']}:source:{f['side']}:{f['line']}",
                    "bytes": self.between(800, 6000),
                }
            )
        extra = self.between(2, 8)
        done, unresolved = self.reads("verification", paths, extra, trace)
        for i, entry in enumerate(unresolved, 1):
            entry["scope"] = f"GASTON-OBSERVATION-{i}"
        handles = [f"GASTON-EVIDENCE-{i}" for i in range(1, len(findings) + len(done) + 1)]
        others = handles[len(findings) :]
        reasons = rng.choices(list(OUTCOMES), list(OUTCOMES.values()), k=len(findings))
        for i, (f, reason) in enumerate(zip(findings, reasons, strict=True), 1):
            cited = rng.sample(others, min(len(others), self.between(1, 3)))
            if reason == "missing_changed_anchor_evidence" and not cited:
                reason = "missing_evidence_scopes"
            v = {
                "candidateId": f"GASTON-CANDIDATE-{i}",
                "verdict": "confirmed",
                "path": f["path"],
                "line": f["line"],
                "side": f["side"],
                "confidence": tidy(round(0.5 + 0.5 * rng.betavariate(3.2, 1.15), 2)),
                "rationale": self.text(250, 650),
                "evidence": self.text(250, 600),
                "evidenceComplete": True,
                "evidenceScopes": [handles[i - 1]] + cited,
                "missingEvidenceKind": None,
                "missingEvidence": "",
                "valid": reason != "malformed_verdict",
            }
            if reason == "refuted":
                v["verdict"] = "refuted"
            elif reason == "model_insufficient":
                v.update(
                    verdict="insufficient",
                    evidenceComplete=False,
                    missingEvidenceKind=rng.choice(GAPS),
                    missingEvidence=self.text(100, 280),
                )
            elif reason == "anchor_mismatch":
                v["line"] += 1
            elif reason == "evidence_incomplete":
                v["evidenceComplete"] = False
            elif reason == "missing_evidence_statement":
                v["evidence"] = ""
            elif reason == "missing_evidence_scopes":
                v["evidenceScopes"] = []
            elif reason == "unknown_evidence_scope":
                v["evidenceScopes"].append("GASTON-OBSERVATION-1")
            elif reason == "missing_changed_anchor_evidence":
                v["evidenceScopes"] = cited
            absent = reason == "missing_verdict"
            verdicts += [v] * (0 if absent else 2 if reason == "duplicate_verdict" else 1)
            state = reason if reason in ("confirmed", "refuted") else "insufficient"
            fates.append(
                {
                    "candidateId": v["candidateId"],
                    "finding": dict(f, confidence=v["confidence"]) if state == "confirmed" else f,
                    "verification": {
                        "state": state,
                        "reason": reason,
                        "confidence": None if absent else v["confidence"],
                        "evidenceScopes": [] if absent else v["evidenceScopes"],
                        "missingEvidenceKind": v["missingEvidenceKind"],
                        "missingEvidence": v["missingEvidence"],
                    },
                    "publication": {"state": "not_applicable", "reason": "not_confirmed"},
                }
            )
        by_state = {
            s: [x for x in fates if x["verification"]["state"] == s]
            for s in ("confirmed", "refuted", "insufficient")
        }
        shown = []
        for fate in by_state["confirmed"]:  # titles are unique and a case has at most 8 candidates
            if fate["finding"]["confidence"] < 0.8:
                fate["publication"] = {"state": "withheld", "reason": "below_confidence"}
            else:
                fate["publication"] = {"state": "published", "reason": "published"}
                shown.append(fate["finding"])
        shown.sort(key=lambda f: (RANK[f["severity"]], -f["confidence"]))
        raw = {"summary": self.text(150, 400), "verdicts": verdicts}
        unsure, withheld = bool(by_state["insufficient"]), len(by_state["confirmed"]) - len(shown)
        resolution: Object = {
            "review": {"summary": raw["summary"], "findings": [x["finding"] for x in by_state["confirmed"]]},
            "candidateFates": fates,
            "candidateCount": len(fates),
        }
        for state, group in by_state.items():
            resolution[state + "CandidateIds"] = [x["candidateId"] for x in group]
        resolution.update(
            invalidVerdictCount=0,
            verificationIncomplete=unsure,
            withheldConfirmedCandidateCount=withheld,
            incomplete=unsure or withheld > 0,
        )
        block: Object = {
            "raw": raw,
            "initialRaw": raw,
            "resolution": resolution,
            "coverage": self.coverage(total, len(findings) + extra, handles, patches, unresolved),
            "publicationMinConfidence": 0.8,
        }
        retry = next((v for v in verdicts if v["missingEvidenceKind"] not in (None, "unknown")), None)
        if retry:
            block["rescue"] = {
                "attemptedCandidateId": retry["candidateId"],
                "succeeded": False,
                "output": {"summary": self.text(100, 250), "verdicts": [retry]},
            }
            block["rescueDecision"] = {
                "decision": "attempted",
                "candidateId": retry["candidateId"],
                "gapKind": retry["missingEvidenceKind"],
            }
        else:
            block["rescueDecision"] = {"decision": "no_candidate"}
        block["clusters"] = [[x["candidateId"] for x in fates]]
        return block, shown

    def case(self, index: int) -> tuple[Object, Object]:
        rng = self.rng
        repo, number, total = f"example-org/service-{self.between(1, 12)}", 1000 + index, self.between(1, 30)
        name = f"service-pr-{index:06d}"
        paths = [
            f"{rng.choice(DIRS)}/{rng.choice(STEMS)}_{i}{rng.choice(EXTS)}" for i in range(min(total, 6))
        ]
        failed = rng.random() < 0.01
        count = (
            0 if failed or rng.random() < 0.19 else rng.choices(range(1, 9), [17, 21, 19, 15, 11, 8, 5, 4])[0]
        )
        findings: list[Object] = [
            {
                "path": rng.choice(paths),
                "line": 100 * i + self.between(1, 99),
                "side": "LEFT" if rng.random() < 0.06 else "RIGHT",
                "severity": rng.choices(list(RANK), [4, 30, 48, 18])[0],
                "title": f"step{i}Handler mishandles {self.text(30, 70)}",
                "why": self.text(250, 600),
                "evidence": self.text(250, 600),
                "suggestedFix": self.text(100, 280),
                "confidence": self.between(55, 99) / 100,
                "proofObligations": {key: self.text(70, 220) for key in PROOF},
            }
            for i in range(count)
        ]
        findings.sort(key=lambda f: (RANK[f["severity"]], -f["confidence"]))
        trace: list[Object] = []
        direct = rng.random() < 0.6
        calls = 0 if direct else self.between(2, 8)
        scopes, unresolved = self.reads("discovery", paths, calls, trace)
        first = final = self.coverage(total, calls, sorted(set(scopes)), [], unresolved)
        block: Object | None = None
        shown: list[Object] = []
        labels = []
        if findings:
            block, shown = self.verify(findings, paths, total, trace)
            second, resolution = block["coverage"], block["resolution"]
            final = self.coverage(
                total,
                calls + second["toolCalls"],
                sorted(first["completedEvidenceScopes"] + second["completedEvidenceScopes"]),
                second["completedChangedPatchScopes"],
                unresolved + second["unresolvedEvidence"],
            )
            if resolution["incomplete"]:
                final["sufficient"] = False
                final["limitations"].append("Some candidates stayed open or were held back.")
            for fate in resolution["candidateFates"]:
                check, f = fate["verification"], fate["finding"]
                chance = {"refuted": 0.04, "insufficient": 0.25}.get(check["state"])
                if chance is None:
                    chance = 0.05 + 0.75 * ((check["confidence"] - 0.5) / 0.5) ** 2
                if rng.random() < chance:
                    labels.append(
                        self.label(repo, number, f["title"].split()[0], f["path"], f["side"], f["line"])
                    )
        for i in range(rng.choices(range(4), [35, 35, 20, 10])[0]):
            labels.append(
                self.label(repo, number, f"missed{i}Helper", rng.choice(paths), "RIGHT", self.between(1, 800))
            )
        base, head = self.hex(40), self.hex(40)
        fixture = {
            "id": name,
            "repository": repo,
            "pullNumber": number,
            "title": "fix: " + self.text(25, 60),
            "baseSha": base,
            "headSha": head,
            "bots": ["example-bot[bot]"],
            "labels": labels,
        }
        elapsed, requests = self.between(40000, 600000), self.between(2, 7) if findings else 1
        cost, tokens = round(rng.uniform(0.004, 0.02) + 0.006 * count, 8), self.between(15000, 180000)
        budget = {
            "elapsedMs": elapsed,
            "modelRequests": requests,
            "estimatedInputTokens": tokens,
            "reportedInputTokens": tokens * 9 // 10,
            "outputTokens": tokens // 3,
            "cachedTokens": tokens // 4,
            "reasoningTokens": tokens // 4,
            "costUsd": cost,
            "remainingModelRequests": 15 - requests,
            "remainingWallTimeMs": 840000 - elapsed,
        }
        discovery = {"summary": self.text(150, 450), "findings": findings}
        output = {"summary": self.text(120, 300), "findings": shown} if block else discovery
        scores = {"discoveryScore": score(labels, findings), "score": score(labels, shown)}
        result: Object = {
            "case": name,
            "repository": repo,
            "pullNumber": number,
            "status": "failed" if failed else "completed",
        }
        if failed:
            result.update(error="provider timed out", output=output, discovery=discovery, **scores)
        else:
            result["snapshot"] = {
                "baseSha": base,
                "headSha": head,
                "changedFiles": total,
                "diffBytes": self.between(1500, 120000),
                "harnessFingerprint": self.fingerprint,
            }
            result.update(directDiscovery=direct, discovery=discovery, discoveryCoverage=first)
            if block:
                result["verification"] = block
            result.update(output=output, **scores, coverage=final, toolTrace=trace)
        result.update(budget=budget, elapsedMs=elapsed, costUsd=cost, failed=failed)
        return result, fixture


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", type=int)
    parser.add_argument("seed", type=int)
    parser.add_argument("out")
    parser.add_argument("--labels", metavar="OUT2", help="also write the matching label corpus")
    parser.add_argument("--compact", action="store_true", help="no indentation")
    args = parser.parse_args()
    if args.cases < 1:
        parser.error("CASES must be at least 1")
    maker, render = Maker(args.seed), compact if args.compact else pretty
    gap, corpus, stamp = (
        "" if args.compact else "\n    ",
        f"synthetic-{args.seed}",
        "2026-08-14T00:00:00.000Z",
    )
    fixtures = []
    published: list[Row] = []
    discovered: list[Row] = []
    with tempfile.TemporaryFile() as body:  # the metrics precede the results, so spool the results first
        for index in range(args.cases):
            r, fixture = maker.case(index)
            fixtures.append(fixture)
            for rows, key, review in (
                (published, "score", "output"),
                (discovered, "discoveryScore", "discovery"),
            ):
                rows.append(
                    (
                        r[key]["labels"],
                        r[key]["deterministicTruePositives"],
                        len(r[review]["findings"]),
                        r["costUsd"],
                        r["elapsedMs"],
                        r["failed"],
                    )
                )
            body.write((("," if index else "") + gap + render(r, gap)).encode())
        metrics = aggregate(published)
        top = {
            "schemaVersion": 1,
            "mode": "run",
            "generatedAt": stamp,
            "validation": {
                "passed": True,
                "corpus": corpus,
                "corpusSha256": maker.hex(64),
                "cases": args.cases,
                "labels": metrics["labels"],
                "failures": [],
            },
            "configuration": {
                "model": "example/reviewer",
                "provider": "example",
                "effort": "max",
                "structuredOutputMode": "json_schema",
                "allowDataCollection": False,
                "maxCostUsdPerCase": 0.25,
                "directDiscoveryWhenComplete": True,
                "maxExplorationTurns": 1,
                "minimumConfidence": 0.8,
                "incompleteEvidenceMinimumConfidence": 0.88,
                "harnessFingerprint": maker.fingerprint,
                "completedHarnessFingerprint": maker.fingerprint,
                "fingerprintStable": True,
                "repositoryPolicyMode": "omitted-exact-base-policy-not-loaded",
            },
            "metrics": metrics,
            "discoveryMetrics": aggregate(discovered),
            "results": [],
        }
        text = render(top, "\n")
        with open(args.out, "wb") as out:
            out.write(text[: text.rindex("]")].encode())
            body.seek(0)
            shutil.copyfileobj(body, out, 1 << 20)
            out.write(b"]}\n" if args.compact else b"\n  ]\n}\n")
    if args.labels:
        with open(args.labels, "wb") as out:
            out.write(
                (
                    render(
                        {
                            "schemaVersion": 1,
                            "name": corpus,
                            "frozenAt": stamp,
                            "description": "Synthetic labels for a synthetic run.",
                            "cases": fixtures,
                        },
                        "\n",
                    )
                    + "\n"
                ).encode()
            )


if __name__ == "__main__":
    main()
