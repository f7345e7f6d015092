//! What each convergence policy does to the recorded loops.

mod charts;
mod counts;

use itertools::Itertools;
use retrial_replay::{
    calibrate::{Calibration, ConvergenceReport, GridCell, LoopCount, LoopsByPolicy},
    details::Details,
    findings_change::LabelCounts,
};

use self::counts::Counts;
use crate::{
    document::{Block, Cell, Section, Table},
    views::{cases, remarks::BARE_VERDICTS},
    words::{self, count, percent, some_of},
};

const BOUNDS: &str = "When to stop a loop";
const POLICIES_SHOWN: usize = 8;
const MISSED: &str = "missed P0/P1";
const GIVEN_UP: &str = "given up too soon";

/// Links to the loops that the policy in force handles badly.
pub(super) fn links(calibration: &Calibration, details: Option<&Details>) -> Option<Block> {
    let current = Counts::current(&calibration.convergence, loops(details));
    let groups = [LoopCount::CutShort, LoopCount::ClosedTooSoon].map(|it| current.group(it));
    let groups = groups.into_iter().flatten().collect_vec();
    (!groups.is_empty()).then_some(Block::CaseLinks(groups))
}

fn loops(details: Option<&Details>) -> Option<&LoopsByPolicy> {
    details.map(|details| &details.loops)
}

/// 0 for the policy in force, and 1 for the advised one.
fn mark(calibration: &Calibration, cell: &GridCell) -> Option<usize> {
    let policy = calibration.policy.convergence;
    let advised = calibration.convergence.recommended.map(|it| (it.stall_window, it.max_rounds));
    let marked = [Some((policy.stall_window, policy.max_rounds)), advised];
    marked.iter().position(|&at| at == Some((cell.stall_window, cell.max_rounds)))
}

pub(super) fn bounds(calibration: &Calibration, details: Option<&Details>) -> Section {
    let report = &calibration.convergence;
    if report.loops == 0 && !report.ambiguous_loops.is_empty() {
        return Section::without_data(
            BOUNDS,
            "This needs loops whose reviews are known to belong together.",
        );
    }
    if report.loops == 0 {
        return Section::without_data(
            BOUNDS,
            "This needs review loops: a review_rounds.json, a Boatstack store, a folder of Codex reviews, a GitHub export or a CSV of rounds.",
        );
    }
    let mut section = Section::new(BOUNDS);
    let now = report.current.totals;
    let outcomes = cases::loops(report.current.totals);
    let at_most = if now.undetermined > 0 { "at most " } else { "" };
    section.say(format!(
        "Under the current policy: {outcomes}, in {at_most}{} of {} recorded rounds.",
        now.rounds, report.recorded.rounds
    ));

    section.list(mishandled(report));
    section.blocks.extend(links(calibration, details));
    section.charts(charts::heat_maps(calibration));
    section.blocks.push(Block::Table(cheapest_policies(calibration, loops(details))));
    section.list([
        "These are the current policy and the cheapest others. A loop is escalated to a person after \
         stall_window rounds without progress, or after max_rounds in all."
            .to_owned(),
        format!(
            "Cost saved is in rounds. It counts {} more rounds for each loop that does not converge, and only savings that are certain.",
            words::number(calibration.options.escalation_cost, 2)
        ),
        "Given up too soon: escalated, although a later recorded round was clean or the best so far. \
         A range includes the loops whose recordings do not say."
            .to_owned(),
        cases::MISSED_FINDINGS.to_owned(),
    ]);
    if report.recorded.verdict_only_rounds > 0 {
        section.say(format!("{BARE_VERDICTS} Its findings are not counted as missed."));
    }
    match details.map(|details| &details.trajectories[..]) {
        Some([]) => section.blocks.push(Block::Omission(
            "Charts of single loops need rounds whose findings were counted.".into(),
        )),
        trajectories => section.charts(trajectories.into_iter().flatten().map(charts::trajectory)),
    }
    section
}

