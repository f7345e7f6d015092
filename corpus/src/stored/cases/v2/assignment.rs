//! What a review is given, and who is asked.

use retrial_harness::{
    agent::{self, PhaseName},
    review,
};

use super::{coverage::Coverage, review::Finding, verification::Unchecked};
use crate::stored::conversion::{Stored, stored};

stored! {
    /// What a review is given.
    #[derive(Default)]
    #[serde(default)]
    struct Assignment for review::Assignment {
        /// What to review.
        "change" => change: Change,
        /// The candidates of an earlier run, in place of discovery.
        #[serde(skip_serializing_if = "Option::is_none")]
        "discovery" => discovery: Option<Discovery>,
        /// Whether each request begins with the whole output ceiling, as the longest thinkers need.
        "starts_at_ceiling" => starts_at_ceiling: bool,
        /// How the models are asked.
        "protocol" => protocol: Protocol,
        /// Whether each phase waited for the one before, although the protocol lets them overlap.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        "one_at_a_time" => one_at_a_time: bool,
        /// Whether the phases were offered `dependency_source`.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        "reads_dependencies" => reads_dependencies: bool,
        /// Whether discovery was offered `repository_terminal`.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        "has_terminal" => has_terminal: bool,
    }

    /// How a review asks its models. A recording replays only under the protocol that made it.
    #[derive(Default)]
    enum Protocol for review::Protocol {
        /// A long diff is cut to fit one prompt, and twelve findings of each phase are verified.
        /// Version 1 recordings name no protocol, and have this one.
        #[default]
        "v1" => V1,
        /// A long diff is read in parts, every finding is verified, and a model can decline to review.
        "v2" => V2,
        /// Phases run side by side, a refused output limit is adapted, and a cut prompt is noticed.
        "v3" => V3,
    }

    /// The difference between two commits, and what its authors say about it.
    #[derive(Default)]
    #[serde(default)]
    struct Change for review::ChangeUnderReview {
        "title" => title: String,
        "description" => description: String,
        "files" => files: Vec<ChangedFile>,
        /// Whether there are more files than these. Only version 1 recordings leave any out.
        "listing_truncated" => listing_truncated: bool,
        /// The repository's instructions to reviewers.
        "guidance" => guidance: Vec<Guidance>,
    }

    /// One file of a change.
    #[derive(Default)]
    #[serde(default)]
    struct ChangedFile for review::ChangedFile {
        /// Its path, or its last path if it is removed.
        "path" => path: String,
        /// Its path before a rename.
        #[serde(skip_serializing_if = "Option::is_none")]
        "previous_path" => previous_path: Option<String>,
        /// What happened to it.
        "status" => status: FileStatus,
        /// Its kind or permissions, where the change sets them to something that its hunks do not show.
        #[serde(skip_serializing_if = "Option::is_none")]
        "new_mode" => new_mode: Option<FileMode>,
        /// Its hunks, without file headers. `None` if they cannot be shown, as for a binary file.
        "patch" => patch: Option<String>,
    }

    /// What a change does to a file.
    #[derive(Default)]
    enum FileStatus for review::FileStatus {
        "added" => Added,
        #[default]
        "modified" => Modified,
        "removed" => Removed,
        "renamed" => Renamed,
    }

    /// What git says a file is, beyond its content.
    enum FileMode for review::FileMode {
        "plain" => Plain,
        "executable" => Executable,
        "link" => Link,
    }

    /// One file of instructions to reviewers.
    struct Guidance for review::Guidance {
        /// Where it is.
        "path" => path: String,
        /// What it says.
        "text" => text: String,
    }

    /// What discovery and its lanes hand to the verifier.
    #[derive(Default)]
    #[serde(default)]
    struct Discovery for review::Discovery {
        /// Each phase's candidates, in phase order.
        "candidates" => candidates: Vec<Finding>,
        /// What the phases read, if that is known.
        "coverage" => coverage: Option<Coverage>,
        /// What they left unchecked, if that is known.
        #[serde(skip_serializing_if = "Option::is_none")]
        "unchecked" => unchecked: Option<Unchecked>,
        /// The changed files that `review.ignore` kept from them.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        "ignored" => ignored: Vec<String>,
        /// What each said of its own work.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        "summaries" => summaries: Vec<Summary>,
    }

    /// What a discovery phase said of its own work.
    struct Summary for review::PhaseSummary {
        "phase" => phase: PhaseName,
        /// The model's words.
        "text" => text: String,
    }

    /// Who is asked, and in which dialect.
    #[derive(Default)]
    #[serde(default)]
    struct Provider for agent::Provider {
        /// The model's name at the endpoint.
        "model" => model: String,
        #[serde(skip_serializing_if = "Dialect::is_default")]
        "dialect" => dialect: Dialect,
        /// How hard a reasoning model should think.
        "effort" => effort: Option<Effort>,
        /// Whether to ask for any JSON object, where a schema is not supported.
        "json_object" => json_object: bool,
        /// Whether the output limit is called `max_completion_tokens`.
        "completion_tokens" => completion_tokens: bool,
        /// The fields that only OpenRouter takes.
        "routing" => routing: Option<Routing>,
    }

    /// The form of the requests.
    #[derive(Default)]
    enum Dialect for agent::Dialect {
        #[default]
        "chat_completions" => ChatCompletions,
        "responses" => Responses,
        "messages" => Messages,
    }

    /// How hard a reasoning model should think.
    enum Effort for agent::Effort {
        "none" => None,
        "minimal" => Minimal,
        "low" => Low,
        "medium" => Medium,
        "high" => High,
        "xhigh" => Xhigh,
        "max" => Max,
    }

    /// Which of OpenRouter's providers may serve a request.
    #[derive(Default)]
    #[serde(default)]
    struct Routing for agent::Routing {
        /// Only these, if any are named.
        "only" => only: Vec<String>,
        /// Whether those that may keep or train on prompts are allowed.
        "allow_data_collection" => allow_data_collection: bool,
        /// Whether only those that retain nothing are.
        "zero_data_retention" => zero_data_retention: bool,
    }
}

impl Dialect {
    fn is_default(&self) -> bool {
        matches!(self, Self::ChatCompletions)
    }
}
