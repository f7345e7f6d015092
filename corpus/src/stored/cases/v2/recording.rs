//! A whole review, from its first request.

use std::{collections::BTreeMap, sync::Arc};

use retrial_harness::{
    agent::{self, PhaseName, Signature},
    finding::{CandidateId, Fingerprint},
    heads,
    policy::Settings,
    review,
};

use super::{
    agent::{Failure, Response, Stop, ToolResult},
    assignment::{Assignment, Discovery, Provider},
    policy::{self, Policy},
    review::{Recorded, ReviewRecord, Usage},
    verification::VerificationReason,
};
use crate::{
    model::recording,
    stored::conversion::{Stored, stored},
};

stored! {
    /// A whole review, from its first request.
    struct Recording for recording::Recording {
        /// What was reviewed, and how.
        "header" => header: Header,
        /// Every provider attempt, in order.
        "attempts" => attempts: Vec<Attempt>,
        /// The attempts that a retry took back. They were paid for, and are no part of the review.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        "abandoned" => abandoned: Vec<Attempt>,
        /// Every executed tool call, in order.
        "tools" => tools: Vec<ToolRun>,
        /// How it ended, unless it was interrupted.
        "end" => end: Option<End>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        "delivery" => delivery: Option<Delivery>,
    }

    /// What the pull request held when the review was delivered to it.
    struct Delivery for heads::EarlierFindings {
        /// The findings that were open, with the head that first had each.
        "open" => open: BTreeMap<Fingerprint, String>,
        /// Those that a person had resolved.
        "resolved" => resolved: Vec<Fingerprint>,
        /// Those that had no thread, and that this review no longer found.
        "lapsed" => lapsed: Vec<Fingerprint>,
        /// Whether some could not be loaded.
        "incomplete" => is_incomplete: bool,
    }

    /// What is known before the first request.
    struct Header for recording::RecordingHeader {
        /// The name that reports and labels use.
        "case" => case: String,
        /// The pull request. Its recordings, in order of `started_at`, form a loop.
        "pull_request" => pull_request: Option<String>,
        /// The commit that the diff starts from.
        "base" => base: String,
        /// The commit that was reviewed.
        "head" => head: String,
        /// When the run began, in milliseconds since 1970.
        "started_at" => started_at: u64,
        /// The endpoint's host. It is never contacted on a recording's word.
        "host" => host: String,
        /// The model, and the dialect it was asked in.
        "provider" => provider: Provider,
        /// The fingerprint of the prompts.
        "prompts" => prompts: String,
        /// Whether a script played the model.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        "synthetic" => synthetic: bool,
        #[serde(deserialize_with = "policy::checked")]
        "policy" => policy: Policy,
        /// The patches and all else that the review was given.
        "assignment" => assignment: Assignment,
    }

    /// Any line after the header.
    enum Line for recording::RecordingLine {
        /// A provider attempt.
        "attempt" => Attempt(value: Attempt),
        /// An executed tool call.
        "tool" => Tool(value: ToolRun),
        /// How the review ended.
        "end" => End(value: Box<End>),
        /// A review that had failed goes on, and a phase is taken up from an earlier point.
        "retry" => Retry {
            "phase" => phase: PhaseName,
            /// How many of its attempts still stand.
            "kept_attempts" => kept_attempts: usize,
        },
        /// Settings that a resumed run added to the header's.
        "settings" => Settings(value: Settings),
        "delivery" => Delivery(value: Delivery),
    }

    /// One provider attempt.
    struct Attempt for recording::Attempt {
        /// The phase that made it.
        "phase" => phase: PhaseName,
        /// What it was for.
        "kind" => kind: RequestKind,
        /// The hash of all that the model saw.
        "digest" => digest: String,
        /// The size of the body that was sent.
        "request_bytes" => request_bytes: usize,
        /// The most tokens that the model could write.
        "output_limit" => output_limit: u64,
        /// The pause before it, if it was a retry.
        "waited_ms" => waited_ms: u64,
        /// How long it took.
        "elapsed_ms" => elapsed_ms: u64,
        /// What came back.
        "response" => response: Response,
        /// What it showed the model that the phase's earlier attempts had not.
        "news" => news: String,
    }

    /// One executed tool call.
    struct ToolRun for recording::ToolRun {
        /// The phase that made it.
        "phase" => phase: PhaseName,
        /// The tool and its arguments.
        "signature" => signature: Signature,
        /// How long it took.
        "elapsed_ms" => elapsed_ms: u64,
        /// Its result, before handles replace its scopes.
        "result" => result: Arc<ToolResult>,
    }

    /// How the live run ended, which a replay under the same settings must repeat.
    struct End for recording::RecordingEnd {
        /// What stopped it short, if anything did.
        "stop" => stop: Option<Stop>,
        /// The phase that it stopped in. Without this, that is the phase of the last attempt.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        "stopped_in" => stopped_in: Option<PhaseName>,
        #[serde(default, skip_serializing_if = "Adapted::is_unchanged")]
        "adapted" => adapted: Adapted,
        /// What it published.
        "outcome" => outcome: Recorded,
        /// Its candidates, for a later run to verify again.
        "discovery" => discovery: Option<Discovery>,
        /// What the models produced, for a version whose prompts differ from the recorded ones.
        "review" => review: Option<ReviewRecord>,
        /// What it lost without failing.
        #[serde(default)]
        "losses" => shortfalls: Vec<Shortfall>,
        /// What it spent.
        #[serde(default)]
        "usage" => usage: Usage,
    }

    /// What the provider asked to have changed in the requests.
    #[derive(Default)]
    #[serde(default)]
    struct Adapted for agent::Adapted {
        /// Whether the output limit went by its other name.
        "renames_output_limit" => renames_output_limit: bool,
        /// The highest output limit that the model allows, if the provider named it.
        "highest_output_limit" => highest_output_limit: Option<u64>,
    }

    /// What a request is for.
    enum RequestKind for agent::RequestKind {
        /// The first of a phase.
        "explore" => Explore,
        /// The first and only of a phase without tools.
        "direct" => Direct,
        /// Insists on a tool call.
        "nudge" => Nudge,
        /// Offers a turn to make up for missing evidence.
        "recovery" => Recovery,
        /// Offers the patches of the listed files.
        "inventory" => Inventory,
        /// Offers the next parts of patches that were cut.
        "continuation" => Continuation,
        /// Offers a second turn of exploration.
        "targeted" => Targeted,
        /// Offers a second turn, with no instruction.
        "free" => Free,
        /// Asks for the answer.
        "finalize" => Finalize,
        /// Asks for it again.
        "repair" => Repair,
    }

    /// Something that the published findings would not show.
    #[serde(tag = "loss")]
    enum Shortfall for review::Shortfall {
        "dropped_lane" => DroppedLane {
            "phase" => phase: PhaseName,
            "failure" => failure: Failure,
        },
        "dropped_part" => DroppedPart {
            "phase" => phase: PhaseName,
            "failure" => failure: Failure,
        },
        "skipped_lane" => SkippedLane { "phase" => phase: PhaseName },
        "verification_stopped" => VerificationStopped {
            "phase" => phase: PhaseName,
            "stop" => stop: Stop,
        },
        "diff_cut" => DiffCut {
            "read" => read: u64,
            "files" => files: u64,
        },
        "unreadable_findings" => UnreadableFindings {
            "phase" => phase: PhaseName,
            "count" => count: usize,
        },
        "findings_off_the_diff" => FindingsOffTheDiff {
            "phase" => phase: PhaseName,
            "count" => count: usize,
        },
        "serious_finding_off_the_diff" => SeriousFindingOffTheDiff {
            "phase" => phase: PhaseName,
            "finding" => finding: String,
        },
        "not_rescued" => NotRescued {
            "candidate" => candidate: CandidateId,
            "reason" => reason: VerificationReason,
        },
        "verdict_erased" => VerdictErased { "candidate" => candidate: CandidateId },
        "rescue_stopped" => RescueStopped { "stop" => stop: Stop },
        "unseen_citation" => UnseenCitation {
            "candidate" => candidate: CandidateId,
            "handle" => handle: String,
        },
        "prompt_cut" => PromptCut {
            "phase" => phase: PhaseName,
            "input_tokens" => input_tokens: u64,
        },
        "stale_prompts" => StalePrompts,
    }
}

impl Adapted {
    fn is_unchanged(&self) -> bool {
        !self.renames_output_limit && self.highest_output_limit.is_none()
    }
}
