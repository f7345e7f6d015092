//! The review that a recorded run comes to, from what it wrote and what its model said last.

use std::process::ExitStatus;

use itertools::Itertools;
use retrial_corpus::{
    Detail, Findings, Inputs, ReadOptions, Review, ReviewStatus, readers::traces::review_in_answer,
};

use crate::proxy::Traffic;

/// What a run left. Its texts are scrubbed.
pub(super) struct Leavings<'a> {
    pub(super) output: Option<&'a str>,
    /// What is in the file that `--findings` names, if the run wrote to it.
    pub(super) findings_file: Option<Option<&'a str>>,
    pub(super) status: ExitStatus,
    pub(super) traffic: &'a Traffic,
    /// The top of the repository, here and in the runs whose replies it was served.
    pub(super) roots: &'a [String],
}

impl Leavings<'_> {
    pub(super) fn review(&self) -> Review {
        let review = match self.findings_file {
            Some(None) => Err("it did not write the file that --findings names"),
            Some(Some(text)) => self.printed(text).ok_or("the file that --findings names holds no review that retrial can read"),
            None => self.output_or_answer().ok_or(
                "neither its output nor its model's last answer is a review that retrial can read; name a file of its findings with --findings",
            ),
        };
        let is_in_doubt = self.traffic.has_refusal() || self.traffic.totals.lacks_an_answer();
        let asked_nothing = self.traffic.totals.usage.model_requests == Some(0);
        let review = review.map(|review| (review.listed().is_empty(), review));
        match review {
            Err(_) | Ok((true, _)) if is_in_doubt => unknown("a request got no whole answer"),
            Err(_) | Ok((true, _)) if asked_nothing => unknown("it asked no model"),
            // Many reviewers exit with an error to say that they found something.
            Err(_) | Ok((true, _)) if !self.status.success() => unknown("it ended with an error"),
            Err(reason) => unknown(reason),
            Ok((_, review)) if is_in_doubt || self.was_killed() => {
                Review { status: ReviewStatus::Partial, ..review }
            }
            Ok((_, review)) => review,
        }
    }

    /// A shell passes on a signal as 128 and its number.
    fn was_killed(&self) -> bool {
        self.status.code().is_none_or(|code| code > 128)
    }

    /// The output is what the reviewer stands by. The answer may add the confidences to it.
    fn output_or_answer(&self) -> Option<Review> {
        let totals = &self.traffic.totals;
        let answer =
            totals.last_answer.as_deref().and_then(|it| review_in_answer(&self.relative(it)));
        let places = |review: &Review| {
            let comments = review.listed().iter().filter_map(|finding| finding.comment.as_deref());
            comments.map(|comment| (comment.path.clone(), comment.line)).sorted().collect_vec()
        };
        match (self.output.and_then(|output| self.printed(output)), answer) {
            (Some(output), Some(answer))
                if output.status == ReviewStatus::Complete
                    && output.rated().len() < answer.rated().len()
                    && places(&output) == places(&answer) =>
            {
                Some(answer)
            }
            (Some(output), _) => Some(output),
            // The last of several answers may be about one part of the change alone.
            (None, Some(answer)) if totals.answers > 1 => {
                Some(Review { status: ReviewStatus::Partial, ..answer })
            }
            (None, answer) => answer,
        }
    }

    /// The one review in `text`, in any form that replay reads.
    fn printed(&self, text: &str) -> Option<Review> {
        let inputs =
            Inputs::from_memory([("review".to_owned(), self.relative(text).into_bytes())]).ok()?;
        let options = ReadOptions { detail: Detail::Prose, ..ReadOptions::default() };
        let (bodies, inventory) = inputs.read(&options, &|_| {}, |case| case.body);
        let review = bodies.iter().flat_map(|body| body.reviews()).exactly_one().ok()?;
        let is_listed =
            matches!(review.findings, Findings::Listed(_)) && inventory.errors.is_empty();
        is_listed.then(|| Review {
            status: review.status,
            findings: review.findings.clone(),
            ..Review::default()
        })
    }

    /// A finding's id depends on its path, which must be the same in every checkout.
    fn relative(&self, text: &str) -> String {
        let roots =
            self.roots.iter().filter(|root| root.len() > 1).sorted_by_key(|root| root.len()).rev();
        roots.fold(text.to_owned(), |text, root| text.replace(&format!("{root}/"), ""))
    }
}

fn unknown(reason: &str) -> Review {
    Review { findings: Findings::Missing { reason: reason.into() }, ..Review::default() }
}
