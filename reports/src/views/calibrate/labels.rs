//! What an answer about precision says of the labels that it rests on.

use itertools::Itertools;
use retrial_corpus::labels::Labeller;
use retrial_replay::{
    label::SITTING,
    precision::{Agreement, LabelBasis, LabelSummary, LabelsNeeded},
    stats::Stopping,
};

use super::answer;
use crate::{
    document::{Answer, Tone},
    words::{count, share},
};

/// Nobody asked for a comparison with what was acted on, so a handful is not worth a card.
const FEWEST_TO_COMPARE: u64 = 20;

/// The word that marks a figure as an estimate, if it is one.
pub(super) fn about(labels: &LabelSummary) -> &'static str {
    if labels.basis == LabelBasis::Sample { "about " } else { "" }
}

pub(super) fn how_to_begin() -> String {
    format!("`retrial label PATH --interactive` draws {SITTING} at random for a person to label.")
}

pub(super) fn unchecked() -> String {
    format!(
        "A model's labels cannot show that, since a lenient one passes false comments. {} The \
         model's labels then make those count for more.",
        how_to_begin()
    )
}

/// What to collect. `which` says which findings lack labels, such as ` at 0.90 or above`.
pub(super) fn what_to_collect(needed: LabelsNeeded, labels: &LabelSummary, which: &str) -> String {
    let more_pull_requests =
        needed.more_pull_requests.map(|more| count(more, "more labelled pull request"));
    let unlabelled = format!("{}{which}", count(needed.unlabelled, "finding"));
    let still_to_label = labels.sample.map_or(0, |sample| sample.still_to_label);
    match (needed.more_labels, more_pull_requests) {
        _ if still_to_label > 0 => {
            format!("Label the rest of the sample ({still_to_label}) first.")
        }
        (Some(more), _) => format!(
            "About {} could settle it: run `retrial label` on the same inputs and sheet with `--limit {more}`.",
            count(more, "more label")
        ),
        (None, Some(more)) if needed.unlabelled == 0 => format!("About {more} would settle it."),
        (None, Some(more)) => {
            format!("Label the {unlabelled} with `retrial label`, and collect about {more}.")
        }
        (None, None) if needed.unlabelled > 0 && labels.basis == LabelBasis::All => format!(
            "Precision is only a range, with no label on {unlabelled}. {} If all of those are \
             false, pass --labels-complete.",
            how_to_begin()
        ),
        (None, None) => {
            "Precision is so close to the target that only much more data would settle it.".into()
        }
    }
}

/// Sentences to follow an answer, each with a space before it.
pub(super) fn remarks(labels: &LabelSummary) -> String {
    let mut remarks = Vec::new();
    if let Some(sample) = labels.sample {
        remarks.push(format!(
            "This rests on a random sample of {}.",
            count(sample.findings, "finding")
        ));
        if sample.unlabelled > 0 {
            remarks.push(format!("Of those, {} were skipped or are new, and widen the range until `retrial label` has asked about them.", sample.unlabelled));
        }
        if sample.stopping == Stopping::Open {
            remarks.push("Its size was not fixed beforehand, so the test is stricter.".into());
        }
        if sample.labels_outside > 0 {
            remarks.push(format!("It leaves out {}.", count(sample.labels_outside, "other label")));
        }
        if labels.labelled_by.contains_key(&Labeller::Unstated) {
            remarks.push("Labels that name no author are taken as a person's.".into());
        }
        if sample.ignores_judge {
            remarks.push(
                "The model's labels are not used, since it labelled more or less of the sample than \
                 of the rest. Have it label every finding, and keep its labels in a file of their own."
                    .into(),
            );
        }
    }
    if labels.sample_is_foreign {
        remarks.push(
            "The labels are no random sample of these findings: the sheet was not filled from its \
             first row down, or was drawn from other findings or with another --seed."
                .into(),
        );
    }
    remarks.iter().map(|remark| format!(" {remark}")).join("")
}

/// How often a model's labels, and what people acted on, agree with a person's labels.
pub(super) fn agreements(labels: &LabelSummary, reviewer: Option<&str>) -> Vec<Answer> {
    let whose = reviewer.map(|reviewer| format!(" for {reviewer}")).unwrap_or_default();
    let in_words = |guess: &str, agreement: Option<Agreement>| {
        let Agreement { all, on_true, on_false } = agreement?;
        let because = format!(
            "Where the person says real it agrees on {} of {}, and where they say false on {} of {}.",
            on_true.count, on_true.of, on_false.count, on_false.of
        );
        Some(answer(
            format!("{guess}{whose}"),
            format!("agrees on {}", share(all)),
            Tone::Unknown,
            because,
        ))
    };
    let both = [
        in_words("The judge", labels.judge_agreement),
        in_words("Acted on", labels.acted_on_agreement.filter(|it| it.all.of >= FEWEST_TO_COMPARE)),
    ];
    both.into_iter().flatten().collect()
}
