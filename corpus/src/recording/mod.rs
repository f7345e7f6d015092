//! Recordings of whole reviews: JSON Lines, with a header and then one line for each event.

mod cases;
mod tape;
mod writer;

use std::sync::Arc;

use retrial_harness::{
    agent::{Billing, PhaseName, Provider, RequestKind, Response, Signature, Spent, Stop},
    evidence::ToolResult,
    policy::{IgnoredPaths, Policy, Setting, Settings},
    review::{Assignment, Discovery, Ending, Loss, Protocol},
    verification::ReviewRecord,
};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::Error};

pub use self::{
    cases::{PullRequest, read_pull_requests},
    tape::Tape,
    writer::Writer,
};
use crate::{
    Body, Case, Format, InputError, Origin, Recorded, RecordedFate, RunIdentity, Usage,
    inputs::{Batch, Emit, Source},
    json::{self, Outline},
};

/// The first key of a recording, whose value is the format's version.
const MARK: &str = "retrial_recording";
const VERSION: u32 = 2;

/// A whole review, from its first request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recording {
    /// What was reviewed, and how.
    #[serde(deserialize_with = "upgraded_header")]
    pub header: Header,
    /// Every provider attempt, in order.
    pub attempts: Vec<Attempt>,
    /// The attempts that a retry took back. They were paid for, and are no part of the review.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub abandoned: Vec<Attempt>,
    /// Every executed tool call, in order.
    pub tools: Vec<ToolRun>,
    /// How it ended, unless it was interrupted.
    pub end: Option<End>,
}

/// What is known before the first request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Header {
    /// The name that reports and labels use.
    pub case: String,
    /// The pull request. Its recordings, in order of `started_at`, form a loop.
    pub pull_request: Option<String>,
    /// The commit that the diff starts from.
    pub base: String,
    /// The commit that was reviewed.
    pub head: String,
    /// When the run began, in milliseconds since 1970.
    pub started_at: u64,
    /// The endpoint's host. It is never contacted on a recording's word.
    pub host: String,
    /// The model, and the dialect it was asked in.
    pub provider: Provider,
    /// The fingerprint of the prompts.
    pub prompts: String,
    /// Whether a script played the model.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub synthetic: bool,
    /// Every setting.
    #[serde(deserialize_with = "checked_policy")]
    pub policy: Policy,
    /// The patches and all else that the review was given.
    pub assignment: Assignment,
}

fn upgraded_header<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Header, D::Error> {
    Header::deserialize(deserializer).map(Header::upgraded)
}

impl Header {
    fn upgraded(mut self) -> Self {
        if self.assignment.protocol == Protocol::V1 {
            upgrade_version_1(&mut self.policy);
        }
        self
    }
}

/// Gives the keys that version 1 lacks the values that its reviews ran under.
pub(crate) fn upgrade_version_1(policy: &mut Policy) {
    policy.verification.strict = false;
    policy.review.ignore = IgnoredPaths::NONE;
}

/// A policy's types admit values that its keys do not, and the rules rely on the keys' ranges.
fn checked_policy<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Policy, D::Error> {
    let policy = Policy::deserialize(deserializer)?;
    for setting in &Settings::between(&Policy::default(), &policy) {
        Setting::new(setting.key(), setting.value().clone()).map_err(D::Error::custom)?;
    }
    Ok(policy)
}

/// One provider attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Attempt {
    /// The phase that made it.
    pub phase: PhaseName,
    /// What it was for.
    pub kind: RequestKind,
    /// The hash of all that the model saw.
    pub digest: String,
    /// The size of the body that was sent.
    pub request_bytes: usize,
    /// The most tokens that the model could write.
    pub output_limit: u64,
    /// The pause before it, if it was a retry.
    pub waited_ms: u64,
    /// How long it took.
    pub elapsed_ms: u64,
    /// What came back.
    pub response: Response,
    /// What it showed the model that the phase's earlier attempts had not.
    pub news: String,
}

/// One executed tool call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolRun {
    /// The phase that made it.
    pub phase: PhaseName,
    /// The tool and its arguments.
    pub signature: Signature,
    /// How long it took.
    pub elapsed_ms: u64,
    /// Its result, before handles replace its scopes.
    pub result: Arc<ToolResult>,
}

/// How the live run ended, which a replay under the same settings must repeat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct End {
    /// What stopped it short, if anything did.
    pub stop: Option<Stop>,
    /// What it published.
    pub outcome: Recorded,
    /// Its candidates, for a later run to verify again.
    pub discovery: Option<Discovery>,
    /// What the models produced, for a version whose prompts differ from the recorded ones.
    pub review: Option<ReviewRecord>,
    /// What it lost without failing.
    #[serde(default)]
    pub losses: Vec<Loss>,
    /// What it spent.
    #[serde(default)]
    pub usage: Usage,
}

/// Any line after the header.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Line {
    /// A provider attempt.
    Attempt(Attempt),
    /// An executed tool call.
    Tool(ToolRun),
    /// How the review ended.
    End(Box<End>),
    /// A review that had failed goes on, and a phase is taken up from an earlier point.
    Retry {
        /// The phase.
        phase: PhaseName,
        /// How many of its attempts still stand.
        kept_attempts: usize,
    },
    /// Settings that a resumed run added to the header's.
    Settings(Settings),
}

impl Attempt {
    /// The time that it takes off the review's clock.
    pub fn took_ms(&self) -> u64 {
        self.waited_ms.saturating_add(self.elapsed_ms)
    }
}

