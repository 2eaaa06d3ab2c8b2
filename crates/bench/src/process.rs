//! Runs a program, and measures its time and its peak memory.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::Bench;

pub struct Measurement {
    pub seconds: f64,
    /// The peak resident memory, mapped input included.
    pub megabytes: f64,
    /// What it printed; for an export, the files that it wrote.
    pub output: Vec<u8>,
}

pub fn measure(command: &mut Command) -> Result<Measurement> {
    let start = Instant::now();
    let child = command.stdout(Stdio::piped()).spawn();
    let mut child = child.with_context(|| format!("cannot run {command:?}"))?;
    let mut output = Vec::new();
    child.stdout.take().context("no pipe")?.read_to_end(&mut output)?;
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, and the child is ours and not yet waited for.
    let (waited, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage), usage)
    };
    ensure!(waited > 0 && status == 0, "{command:?} failed");
    let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    let megabytes = usage.ru_maxrss as f64 * unit / 1e6;
    Ok(Measurement { seconds: start.elapsed().as_secs_f64(), megabytes, output })
}

impl Bench {
    pub fn program(&self) -> Command {
        let mut program = Command::new(self.build.join("wavesight"));
        program.stderr(Stdio::null());
        program
    }

    pub fn wavesight(&self, command: &str, capture: &Path, jobs: usize) -> Command {
        let mut program = self.program();
        program.arg(command).arg(capture).arg(format!("--jobs={jobs}"));
        program
    }

    pub fn report(&self, capture: &Path, jobs: usize) -> Result<Measurement> {
        self.run(&["report", "--json"], capture, jobs)
    }

    /// Runs the command that `words` begin with, and gives it the rest of them.
    pub fn run(&self, words: &[&str], capture: &Path, jobs: usize) -> Result<Measurement> {
        measure(self.wavesight(words[0], capture, jobs).args(&words[1..]))
    }

    /// An export, with the folder that it wrote into.
    pub fn export_as(
        &self,
        format: &str,
        options: &[&str],
        capture: &Path,
        jobs: usize,
    ) -> Result<(Measurement, TempDir)> {
        let folder = TempDir::new()?;
        let mut command = self.wavesight("export", capture, jobs);
        command.args(options).args(["--format", format, "-o"]).arg(folder.path());
        Ok((measure(&mut command)?, folder))
    }

    /// The export `stats-csv`.
    pub fn export(&self, capture: &Path, jobs: usize) -> Result<Measurement> {
        let (measured, folder) = self.export_as("stats-csv", &[], capture, jobs)?;
        let mut output = Vec::new();
        for entry in walkdir::WalkDir::new(folder.path()).min_depth(1).sort_by_file_name() {
            output.extend(std::fs::read(entry?.path())?);
        }
        Ok(Measurement { output, ..measured })
    }

    /// Seconds for the peer just to decode `capture`, in a process of its own.
    pub fn peer_decode(&self, capture: &Path) -> Result<f64> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("--time-peer").arg("--peer").arg(&self.peer).arg("--captures").arg(capture);
        Ok(String::from_utf8(measure(&mut command)?.output)?.trim().parse()?)
    }
}
