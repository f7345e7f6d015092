//! What each convergence policy does to the recorded loops.

use itertools::Itertools;
use retrial_replay::{
    calibrate::{Calibration, ConvergedBy, ConvergenceReport, GridCell, LoopEffect},
    details::{Details, Trajectory},
    findings_change::LabelCounts,
    run::LoopEnding,
};

use crate::{
    chart::{Chart, ChartData, HeatMap, HeatMapCell, Plot, Point, Scale, Series, SeriesStyle},
    document::{Block, Section},
    views::{cases, remarks::BARE_VERDICTS},
    words::{self, count, percent},
};

const BOUNDS: &str = "Stall window and round bound";
const POLICIES_SHOWN: usize = 8;

/// A count that may be higher by `maybe`.
fn at_least(known: u64, maybe: u64) -> String {
    if maybe == 0 { known.to_string() } else { format!("{known}-{}", known + maybe) }
}

pub(super) fn bounds(calibration: &Calibration, details: Option<&Details>) -> Section {
    let report = &calibration.convergence;
    let policy = calibration.policy.convergence;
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

    let marked = [
        Some((policy.stall_window, policy.max_rounds)),
        report.recommended.map(|b| (b.stall_window, b.max_rounds)),
    ];
    let mark = |cell: &GridCell| {
        marked.iter().position(|&at| at == Some((cell.stall_window, cell.max_rounds)))
    };
    let windows = report.grid.iter().map(|cell| cell.stall_window).dedup().collect_vec();
    let bounds = report.grid.iter().map(|cell| cell.max_rounds).unique().collect_vec();
    let heat_map = |title, value: fn(&GridCell) -> i64| {
        let cells = report
            .grid
            .iter()
            .map(|cell| HeatMapCell { value: value(cell), mark: mark(cell) })
            .collect();
        let [columns, rows] =
            [&bounds, &windows].map(|values| values.iter().map(ToString::to_string).collect());
        Chart::new(
            title,
            ["convergence.max_rounds", "convergence.stall_window"],
            ChartData::HeatMap(HeatMap { columns, rows, cells }),
        )
    };
    let cut_title = if report.grid.iter().any(|cell| cell.effect.maybe_cut > 0) {
        "Loops cut short, at worst"
    } else {
        "Loops cut short"
    };
    section.charts([
        heat_map("Cost saved, in rounds", |cell| cell.cost_saved.round() as i64),
        heat_map(cut_title, |cell| cell.effect.cuts() as i64),
    ]);

    let is_counted = !report.recorded.mostly_verdict_only;
    let unseen = |effect: LoopEffect| {
        if is_counted { effect.totals.serious_missed.to_string() } else { "?".into() }
    };
    let distance = |cell: &&GridCell| {
        cell.stall_window.abs_diff(policy.stall_window)
            + cell.max_rounds.abs_diff(policy.max_rounds)
    };
    let nearest_first = report.grid.iter().sorted_by_key(distance);
    let by_saving = nearest_first.sorted_by(|a, b| b.cost_saved.total_cmp(&a.cost_saved));
    let marked_first = by_saving.sorted_by_key(|cell| mark(cell).unwrap_or(marked.len()));
    let distinct = marked_first.unique_by(|cell| {
        (cell.effect.totals.rounds, cell.effect.totals.converged, cell.effect.totals.escalated)
    });
    let rows = distinct.take(POLICIES_SHOWN).map(|cell| {
        let totals = cell.effect.totals;
        [
            cell.stall_window.to_string(),
            cell.max_rounds.to_string(),
            words::number(cell.cost_saved, 0),
            totals.rounds.to_string(),
            totals.converged.to_string(),
            totals.escalated.to_string(),
            at_least(cell.effect.cut_short, cell.effect.maybe_cut),
            unseen(cell.effect),
            mark(cell).map_or("", |mark| ["current", "advised"][mark]).to_owned(),
        ]
    });
    let columns = [
        "window",
        "bound",
        "cost saved",
        "rounds",
        "converged",
        "escalated",
        "cut short",
        "unseen",
        "",
    ];
    section.table(columns, rows);
    section.say(format!(
        "These are the current policy and the cheapest others. Cost is the rounds spent, and {} more for a loop that does not converge; only a \
         saving that is sure counts. A loop is cut short if it is escalated before a recorded round that converged or reached a new best, and \
         a range adds the loops that may be. Unseen counts the recorded P0 and P1 findings after the stop.",
        words::number(calibration.options.escalation_cost, 2)
    ));
    if report.recorded.verdict_only_rounds > 0 {
        section.say(format!("{BARE_VERDICTS} Its findings are not counted as unseen."));
    }
    match details.map(|details| &details.trajectories[..]) {
        Some([]) => section.blocks.push(Block::Omission(
            "Trajectories need loops whose rounds have finding counts.".into(),
        )),
        trajectories => section.charts(trajectories.into_iter().flatten().map(trajectory)),
    }
    section
}

