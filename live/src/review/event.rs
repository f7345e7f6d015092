//! What a person watching would like to know.

use retrial_harness::agent::{Billed, Event, Request, Spent};

use super::{Redaction, UnknownCost};

pub enum ReviewEvent<'a> {
    /// The policy file on disk is not the base's, and does not apply.
    PolicyDiffersFromBase,
    JobStarted,
    /// A request is going out, after this much was spent.
    Asking(&'a Request, &'a Spent),
    /// An attempt has ended that a model may have worked on, with as much as is known of its cost.
    Billed(Billed),
    Phase(&'a Event),
    /// Credentials were taken out of what the model and the recording get.
    Redacted(&'a Redaction),
    UnknownCost(UnknownCost),
    /// The job will ask for nothing more.
    JobEnded,
}
