//! The tables of a calibration.

use itertools::Itertools;
use retrial_harness::{
    finding::{Confidence, Priority},
    policy::Key,
};
use retrial_replay::calibrate::{
    Calibration, ConfidenceReport, ConvergenceReport, Funnel, LoopEffect, Stage, WeightsReport,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::{
    CsvTable,
    common::{LoopColumns, ReviewColumns, high, low, skipped, tools},
};

pub(crate) fn calibration(calibration: &Calibration) -> Vec<CsvTable> {
    vec![
        recommended(calibration),
        curve(&calibration.confidence),
        reliability(&calibration.confidence),
        funnel(calibration.funnel.as_ref()),
        windows_and_bounds(&calibration.convergence),
        loop_settings(&calibration.convergence),
        weight_classes(&calibration.convergence.weights),
        tools(&calibration.tools),
        skipped(&calibration.skipped),
    ]
}

#[derive(Serialize, JsonSchema)]
struct RecommendedRow<'a> {
    key: Key,
    current: Value,
    recommended: &'a Value,
}

fn recommended(calibration: &Calibration) -> CsvTable {
    let rows = calibration.recommended.0.iter().map(|setting| RecommendedRow {
        key: setting.key(),
        current: setting.key().value_in(&calibration.policy),
        recommended: setting.value(),
    });
    CsvTable::new("recommended", rows)
}

#[derive(Serialize, JsonSchema)]
struct CurveRow {
    threshold: Confidence,
    #[serde(flatten)]
    reviews: ReviewColumns,
    precision_low: Option<f64>,
    precision_high: Option<f64>,
    recall_low: Option<f64>,
    recall_high: Option<f64>,
}

fn curve(report: &ConfidenceReport) -> CsvTable {
    let rows = report.curve.iter().map(|point| CurveRow {
        threshold: point.threshold,
        reviews: ReviewColumns::new(point.totals, point.precision, point.recall),
        precision_low: low(point.precision_interval),
        precision_high: high(point.precision_interval),
        recall_low: low(point.recall_interval),
        recall_high: high(point.recall_interval),
    });
    CsvTable::new("curve", rows)
}

#[derive(Serialize, JsonSchema)]
struct ReliabilityRow {
    above: f64,
    up_to: f64,
    findings: u64,
    mean_confidence: f64,
    share_true: f64,
    share_low: Option<f64>,
    share_high: Option<f64>,
}

fn reliability(report: &ConfidenceReport) -> CsvTable {
    let rows = report.quality.reliability.iter().map(|bin| ReliabilityRow {
        above: bin.above,
        up_to: bin.up_to,
        findings: bin.count,
        mean_confidence: bin.mean_confidence,
        share_true: bin.share_true,
        share_low: low(bin.interval),
        share_high: high(bin.interval),
    });
    CsvTable::new("reliability", rows)
}

#[derive(Serialize, JsonSchema)]
struct FunnelRow {
    stage: Stage,
    bugs: u64,
    of: u64,
    share_low: Option<f64>,
    share_high: Option<f64>,
}

fn funnel(funnel: Option<&Funnel>) -> CsvTable {
    let rows = funnel.iter().flat_map(|funnel| &funnel.stages).map(|at| FunnelRow {
        stage: at.stage,
        bugs: at.bugs.count,
        of: at.bugs.of,
        share_low: low(at.bugs.interval),
        share_high: high(at.bugs.interval),
    });
    CsvTable::new("funnel", rows)
}

#[derive(Serialize, JsonSchema)]
struct EffectColumns {
    #[serde(flatten)]
    loops: LoopColumns,
    cut_short: u64,
    maybe_cut: u64,
    closed_early: u64,
    falsely_converged: u64,
}

impl EffectColumns {
    fn new(effect: LoopEffect) -> Self {
        Self {
            loops: LoopColumns::new(effect.totals),
            cut_short: effect.cut_short,
            maybe_cut: effect.maybe_cut,
            closed_early: effect.closed_early,
            falsely_converged: effect.falsely_converged,
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct WindowAndBoundRow {
    stall_window: u32,
    max_rounds: u32,
    rounds_saved: i64,
    #[serde(flatten)]
    effect: EffectColumns,
    cost_saved: f64,
}

fn windows_and_bounds(report: &ConvergenceReport) -> CsvTable {
    let rows = report.grid.iter().map(|cell| WindowAndBoundRow {
        stall_window: cell.stall_window,
        max_rounds: cell.max_rounds,
        rounds_saved: cell.rounds_saved,
        cost_saved: cell.cost_saved,
        effect: EffectColumns::new(cell.effect),
    });
    CsvTable::new("windows_and_bounds", rows)
}

#[derive(Serialize, JsonSchema)]
struct LoopSettingRow {
    change: String,
    #[serde(flatten)]
    effect: EffectColumns,
}

fn loop_settings(report: &ConvergenceReport) -> CsvTable {
    let rows = report.alternatives.iter().map(|other| LoopSettingRow {
        change: other.change.0.iter().join(" "),
        effect: EffectColumns::new(other.effect),
    });
    CsvTable::new("loop_settings", rows)
}

#[derive(Serialize, JsonSchema)]
struct WeightClassRow {
    priority: Priority,
    relative_to: Option<Priority>,
    from: f64,
    includes_from: bool,
    current: bool,
    lost: u64,
    rounds: u64,
    flips: usize,
}

fn weight_classes(weights: &WeightsReport) -> CsvTable {
    let axes = weights.axes.iter().filter(|_| weights.loops > 0);
    let rows = axes.flat_map(|axis| {
        axis.classes.iter().map(|class| WeightClassRow {
            priority: axis.priority,
            relative_to: axis.relative_to,
            from: class.from,
            includes_from: class.includes_from,
            current: class.current,
            lost: class.lost,
            rounds: class.rounds,
            flips: class.flips.len(),
        })
    });
    CsvTable::new("weight_classes", rows)
}
