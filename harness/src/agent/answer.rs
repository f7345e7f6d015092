//! The two kinds of answer that end a phase.

use std::sync::LazyLock;

use itertools::Itertools;
use serde_json::json;
use strum::VariantArray;

use crate::{
    finding::{ProposedFinding, Severity},
    model_text::{ParseError, ParsedFindings, ParsedVerdicts, parse_findings, parse_verdicts},
    verification::{GapKind, Judgement},
};

/// The shape that a phase asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum AnswerFormat {
    /// Discovery's.
    Findings,
    /// Discovery's in Gaston and in version 1 recordings, with no way to decline a review.
    #[strum(to_string = "findings")]
    FindingsV1,
    /// Verification's.
    Verdicts,
}

pub(crate) trait PhaseAnswer: Sized {
    fn parse(text: &str) -> Result<Self, ParseError>;

    fn findings(&self) -> &[ProposedFinding] {
        &[]
    }
}

impl PhaseAnswer for ParsedFindings {
    fn parse(text: &str) -> Result<Self, ParseError> {
        parse_findings(text)
    }

    fn findings(&self) -> &[ProposedFinding] {
        &self.findings
    }
}

impl PhaseAnswer for ParsedVerdicts {
    fn parse(text: &str) -> Result<Self, ParseError> {
        parse_verdicts(text)
    }
}

impl AnswerFormat {
    /// The answer's JSON Schema, in the subset that strict structured output accepts.
    ///
    /// It is text because order matters: a model writes the members as they are listed, and must
    /// come to its reasons before its verdict and its confidence.
    pub fn schema(self) -> &'static str {
        fn answer(key: &str, entry: &str, more: &[(&str, &str)]) -> String {
            object(&[&[(key, array(entry).as_str()), ("summary", TEXT)], more].concat())
        }
        static FINDINGS: LazyLock<String> =
            LazyLock::new(|| answer("findings", &finding(), &[("couldNotReview", BOOLEAN)]));
        static FINDINGS_V1: LazyLock<String> =
            LazyLock::new(|| answer("findings", &finding(), &[]));
        static VERDICTS: LazyLock<String> = LazyLock::new(|| answer("verdicts", &verdict(), &[]));
        match self {
            Self::Findings => &FINDINGS,
            Self::FindingsV1 => &FINDINGS_V1,
            Self::Verdicts => &VERDICTS,
        }
    }
}

const TEXT: &str = r#"{"type":"string"}"#;
const INTEGER: &str = r#"{"type":"integer"}"#;
const NUMBER: &str = r#"{"type":"number"}"#;
const BOOLEAN: &str = r#"{"type":"boolean"}"#;
const SIDE: &str = r#"{"type":"string","enum":["LEFT","RIGHT"]}"#;

fn finding() -> String {
    let claims = [
        "trigger",
        "changedBehavior",
        "executionPath",
        "observableFailure",
        "falsifier",
        "unresolvedFact",
    ];
    object(&[
        ("path", TEXT),
        ("line", INTEGER),
        ("side", SIDE),
        ("title", TEXT),
        ("why", TEXT),
        ("evidence", TEXT),
        ("proofObligations", &object(&claims.map(|claim| (claim, TEXT)))),
        ("suggestedFix", TEXT),
        ("severity", &json!({"type": "string", "enum": Severity::VARIANTS}).to_string()),
        ("confidence", NUMBER),
    ])
}

fn verdict() -> String {
    let gaps = GapKind::VARIANTS.iter().map(Some).chain([None]).collect_vec();
    object(&[
        ("candidateId", TEXT),
        ("path", TEXT),
        ("line", INTEGER),
        ("side", SIDE),
        ("rationale", TEXT),
        ("evidence", TEXT),
        ("evidenceScopes", &array(TEXT)),
        ("evidenceComplete", BOOLEAN),
        ("verdict", &json!({"type": "string", "enum": Judgement::VARIANTS}).to_string()),
        ("missingEvidenceKind", &json!({"type": ["string", "null"], "enum": gaps}).to_string()),
        ("missingEvidence", TEXT),
        ("confidence", NUMBER),
    ])
}

fn array(items: &str) -> String {
    format!(r#"{{"type":"array","items":{items}}}"#)
}

/// An object that has exactly these members.
fn object(members: &[(&str, &str)]) -> String {
    let properties = members.iter().map(|(key, schema)| format!(r#""{key}":{schema}"#)).join(",");
    let required = json!(members.iter().map(|(key, _)| key).collect_vec());
    let closed = format!(r#""required":{required},"additionalProperties":false"#);
    format!(r#"{{"type":"object","properties":{{{properties}}},{closed}}}"#)
}