impl From<&Spent> for Usage {
    fn from(spent: &Spent) -> Self {
        Self {
            model_requests: Some(spent.model_requests),
            tool_calls: Some(spent.tool_calls),
            input_tokens: spent.input_tokens_complete().then_some(spent.input_tokens),
            output_tokens: spent.output_tokens_complete().then_some(spent.output_tokens),
            cost_usd: spent.cost_complete().then(|| spent.cost_usd()),
        }
    }
}

impl End {
    /// Whether two runs stopped, found and published the same.
    pub fn agrees_with(&self, other: &Self) -> bool {
        // Version 1 holds no more of discovery than this.
        let [ours, theirs] = [self, other]
            .map(|end| end.discovery.as_ref().map(|all| (&all.candidates, &all.coverage)));
        self.stop == other.stop && self.outcome == other.outcome && ours == theirs
    }

    /// The last line of a review that ended so.
    pub fn new(ending: &Ending, spent: &Spent) -> Self {
        let outcome = ending.review.as_ref().map(|review| {
            let published = review.publication.published.iter().map(|&id| {
                let candidate = review.verified.candidate(id);
                format!("{}:{}:{}", candidate.path, candidate.line, candidate.title)
            });
            let fates = review.verified.candidates.iter().zip(&review.publication.reasons);
            let fates =
                fates.map(|(c, &publication)| RecordedFate { verification: c.reason, publication });
            Recorded { published: Some(published.collect()), fates: Some(fates.collect()) }
        });
        Self {
            stop: ending.review.as_ref().err().cloned(),
            outcome: outcome.unwrap_or_default(),
            discovery: ending.discovery.clone(),
            review: ending.review.as_ref().ok().map(|review| review.record.clone()),
            losses: ending.losses.clone(),
            usage: spent.into(),
        }
    }
}

impl Recording {
    /// Reads uncompressed lines. A last line that was cut off mid-write is left out.
    fn parse(file: &str, bytes: &[u8]) -> Result<Self, InputError> {
        #[derive(Deserialize)]
        struct Version {
            retrial_recording: u32,
        }
        let at = |number: usize, error: InputError| {
            let path = error.place.as_ref().map(|path| format!(", {path}")).unwrap_or_default();
            error.at(format!("line {number}{path}"))
        };
        let ends = memchr::memchr_iter(b'\n', bytes).map(|end| end + 1).chain([bytes.len()]);
        let lines = ends.scan(0, |start, end| Some(&bytes[std::mem::replace(start, end)..end]));
        let mut lines = (1..).zip(lines).filter(|(_, line)| !line.trim_ascii().is_empty());
        let (number, first) = lines.next().unwrap_or((1, b""));
        let bad_header = |malformed: json::Malformed| at(number, malformed.within(file, ""));
        let version = json::value::<Version>(first).map_err(bad_header)?.retrial_recording;
        if !(1..=VERSION).contains(&version) {
            let message = format!("this recording has format version {version}; upgrade retrial");
            return Err(InputError::new(file, message));
        }

        let header = json::value::<Header>(first).map_err(bad_header)?.upgraded();
        let mut recording = Self { header, ..Self::default() };
        for (number, line) in lines {
            let parsed = json::value(line);
            let is_cut = parsed.is_err() && !line.ends_with(b"\n");
            if recording.end.is_some() && !is_cut && !matches!(parsed, Ok(Line::Retry { .. })) {
                let message = "the review has already ended; keep each recording in its own file";
                return Err(at(number, InputError::new(file, message)));
            }
            match parsed {
                Ok(line) => recording.push(line),
                Err(_) if is_cut => {}
                Err(malformed) => return Err(at(number, malformed.within(file, ""))),
            }
        }
        Ok(recording)
    }

    /// Adds what a line says.
    pub fn push(&mut self, line: Line) {
        match line {
            Line::Attempt(attempt) => self.attempts.push(attempt),
            Line::Tool(run) => self.tools.push(run),
            Line::End(end) => self.end = Some(*end),
            Line::Retry { phase, kept_attempts } => {
                let mut seen = 0;
                let is_taken_back = |attempt: &mut Attempt| {
                    seen += usize::from(attempt.phase == phase);
                    attempt.phase == phase && seen > kept_attempts
                };
                self.abandoned.extend(self.attempts.extract_if(.., is_taken_back));
                self.end = None;
            }
            Line::Settings(settings) => {
                self.header.policy = self.header.policy.clone().with(&settings)
            }
        }
    }

    /// What the attempts that stand have used, as `policy` counts it.
    pub fn spent(&self, policy: &Policy) -> Spent {
        let billing = Billing::new(policy);
        self.attempts.iter().map(|attempt| billing.bill(&attempt.response)).collect()
    }
}

pub(crate) fn detect(outline: &Outline) -> Option<Format> {
    outline.has(MARK).then_some(Format::Recording)
}

pub(crate) fn read(source: &Source, emit: Emit) -> Result<(), InputError> {
    let recording = Recording::parse(&source.name, source.bytes())?;
    let Header { case, provider, prompts, synthetic, policy, .. } = &recording.header;
    let origin = Origin {
        synthetic: *synthetic,
        settings: Settings::between(&Policy::default(), policy),
        run: RunIdentity {
            model: Some(provider.model.clone()),
            corpus_sha256: None,
            harness_fingerprint: Some(prompts.clone()),
        },
        ..Origin::new(&source.name, Format::Recording)
    };
    let (id, origin) = (case.clone(), Arc::new(origin));
    let case = Case { id, origin, body: Body::Recording(Box::new(recording)) };
    emit(Batch { cases: vec![case], bytes: source.bytes().len(), ..Batch::default() });
    Ok(())
}
