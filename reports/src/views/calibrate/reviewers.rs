//! The scorecard: how much each reviewer says, how much is right, and how much is acted on.

use retrial_harness::finding::Priority;
use retrial_replay::{
    calibrate::{Calibration, CalibrationOptions, ReviewerReport},
    precision::{LabelBasis, LabelSummary},
    scorecard::{CommentFigures, ReviewerScore, SeverityAdvice},
};

use super::{NOT_ENOUGH, answer, labels, threshold_answer};
use crate::{
    document::{Answer, InBrief, Section, Tone},
    words::{count, number, or_undefined, percent, range, share},
};

/// The table that leads the report, if any reviewer's findings are listed.
pub(super) fn scorecard(reviewers: &[ReviewerReport]) -> Option<Section> {
    if reviewers.is_empty() {
        return None;
    }
    let scores = || reviewers.iter().map(|reviewer| &reviewer.score);
    let mut section = Section::new("Reviewers").in_brief(InBrief::Whole);
    let columns = [
        "reviewer",
        "priority",
        "comments",
        "per pull request",
        "precision",
        "acted on",
        "overlap",
    ];
    section.table(columns, scores().flat_map(rows));
    let meanings = [
        (
            scores().any(|score| score.all.acted_on.of > 0),
            "Acted on means resolved, outdated, answered as fixed or given a thumbs up. It does not \
             show that a comment was right.",
        ),
        (
            scores().any(|score| score.overlap.is_some()),
            "Overlap counts the comments whose lines another reviewer also points at.",
        ),
    ];
    let meanings =
        meanings.into_iter().filter(|(is_used, _)| *is_used).map(|(_, text)| text.into());
    let no_labels = scores().all(|score| score.all.precision.of == 0).then(|| {
        format!(
            "Precision, the share of comments that are real, takes labels. {}",
            labels::how_to_begin()
        )
    });
    let caveats = scores().filter_map(with_unlabelled).chain(scores().filter_map(partly_rated));
    section.list(no_labels.into_iter().chain(meanings).chain(caveats));
    Some(section)
}

fn rows(score: &ReviewerScore) -> Vec<[String; 7]> {
    let named = |priority: Option<Priority>| priority.map_or("unrated".into(), |it| it.to_string());
    let row = |reviewer: &str, priority: String, figures: &CommentFigures, overlap: String| {
        let acted_on = figures.acted_on;
        [
            reviewer.to_owned(),
            priority,
            figures.findings.to_string(),
            or_undefined(figures.per_pull_request, |rate| format!("{rate:.2}")),
            precision_in_words(figures, &score.labels),
            or_undefined(acted_on.rate, |rate| {
                format!("{} of {} ({})", acted_on.count, acted_on.of, percent(rate))
            }),
            overlap,
        ]
    };
    let overlap = or_undefined(score.overlap, |it| format!("{} of {}", it.count, it.of));
    if let [only] = &score.by_priority[..] {
        return vec![row(&score.reviewer, named(only.priority), &score.all, overlap)];
    }
    let of_priorities =
        score.by_priority.iter().map(|it| row("", named(it.priority), &it.figures, String::new()));
    [row(&score.reviewer, "all".into(), &score.all, overlap)]
        .into_iter()
        .chain(of_priorities)
        .collect()
}

fn precision_in_words(figures: &CommentFigures, labels: &LabelSummary) -> String {
    let precision = figures.precision;
    let rate = or_undefined(precision.rate, percent);
    match labels.basis {
        _ if precision.of == 0 => "no labels".into(),
        LabelBasis::All => share(precision),
        LabelBasis::Sample if labels.sample.is_some_and(|sample| sample.unlabelled > 0) => {
            format!("{}, from {}", range(precision.interval), count(precision.of, "label"))
        }
        LabelBasis::Sample => format!(
            "about {rate} ({}), from {}",
            range(precision.interval),
            count(precision.of, "label")
        ),
        LabelBasis::Judge => {
            format!("{} of {} ({rate}) by the judge, unchecked", precision.count, precision.of)
        }
    }
}

/// Labels that were not drawn at random need not speak for the other findings.
fn with_unlabelled(score: &ReviewerScore) -> Option<String> {
    let bounds =
        score.all.precision_of_all.filter(|&it| Some(it) != score.all.precision.interval)?;
    Some(format!(
        "{} has {} that no person labelled, so the precision of all its comments may be {}.",
        score.reviewer,
        count(score.all.findings - score.all.precision.of, "comment"),
        range(Some(bounds))
    ))
}

fn partly_rated(score: &ReviewerScore) -> Option<String> {
    (1..score.all.findings).contains(&score.with_confidence).then(|| {
        format!(
            "Only {} of {} from {} have a confidence, so no threshold is advised for it.",
            score.with_confidence,
            count(score.all.findings, "comment"),
            score.reviewer
        )
    })
}

/// For each reviewer, the threshold or else the least priority that is worth posting.
pub(super) fn answers(calibration: &Calibration) -> impl Iterator<Item = Answer> {
    calibration.reviewers.iter().flat_map(|ReviewerReport { score, confidence }| {
        let advice = match confidence {
            Some(report) => threshold_answer::answer(report, &calibration.options),
            None => priority_answer(score, &calibration.options),
        };
        advice.into_iter().chain(labels::agreements(&score.labels, Some(&score.reviewer)))
    })
}

fn priority_answer(score: &ReviewerScore, options: &CalibrationOptions) -> Option<Answer> {
    let target = format!("the {}% precision target", number(options.target_precision * 100.0, 2));
    let about = labels::about(&score.labels);
    let (verdict, tone, because) = match score.severity_advice? {
        SeverityAdvice::PostAll => {
            ("post all".into(), Tone::Keep, format!("All of its comments together meet {target}."))
        }
        SeverityAdvice::PostDownTo { priority, drops_true, drops_false, all_miss_the_target } => {
            let because = format!(
                "Its comments down to {priority} meet {target}. Leaving out the rest drops {about}{} \
                 to avoid {about}{}.",
                count(drops_true, "real bug"),
                count(drops_false, "false comment")
            );
            if all_miss_the_target {
                let because = format!("{because} Posting everything misses the target.");
                (format!("post down to {priority}"), Tone::Act, because)
            } else {
                let because = format!("{because} More labels could show that none need go.");
                (format!("post down to {priority}, or label more first"), Tone::Caution, because)
            }
        }
        SeverityAdvice::OutOfReach => {
            let because = format!(
                "Every choice of priorities that keeps a fifth of its comments misses {target}."
            );
            ("target out of reach".into(), Tone::Caution, because)
        }
        SeverityAdvice::Unchecked => {
            let because =
                format!("Its comments may or may not meet {target}. {}", labels::unchecked());
            ("by the judge, unchecked".into(), Tone::Unknown, because)
        }
        SeverityAdvice::NotEnoughEvidence(needed) => {
            let next = labels::what_to_collect(needed, &score.labels, "");
            let because = format!("Its comments may or may not meet {target}. {next}");
            (NOT_ENOUGH.into(), Tone::Unknown, because)
        }
    };
    Some(answer(
        format!("Priorities for {}", score.reviewer),
        verdict,
        tone,
        because + &labels::remarks(&score.labels),
    ))
}
