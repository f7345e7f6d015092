//! What the runs of other tools spent.

use retrial_corpus::{Naming, Usage, baseline::CaseKind, ids, stored::capture};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cases::{Cases, Named, TableCase};

/// One run of another tool, from its transcript or from a recording of it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TraceRow {
    /// Its case.
    pub id: String,
    /// Its round, if the case is a loop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<u32>,
    #[serde(flatten)]
    pub usage: Usage,
    #[serde(skip)]
    kind: CaseKind,
}

impl TraceRow {
    pub(super) fn all(cases: &Cases) -> Vec<Self> {
        let row = |id: &String, usage, kind| Self { id: id.clone(), round: None, usage, kind };
        let bare = cases.traces.iter().map(|it| row(&it.id, it.case, CaseKind::Transcript));
        let unread = cases.skipped.iter().filter(|it| it.origin.format == capture::KEY);
        let unread = unread.map(|it| row(&it.id, it.case.usage, CaseKind::Review));
        let of_reviews = cases.tables.iter().flat_map(|it| Self::of_posted(it, CaseKind::Review));
        let loops = cases.loops.iter().filter_map(|found| found.case.posted.as_deref());
        let of_rounds = loops.flat_map(|posted| Self::of_posted(posted, CaseKind::Loop));
        bare.chain(unread).chain(of_reviews).chain(of_rounds).collect()
    }

    fn of_posted(posted: &Named<TableCase>, kind: CaseKind) -> impl Iterator<Item = Self> {
        let traced = posted.case.reviews.iter().filter(|it| it.usage.model_requests.is_some());
        traced.map(move |it| Self { id: posted.id.clone(), round: it.round, usage: it.usage, kind })
    }

    /// Gives `rows` the ids that their cases have, and sorts by those.
    pub(super) fn put_in_order(rows: &mut [Self], naming: &Naming) {
        for row in rows.iter_mut() {
            naming.number_takes(row.kind, std::iter::once(&mut row.id));
        }
        rows.sort_by(|a, b| ids::natural(&a.id, &b.id).then(a.round.cmp(&b.round)));
    }
}
