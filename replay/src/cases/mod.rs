//! Cases in the compact form that replay works on, joined with their labels.
//!
//! A [`Corpus`] is what was loaded, and never changes. An [`Evaluation`] is a corpus under some
//! settings, with the reviews and loops that its recordings give under them.

mod acted_on;
mod by_kind;
mod case_labels;
mod corpus;
mod evaluation;
mod known_bugs;
mod labelling;
mod load;
mod loops;
mod named;
pub(crate) mod order;
mod posted;
mod pull_requests;
mod rated;
mod recorded;
mod replayed;
mod review;
mod settings;
mod skipped;
mod table;
mod tally;

pub(crate) use self::recorded::join_heads;
pub use self::{
    acted_on::acted_on,
    by_kind::Cases,
    case_labels::{CandidateLabels, CaseLabels},
    corpus::Corpus,
    evaluation::{CasesOfKind, Evaluation},
    labelling::{LabelFit, LabelsFingerprint},
    load::LoadOptions,
    loops::{LoopCase, LoopTotals},
    named::Named,
    posted::PostedReview,
    pull_requests::PullRequests,
    rated::{RatedCase, RatedRow},
    recorded::RecordingCase,
    replayed::ReplayedCorpus,
    review::{ReviewCase, ReviewNote, SelfReport},
    skipped::SkippedCase,
    table::TableCase,
    tally::{Basis, MergeVerdicts, ReviewTotals, Tally, TranscriptTotals},
};
