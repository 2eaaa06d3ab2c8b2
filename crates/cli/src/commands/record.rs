//! `wavesight record`. Its steps are in [`crate::record`].

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::exit::Outcome;
use crate::input;

#[derive(clap::Args)]
#[command(
    after_help = "The program runs several times. If it fails, its exit status is passed on."
)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub struct Args {
    /// Trace the kernel whose name contains TEXT [default: the one that takes the most time]
    #[arg(long, value_name = "TEXT")]
    pub kernel: Option<String>,
    /// Trace this launch of it, counted from 1 [default: a warm one of its commonest size]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub launch: Option<u64>,
    /// Trace N launches of one size, so that `diff` can measure their noise
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=100))]
    pub repeat: u16,
    /// Also count memory traffic, cache hits and LDS conflicts, in further runs
    #[arg(long)]
    pub counters: bool,
    /// The folder to make [default: recording-1, recording-2 and so on]
    #[arg(short, long, value_name = "DIR", value_parser = input::output_path())]
    pub output: Option<PathBuf>,
    /// End the program if one of its runs takes longer
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// A folder to look for source files in; may be repeated
    #[arg(long, value_name = "DIR")]
    pub source_root: Vec<PathBuf>,
    /// The rocprofv3 to use [default: the one on the PATH, or else in $ROCM_PATH or /opt/rocm]
    #[arg(long, value_name = "FILE")]
    pub rocprofv3: Option<PathBuf>,
    /// Print the commands, and run nothing
    #[arg(long)]
    pub dry_run: bool,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    pub program: Vec<OsString>,
}

impl Args {
    #[cfg(target_os = "linux")]
    pub fn run(self) -> anyhow::Result<Outcome> {
        input::require_source_roots(&self.source_root)?;
        if self.dry_run { crate::record::dry_run(&self) } else { crate::record::run(&self) }
    }

    #[cfg(not(target_os = "linux"))]
    pub fn run(self) -> anyhow::Result<Outcome> {
        anyhow::bail!("rocprofv3 runs only on Linux; record there, and copy the folder here")
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above 0")
}