fn trajectory(course: &Trajectory) -> Chart {
    let points = (1..)
        .zip(&course.measures)
        .filter_map(|(round, measure)| Some((f64::from(round), (*measure)? as f64)));
    let highest = course.measures.iter().flatten().max().copied().unwrap_or(0).max(1);
    let mark = |policy, ending: LoopEnding| {
        Some((f64::from(ending.round?), format!("{policy}: {}", ending.outcome)))
    };
    let recommended = course
        .recommended
        .filter(|&ending| ending != course.current)
        .and_then(|ending| mark("recommended", ending));
    let plot = Plot {
        x: Scale::Whole(1.0, course.measures.len() as f64),
        y: Scale::Whole(0.0, highest as f64),
        series: vec![Series::new("", SeriesStyle::Path, points.take(200))],
        marks: mark("current", course.current).into_iter().chain(recommended).collect(),
        small: true,
    };
    Chart::new(format!("Loop {}", course.id), ["round", "blocking measure"], ChartData::Plot(plot))
}

const EFFECT: [&str; 7] =
    ["converged", "escalated", "open", "rounds", "unseen", "cut", "closed too soon"];

fn effect(name: String, effect: LoopEffect) -> Vec<String> {
    let totals = effect.totals;
    let outcomes = [totals.converged, totals.escalated, totals.open].map(|count| count.to_string());
    let rest = [
        totals.rounds.to_string(),
        totals.serious_missed.to_string(),
        at_least(effect.cut_short, effect.maybe_cut),
        format!(
            "{} of {}",
            at_least(effect.falsely_converged, effect.maybe_falsely_converged),
            effect.closed_early
        ),
    ];
    [name].into_iter().chain(outcomes).chain(rest).collect()
}

pub(super) fn other_settings(report: &ConvergenceReport) -> Section {
    let mut section = Section::new("Other loop settings");
    if report.loops == 0 || report.mostly_undetermined {
        return section;
    }
    let changes = report.alternatives.iter().map(|other| {
        effect(other.change.0.iter().join(" ").replace("convergence.", ""), other.effect)
    });
    let caps = report
        .round_caps
        .iter()
        .map(|cap| effect(format!("no window, max_rounds={}", cap.max_rounds), cap.effect));
    section.table(
        ["policy"].into_iter().chain(EFFECT),
        [effect("current".into(), report.current)].into_iter().chain(changes).chain(caps),
    );
    section.say(
        "Unseen counts recorded P0 and P1 findings after the stop, or in the round that closes a loop. An open loop would go on past its \
         recording, so a row with more of them spends more than it shows. Undetermined loops are in no outcome column.",
    );
    section.table(
        ["source"].into_iter().chain(EFFECT),
        report.sources.iter().map(|source| effect(source.source.clone(), source.effect)),
    );
    section
}

pub(super) fn min_confidence(calibration: &Calibration) -> Section {
    let mut section = Section::new("Least confidence that blocks a loop");
    let effects = &calibration.convergence.min_confidence;
    if effects.is_empty() {
        return section;
    }
    let rows = effects.iter().map(|row| {
        let is_current = row.min_confidence == calibration.policy.convergence.min_confidence;
        let value = row.min_confidence.map_or("unset".into(), |least| least.to_string());
        let LabelCounts { tp, fp, unlabelled } = row.let_through;
        let totals = row.effect.totals;
        let counts = [tp, fp, unlabelled, totals.converged, totals.escalated];
        [format!("{value}{}", if is_current { " *" } else { "" }), row.rounds_saved.to_string()]
            .into_iter()
            .chain(counts.map(|count| count.to_string()))
            .collect_vec()
    });
    let columns = ["rounds saved", "true", "false", "unlabelled", "converged", "escalated"];
    section.table(["convergence.min_confidence"].into_iter().chain(columns), rows);
    section.say(
        "True, false and unlabelled count the blocking findings that go unfixed because a loop closes \
         sooner; * is current. Later rounds were recorded after the doubtful findings had been \
         dealt with, so this describes the recordings and is no advice.",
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
        "With no window or bound, of {}: {}. The lower bound has unconverged loops never converge, and the upper has them converge as soon as they could.",
        count(report.loops, "loop"), words::tally(ends)
    ));
    let line = |name, rate: fn(&ConvergedBy) -> f64| {
        Series::new(
            name,
            SeriesStyle::Path,
            endings
                .converged_by
                .iter()
                .take(200)
                .map(|by| Point::from((f64::from(by.round), rate(by)))),
        )
    };
    let last = endings.converged_by.iter().take(200).next_back().map_or(2, |by| by.round.max(2));
    let series =
        vec![line("at least", |by| by.rate_at_least), line("at most", |by| by.rate_at_most)];
    let plot = Plot {
        x: Scale::Whole(1.0, last.into()),
        y: Scale::Percent,
        series,
        marks: Vec::new(),
        small: false,
    };
    section.charts([Chart::new(
        "Loops converged by each round",
        ["round", "share of loops"],
        ChartData::Plot(plot),
    )]);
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
