//! A progress bar that shows only on a terminal, and only once work has proved long.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(300);

/// A function to call with each amount done, out of `total`. Dropping it clears the bar.
pub fn bar(activity: &'static str, total: u64) -> impl Fn(u64) + Sync {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}% ({eta} left)");
    let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden())
        .with_style(style.expect("the template is valid"))
        .with_message(activity)
        .with_finish(ProgressFinish::AndClear);
    let started = Instant::now();
    move |done| {
        if bar.is_hidden() && started.elapsed() > PATIENCE {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.inc(done);
    }
}