fn mishandled(report: &ConvergenceReport) -> impl Iterator<Item = String> {
    let given_up = report.gave_up_too_soon.as_ref().map(|cut| {
        let ids = cut.loops.iter().map(|it| &it.id).collect_vec();
        format!(
            "It gives up on {} that later improved: {}.",
            count(ids.len(), "loop"),
            some_of(&ids)
        )
    });
    let closed = &report.closed_too_soon;
    let closed = (!closed.is_empty()).then(|| {
        format!(
            "It closes {} as clean before a round that found a P0 or P1: {}.",
            count(closed.len(), "loop"),
            some_of(closed)
        )
    });
    given_up.into_iter().chain(closed)
}

fn cheapest_policies(calibration: &Calibration, loops: Option<&LoopsByPolicy>) -> Table {
    let report = &calibration.convergence;
    let policy = calibration.policy.convergence;
    let distance = |cell: &GridCell| {
        cell.stall_window.abs_diff(policy.stall_window)
            + cell.max_rounds.abs_diff(policy.max_rounds)
    };
    let nearest_first = report.grid.iter().enumerate().sorted_by_key(|(_, cell)| distance(cell));
    let by_saving = nearest_first.sorted_by(|(_, a), (_, b)| b.cost_saved.total_cmp(&a.cost_saved));
    let marked_first =
        by_saving.sorted_by_key(|(_, cell)| mark(calibration, cell).unwrap_or(usize::MAX));
    let distinct = marked_first.unique_by(|(_, cell)| {
        (cell.effect.totals.rounds, cell.effect.totals.converged, cell.effect.totals.escalated)
    });

    let mut table = Table::new([
        "",
        "stall_window",
        "max_rounds",
        "cost saved",
        GIVEN_UP,
        MISSED,
        "rounds",
        "converged",
        "escalated",
    ]);
    for (index, cell) in distinct.take(POLICIES_SHOWN) {
        let mark = mark(calibration, cell);
        let counts = match mark {
            Some(0) => Counts::current(report, loops),
            _ => Counts::with(
                format!("stall_window={} max_rounds={}", cell.stall_window, cell.max_rounds),
                cell.effect,
                loops.map(|loops| &loops.grid[index]),
            ),
        };
        let cells = [
            mark.map_or("", |mark| ["current", "advised"][mark]).to_owned().into(),
            cell.stall_window.to_string().into(),
            cell.max_rounds.to_string().into(),
            words::number(cell.cost_saved, 0).into(),
            counts.given_up_too_soon(),
            missed(report, &counts),
            cell.effect.totals.rounds.to_string().into(),
            counts.cell(LoopCount::Converged),
            counts.cell(LoopCount::Escalated),
        ];
        table.add_row(mark.is_some(), cells);
    }
    table
}

fn missed(report: &ConvergenceReport, counts: &Counts) -> Cell {
    match report.recorded.mostly_verdict_only {
        true => "n/a".to_owned().into(),
        false => counts.effect.totals.serious_missed.to_string().into(),
    }
}

fn effects<'a>(
    report: &ConvergenceReport,
    heading: &str,
    rows: impl Iterator<Item = (String, Counts<'a>)>,
) -> Table {
    let mut table = Table::new([
        heading,
        GIVEN_UP,
        "closed too soon",
        MISSED,
        "rounds",
        "converged",
        "escalated",
        "open",
    ]);
    for (name, counts) in rows {
        let cells = [
            name.into(),
            counts.given_up_too_soon(),
            counts.closed_too_soon(),
            missed(report, &counts),
            counts.effect.totals.rounds.to_string().into(),
            counts.cell(LoopCount::Converged),
            counts.cell(LoopCount::Escalated),
            counts.cell(LoopCount::Open),
        ];
        table.add_row(counts.is_current(), cells);
    }
    table
}

