//! How time and memory grow with the number of things in a capture. All inputs are simulated.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use tempfile::TempDir;
use wavesight_synth::{CaptureFolder, Simulation, TiledLoop};

use crate::process::{Measurement, measure};
use crate::{Bench, median};

const JOBS: usize = 2;
const ROUNDS: usize = 3;
const FEW: u64 = 500;

/// Writes so many things into a folder.
type Shape = fn(&Bench, &Path, u64) -> Result<()>;

const EXPORTS: [&str; 4] = [
    "export . --format stats-csv -o ../out",
    "export . --format ui -o ../out",
    "export . --format perfetto -o ../out",
    "export . --format parquet -o ../out",
];

pub fn run(bench: &Bench) -> Result<()> {
    println!("\nTen times as many ({FEW} and {}), on {JOBS} threads; median of {ROUNDS}", 10 * FEW);
    let shapes: [(&str, Shape, &[&str]); _] = [
        ("processes in one folder", processes, &["check ."]),
        ("folders", folders, &[&EXPORTS[..], &["compare run*"]].concat()),
        ("ui_output folders", ui_folders, &["check ui_output*"]),
        ("renamed kernels", renamed_kernels, &["diff before after"]),
    ];
    for (name, shape, lines) in shapes {
        let few = Input::new(bench, shape, FEW)?;
        let many = Input::new(bench, shape, 10 * FEW)?;
        for line in lines {
            let round = |_| Ok([few.run(line)?.seconds, many.run(line)?.seconds]);
            let rounds = (0..ROUNDS).map(round).collect::<Result<Vec<_>>>()?;
            let [few, many] = [0, 1].map(|size| median(rounds.iter().map(|round| round[size])));
            println!("{name}, {line}: {few:.3} s and {many:.3} s, {:.1} times as long", many / few);
        }
    }
    more_captures_than_maps(bench)
}

/// A folder of captures. Nothing lies beside it, since captures look one level up.
struct Input<'a> {
    bench: &'a Bench,
    folder: PathBuf,
    parent: TempDir,
}

impl<'a> Input<'a> {
    fn new(bench: &'a Bench, shape: Shape, count: u64) -> Result<Self> {
        let parent = TempDir::new()?;
        let folder = parent.path().join("in");
        shape(bench, &folder, count)?;
        Ok(Self { bench, folder, parent })
    }

    /// Runs a command line there, and removes what it wrote to `../out`.
    fn run(&self, line: &str) -> Result<Measurement> {
        let measured = run_in(self.bench, &self.folder, line)?;
        let out = self.parent.path().join("out");
        if out.exists() {
            fs::remove_dir_all(out)?;
        }
        Ok(measured)
    }
}

/// A word of `line` that ends in `*` stands for the names in `folder` that start so.
fn run_in(bench: &Bench, folder: &Path, line: &str) -> Result<Measurement> {
    let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into()));
    let names = names.collect::<Result<BTreeSet<String>>>()?;
    let words = line.split(' ').flat_map(|word| match word.strip_suffix('*') {
        Some(start) => {
            names.iter().map(String::as_str).filter(|it| it.starts_with(start)).collect()
        }
        None => vec![word],
    });
    measure(bench.program().args(words).arg(format!("--jobs={JOBS}")).current_dir(folder))
}

/// Writes dispatch `number` of a short kernel, with a code object of the same number.
fn record(folder: &CaptureFolder, name: &str, number: u64, seed: u64) -> Result<()> {
    let short = TiledLoop { multiplies: 4, iterations: 2, workgroups: 1, ..TiledLoop::default() };
    let (elf, mut kernel) = TiledLoop { name: name.into(), ..short }.build()?;
    kernel.code_object = number;
    folder.code_object(TiledLoop::target(), number, &elf.to_bytes())?;
    folder.dispatch(number, &Simulation { seed, ..Simulation::new(kernel) })?;
    Ok(())
}

fn processes(_: &Bench, folder: &Path, count: u64) -> Result<()> {
    (0..count).try_for_each(|process| {
        let files = CaptureFolder { prefix: process.to_string(), ..CaptureFolder::new(folder) };
        record(&files, "gemm", 1, process)
    })
}

fn folders(_: &Bench, folder: &Path, count: u64) -> Result<()> {
    let one = |run| record(&CaptureFolder::new(folder.join(format!("run{run}"))), "gemm", 1, run);
    (0..count).try_for_each(one)
}

/// As `rocprofv3` leaves them: beside the folder of raw files that they were decoded from.
fn ui_folders(bench: &Bench, folder: &Path, count: u64) -> Result<()> {
    let files = CaptureFolder::new(folder.join("host"));
    (1..=count).try_for_each(|dispatch| record(&files, "gemm", dispatch, dispatch))?;
    run_in(bench, folder, "export host --format ui -o .").map(drop)
}

fn renamed_kernels(_: &Bench, folder: &Path, count: u64) -> Result<()> {
    for side in ["before", "after"] {
        let files = CaptureFolder::new(folder.join(side));
        for number in 1..=count {
            record(&files, &format!("tiled_gemm_{number}_{side}"), number, number)?;
        }
    }
    Ok(())
}

/// Linux lets a process have 65,530 memory maps.
fn more_captures_than_maps(bench: &Bench) -> Result<()> {
    const CAPTURES: u64 = 70_000;
    let input = Input::new(bench, folders, CAPTURES)?;
    let Measurement { seconds, megabytes, output } = input.run("check . --top 0")?;
    let verdict = String::from_utf8(output)?;
    ensure!(verdict.contains("is sound") && verdict.contains("70,000 traces"), "{verdict}");
    println!("{CAPTURES} folders, check: {seconds:.1} s, {megabytes:.0} MB");
    Ok(())
}
