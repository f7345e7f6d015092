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
    driver: Component,
    #[serde(default)]
    extensions: Vec<Component>,
}

#[derive(Deserialize)]
struct Component {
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
    rule_index: Option<i64>,
    rule: Value,
    baseline_state: Option<String>,
    suppressions: Option<Vec<Value>>,
    message: BTreeMap<String, Value>,
    locations: Vec<Value>,
    partial_fingerprints: BTreeMap<String, String>,
    properties: Value,
}

fn detect(outline: &Outline) -> bool {
    let run = outline.member("runs").first();
    run.member("tool").has("driver") || outline.has("version") && run.has("results")
}

fn read(blocks: &Blocks, options: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    let source = Source::load(blocks)?;
    let log: Log = json::document(&source.name, source.bytes())?;
    if !log.version.starts_with("2.1") {
        let message = format!("this is SARIF {}; write it as version 2.1.0", log.version);
        return Err(InputError::new(&source.name, message));
    }
    let file_stem = source.path.file_stem().unwrap_or_default().to_string_lossy();
    let synthetic = log.runs.iter().any(|run| run.properties["synthetic"] == true);
    let mut cases = BTreeMap::<String, Vec<Review>>::new();
    let is_chosen = |run: &Run| {
        options.reviewer.as_ref().is_none_or(|name| run.tool.driver.name.eq_ignore_ascii_case(name))
    };
    for run in log.runs.into_iter().filter(is_chosen) {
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
        by_case.entry(case).or_default().push(result.finding(&run.tool));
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
    /// A log may also list the checks that passed, what is no longer found and what was waived.
    fn is_finding(&self) -> bool {
        let is_accepted = |it: &Value| it["status"].is_null() || it["status"] == "accepted";
        !matches!(self.kind.as_deref(), Some("pass" | "notApplicable" | "informational"))
            && self.baseline_state.as_deref() != Some("absent")
            && !self.suppressions.iter().flatten().any(is_accepted)
    }

    fn finding(&self, tool: &RunTool) -> Finding {
        let written = ["text", "markdown"].iter().find_map(|key| self.message.get(*key)?.as_str());
        let mut text = written.or(self.rule_id.as_deref()).unwrap_or_default().to_owned();
        let arguments = self.message.get("arguments").and_then(Value::as_array);
        for (number, argument) in arguments.into_iter().flatten().enumerate() {
            text = text.replace(&format!("{{{number}}}"), argument.as_str().unwrap_or_default());
        }
        let text = unescaped(&text);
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
        let mut finding = Finding::posted(comment, self.grade(tool), confidence);
        finding.label = self.properties["label"].as_bool();
        if let Some(id) = self.partial_fingerprints.get("retrial/v1") {
            finding.id.clone_from(id);
        }
        finding
    }

    /// The rule that it names by id or by position.
    fn rule<'a>(&self, tool: &'a RunTool) -> Option<&'a Value> {
        let id = self.rule_id.as_deref().or(self.rule["id"].as_str());
        let mut all = [&tool.driver].into_iter().chain(&tool.extensions).flat_map(|it| &it.rules);
        id.and_then(|id| all.find(|rule| rule["id"] == id)).or_else(|| {
            let component = match self.rule["toolComponent"]["index"].as_u64() {
                Some(index) => tool.extensions.get(usize::try_from(index).ok()?)?,
                None => &tool.driver,
            };
            component.rules.get(usize::try_from(self.rule_position()?).ok()?)
        })
    }

    fn rule_position(&self) -> Option<i64> {
        self.rule_index.or(self.rule["index"].as_i64()).filter(|&index| index >= 0)
    }

    fn grade(&self, tool: &RunTool) -> Option<Grade> {
        // `retrial findings` writes null for a finding that has no priority.
        match self.properties.get("priority") {
            Some(Value::Null) => return None,
            Some(Value::String(word)) if Grade::parse(word).is_some() => return Grade::parse(word),
            _ => {}
        }
        let level = match (self.level.as_deref(), self.rule(tool)) {
            (Some(level), _) => level,
            (None, Some(rule)) => {
                rule["defaultConfiguration"]["level"].as_str().unwrap_or("warning")
            }
            // Its level is that of a rule that the log does not hold.
            (None, None) if self.rule_position().is_some() => return None,
            (None, None) => "warning",
        };
        let priority = match level {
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
