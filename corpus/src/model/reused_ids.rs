//! Keeps a label from a finding that merely has the id of the labelled one.

use super::{Case, Finding, Findings, labels::Labels};

impl Labels {
    /// Whether a sheet gives `id` to another finding than `finding`.
    pub fn mean_another(&self, case: &str, id: &str, finding: &Finding) -> bool {
        let is_described = self.gists(case, id).next().is_some();
        is_described
            && (finding.gist())
                .is_some_and(|own| self.gists(case, id).all(|it| it.contradicts(&own)))
    }

    /// Gives each such finding of `case` an id of its own, under which it can be labelled too.
    pub fn rename_other_findings(&self, case: &mut Case) {
        if !self.gists.contains_key(case.name()) {
            return;
        }
        let name = case.name().to_owned();
        for review in case.body.reviews_mut() {
            let Findings::Listed(findings) = &mut review.findings else { continue };
            for finding in findings.iter_mut().filter(|it| self.mean_another(&name, &it.id, it)) {
                let comment = finding.comment.as_deref().cloned().unwrap_or_default();
                finding.id = format!("{}+{}", finding.id, Finding::posted(comment, None, None).id);
            }
        }
    }
}
