//! What an agent phase is told, and why it stops.

use retrial_harness::{agent, evidence};

use super::grade::Side;
use crate::stored::conversion::{Stored, stored};

stored! {
    /// How one provider attempt ended.
    enum Response for agent::Response {
        /// The provider answered.
        "http" => Http {
            /// The HTTP status.
            "status" => status: u16,
            /// The body as it came: JSON, a stream of events, or anything else.
            "body" => body: String,
        },
        /// The connection failed, for this reason.
        "broken" => Broken(value: String),
        /// No whole answer came in time.
        "timed_out" => TimedOut,
    }

    /// One tool result.
    struct ToolResult for evidence::ToolResult {
        /// How the call ended.
        "status" => status: ToolStatus,
        /// What the model reads.
        "content" => content: String,
        /// Whether the same call is worth making again.
        #[serde(default)]
        "retryable" => retryable: bool,
        /// A name for the error.
        #[serde(skip_serializing_if = "Option::is_none")]
        "errorCode" => error_code: Option<String>,
        /// What the result shows.
        #[serde(skip_serializing_if = "Option::is_none")]
        "evidence" => evidence: Option<Box<Evidence>>,
        /// What the model could do next.
        #[serde(skip_serializing_if = "Option::is_none")]
        "suggestedAction" => suggested_action: Option<String>,
    }

    /// How a tool call ended.
    enum ToolStatus for evidence::ToolStatus {
        /// The whole result came back.
        "ok" => Ok,
        /// Part of it came back.
        "truncated" => Truncated,
        /// The arguments were wrong.
        "invalid_arguments" => InvalidArguments,
        /// The same call would fail again.
        "permanent_error" => PermanentError,
        /// The same call might succeed later.
        "transient_error" => TransientError,
    }

    /// What a tool result shows, as far as its tool says.
    #[derive(Default)]
    #[serde(default)]
    struct Evidence for evidence::Evidence {
        /// What was read.
        #[serde(skip_serializing_if = "Option::is_none")]
        "scope" => scope: Option<String>,
        /// What was asked for, where that may be spelt differently.
        #[serde(skip_serializing_if = "Option::is_none")]
        "resolutionScope" => resolution_scope: Option<String>,
        /// Whether all of it is shown.
        #[serde(skip_serializing_if = "Option::is_none")]
        "complete" => complete: Option<bool>,
        /// Whether it is only a hint, so that a partial result leaves no gap.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        "advisory" => advisory: bool,
        /// Where a listing starts.
        #[serde(skip_serializing_if = "Option::is_none")]
        "offset" => offset: Option<u64>,
        /// How many entries were asked for.
        #[serde(skip_serializing_if = "Option::is_none")]
        "requested" => requested: Option<u64>,
        /// How many came back.
        #[serde(skip_serializing_if = "Option::is_none")]
        "returned" => returned: Option<u64>,
        /// How many there are.
        #[serde(skip_serializing_if = "Option::is_none")]
        "total" => total: Option<u64>,
        /// Whether those that came back are whole, though fewer than were asked for.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        "returnedRangeComplete" => returned_range_complete: bool,
        /// The file whose patch is shown.
        #[serde(skip_serializing_if = "Option::is_none")]
        "changedPath" => changed_path: Option<String>,
        /// Whether the slice is a window around a source line.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        "sourceTargeted" => source_targeted: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        "sourceLine" => source_line: Option<u64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        "sourceSide" => source_side: Option<Side>,
        /// The first patch line shown.
        #[serde(skip_serializing_if = "Option::is_none")]
        "patchStartLine" => patch_start_line: Option<u64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        "patchEndLine" => patch_end_line: Option<u64>,
        /// The length of the patch.
        #[serde(skip_serializing_if = "Option::is_none")]
        "totalPatchLines" => total_patch_lines: Option<u64>,
        /// Where the next slice starts.
        #[serde(skip_serializing_if = "Option::is_none")]
        "nextPatchStartLine" => next_patch_start_line: Option<u64>,
        /// Where it ends.
        #[serde(skip_serializing_if = "Option::is_none")]
        "nextPatchEndLine" => next_patch_end_line: Option<u64>,
        /// Whether every line of the slice is whole.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        "patchIntervalComplete" => patch_interval_complete: bool,
    }

    /// Why a phase ended without an answer.
    enum Stop for agent::Stop {
        /// The provider or the model let it down.
        "failed" => Failed(value: Failure),
        /// A limit was reached.
        "exhausted" => Exhausted(value: Limit),
    }

    /// How the provider or the model let a phase down.
    enum Failure for agent::Failure {
        "refused" => Refused(value: Fault),
        "out_of_attempts" => OutOfAttempts(value: Fault),
        "no_evidence" => NoEvidence,
        "no_text" => NoText,
        "repeated" => Repeated(value: String),
        "out_of_repairs" => OutOfRepairs(value: String),
    }

    /// Why one attempt gave no reply.
    enum Fault for agent::Fault {
        "broken" => Broken(value: String),
        "timed_out" => TimedOut,
        "not_json" => NotJson { "status" => status: u16 },
        "provider" => Provider {
            "status" => status: u16,
            "message" => message: String,
        },
        "empty" => Empty,
        "cut" => Cut,
    }

    /// The setting that ended a phase.
    enum Limit for agent::Limit {
        "model_requests" => ModelRequests,
        "input_tokens" => InputTokens,
        "output_tokens" => OutputTokens,
        "cost" => Cost,
        "wall_time" => WallTime,
    }
}
