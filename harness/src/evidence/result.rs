//! What a tool gives back.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::finding::Side;

/// How a tool call ended.
#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
pub enum ToolStatus {
    /// The whole result came back.
    #[serde(rename = "ok")]
    #[strum(serialize = "ok")]
    Ok,
    /// Part of it came back.
    #[serde(rename = "truncated")]
    #[strum(serialize = "truncated")]
    Truncated,
    /// The arguments were wrong.
    #[serde(rename = "invalid_arguments")]
    #[strum(serialize = "invalid_arguments")]
    InvalidArguments,
    /// The same call would fail again.
    #[serde(rename = "permanent_error")]
    #[strum(serialize = "permanent_error")]
    PermanentError,
    /// The same call might succeed later.
    #[serde(rename = "transient_error")]
    #[strum(serialize = "transient_error")]
    TransientError,
}

/// One tool result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolResult {
    /// How the call ended.
    pub status: ToolStatus,
    /// What the model reads.
    pub content: String,
    /// Whether the same call is worth making again.
    #[serde(default)]
    pub retryable: bool,
    /// A name for the error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_code: Option<String>,
    /// What the result shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Box<Evidence>>,
    /// What the model could do next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggested_action: Option<String>,
}

impl ToolResult {
    /// A whole result that claims no evidence.
    pub fn ok(content: impl Into<String>) -> Self {
        Self {
            status: ToolStatus::Ok,
            content: content.into(),
            retryable: false,
            error_code: None,
            evidence: None,
            suggested_action: None,
        }
    }

    /// A call that gave nothing, and why.
    pub fn error(status: ToolStatus, code: &str, why: impl Into<String>) -> Self {
        Self { status, error_code: Some(code.to_owned()), ..Self::ok(why) }
    }

    /// The scope, or the handle that stands for it.
    pub(crate) fn scope(&self) -> Option<&str> {
        self.evidence.as_ref()?.scope.as_deref()
    }

    pub(crate) fn succeeded(&self) -> bool {
        matches!(self.status, ToolStatus::Ok | ToolStatus::Truncated)
    }

    /// The tool message that carries `content` as this result.
    pub(crate) fn message(&self, content: &str) -> String {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct ResultForModel<'a> {
            ok: bool,
            status: ToolStatus,
            retryable: bool,
            #[serde(skip_serializing_if = "Option::is_none")]
            error_code: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            coverage: Option<&'a Evidence>,
            #[serde(skip_serializing_if = "Option::is_none")]
            suggested_action: Option<&'a str>,
            result: &'a str,
        }
        let message = ResultForModel {
            ok: self.status == ToolStatus::Ok,
            status: self.status,
            retryable: self.retryable,
            error_code: self.error_code.as_deref(),
            coverage: self.evidence.as_deref(),
            suggested_action: self.suggested_action.as_deref(),
            result: content,
        };
        serde_json::to_string(&message).expect("a result is plain data")
    }
}

/// What a tool result shows, as far as its tool says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Evidence {
    /// What was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    /// What was asked for, where that may be spelt differently.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolution_scope: Option<String>,
    /// Whether all of it is shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub complete: Option<bool>,
    /// Whether it is only a hint, so that a partial result leaves no gap.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub advisory: bool,
    /// Where a listing starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    /// How many entries were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requested: Option<u64>,
    /// How many came back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub returned: Option<u64>,
    /// How many there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<u64>,
    /// Whether those that came back are whole, though fewer than were asked for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub returned_range_complete: bool,
    /// The file whose patch is shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_path: Option<String>,
    /// Whether the slice is a window around a source line.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub source_targeted: bool,
    /// That line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_line: Option<u64>,
    /// Its side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_side: Option<Side>,
    /// The first patch line shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch_start_line: Option<u64>,
    /// The last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch_end_line: Option<u64>,
    /// The length of the patch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_patch_lines: Option<u64>,
    /// Where the next slice starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_patch_start_line: Option<u64>,
    /// Where it ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_patch_end_line: Option<u64>,
    /// Whether every line of the slice is whole.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub patch_interval_complete: bool,
}

impl Evidence {
    /// The path whose patch is shown in slices, as opposed to around a source line.
    pub(super) fn sliced_path(&self) -> Option<&str> {
        self.changed_path.as_deref().filter(|path| !path.is_empty() && !self.source_targeted)
    }

    /// The whole patch lines that are shown.
    pub(super) fn slice(&self) -> Option<Range<u64>> {
        let start = self.patch_start_line?;
        let end = self.patch_end_line?;
        let is_sound = 1 <= start && start <= end && end <= self.total_patch_lines?;
        (self.patch_interval_complete && is_sound).then(|| start..end.saturating_add(1))
    }

    /// The patch lines that the tool suggests reading next.
    pub(super) fn suggested_slice(&self) -> Option<Range<u64>> {
        let lines = self.next_patch_start_line?..self.next_patch_end_line?.saturating_add(1);
        self.patch_interval_complete.then_some(lines)
    }

    /// The path and the suggested lines, if they follow straight on from those shown.
    pub(crate) fn next_slice(&self) -> Option<(&str, Range<u64>)> {
        let next = self.suggested_slice()?;
        let follows = next.start == self.slice()?.end && !next.is_empty();
        (follows && next.end - 1 <= self.total_patch_lines?).then_some((self.sliced_path()?, next))
    }

    /// The listing entries that came back.
    pub(super) fn page(&self) -> Option<Range<u64>> {
        let page = self.offset?..self.offset?.saturating_add(self.returned?);
        Some(page).filter(|page| !page.is_empty())
    }

    /// The listing entries that were asked for and did not come back.
    pub(super) fn rest_of_page(&self) -> Option<Range<u64>> {
        let end = self.offset?.saturating_add(self.requested?).min(self.total.unwrap_or(u64::MAX));
        Some(self.offset?.saturating_add(self.returned?)..end).filter(|rest| !rest.is_empty())
    }
}
