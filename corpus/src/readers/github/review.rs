//! The review that one reviewer's statements about one commit make.

use std::collections::HashSet;

use itertools::Itertools;
use retrial_harness::finding::Grade;

use super::{
    listing::Item,
    markers, markup,
    post::{OwnPost, Post, PostKind},
    statement::Statement,
    summary::{Summary, Verdict},
};
use crate::model::{Comment, Finding, Findings, Review, ReviewStatus};

/// A review, and the reason why it is not complete.
pub(super) struct Reading {
    pub(super) review: Review,
    pub(super) reason: Option<&'static str>,
}

/// Why the findings at hand may not be those of the review. The gravest is last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Doubt {
    PickedFromProse,
    EarlierFindingsOpen,
    Unsettled,
    Withheld,
    ApartFromOtherBots,
    NoCommit,
    MissingComments,
    MissingPages,
}

impl Doubt {
    fn status(self) -> ReviewStatus {
        match self {
            Self::MissingComments | Self::MissingPages => ReviewStatus::Unknown,
            _ => ReviewStatus::Partial,
        }
    }

    fn reason(self) -> &'static str {
        match self {
            Self::PickedFromProse => "its findings were picked out of prose",
            Self::EarlierFindingsOpen => "its review says that earlier findings are still open",
            Self::Unsettled => "its review left something undecided or unread",
            Self::Withheld => "its review reports findings that were not posted on GitHub",
            Self::ApartFromOtherBots => {
                "its review names no commit, so other bots' findings cannot be added to it"
            }
            Self::NoCommit => {
                "its threads name no commit, so they may be of several rounds; \
                 ask for `originalCommit { oid }`"
            }
            Self::MissingComments => "its review reports findings that are not in the export",
            Self::MissingPages => "the export stops before its last page; run it with --paginate",
        }
    }
}

impl Reading {
    pub(super) fn without_findings(status: ReviewStatus, reason: &'static str) -> Self {
        Self { review: Review { status, ..Review::default() }, reason: Some(reason) }
    }

    fn of(findings: Findings, doubt: Option<Doubt>) -> Self {
        let status = doubt.map_or(ReviewStatus::Complete, Doubt::status);
        Self {
            review: Review { status, findings, ..Review::default() },
            reason: doubt.map(Doubt::reason),
        }
    }
}

/// `exported` has the ids of all inline comments on the pull request, and `doubt` is what the
/// export as a whole leaves open.
pub(super) fn read(
    statements: Vec<Statement>,
    exported: &HashSet<u64>,
    doubt: Option<Doubt>,
) -> Reading {
    let mut tally = Tally { doubt, ..Tally::default() };
    let mut summaries = Vec::new();
    for Statement { post, summary } in statements {
        match summary {
            Some(summary) => summaries.push((post.kind, summary)),
            None => tally.add_inline(post),
        }
    }
    let verdicts = summaries.iter().map(|(_, summary)| summary.verdict).collect_vec();
    if !summaries.is_empty() {
        tally.add_summaries(summaries, exported);
    }
    if tally.findings.is_empty() && tally.only_counted.is_empty() {
        return without_findings(&verdicts, tally.doubt);
    }
    let doubt = tally.doubt;
    Reading::of(tally.into_findings(), doubt)
}

fn without_findings(verdicts: &[Verdict], doubt: Option<Doubt>) -> Reading {
    let says = |verdict| verdicts.contains(&verdict);
    if says(Verdict::Findings) {
        let reason = doubt.unwrap_or(Doubt::MissingComments).reason();
        Reading::without_findings(ReviewStatus::Partial, reason)
    } else if says(Verdict::Clean) && !says(Verdict::Unclear) && !says(Verdict::Empty) {
        Reading::of(Findings::Listed(Vec::new()), doubt)
    } else if verdicts.iter().all(|&verdict| verdict == Verdict::Failed) {
        Reading::without_findings(ReviewStatus::Failed, "the bot reports that it could not review")
    } else {
        Reading::without_findings(
            ReviewStatus::Unknown,
            "its review has no comments in the export, and does not say that nothing was found",
        )
    }
}

/// The findings of a review, each once.
#[derive(Default)]
struct Tally {
    findings: Vec<Finding>,
    only_counted: Vec<Grade>,
    inline_ids: HashSet<u64>,
    doubt: Option<Doubt>,
}

