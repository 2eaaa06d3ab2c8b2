//! A simulated persistent kernel, whose waves live for all of a gigabyte.

use std::path::Path;

use anyhow::Result;
use tempfile::TempDir;
use wavesight_synth::TiledLoop;

use crate::Bench;
use crate::arithmetic::arithmetic_loop;
use crate::command::{JOBS, against_one_thread};

/// With 16 waves, so many make a gigabyte.
const ITERATIONS: u64 = 142_000;

pub fn run(bench: &Bench) -> Result<()> {
    let (folder, totals) = arithmetic_loop("gfx1200", 16, 100_000)?;
    println!("\nA persistent gfx1200 kernel: {totals:?}");
    commands(bench, folder.path())?;

    let folder = TempDir::new()?;
    let (path, kernel) = (folder.path(), TiledLoop::default());
    let totals =
        TiledLoop { iterations: ITERATIONS, workgroups: 8, ..kernel }.write_capture(path)?;
    println!("\nA persistent gfx942 kernel of 1 GB: {totals:?}");
    commands(bench, path)?;
    for (format, options) in
        [("parquet", &[][..]), ("ui", &[]), ("perfetto", &["--max-events=1000000000"])]
    {
        let run = bench.export_as(format, options, path, JOBS)?.0;
        println!("export {format}: {:.2} s, {:.0} MB", run.seconds, run.megabytes);
    }

    Ok(())
}

fn commands(bench: &Bench, path: &Path) -> Result<()> {
    against_one_thread(bench, "persistent", path)?;

    let itself = path.to_string_lossy();
    let commands: [&[&str]; 4] =
        [&["check"], &["annotate"], &["annotate", "--timeline"], &["diff", &itself]];
    for command in commands {
        let run = bench.run(command, path, JOBS)?;
        let name = command.join(" ").replace(&*itself, "with itself");
        println!("{name}: {:.2} s, {:.0} MB", run.seconds, run.megabytes);
    }
    Ok(())
}
