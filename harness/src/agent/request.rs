//! One provider attempt.

use std::{fmt::Write, rc::Rc};

use itertools::Itertools;
use retrial_wire::{ModelRequest, ReplyFormat, canonical};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::{
    Adapted, AnswerFormat, PhaseName,
    history::{HistoryMessage, MessageHistory},
};
use crate::{evidence::Tool, sha256_hex};

/// What a request is for.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RequestKind {
    // Recordings hold these words, as part of what a request showed.
    /// The first of a phase.
    #[strum(serialize = "explore")]
    Explore,
    /// The first and only of a phase without tools.
    #[strum(serialize = "direct")]
    Direct,
    /// Insists on a tool call.
    #[strum(serialize = "nudge")]
    Nudge,
    /// Offers a turn to make up for missing evidence.
    #[strum(serialize = "recovery")]
    Recovery,
    /// Offers the patches of the listed files.
    #[strum(serialize = "inventory")]
    Inventory,
    /// Offers the next parts of patches that were cut.
    #[strum(serialize = "continuation")]
    Continuation,
    /// Offers a second turn of exploration.
    #[strum(serialize = "targeted")]
    Targeted,
    /// Offers a second turn, with no instruction.
    #[strum(serialize = "free")]
    Free,
    /// Asks for the answer.
    #[strum(serialize = "finalize")]
    Finalize,
    /// Asks for it again.
    #[strum(serialize = "repair")]
    Repair,
}

impl RequestKind {
    pub(super) fn offers_tools(self) -> bool {
        !matches!(self, Self::Direct | Self::Finalize | Self::Repair)
    }
}

/// What a request lets the model do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offer {
    Tools { tools: &'static [Tool], required: bool },
    Answer(AnswerFormat),
}

impl Offer {
    fn reply_format(self) -> ReplyFormat<'static> {
        match self {
            Self::Tools { tools, required } => {
                let tools = tools.iter().map(|tool| tool.definition()).collect();
                ReplyFormat::Tools { tools, required }
            }
            Self::Answer(format) => {
                ReplyFormat::Json { name: format.into(), schema: format.schema() }
            }
        }
    }
}

/// One provider attempt.
#[derive(Clone, Debug)]
pub struct Request {
    pub phase: PhaseName,
    pub kind: RequestKind,
    /// 1, or 2 or 3 for a retry.
    pub attempt: u32,
    /// What the model may do.
    pub offer: Offer,
    /// The most tokens it may write.
    pub output_limit: u64,
    /// Providers behind a gateway that have failed this request.
    pub avoided_providers: Vec<String>,
    /// What the provider had asked to have changed by the time that it was sent.
    pub adapted: Adapted,
    /// How long the attempt may take.
    pub(super) timeout_ms: u64,
    /// How long the review may still take.
    pub time_left_ms: u64,
    pub(super) history: Rc<MessageHistory>,
    /// How many messages the phase's earlier requests have sent.
    pub(super) sent_before: usize,
}

impl Request {
    /// What to send, in any dialect. `session` is the same for all of one review's requests.
    pub fn for_model(&self, session: &str) -> ModelRequest<'_> {
        ModelRequest {
            messages: self.history.sent(),
            reply_format: self.offer.reply_format(),
            output_limit: self.output_limit,
            conversation_id: format!("{session}-{}", self.phase),
            avoided_providers: &self.avoided_providers,
        }
    }

    /// How long the attempt may take after a wait of `waited_ms`.
    pub fn allowance_ms(&self, waited_ms: u64) -> u64 {
        self.timeout_ms.min(self.time_left_ms.saturating_sub(waited_ms))
    }

    /// What this request shows the model that the phase's earlier requests did not, as text.
    pub fn news(&self) -> String {
        let mut text = match self.offer {
            Offer::Tools { tools, required } => {
                let verb = if required { "must" } else { "may" };
                format!("[{}: {verb} call {}]\n", self.kind, tools.iter().join(", "))
            }
            Offer::Answer(format) => format!("[{}: must answer with {format}]\n", self.kind),
        };
        let first = if self.attempt == 1 { self.sent_before } else { self.history.messages.len() };
        for message in &self.history.messages[first..] {
            // The model's own words are in the response before this request.
            if !matches!(message, HistoryMessage::Assistant { .. }) {
                let _ = writeln!(text, "[{}]\n{}", message.label(), message.content());
            }
        }
        text
    }

    /// A hash of all that the model sees: the messages, and the tools or the answer's schema.
    pub fn digest(&self) -> String {
        sha256_hex(canonical::model_input(&self.history.sent(), &self.offer.reply_format()))
    }

    /// The bytes of the body that do not depend on the provider, which is nearly all of them.
    pub(super) fn size(&self) -> usize {
        self.history.size()
            + match self.offer {
                Offer::Tools { tools, .. } => tools.iter().map(|tool| tool.definition_len()).sum(),
                Offer::Answer(format) => format.schema().len(),
            }
    }
}
