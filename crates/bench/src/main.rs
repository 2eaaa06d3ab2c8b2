//! Measures Wavesight against AMD's decoder library, as ratios in one run.
//!
//! [`amplify`] makes large captures of real ones. [`library`] times decoder libraries through the
//! C interface in [`client`]; [`command`], [`scale`] and [`growth`] run the `wavesight` program in
//! [`process`].

mod amplify;
mod arithmetic;
mod client;
mod command;
mod growth;
mod library;
mod persistent;
mod process;
mod scale;
mod scan;
mod serial;
mod view;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};

const GFX950: &str = "gfx950-mxfp4-m128-v0";
const GFX11: &str = "gfx1100-r_2_8_16_4_4_16_4-c2a02a";
const GFX12: &str = "gfx1200-r_2_8_16_4_4_16_4-5bc7f1";

/// Measures the release build beside this program. Run `cargo build --release` first.
#[derive(Parser)]
struct Args {
    /// AMD's librocprof-trace-decoder.so, release 0.1.6
    #[arg(long, value_name = "LIBRARY")]
    peer: PathBuf,
    /// The folder that holds the real captures named in docs/performance.md
    #[arg(long, value_name = "DIR")]
    captures: PathBuf,
    /// What to measure [default: all]
    sections: Vec<Section>,
    /// Print the seconds that the peer takes to decode the one capture given as --captures
    #[arg(long, hide = true)]
    time_peer: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    /// Whole commands on a gigabyte, and on a small capture
    Command,
    /// Every command on a gigabyte of waves that never end
    Persistent,
    /// The share of one file that only one thread can work on
    Serial,
    /// A file over 4 GiB, many dispatches and many code objects
    Scale,
    /// Ten times as many processes, folders and kernels, and 70,000 captures
    Growth,
    /// The viewer on gigabytes, in headless Chromium
    View,
    /// One thread, through the C interface
    Library,
    /// The quick scan against a full decode
    Scan,
}

/// What every section needs.
struct Bench {
    peer: PathBuf,
    captures: PathBuf,
    build: PathBuf,
}

fn main() -> Result<()> {
    let Args { peer, captures, sections, time_peer } = Args::parse();
    let peer = peer.canonicalize().with_context(|| peer.display().to_string())?;
    if time_peer {
        println!("{}", library::time_once(&peer, &captures)?);
        return Ok(());
    }
    ensure!(!cfg!(debug_assertions), "build the benchmark with --release");
    let build = std::env::current_exe()?.parent().map(Path::to_owned).unwrap_or_default();
    let bench = Bench { peer, captures, build };
    let wanted = |section| sections.is_empty() || sections.contains(&section);
    if wanted(Section::Command) {
        command::run(&bench)?;
    }
    if wanted(Section::Persistent) {
        persistent::run(&bench)?;
    }
    if wanted(Section::Growth) {
        growth::run(&bench)?;
    }
    if wanted(Section::View) {
        view::run(&bench)?;
    }
    if wanted(Section::Scale) {
        scale::run(&bench)?;
    }
    // This runs last, because a child's peak memory starts from that of its parent.
    if wanted(Section::Library) {
        library::run(&bench)?;
    }
    if wanted(Section::Serial) {
        serial::run(&bench)?;
    }
    if wanted(Section::Scan) {
        scan::run(&bench)?;
    }
    Ok(())
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
