//! Matches what any reviewer posted to the bugs that a label corpus lists.

use std::collections::BTreeMap;

use retrial_corpus::{Finding, labels::Labels};
use retrial_harness::scoring::{labels_at, maximum_matching};

use super::case_labels::listed_by;

/// The known bug that each finding is credited with, by the finding's id.
pub(super) type Credits = BTreeMap<String, String>;

/// Labels as real those `findings` of one review that describe a known bug, one for each bug.
/// A finding that someone has called false stays so.
pub(super) fn credit(case: &str, findings: &mut [Finding], labels: &Labels) -> Credits {
    let Some(known) = labels.bugs(case).filter(|known| !known.bugs.is_empty()) else {
        return Credits::new();
    };
    let described = |finding: &Finding| {
        let judged = labels.findings(case).and_then(|judged| judged.get(&finding.id)?.real);
        let comment =
            finding.comment.as_deref().filter(|_| finding.label.or(judged) != Some(false))?;
        let text = || format!("{} {}", comment.title, comment.body);
        Some(labels_at(comment.path.as_deref()?, comment.line?, text, &known.bugs))
    };
    let options: Vec<_> = findings.iter().map(|it| described(it).unwrap_or_default()).collect();
    let paired = maximum_matching(&Vec::from_iter(options.iter().map(Vec::as_slice)));
    let credited = findings.iter_mut().zip(paired).filter_map(|(finding, bug)| {
        let bug = &known.bugs[bug?];
        finding.set_labels(finding.labels().joined(listed_by(known.by))?);
        Some((finding.id.clone(), bug.id.clone()))
    });
    credited.collect()
}
