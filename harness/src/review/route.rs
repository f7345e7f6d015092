//! Fetches the evidence that an undecided verdict asks for, without a model.

use std::{cmp::Reverse, rc::Rc, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use super::{
    leads::identifiers,
    tools::matches_in,
    verifier_state::{RescueAttempt, VerifierState},
};
use crate::{
    agent::{PhaseName, Port, ToolCall},
    evidence::Tool,
    finding::ProposedFinding,
    verification::GapKind,
};

const MOST_QUERIES: usize = 3;
const MOST_READS: usize = 6;
const BUSY_NAMES: [&str; 9] =
    ["view", "store", "thread", "message", "hydrate", "load", "adapter", "provider", "runtime"];

/// Makes the calls for one candidate, and keeps them in its route.
pub(super) async fn follow(
    port: &Port,
    phase: &PhaseName,
    state: &mut VerifierState,
    attempt: &mut RescueAttempt,
) {
    let finding = &state.record.candidates[attempt.candidate.index()];
    let target = target(finding, attempt.first.missing_evidence.as_str());
    let mut call = async |tool, arguments| {
        let call = Rc::new(ToolCall::new(tool, arguments));
        let result = state.toolbox.run(port, phase, &call).await;
        attempt.route.push((call, result.clone()));
        result
    };

    let queries = queries(&target);
    if let (GapKind::DependencyContract, Some(query)) = (attempt.gap, queries.first())
        && let Some(package) = package(&target)
    {
        call(Tool::DependencySource, json!({"package": package, "query": query, "limit": 20}))
            .await;
        return;
    }
    let mut found = Vec::new();
    for search in searches(&queries, &finding.path, attempt.gap) {
        let matches = matches_in(&*call(Tool::SearchCode, search).await);
        found.extend(ranked(matches, &target, &finding.path));
    }
    for (path, line) in found.into_iter().unique_by(|(path, _)| path.clone()).take(MOST_READS) {
        let start = line.saturating_sub(120).max(1);
        let range = json!({"path": path, "ref": "head", "start_line": start, "end_line": start.saturating_add(240)});
        call(Tool::ReadFile, range).await;
    }
}

/// The text that says what is missing.
fn target(finding: &ProposedFinding, missing: &str) -> String {
    let open = finding.proof_obligations.iter().flat_map(|p| [&*p.unresolved_fact, &p.falsifier]);
    let parts = [missing].into_iter().chain(open).chain([finding.untagged_title()]);
    parts.filter(|part| !part.is_empty()).join("\n")
}

/// The words of `target` that look like code, those in backticks first.
fn queries(target: &str) -> Vec<&str> {
    let quoted = target.split('`').skip(1).tuples().map(|(inside, _)| inside);
    let is_code = |word: &&str| {
        let has_hump = |(a, b): (u8, u8)| !a.is_ascii_uppercase() && b.is_ascii_uppercase();
        (3..=80).contains(&word.len())
            && (word.contains(['_', '$']) || word.bytes().tuple_windows().any(has_hump))
    };
    quoted
        .chain([target])
        .flat_map(identifiers)
        .filter(is_code)
        .unique()
        .take(MOST_QUERIES)
        .collect()
}

fn package(target: &str) -> Option<String> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"(@[a-z0-9_.-]+/[a-z0-9_.-]+)", r"(?-u:\b)([a-z][a-z0-9_.-]+)\s+v?[0-9]+\.[0-9]+"]
            .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let target = target.to_ascii_lowercase();
    PATTERNS.iter().find_map(|pattern| Some(pattern.captures(&target)?[1].to_owned()))
}

/// Each query near the candidate, and then everywhere if the gap may lie anywhere.
fn searches(queries: &[&str], path: &str, gap: GapKind) -> Vec<Value> {
    let folder = path.rsplit_once('/').map_or(path, |(folder, _)| folder);
    let near = queries.iter().map(|q| json!({"query": q, "path_prefix": folder, "limit": 20}));
    let is_wide = !matches!(gap, GapKind::DependencyContract | GapKind::ToolFailure);
    let far = queries.iter().filter(|_| is_wide).map(|q| json!({"query": q, "limit": 20}));
    near.chain(far).collect()
}

/// One search's paths, the most promising first.
fn ranked(matches: Vec<(String, u64)>, target: &str, own: &str) -> Vec<(String, u64)> {
    let target = target.to_lowercase();
    let words = target.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    let words = words.map(|word| word.trim_start_matches(|c: char| !c.is_ascii_lowercase()));
    let words = words.filter(|word| word.len() >= 4).unique().collect_vec();
    let score = |path: &str| {
        let lower = path.to_lowercase();
        let is_test = lower.split('/').any(|s| matches!(s, "test" | "tests" | "spec" | "specs"))
            || lower.contains(".test.")
            || lower.contains(".spec.");
        3 * words.iter().filter(|word| lower.contains(**word)).count() as i64
            + 2 * i64::from(BUSY_NAMES.iter().any(|name| lower.contains(name)))
            + 2 * i64::from(path == own)
            - 4 * i64::from(is_test)
    };
    (matches.into_iter())
        .filter(|(path, _)| !path.starts_with('/') && !path.split('/').any(|part| part == ".."))
        .unique_by(|(path, _)| path.clone())
        .sorted_by_cached_key(|(path, _)| (Reverse(score(path)), path.clone()))
        .collect()
}
