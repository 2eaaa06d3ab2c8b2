//! Captures that are large in other ways than the gigabyte.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;
use tempfile::TempDir;
use wavesight_synth::{CaptureFolder, Elf, Resources, Simulation, TiledLoop};

use crate::amplify::amplify;
use crate::process::Measurement;
use crate::{Bench, GFX950};

const JOBS: usize = 2;

pub fn run(bench: &Bench) -> Result<()> {
    println!("\nOther large captures on {JOBS} threads, one run each");
    beyond_32_bits(bench)?;
    unused_code_objects(bench)?;
    // Last, because reading its report raises the memory from which later children start.
    many_dispatches(bench)
}

/// The sum of a field over the dispatches of a report.
fn total(report: &Measurement, field: &str) -> Result<u64> {
    let report: Value = serde_json::from_slice(&report.output)?;
    let dispatches = report["dispatches"].as_array().map_or(&[][..], Vec::as_slice);
    Ok(dispatches.iter().filter_map(|dispatch| dispatch[field].as_u64()).sum())
}

/// Runs both commands, and checks that all of the `instructions` are placed.
fn show(bench: &Bench, name: &str, capture: &Path, instructions: u64) -> Result<()> {
    let (export, report) = (bench.export(capture, JOBS)?, bench.report(capture, JOBS)?);
    let placed = total(&report, "instructions")? - total(&report, "unplaced_instructions")?;
    ensure!(
        placed == instructions && placed > 0,
        "{name}: {placed} of {instructions} instructions placed"
    );
    let [export, report] =
        [export, report].map(|run| format!("{:.3} s, {:.0} MB", run.seconds, run.megabytes));
    println!("{name}: {placed} instructions; export {export}; report {report}");
    Ok(())
}

fn beyond_32_bits(bench: &Bench) -> Result<()> {
    const TIMES: u64 = 2600;
    let engine_0 = |times| amplify(&bench.captures.join(GFX950), times, "shader_engine_0_");
    let once = total(&bench.report(engine_0(1)?.path(), JOBS)?, "instructions")?;
    show(bench, "one file of 4.4 GB", engine_0(TIMES)?.path(), TIMES * once)
}

fn many_dispatches(bench: &Bench) -> Result<()> {
    let directory = TempDir::new()?;
    let (folder, (elf, kernel)) =
        (CaptureFolder::new(directory.path()), TiledLoop::default().build()?);
    folder.code_object(TiledLoop::target(), kernel.code_object, &elf.to_bytes())?;
    let simulation = Simulation::new(kernel);
    let counts =
        (1..=1000).map(|dispatch| Ok(folder.dispatch(dispatch, &simulation)?.instructions));
    let instructions = counts.sum::<Result<u64>>()?;
    show(bench, "1,000 simulated dispatches", directory.path(), instructions)
}

fn unused_code_objects(bench: &Bench) -> Result<()> {
    const S_NOP: u32 = 0xbf80_0000;
    let directory = TempDir::new()?;
    let instructions = TiledLoop::default().write_capture(directory.path())?.instructions;
    show(bench, "a small simulated capture", directory.path(), instructions)?;
    let mut elf = Elf::new(TiledLoop::target());
    elf.add_kernel("never_runs", &[S_NOP; 125_000], Resources::default());
    let (folder, bytes) = (CaptureFolder::new(directory.path()), elf.to_bytes());
    for id in 100..500 {
        folder.code_object(TiledLoop::target(), id, &bytes)?;
    }
    show(bench, "the same beside 200 MB of code objects", directory.path(), instructions)
}
