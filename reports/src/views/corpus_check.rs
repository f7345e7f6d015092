//! What a corpus holds, what it can calibrate and what it lacks.

use itertools::Itertools;
use retrial_corpus::{GroupedBy, GroupedFile, GroupedLoop, Grouping, Inventory, Packed};
use retrial_replay::check::{
    CalibrationTopic, CorpusCheck, CorpusCounts, ManifestCheck, NeededData,
};

use crate::{
    Document,
    document::{InBrief, Section},
    words::{and, count, some_of},
};

/// Longer lists are left to the JSON report.
const SHOWN: usize = 40;

/// The report of `retrial corpus check`.
pub fn document(check: &CorpusCheck) -> Document {
    let sections = [
        verdict(check),
        sources(&check.inputs),
        grouping(&check.grouping),
        contents(check),
        subjects(check),
    ];
    let sections =
        sections.into_iter().chain(check.manifests.iter().map(manifest)).chain([notes(check)]);
    Document { synthetic: check.inputs.is_synthetic(), ..Document::new("Corpus check", sections) }
}

/// The report of `retrial corpus pack`.
pub fn packed(packed: &Packed, path: &str) -> Document {
    let mut section = Section::new("");
    let cases = count(packed.cases, "case");
    let sources = count(packed.inventory.sources.len(), "source");
    section
        .say(format!("Wrote {cases} from {sources} to {path} ({}).", count(packed.bytes, "byte")));
    Document { synthetic: packed.inventory.is_synthetic(), ..Document::new("Pack", [section]) }
}

fn verdict(check: &CorpusCheck) -> Section {
    let failures = check.manifests.iter().map(|manifest| manifest.result.failures.len()).sum();
    let faults = [
        (check.inputs.errors.len(), "error"),
        (check.inputs.duplicates, "duplicate id"),
        (failures, "manifest failure"),
    ];
    let mut section = Section::new("");
    section.say(match check.passed {
        true => "Passed: no errors and no duplicate ids.".into(),
        false => format!("Failed: {}.", and(counted(faults))),
    });
    section.list(capped(check.inputs.errors.iter().map(ToString::to_string)));
    section
}

fn sources(inputs: &Inventory) -> Section {
    let mut section = Section::new("Files").in_brief(InBrief::Shortened);
    let rows = inputs.sources.iter().take(SHOWN).map(|source| {
        let files = Some(source.files.len()).filter(|&files| files > 1);
        let files = files.map(|files| format!(" ({files} files)")).unwrap_or_default();
        [format!("{}{files}", source.path), source.format.to_string(), source.cases.to_string()]
    });
    section.table(["Path", "Read as", "Cases"], rows);
    if inputs.sources.len() > SHOWN {
        section.say(the_rest(inputs.sources.len()));
    }
    if !inputs.ignored.is_empty() {
        section.say(format!("Ignored: {}.", some_of(&inputs.ignored)));
    }
    section
}

fn grouping(grouping: &Grouping) -> Section {
    let mut section = Section::new("Grouping").in_brief(InBrief::Whole);
    let is_ambiguous = |found: &&GroupedLoop| found.grouped_by == GroupedBy::AmbiguousNames;
    // The list may be cut short, so the loops that need a look come first.
    let (ambiguous, others): (Vec<_>, Vec<_>) = grouping.loops.iter().partition(is_ambiguous);
    let rows = ambiguous.iter().chain(&others).flat_map(|found| rounds(found)).collect_vec();
    section.table(["Loop", "Round", "Grouped by", "Files"], rows.iter().take(SHOWN).cloned());
    if rows.len() > SHOWN {
        section.say(the_rest(rows.len()));
    }
    if !grouping.left_out.is_empty() {
        let files = grouping.left_out.iter().map(|it| &it.file).collect_vec();
        section.say(format!("In no loop: {}.", some_of(&files)));
    }
    if !ambiguous.is_empty() {
        section.say(format!(
            "The file names of {} can be read in two ways, which the notes give. \
             `retrial calibrate` leaves such loops out.",
            count(ambiguous.len(), "loop")
        ));
    }
    if grouping.loops.iter().any(|found| found.grouped_by != GroupedBy::Table) {
        section.say(
            "Grouping by name is a guess. To correct it, write it as a table with \
             --write-grouping FILE, edit that, and keep it among the inputs.",
        );
    }
    section
}

fn rounds(found: &GroupedLoop) -> impl Iterator<Item = [String; 4]> {
    let grouped_by = match found.grouped_by {
        GroupedBy::Table => "table",
        GroupedBy::Names => "names",
        GroupedBy::AmbiguousNames => "names, ambiguous",
    };
    let with_verdict = |it: &GroupedFile| match it.verdict {
        Some(verdict) => format!("{} ({})", it.file, verdict.word()),
        None => it.file.clone(),
    };
    found.rounds.iter().map(move |round| {
        let files = round.files.iter().map(with_verdict).join(", ");
        [found.id.clone(), round.round.to_string(), grouped_by.into(), files]
    })
}

