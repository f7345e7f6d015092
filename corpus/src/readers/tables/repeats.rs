//! Several rows about one finding.

use indexmap::{IndexMap, map::Entry};

use crate::model::Finding;

/// Joins the rows that have one id, as a person's label and a model's do, and counts those that
/// say nothing new. Rows that differ in any other way conflict.
pub(super) fn join(case: &str, findings: &mut Vec<Finding>) -> Result<usize, String> {
    if findings.is_sorted_by(|a, b| (a.id.len(), &a.id) < (b.id.len(), &b.id)) {
        return Ok(0);
    }
    let mut joined = IndexMap::<String, Finding>::with_capacity(findings.len());
    let mut repeats = 0;
    for finding in findings.drain(..) {
        match joined.entry(finding.id.clone()) {
            Entry::Vacant(free) => {
                free.insert(finding);
            }
            Entry::Occupied(mut earlier) => {
                repeats += usize::from(*earlier.get() == finding);
                if !earlier.get_mut().absorb(&finding) {
                    return Err(format!(
                        "finding {} of case {case} has two rows that differ; \
                         remove one, or give each finding its own name",
                        finding.id
                    ));
                }
            }
        }
    }
    findings.extend(joined.into_values());
    Ok(repeats)
}
