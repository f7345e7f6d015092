//! Times retrial and a baseline in turns, so that both meet the same noise.

use std::{
    path::PathBuf,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use wait4::Wait4;

use crate::{
    Result,
    programs::{FIRST_RELEASE, InputFolder, in_repository, kept, output},
    revision,
    rows::{self, Benchmark, SpeedTarget},
};

/// A quick row is repeated for this long, however few runs were asked for.
const LEAST_TIME: Duration = Duration::from_secs(2);
const FIRST_RELEASE_COMMIT: &str = "fe140b015d4efd768e0a1b21577a82303a59f654";

#[derive(clap::Args)]
pub struct Args {
    /// Run only the rows whose names start like this, such as `replay` or `pack-10k`
    rows: Vec<String>,
    /// Measure this binary [default: a `dist` build of the working tree]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// The least number of timed runs of each command
    #[arg(long, value_name = "N", default_value_t = 5)]
    runs: usize,
}

#[derive(Default)]
struct Samples {
    seconds: Vec<f64>,
    peak_mib: u64,
}

impl Samples {
    fn take(&mut self, command: &mut Command) -> Result {
        let started = Instant::now();
        let ended = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
        self.seconds.push(started.elapsed().as_secs_f64());
        self.peak_mib = self.peak_mib.max(ended.rusage.maxrss.div_ceil(1 << 20));
        if ended.status.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
    }

    fn median(&self) -> f64 {
        let mut sorted = self.seconds.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[sorted.len() / 2]
    }
}

pub fn run(args: &Args) -> Result {
    let mut rows = rows::all();
    if let Some(name) =
        args.rows.iter().find(|name| !rows.iter().any(|row| row.name.starts_with(*name)))
    {
        let names: Vec<_> = rows.iter().map(|row| row.name).collect();
        return Err(format!("no row is named {name}; choose from {}", names.join(", ")).into());
    }
    rows.retain(|row| {
        args.rows.is_empty() || args.rows.iter().any(|name| row.name.starts_with(name))
    });
    let input_folder =
        InputFolder::new(kept("inputs"), &args.binary.clone().map_or_else(build, Ok)?)?;
    let needs_first_release = rows.iter().any(|row| row.baseline.starts_with(FIRST_RELEASE));
    if needs_first_release && !kept(FIRST_RELEASE).exists() {
        revision::build(FIRST_RELEASE_COMMIT, &kept(FIRST_RELEASE))?;
    }
    // Everything is generated first, so that nothing interrupts the table.
    let commands = rows
        .iter()
        .map(|row| Ok([input_folder.command(&row.retrial)?, input_folder.command(&row.baseline)?]));
    let commands = commands.collect::<Result<Vec<_>>>()?;

    print_line(["Row", "retrial", "Peak", "Baseline", "Peak", "Result", "Target", "Met"]);
    print_line(["---"; 8]);
    for (row, mut pair) in rows.iter().zip(commands) {
        let [ours, theirs] = measure(&input_folder, row, &mut pair, args.runs)?;
        print_row(row, &ours, &theirs);
    }
    Ok(())
}

fn build() -> Result<PathBuf> {
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--profile", "dist", "--target-dir", "target"]);
    output(cargo.current_dir(in_repository("")))?;
    Ok(in_repository("target/dist/retrial"))
}

fn measure(
    input_folder: &InputFolder,
    row: &Benchmark,
    pair: &mut [Command; 2],
    runs: usize,
) -> Result<[Samples; 2]> {
    let reset = || row.reset.map(|line| output(&mut input_folder.command(line)?)).transpose();
    // This untimed turn also fills the page cache.
    reset()?;
    let ours = output(&mut pair[0])?;
    let theirs = output(&mut pair[1])?;
    if row.same_csv && !holds_columns(&ours, &theirs) {
        return Err(format!("{}: retrial and the baseline print different totals", row.name).into());
    }
    let mut samples = <[Samples; 2]>::default();
    let started = Instant::now();
    while samples[0].seconds.len() < runs || started.elapsed() < LEAST_TIME {
        reset()?;
        for (samples, command) in samples.iter_mut().zip(&mut *pair) {
            samples.take(command)?;
        }
    }
    Ok(samples)
}

/// Whether every column of `theirs` is in `ours`. Neither quotes a cell.
fn holds_columns(ours: &str, theirs: &str) -> bool {
    fn columns(csv: &str) -> Vec<Vec<Option<&str>>> {
        let width = csv.lines().next().unwrap_or_default().split(',').count();
        (0..width).map(|at| csv.lines().map(|line| line.split(',').nth(at)).collect()).collect()
    }
    let ours = columns(ours);
    columns(theirs).iter().all(|column| ours.contains(column))
}

fn print_row(row: &Benchmark, ours: &Samples, theirs: &Samples) {
    let time = ours.median();
    let baseline = theirs.median();
    let slower = format!("{:.2}x the time", time / baseline);
    let (result, target, is_fast) = match row.target {
        SpeedTarget::Faster(times) => (
            format!("{:.1}x as fast", baseline / time),
            Some(format!("{times}x")),
            baseline >= times * time,
        ),
        SpeedTarget::Within(times) => {
            (slower, Some(format!("at most {times}x")), time <= times * baseline)
        }
        SpeedTarget::Adds(most) => (
            format!("{:+.2} s", time - baseline),
            Some(format!("under +{most} s")),
            time - baseline < most,
        ),
        SpeedTarget::None => (slower, None, true),
    };
    let targets: Vec<_> =
        target.into_iter().chain(row.max_mib.map(|mib| format!("{mib} MiB"))).collect();
    let is_met = is_fast && row.max_mib.is_none_or(|mib| ours.peak_mib <= mib);
    print_line([
        row.name,
        &format!("{:.1} ms", time * 1e3),
        &format!("{} MiB", ours.peak_mib),
        &format!("{:.1} ms", baseline * 1e3),
        &format!("{} MiB", theirs.peak_mib),
        &result,
        &targets.join(", "),
        if is_met { "yes" } else { "NO" },
    ]);
}

fn print_line(cells: [&str; 8]) {
    let padded = cells.iter().zip([18, 10, 8, 10, 8, 15, 12, 3]);
    println!("{}|", padded.map(|(cell, width)| format!("| {cell:width$} ")).collect::<String>());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn totals_must_agree_in_every_column_of_the_baseline() {
        let ours = "open,extra,rounds\n1,2,3\n4,5,6";
        assert!(holds_columns(ours, "rounds,open\n3,1\n6,4"));
        assert!(!holds_columns(ours, "rounds,open\n3,1\n7,4"));
        assert!(!holds_columns(ours, "rounds,open\n3,1"));
        assert!(!holds_columns(ours, ""));
    }
}