pub(super) fn other_settings(report: &ConvergenceReport, details: Option<&Details>) -> Section {
    let mut section = Section::new("Other loop settings");
    if report.loops == 0 || report.mostly_undetermined {
        return section;
    }
    let loops = loops(details);
    let changes = report.alternatives.iter().enumerate().map(|(index, other)| {
        let name = other.change.0.iter().join(" ").replace("convergence.", "");
        (name.clone(), Counts::with(name, other.effect, loops.map(|it| &it.alternatives[index])))
    });
    let caps = report.round_caps.iter().enumerate().map(|(index, cap)| {
        let name = format!("only max_rounds={}", cap.max_rounds);
        (name.clone(), Counts::with(name, cap.effect, loops.map(|it| &it.round_caps[index])))
    });
    let current = ("current".to_owned(), Counts::current(report, loops));
    let policies = [current].into_iter().chain(changes).chain(caps);
    section.blocks.push(Block::Table(effects(report, "policy", policies)));
    section.list([
        "Each row changes one setting. \"Only max_rounds\" also turns stall_window off.",
        "Closed too soon: taken as clean, although a later round found a P0 or P1. The second number \
         counts the closed loops that have later rounds.",
        "An open loop outlasts its recording, so a row with more of them spends more rounds than it \
         shows. A loop whose end is undetermined is not converged, escalated or open.",
    ].map(String::from));
    if !report.sources.is_empty() {
        let sources = report.sources.iter().enumerate().map(|(index, it)| {
            let names = loops.map(|loops| &loops.sources[index]);
            (it.source.clone(), Counts::of_source(index, it, names))
        });
        section.blocks.push(Block::Table(effects(report, "source", sources)));
    }
    section
}

pub(super) fn min_confidence(calibration: &Calibration, details: Option<&Details>) -> Section {
    let mut section = Section::new("How sure a finding must be to block a loop");
    let report = &calibration.convergence;
    if report.min_confidence.is_empty() {
        return section;
    }
    let mut table = Table::new([
        "",
        "convergence.min_confidence",
        "rounds saved",
        "true",
        "false",
        "unlabelled",
        "converged",
        "escalated",
    ]);
    for (index, row) in report.min_confidence.iter().enumerate() {
        let is_current = row.min_confidence == calibration.policy.convergence.min_confidence;
        let value = row.min_confidence.map_or("unset".into(), |least| least.to_string());
        let names = loops(details).map(|loops| &loops.min_confidence[index]);
        let counts = Counts::with(format!("min_confidence={value}"), row.effect, names);
        let LabelCounts { tp, fp, unlabelled } = row.let_through;
        let mark = if is_current { "current" } else { "" };
        let settings = [mark.to_owned(), value, row.rounds_saved.to_string()];
        let texts = settings.into_iter().chain([tp, fp, unlabelled].map(|it| it.to_string()));
        let outcomes = [LoopCount::Converged, LoopCount::Escalated].map(|it| counts.cell(it));
        table.add_row(is_current, texts.map(Cell::from).chain(outcomes));
    }
    section.blocks.push(Block::Table(table));
    section.say(
        "True, false and unlabelled count the blocking findings that go unfixed because a loop closes \
         sooner. Later rounds were recorded after the less sure findings had been fixed, so this \
         describes the recordings and is not advice.",
    );
    section
}

pub(super) fn endings(report: &ConvergenceReport) -> Section {
    let endings = &report.endings;
    let mut section = Section::new("Rounds to convergence");
    if report.loops == 0 {
        return section;
    }
    let ends = [
        (endings.converged, "converged"),
        (endings.merged, "merged before converging"),
        (endings.unfinished, "still open or stopped by the recording policy"),
        (endings.unexplained, "ended unconverged for a reason that was not recorded"),
    ];
    section.say(format!(
        "Had no loop been stopped, of {}: {}. \"At least\" supposes that the unconverged ones never would converge, and \"at most\" that each would in its next round.",
        count(report.loops, "loop"), words::tally(ends)
    ));
    section.charts([charts::converged_by_round(endings)]);
    let usual =
        [1, 2, 3, 4, 6, 8, 12, 16, 24, 48].into_iter().filter(|&round| round <= endings.longest);
    let rows = usual.map(|round| {
        let by = endings.converged_by.iter().rfind(|by| by.round <= round);
        [
            round.to_string(),
            percent(by.map_or(0.0, |by| by.rate_at_least)),
            percent(by.map_or(0.0, |by| by.rate_at_most)),
        ]
    });
    section.table(
        ["converged by round", "at least", "at most"],
        rows.dedup_by(|a, b| a[1..] == b[1..]),
    );
    section
}