impl Tally {
    fn note(&mut self, doubt: Doubt) {
        self.doubt = self.doubt.max(Some(doubt));
    }

    fn add_inline(&mut self, post: Post) {
        if let Some(OwnPost::Finding(finding)) = post.own.as_deref() {
            return self.findings.push(finding.clone());
        }
        let grade = markers::grade(&post.body, &post.author.account);
        let Post { body, path, line, hunk, signals, .. } = post;
        let comment = Comment { title: markup::title(&body), body, path, line, hunk, signals };
        self.findings.push(Finding::posted(comment, grade, None));
        self.inline_ids.extend(post.id);
    }

    fn add_summaries(&mut self, summaries: Vec<(PostKind, Summary)>, exported: &HashSet<u64>) {
        let mut inline = self.findings.len();
        let mut carried_over = 0;
        let mut earlier = Mentions::default();
        earlier.add(&self.findings);
        let mut of_reviews = Announced::default();
        let mut of_comments = Announced::default();
        for (kind, summary) in summaries {
            let first_new = self.findings.len();
            for item in summary.listing.items {
                match item.link {
                    Some(id) if self.inline_ids.contains(&id) => {}
                    Some(id) if exported.contains(&id) => {
                        self.note(Doubt::EarlierFindingsOpen);
                        carried_over += 1;
                    }
                    link => {
                        let finding = listed_finding(item);
                        if !earlier.has(&finding) {
                            self.findings.push(finding);
                            self.inline_ids.extend(link);
                            inline += usize::from(link.is_some());
                        }
                    }
                }
            }
            earlier.add(&self.findings[first_new..]);
            self.only_counted.extend(summary.listing.only_counted);
            if summary.withholds_findings {
                self.note(Doubt::Withheld);
            } else if summary.is_unsettled {
                self.note(Doubt::Unsettled);
            } else if summary.listing.may_be_short {
                self.note(Doubt::PickedFromProse);
            }
            // Each review has comments of its own, but an issue comment may sum up any of them.
            let announced =
                if kind == PostKind::Review { &mut of_reviews } else { &mut of_comments };
            announced.inline = announced.inline.saturating_add(summary.inline_count);
            announced.total = announced.total.max(summary.total_count);
        }
        let total = self.findings.len() + self.only_counted.len() + carried_over;
        if [of_reviews, of_comments].iter().any(|it| it.inline > inline || it.total > total) {
            self.note(Doubt::MissingComments);
        }
    }

    fn into_findings(mut self) -> Findings {
        if self.only_counted.is_empty() {
            tell_ids_apart(&mut self.findings);
            return Findings::Listed(self.findings);
        }
        let grades = self.findings.iter().map(Finding::grade_or_unrated);
        Findings::Counted(grades.chain(self.only_counted).collect())
    }
}

/// How many findings summaries say that there are.
#[derive(Default)]
struct Announced {
    inline: usize,
    total: usize,
}

/// The findings that a summary could repeat.
#[derive(Default)]
struct Mentions {
    ids: HashSet<String>,
    titles: HashSet<String>,
}

impl Mentions {
    fn add(&mut self, findings: &[Finding]) {
        for finding in findings {
            self.ids.insert(finding.id.clone());
            self.titles.extend(finding.comment.as_ref().map(|it| it.title.to_lowercase()));
        }
    }

    /// The same words at another place are another finding.
    fn has(&self, finding: &Finding) -> bool {
        let unplaced =
            finding.comment.as_ref().filter(|it| it.path.is_none() && !it.title.is_empty());
        self.ids.contains(&finding.id)
            || unplaced.is_some_and(|comment| self.titles.contains(&comment.title.to_lowercase()))
    }
}

fn listed_finding(Item { text, grade, path, line, .. }: Item) -> Finding {
    let comment =
        Comment { title: markup::title(&text), body: text, path, line, ..Comment::default() };
    Finding::posted(comment, grade, None)
}

/// Findings with one title and place take their ids from their bodies, so that a label is for one.
fn tell_ids_apart(findings: &mut [Finding]) {
    let shared: HashSet<_> = findings.iter().map(|it| &it.id).duplicates().cloned().collect();
    for finding in findings.iter_mut().filter(|finding| shared.contains(&finding.id)) {
        let comment = finding.comment.as_deref().cloned().unwrap_or_default();
        finding.id = Finding::posted(Comment { title: String::new(), ..comment }, None, None).id;
    }
}
