//! The tables of a calibration.

use itertools::Itertools;
use retrial_replay::calibrate::{Calibration, Effect};
use serde_json::Value;

use super::{LOOP_TOTALS, REVIEW_TOTALS, Tidy, ends, loop_totals, skipped, tidy, tools};

const EFFECT: &str = "cut_short maybe_cut closed_early falsely_converged";

pub(crate) fn calibration(calibration: &Calibration) -> Vec<Tidy> {
    let (confidence, loops) = (&calibration.confidence, &calibration.convergence);
    let curve = confidence.curve.iter().map(|p| {
        let (found, verdicts) = (p.totals.findings, p.totals.verdicts);
        let head = cells![
            p.threshold,
            p.published,
            found.tp,
            found.fp,
            found.unlabelled,
            p.precision,
            p.recall,
            verdicts.success,
            verdicts.neutral,
            verdicts.failure
        ];
        [head, ends(p.precision_interval), ends(p.recall_interval)].concat()
    });
    let bins = confidence.reliability.iter().map(|b| {
        [cells![b.above, b.up_to, b.count, b.mean_confidence, b.share_true], ends(b.interval)]
            .concat()
    });
    let stages = calibration.funnel.iter().flat_map(|funnel| &funnel.stages);
    let stages =
        stages.map(|s| [cells![s.stage, s.bugs.count, s.bugs.of], ends(s.bugs.interval)].concat());
    let grid = loops
        .grid
        .iter()
        .map(|c| effect(cells![c.stall_window, c.max_rounds, c.rounds_saved], c.effect));
    let others = loops
        .alternatives
        .iter()
        .map(|other| effect(cells![other.change.0.iter().join(" ")], other.effect));
    let classes = loops.weights.axes.iter().filter(|_| loops.weights.loops > 0).flat_map(|axis| {
        axis.classes.iter().map(|c| {
            cells![
                axis.priority,
                axis.relative_to,
                c.from,
                c.includes_from,
                c.current,
                c.lost,
                c.rounds,
                c.flips.len()
            ]
        })
    });
    let recommended = calibration
        .recommended
        .0
        .iter()
        .map(|s| cells![s.key(), s.key().value_in(&calibration.policy), s.value()]);
    vec![
        tidy("recommended", "key current recommended", recommended),
        tidy(
            "curve",
            &format!(
                "threshold {REVIEW_TOTALS} precision_low precision_high recall_low recall_high"
            ),
            curve,
        ),
        tidy(
            "reliability",
            "above up_to findings mean_confidence share_true share_low share_high",
            bins,
        ),
        tidy("funnel", "stage bugs of share_low share_high", stages),
        tidy(
            "windows_and_bounds",
            &format!("stall_window max_rounds rounds_saved {LOOP_TOTALS} {EFFECT}"),
            grid,
        ),
        tidy("loop_settings", &format!("change {LOOP_TOTALS} {EFFECT}"), others),
        tidy(
            "weight_classes",
            "priority relative_to from includes_from current lost rounds flips",
            classes,
        ),
        tools(&calibration.tools),
        skipped(&calibration.skipped),
    ]
}

fn effect(head: Vec<Value>, e: Effect) -> Vec<Value> {
    [
        head,
        loop_totals(e.totals),
        cells![e.cut_short, e.maybe_cut, e.closed_early, e.falsely_converged],
    ]
    .concat()
}