fn contents(check: &CorpusCheck) -> Section {
    let counts = &check.counts;
    let mut section = Section::new("Contents").in_brief(InBrief::Whole);
    let cases = [
        (counts.reviews, "review"),
        (counts.recordings, "recording"),
        (counts.table_cases, "posted review"),
    ];
    let reviewed = Some(and(counted(cases))).filter(|cases| !cases.is_empty()).map(|cases| {
        format!(
            "{cases}, {} with labels: {}",
            counts.labelled_cases,
            count(counts.findings, "finding")
        )
    });
    let others = [
        (counts.known_bugs, "known bug"),
        (counts.transcripts, "transcript"),
        (counts.benchmark_pull_requests, "benchmark pull request"),
        (counts.skipped, "skipped case"),
    ];
    section.list(reviewed.into_iter().chain(loops(counts)).chain(counted(others)));
    section
}

fn loops(counts: &CorpusCounts) -> Option<String> {
    let [p0, p1, p2, p3] = counts.priorities;
    let unknown = counted([
        (counts.verdict_only_rounds, "verdict-only round"),
        (counts.unreadable_rounds, "unreadable round"),
    ]);
    let findings =
        format!("findings P0 {p0}, P1 {p1}, P2 {p2}, P3 {p3}, unrated {}", counts.unrated);
    let has_counts = counts.rounds > counts.verdict_only_rounds + counts.unreadable_rounds;
    let details: Vec<_> = unknown.chain(has_counts.then_some(findings)).collect();
    let size = format!("{}, {}", count(counts.loops, "loop"), count(counts.rounds, "round"));
    (counts.loops > 0).then(|| format!("{size}: {}", details.join("; ")))
}

fn subjects(check: &CorpusCheck) -> Section {
    let mut section = Section::new("What it can calibrate").in_brief(InBrief::Whole);
    if check.inputs.sources.iter().all(|source| source.cases == 0) {
        section.say("Nothing: these files hold no cases.");
        return section;
    }
    let rows = check.subjects.iter().map(|readiness| {
        let state =
            readiness.lacks.map_or("yes".into(), |need| format!("no: needs {}", needed(need)));
        [subject(readiness.subject).into(), state]
    });
    section.table(["Subject", "Has data"], rows);
    section.say("`retrial calibrate` says whether there is enough of it.");
    section
}

fn subject(subject: CalibrationTopic) -> &'static str {
    match subject {
        CalibrationTopic::Threshold => "Confidence threshold",
        CalibrationTopic::LossFunnel => "Where bugs are lost",
        CalibrationTopic::Convergence => "When a loop stops",
        CalibrationTopic::Weights => "Priority weights",
        CalibrationTopic::Budgets => "Budgets",
        CalibrationTopic::Tools => "Tool comparison",
    }
}

fn needed(need: NeededData) -> &'static str {
    match need {
        NeededData::Confidences => "findings with the reviewer's confidence",
        NeededData::Labels => "labels, from `retrial label` or --labels",
        NeededData::Reviews => "recordings of `retrial review`, or Gaston's runs",
        NeededData::KnownBugs => "a list of each pull request's known bugs, from --labels",
        NeededData::CountedRounds => "a loop with two rounds of counted findings",
        NeededData::SeveralPriorities => "findings of two priorities",
        NeededData::Usage => "transcripts, or reviews with what they spent",
        NeededData::Scores => "a benchmark's evaluations",
    }
}

fn manifest(ManifestCheck { path, result }: &ManifestCheck) -> Section {
    let mut section = Section::new(format!("Manifest {path}")).in_brief(InBrief::Shortened);
    let pulls = count(result.pull_requests, "pull request");
    let pushes = format!("{} later commits", result.head_transitions);
    section.say(format!("{pulls}, {} with labels; {pushes}.", result.labeled_pull_requests));
    section.list(capped(result.failures.iter().cloned()));
    section
}

fn notes(check: &CorpusCheck) -> Section {
    let mut section = Section::new("Notes").in_brief(InBrief::Shortened);
    let of_files = check.inputs.notes.iter().map(|note| format!("{}: {}", note.file, note.message));
    let of_cases = check.remarks.iter().map(|remark| format!("{}: {}", remark.id, remark.message));
    let unmatched = Some(&check.labels_without_case).filter(|cases| !cases.is_empty());
    let unmatched =
        unmatched.map(|cases| format!("labels name cases that are not here: {}", cases.join(", ")));
    section.list(of_files.chain(unmatched).chain(of_cases));
    section
}

/// The amounts that are not zero.
fn counted<const N: usize>(amounts: [(usize, &str); N]) -> impl Iterator<Item = String> {
    amounts.into_iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(n, noun))
}

fn capped(items: impl ExactSizeIterator<Item = String>) -> impl Iterator<Item = String> {
    let rest = (items.len() > SHOWN).then(|| the_rest(items.len()));
    items.take(SHOWN).chain(rest)
}

fn the_rest(all: usize) -> String {
    format!("{} more are listed by --format json.", all - SHOWN)
}
