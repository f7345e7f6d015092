//! SARIF 2.1, which analysers and some reviewers write. Each run is one tool's review.

use std::{collections::BTreeMap, sync::Arc};

use percent_encoding::percent_decode_str;
use retrial_harness::finding::{Confidence, Grade, Priority};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    InputError,
    files::{Blocks, Source},
    json::{self, Outline},
    model::{Case, Comment, Finding, Findings, Review, ReviewStatus},
    reading::{Batch, Detector, Emit, Holds, ReadCases, ReadOptions, Reader},
    table::cell,
};

pub(crate) const READER: Reader = Reader {
    holds: Holds::CasesOfItsOwn,
    read_cases: ReadCases::EachFile(read),
    ..Reader::new("sarif", "SARIF", Detector::JsonKeys(detect))
};

#[derive(Deserialize)]
struct Log {
    version: String,
    runs: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    tool: RunTool,
    /// Absent where the tool did not get as far as looking.
    results: Option<Vec<RunResult>>,
    #[serde(default)]
    invocations: Vec<Invocation>,
    #[serde(default)]
    properties: Value,
}

#[derive(Deserialize)]
struct RunTool {
    driver: Driver,
}

#[derive(Deserialize)]
struct Driver {
    name: String,
    #[serde(default)]
    rules: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    execution_successful: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RunResult {
    kind: Option<String>,
    level: Option<String>,
    rule_id: Option<String>,
    baseline_state: Option<String>,
    message: BTreeMap<String, Value>,
    locations: Vec<Value>,
    partial_fingerprints: BTreeMap<String, String>,
    properties: Value,
}

fn detect(outline: &Outline) -> bool {
    let run = outline.member("runs").first();
    run.member("tool").has("driver") || outline.has("version") && run.has("results")
}

fn read(blocks: &Blocks, _: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    let source = Source::load(blocks)?;
    let log: Log = json::document(&source.name, source.bytes())?;
    if !log.version.starts_with("2.1") {
        let message = format!("this is SARIF {}; write it as version 2.1.0", log.version);
        return Err(InputError::new(&source.name, message));
    }
    let file_stem = source.path.file_stem().unwrap_or_default().to_string_lossy();
    let synthetic = log.runs.iter().any(|run| run.properties["synthetic"] == true);
    let mut cases = BTreeMap::<String, Vec<Review>>::new();
    for run in log.runs {
        for (case, review) in reviews(run, &file_stem) {
            cases.entry(case).or_default().push(review);
        }
    }
    let origin = Arc::new(READER.origin(&source.name).of_posted_findings(synthetic));
    let case =
        |(id, reviews): (_, Vec<_>)| Case { id, origin: Arc::clone(&origin), body: reviews.into() };
    emit(Batch { cases: cases.into_iter().map(case).collect(), ..Batch::default() });
    Ok(())
}

/// A result may name its case, as those of `retrial findings` do. The others are of the file's.
fn reviews(run: Run, case_of_file: &str) -> Vec<(String, Review)> {
    let reviewer = Some(run.tool.driver.name.clone());
    let Some(results) = run.results else {
        let findings = Findings::Missing { reason: "its run has no `results`".into() };
        return vec![(case_of_file.into(), Review { reviewer, findings, ..Review::default() })];
    };
    let mut by_case = BTreeMap::<&str, Vec<Finding>>::new();
    for result in results.iter().filter(|result| result.is_finding()) {
        let case = result.properties["case"].as_str().unwrap_or(case_of_file);
        by_case.entry(case).or_default().push(result.finding(&run.tool.driver));
    }
    if by_case.is_empty() {
        by_case.insert(case_of_file, Vec::new());
    }
    let has_failed = run.invocations.iter().any(|it| it.execution_successful == Some(false));
    let review = |findings| Review {
        reviewer: reviewer.clone(),
        status: if has_failed { ReviewStatus::Partial } else { ReviewStatus::Complete },
        findings: Findings::Listed(findings),
        ..Review::default()
    };
    by_case.into_iter().map(|(case, findings)| (case.to_owned(), review(findings))).collect()
}

impl RunResult {
    /// A log may also list the checks that passed, and what is no longer found.
    fn is_finding(&self) -> bool {
        !matches!(self.kind.as_deref(), Some("pass" | "notApplicable" | "informational"))
            && self.baseline_state.as_deref() != Some("absent")
    }

    fn finding(&self, driver: &Driver) -> Finding {
        let written = ["text", "markdown"].iter().find_map(|key| self.message.get(*key)?.as_str());
        let text = unescaped(written.or(self.rule_id.as_deref()).unwrap_or_default());
        let (title, body) = text.trim().split_once('\n').unwrap_or((&text, ""));
        let place = self.locations.first().map_or(&Value::Null, |it| &it["physicalLocation"]);
        let comment = Comment {
            title: title.trim().to_owned(),
            body: body.trim().to_owned(),
            path: place["artifactLocation"]["uri"].as_str().map(path_of),
            line: cell::first_line(&place["region"]["startLine"].to_string()),
            ..Comment::default()
        };
        let confidence = self.properties["confidence"].as_f64().and_then(Confidence::new);
        let mut finding = Finding::posted(comment, self.grade(driver), confidence);
        finding.label = self.properties["label"].as_bool();
        if let Some(id) = self.partial_fingerprints.get("retrial/v1") {
            finding.id.clone_from(id);
        }
        finding
    }

    fn grade(&self, driver: &Driver) -> Option<Grade> {
        if let Some(priority) = self.properties.get("priority") {
            return Grade::parse(priority.as_str()?);
        }
        let of_rule = || {
            let id = self.rule_id.as_deref()?;
            let rule = driver.rules.iter().find(|rule| rule["id"] == id)?;
            rule["defaultConfiguration"]["level"].as_str()
        };
        let priority = match self.level.as_deref().or_else(of_rule).unwrap_or("warning") {
            "error" => Priority::P1,
            "warning" => Priority::P2,
            "note" => Priority::P3,
            _ => return None,
        };
        Some(Grade::Priority(priority))
    }
}

fn unescaped(message: &str) -> String {
    let escapes = [("{{", "{"), ("}}", "}"), (r"\[", "["), (r"\]", "]"), (r"\\", r"\")];
    escapes.iter().fold(message.to_owned(), |text, (escape, plain)| text.replace(escape, plain))
}

fn path_of(uri: &str) -> String {
    percent_decode_str(uri.strip_prefix("file://").unwrap_or(uri)).decode_utf8_lossy().into_owned()
}
