//! Whole commands: on a gigabyte, on a tenth of it, on one file, and on a small capture.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::amplify::amplify;
use crate::process::Measurement;
use crate::{Bench, GFX950, median};

pub const JOBS: usize = 2;
const ROUNDS: usize = 5;

/// Runs each of `N` commands once in every round, so that a busy moment weighs on all alike.
struct Rounds<const N: usize>(Vec<[Measurement; N]>);

impl<const N: usize> Rounds<N> {
    fn run(round: impl Fn() -> Result<[Measurement; N]>) -> Result<Self> {
        (0..ROUNDS).map(|_| round()).collect::<Result<_>>().map(Self)
    }

    fn seconds(&self, command: usize) -> f64 {
        median(self.0.iter().map(|round| round[command].seconds))
    }

    fn megabytes(&self, command: usize) -> f64 {
        self.0.iter().map(|round| round[command].megabytes).fold(0.0, f64::max)
    }

    fn time_ratio(&self, above: usize, below: usize) -> f64 {
        median(self.0.iter().map(|round| round[above].seconds / round[below].seconds))
    }

    fn agree(&self, one: usize, other: usize) -> bool {
        self.0.iter().all(|round| round[one].output == round[other].output)
    }
}

pub fn run(bench: &Bench) -> Result<()> {
    println!("\nWhole commands on {JOBS} threads, median of {ROUNDS} interleaved rounds");
    gigabyte(bench)?;
    one_file(bench)?;
    small(bench)
}

fn gigabyte(bench: &Bench) -> Result<()> {
    let original = bench.captures.join(GFX950);
    let (whole, tenth) = (amplify(&original, 300, "")?, amplify(&original, 30, "")?);
    let (whole, tenth) = (whole.path(), tenth.path());
    let before = bench.peer_decode(whole)?;
    let rounds = Rounds::run(|| {
        Ok([
            bench.export(whole, JOBS)?,
            bench.export(tenth, JOBS)?,
            bench.report(whole, JOBS)?,
            bench.report(tenth, JOBS)?,
            bench.run(&["annotate", "--timeline"], whole, JOBS)?,
            bench.run(&["annotate", "--wave=8000"], whole, JOBS)?,
            bench.export_as("parquet", &[], whole, JOBS)?.0,
        ])
    })?;
    let peer = before.min(bench.peer_decode(whole)?);
    println!(
        "1 GB, peer's decode: {peer:.1} s, the faster of a run before the rounds and one after"
    );
    for (name, command) in [("export", 0), ("report", 2)] {
        let (seconds, megabytes) = (rounds.seconds(command), rounds.megabytes(command));
        let (speed, growth) = (peer / seconds, rounds.time_ratio(command, command + 1));
        println!(
            "1 GB, {name}: {seconds:.2} s, {speed:.1} x the peer's speed, {megabytes:.0} MB, {growth:.1} x the time of a tenth"
        );
    }
    println!("1 GB, report: {:.2} x the time of export", rounds.time_ratio(2, 0));
    for (name, command, other, base) in [
        ("annotate --timeline", 4, "report", 2),
        ("annotate --wave", 5, "report", 2),
        ("export parquet", 6, "export", 0),
    ] {
        let (ratio, megabytes) = (rounds.time_ratio(command, base), rounds.megabytes(command));
        println!("1 GB, {name}: {ratio:.2} x the time of {other}, {megabytes:.0} MB");
    }
    Ok(())
}

fn one_file(bench: &Bench) -> Result<()> {
    let folder = amplify(&bench.captures.join(GFX950), 300, "shader_engine_0_")?;
    against_one_thread(bench, "engine 0 alone", folder.path())
}

/// Runs `export` and `report` on one thread and on [`JOBS`], which must give the same output.
pub fn against_one_thread(bench: &Bench, capture: &str, path: &Path) -> Result<()> {
    let rounds = Rounds::run(|| {
        Ok([
            bench.export(path, 1)?,
            bench.export(path, JOBS)?,
            bench.report(path, 1)?,
            bench.report(path, JOBS)?,
        ])
    })?;
    for (name, command) in [("export", 0), ("report", 2)] {
        ensure!(rounds.agree(command, command + 1), "{name} depends on the number of threads");
        let (seconds, megabytes) = (rounds.seconds(command + 1), rounds.megabytes(command + 1));
        let speed = rounds.time_ratio(command, command + 1);
        println!(
            "{capture}, {name}: {seconds:.2} s, {speed:.2} x the speed of one thread, {megabytes:.0} MB, same output"
        );
    }
    Ok(())
}

fn small(bench: &Bench) -> Result<()> {
    let original = bench.captures.join(GFX950);
    let round = |_| Ok((bench.report(&original, JOBS)?.seconds, bench.peer_decode(&original)?));
    let rounds = (0..3 * ROUNDS).map(round).collect::<Result<Vec<_>>>()?;
    let milliseconds = 1e3 * median(rounds.iter().map(|round| round.0));
    let share = median(rounds.iter().map(|(ours, peer)| ours / peer));
    println!(
        "original capture, report: {milliseconds:.0} ms, {share:.2} x the time of the peer's decode"
    );
    Ok(())
}
