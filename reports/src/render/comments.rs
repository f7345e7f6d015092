//! A review as Markdown for a forge: comments, a summary and checks. All text in it stays text.

use itertools::Itertools;
use retrial_harness::{finding::CandidateId, ledger::PublishedFinding, review::doubts};
use retrial_replay::{
    delivery::{CheckText, DeliveredVerdict, Delivery, NewComment, Wording},
    recording::{Conclusion, NoReview},
    status::PullRequestStatus,
};

use super::markdown::{escaped_within, unescaped};
use crate::{
    views::{self, live_review},
    words::{count, dollars},
};

/// Escaping can make a text nine times as long, and a comment has three of these.
const LONGEST_PROSE: usize = 2000;
const LONGEST_LINE: usize = 300;
/// A summary has three lists, beside a history of up to 40,000 characters.
const LIST_BYTES: usize = 7000;

pub struct CommentWording;

impl Wording for CommentWording {
    fn comment(&self, delivery: &Delivery, comment: &NewComment) -> String {
        let details = match comment.candidate.zip(delivery.review.conclusion.ok()) {
            Some((id, conclusion)) => {
                paragraphs([details(conclusion, id), other_lines(conclusion, id)])
            }
            None => "An earlier review found this, and its thread is gone.".into(),
        };
        format!("{}\n\n{details}", heading(&comment.finding))
    }

    fn review(&self, delivery: &Delivery, comments: &[NewComment]) -> String {
        let findings = list(comments.iter().map(|comment| in_a_line(&comment.finding)));
        format!("{} in {}:\n\n{findings}", count(comments.len(), "new finding"), short(delivery))
    }

    fn unplaced(&self, delivery: &Delivery, comment: &NewComment) -> String {
        let place = place(&comment.finding);
        format!(
            "{}\n\nThis is about {place}, where GitHub takes no comment. It stays open until a review \
             of a later commit no longer finds it.",
            self.comment(delivery, comment)
        )
    }

    fn verdict(&self, delivery: &Delivery) -> CheckText {
        let (title, explanation) = match &delivery.verdict {
            DeliveredVerdict::Pass => ("Nothing is open".to_owned(), String::new()),
            DeliveredVerdict::Fail => (
                format!("{} open", count(delivery.open.len(), "finding")),
                "A finding stays open until its thread is resolved. Then comment `@retrial review`, or push.".into(),
            ),
            DeliveredVerdict::Doubt(cause) => {
                let cause = live_review::doubt(*cause);
                ("No verdict".to_owned(), format!("Nothing is open, but {cause}. A person should look."))
            }
            DeliveredVerdict::NoReview(_) => ("No review".to_owned(), String::new()),
        };
        let open = delivery.open.iter().map(|entry| {
            let remark = if delivery.resolved_by_author.contains(&entry.fingerprint) {
                " (someone other than the author has to resolve this one)"
            } else if entry.last_seen_head_sha != delivery.review.head {
                " (from an earlier commit)"
            } else {
                ""
            };
            in_a_line(&entry.finding) + remark
        });
        let parts = [
            format!("Commit {}. {explanation}", short(delivery)).trim_end().to_owned(),
            list(open),
            headed("Found again, but resolved:", delivery.found_again.iter().map(in_a_line)),
            shortcomings(delivery),
        ];
        CheckText { title, summary: paragraphs(parts) }
    }

    fn run(&self, delivery: &Delivery) -> CheckText {
        let review = delivery.review;
        let title = match review.conclusion {
            Ok(it) => {
                format!("Reviewed, with {}", count(it.publication.published.len(), "finding"))
            }
            Err(_) => "No review".to_owned(),
        };
        let cost = match review.cost_usd > 0.0 {
            true => format!(" It cost {}.", self.quoted(&dollars(review.cost_usd))),
            false => String::new(),
        };
        let opening = format!("The run on {} has ended.{cost}", short(delivery));
        CheckText { title, summary: paragraphs([opening, shortcomings(delivery)]) }
    }

    fn quoted(&self, text: &str) -> String {
        escaped_within(text, LONGEST_PROSE)
    }

    fn title_in(&self, body: &str) -> String {
        let heading = body.lines().find_map(|line| line.strip_prefix("**")?.strip_suffix("**"));
        unescaped(
            heading.and_then(|it| it.split_once(": ")).map_or("A finding", |(_, title)| title),
        )
    }
}

