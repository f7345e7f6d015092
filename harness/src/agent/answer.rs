//! The two kinds of answer that end a phase.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};
use strum::VariantArray;

use crate::{
    finding::{Finding, Severity},
    model_text::{Findings, ParseError, Verdicts, parse_findings, parse_verdicts},
    verification::{GapKind, Judgement},
};

/// The shape that a phase asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum AnswerFormat {
    /// Discovery's.
    Findings,
    /// Verification's.
    Verdicts,
}

pub(crate) trait Answer: Sized {
    const FORMAT: AnswerFormat;

    fn parse(text: &str) -> Result<Self, ParseError>;

    fn findings(&self) -> &[Finding] {
        &[]
    }
}

impl Answer for Findings {
    const FORMAT: AnswerFormat = AnswerFormat::Findings;

    fn parse(text: &str) -> Result<Self, ParseError> {
        parse_findings(text)
    }

    fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

impl Answer for Verdicts {
    const FORMAT: AnswerFormat = AnswerFormat::Verdicts;

    fn parse(text: &str) -> Result<Self, ParseError> {
        parse_verdicts(text)
    }
}

impl AnswerFormat {
    /// The answer's JSON Schema, in the subset that strict structured output accepts.
    pub fn schema(self) -> &'static Value {
        &self.described().0
    }

    pub(super) fn schema_len(self) -> usize {
        self.described().1
    }

    fn described(self) -> &'static (Value, usize) {
        fn answer(key: &str, entry: Value) -> (Value, usize) {
            let schema = object(&["summary"], json!({key: {"type": "array", "items": entry}}));
            let len = super::history::json_len(&schema);
            (schema, len)
        }
        static FINDINGS: LazyLock<(Value, usize)> = LazyLock::new(|| answer("findings", finding()));
        static VERDICTS: LazyLock<(Value, usize)> = LazyLock::new(|| answer("verdicts", verdict()));
        match self {
            Self::Findings => &FINDINGS,
            Self::Verdicts => &VERDICTS,
        }
    }
}

fn finding() -> Value {
    let claims = [
        "trigger",
        "changedBehavior",
        "executionPath",
        "observableFailure",
        "falsifier",
        "unresolvedFact",
    ];
    let typed = json!({
        "line": {"type": "integer"},
        "side": {"type": "string", "enum": ["LEFT", "RIGHT"]},
        "severity": {"type": "string", "enum": Severity::VARIANTS},
        "confidence": {"type": "number"},
        "proofObligations": object(&claims, json!({})),
    });
    object(&["path", "title", "why", "evidence", "suggestedFix"], typed)
}

fn verdict() -> Value {
    let gaps: Vec<_> = GapKind::VARIANTS.iter().map(Some).chain([None]).collect();
    let typed = json!({
        "verdict": {"type": "string", "enum": Judgement::VARIANTS},
        "line": {"type": "integer"},
        "side": {"type": "string", "enum": ["LEFT", "RIGHT"]},
        "confidence": {"type": "number"},
        "evidenceComplete": {"type": "boolean"},
        "evidenceScopes": {"type": "array", "items": {"type": "string"}},
        "missingEvidenceKind": {"type": ["string", "null"], "enum": gaps},
    });
    object(&["candidateId", "path", "rationale", "evidence", "missingEvidence"], typed)
}

/// An object that has exactly the string members `texts` and the members of `typed`.
fn object(texts: &[&str], typed: Value) -> Value {
    let mut properties: Map<_, _> =
        texts.iter().map(|&key| (key.to_owned(), json!({"type": "string"}))).collect();
    properties.extend(typed.as_object().cloned().unwrap_or_default());
    let required: Vec<_> = properties.keys().collect();
    json!({
        "type": "object",
        "required": required,
        "properties": properties,
        "additionalProperties": false,
    })
}
