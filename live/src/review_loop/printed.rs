//! A review as its reviewer printed it, in any form that replay reads.

use itertools::Itertools;
use retrial_corpus::{Body, Detail, Finding, Findings, Inputs, Loop, ReadOptions, Review};
use retrial_harness::{
    finding::Side,
    review_loop::{
        CandidateFinding, CodeLocation, Flaw, FlawCode, LineRange, SubmittedReview, repository_path,
    },
};

use super::Session;

/// What readers call the review in their messages.
const NAME: &str = "review";
/// The longest title that Boatstack's schema allows.
const TITLE_CHARACTERS: usize = 80;

impl Session {
    /// `output` as the loop's own JSON, unless it leaves the round unknown.
    pub(super) fn convert(&self, output: &[u8]) -> Result<SubmittedReview, Flaw> {
        let findings = one_round(output).and_then(|round| self.findings(&round));
        let findings = findings.map_err(|reason| Flaw::whole(FlawCode::UnknownRound, reason))?;
        Ok(SubmittedReview::converted(output, findings))
    }

    fn findings(&self, round: &Loop) -> Result<Vec<CandidateFinding>, String> {
        let mut findings = Vec::new();
        for review in &round.reviews {
            self.check_head(review)?;
            self.check_measure(review, round)?;
            for finding in review.listed() {
                findings.push(self.candidate(finding)?);
            }
        }
        Ok(findings)
    }

    fn check_head(&self, review: &Review) -> Result<(), String> {
        match &review.head {
            Some(head) if !self.seen.head_commit.starts_with(head) => {
                Err(format!("it is a review of commit {head}; review the current one"))
            }
            _ => Ok(()),
        }
    }

    /// A round counts only if replay would know its blocking measure, and its findings are listed.
    fn check_measure(&self, review: &Review, round: &Loop) -> Result<(), String> {
        let policy = &self.base.terms.policy;
        let counted = Loop::round_of(std::slice::from_ref(review));
        let counted = counted.without_doubtful(&review.rated(), policy);
        match &review.findings {
            Findings::Listed(_) | Findings::Accepted
                if !counted.is_unreadable(policy, &self.base.severity) =>
            {
                Ok(())
            }
            Findings::Rejected => Err("it is against the change, but no finding says why".into()),
            Findings::Counted(_) => Err("it counts its findings, but does not list them".into()),
            Findings::Candidates(_) => Err(NOT_A_POSTED_REVIEW.into()),
            Findings::Missing { reason } if !reason.is_empty() => {
                Err(format!("{reason}; review the change again"))
            }
            _ if round.notes.is_empty() => Err("it is incomplete; review the change again".into()),
            _ => Err(format!("{}; review the change again", round.notes.iter().format("; "))),
        }
    }

    /// A file, line or confidence that the reviewer did not give is empty or 0.
    fn candidate(&self, finding: &Finding) -> Result<CandidateFinding, String> {
        let priority = self.base.severity.priority_of(finding.grade_or_unrated());
        let priority = priority.ok_or_else(|| {
            format!(
                "{} has no priority; set `severity.unrated` in the base's retrial.toml",
                finding.key()
            )
        })?;
        let comment = finding.comment.as_deref().cloned().unwrap_or_default();
        let title: String = comment.title.chars().take(TITLE_CHARACTERS).collect();
        let body = if title == comment.title && !comment.body.is_empty() {
            comment.body
        } else {
            format!("{}\n\n{}", comment.title, comment.body).trim().to_owned()
        };
        let path = comment.path.unwrap_or_default();
        let line = comment.line.unwrap_or(0);
        Ok(CandidateFinding {
            title,
            body,
            confidence_score: finding.confidence.map_or(0.0, |confidence| confidence.get()),
            priority,
            code_location: CodeLocation {
                absolute_file_path: repository_path(&path, &self.git.root().to_string_lossy())
                    .unwrap_or(path),
                side: Side::Right,
                line_range: LineRange { start: line, end: line },
            },
        })
    }
}

const NOT_A_POSTED_REVIEW: &str =
    "it is a recording or a run; submit what `retrial review --format codex` prints";

/// The reviews of the only round in `output`.
fn one_round(output: &[u8]) -> Result<Loop, String> {
    let inputs = Inputs::from_memory([(NAME.to_owned(), output.to_vec())]);
    let options = ReadOptions { detail: Detail::Prose, ..ReadOptions::default() };
    let (bodies, inventory) =
        inputs.map_err(|error| error.to_string())?.read(&options, &|_| {}, |case| case.body);
    if let Some(error) = inventory.errors.first() {
        return Err(error.to_string());
    }
    let several = |count: usize| match count {
        0 => "it holds no review; review the change again".to_owned(),
        _ => format!("it holds {count} reviews; submit only the last"),
    };
    let reviews = match bodies.into_iter().exactly_one().map_err(|all| several(all.count()))? {
        Body::Loop(found) if found.rounds().len() == 1 => return Ok(found),
        Body::Loop(found) => return Err(several(found.rounds().len())),
        Body::Review(review) => vec![*review],
        Body::Reviews(reviews) if !reviews.is_empty() => reviews,
        _ => return Err(NOT_A_POSTED_REVIEW.into()),
    };
    Ok(Loop { reviews, ..Loop::default() })
}