pub fn status_check(status: &PullRequestStatus) -> CheckText {
    let explanation = escaped_within(&views::status::explanation(status), LONGEST_PROSE);
    let findings = list(status.open_findings.iter().map(|it| line(&views::status::finding(it))));
    CheckText {
        title: views::status::answer(status.status).into(),
        summary: paragraphs([explanation, findings]),
    }
}

/// A whole review, for a forge that retrial does not post to.
pub fn whole_review(
    case: &str,
    conclusion: Result<&Conclusion, &NoReview>,
    remarks: &[String],
) -> String {
    let mut parts = vec![format!("## Review of {}", line(case))];
    match conclusion {
        Err(reason) => parts.push(format!(
            "No review, so nothing is known to be clean: {}.",
            line(&reason.to_string())
        )),
        Ok(conclusion) => {
            parts.push(live_review::headline(conclusion));
            for &id in &conclusion.publication.published {
                let finding = conclusion.verified.candidate(id).into();
                parts.extend([
                    heading(&finding),
                    format!("In {}.", place(&finding)),
                    details(conclusion, id),
                ]);
            }
        }
    }
    parts.push(list(remarks.iter().map(|remark| line(remark))));
    paragraphs(parts) + "\n"
}

fn details(conclusion: &Conclusion, id: CandidateId) -> String {
    let finding = &conclusion.record.candidates[id.index()];
    let prose =
        [("", &finding.why), ("Evidence: ", &finding.evidence), ("Fix: ", &finding.suggested_fix)];
    let written = prose.into_iter().filter(|(_, text)| !text.as_str().is_empty());
    let written = written
        .map(|(label, text)| format!("{label}{}", escaped_within(text.as_str(), LONGEST_PROSE)));
    let confidence = conclusion.verified.candidate(id).confidence.get() * 100.0;
    paragraphs(written.chain([format!("Confidence: {confidence:.0}%")]))
}

/// Findings with one path and title share a thread.
fn other_lines(conclusion: &Conclusion, id: CandidateId) -> String {
    let fingerprint = conclusion.verified.candidate(id).fingerprint();
    let others = conclusion.publication.published.iter().filter(|&&other| other != id);
    let others = others.map(|&other| conclusion.verified.candidate(other));
    let alike = others.filter(|other| other.fingerprint() == fingerprint);
    alike.map(|other| format!("Also on line {} ({}).", other.line, other.severity)).join(" ")
}

/// Why the review is not whole, if it is not.
fn shortcomings(delivery: &Delivery) -> String {
    let review = delivery.review;
    let mut all = match review.conclusion {
        Err(reason) => return format!("Nothing is known to be clean: {}.", line(reason)),
        Ok(it) => doubts(&it.verified, &it.publication, review.policy)
            .iter()
            .map(ToString::to_string)
            .collect_vec(),
    };
    all.extend(review.conclusion.iter().flat_map(|it| it.record.limitations()));
    if delivery.earlier.is_incomplete {
        all.push("the earlier findings could not all be loaded".into());
    }
    headed("Not settled:", all.iter().map(|text| line(text)))
}

fn heading(finding: &PublishedFinding) -> String {
    format!("**{}: {}**", finding.severity.to_string().to_uppercase(), line(&finding.title))
}

fn in_a_line(finding: &PublishedFinding) -> String {
    format!("{} in {}", heading(finding), place(finding))
}

fn place(finding: &PublishedFinding) -> String {
    format!("{}, line {}", line(&finding.path), finding.line)
}

fn short<'a>(delivery: &Delivery<'a>) -> &'a str {
    &delivery.review.head[..12]
}

fn line(text: &str) -> String {
    escaped_within(text, LONGEST_LINE)
}

fn headed(heading: &str, items: impl Iterator<Item = String>) -> String {
    let items = list(items);
    if items.is_empty() { items } else { format!("{heading}\n\n{items}") }
}

fn list(items: impl Iterator<Item = String>) -> String {
    let mut bytes = 0;
    let (shown, rest): (Vec<_>, Vec<_>) = items.partition(|item| {
        bytes += item.len();
        bytes < LIST_BYTES
    });
    let more = (!rest.is_empty()).then(|| format!("and {} more", rest.len()));
    shown.into_iter().chain(more).map(|item| format!("- {item}")).join("\n")
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).join("\n\n")
}
