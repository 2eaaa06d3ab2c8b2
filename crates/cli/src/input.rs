//! The arguments that name a capture and choose within it, which most commands share.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::builder::{OsStringValueParser, PathBufValueParser, TypedValueParser};
use clap_lex::OsStrExt;
use wavesight_capture::{Capture, CodeObjectChoice, Options};
use wavesight_export::Outputs;
use wavesight_model::Scope;
use wavesight_sqtt::CodeObjectId;

use crate::disassembler::DisassemblerArgs;
use crate::exit::Usage;
use crate::scope::ScopeArgs;

#[derive(clap::Args)]
pub struct Input {
    /// A rocprofv3 output folder or one inside it, .att files, an .rgp file or a ui_output folder
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub choices: Choices,
}

#[derive(clap::Args)]
pub struct Choices {
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    scope: ScopeArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading the capture")]
pub struct Reading {
    /// Code that the capture lacks: FILE, ID=FILE or 0xLOAD_ADDRESS=FILE; may be repeated
    #[arg(long, value_name = "[WHERE=]FILE", value_parser = OsStringValueParser::new().try_map(code_object))]
    code_object: Vec<CodeObjectChoice>,
    /// Counters from `rocprofv3 --pmc` that do not lie with the capture: a file or a folder; may be repeated
    #[arg(long, value_name = "PATH")]
    pmc: Vec<PathBuf>,
    /// How many threads decode [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    #[command(flatten)]
    disassembler: DisassemblerArgs,
}

impl Input {
    pub fn open(&self) -> anyhow::Result<Capture> {
        self.choices.reading.start_threads()?;
        self.choices.reading.open(&self.paths)
    }

    pub fn scope(&self) -> Scope {
        self.choices.scope()
    }

    /// Outputs for `folder` that never replace what `capture` is read from, even if they `replace`.
    pub fn outputs(&self, capture: &Capture, folder: &Path, replace: bool) -> Outputs {
        let outputs = Outputs::new(folder, replace);
        for run in capture.runs() {
            outputs.protect(run.first_file());
            run.traces().iter().skip(1).for_each(|trace| outputs.protect(trace.path()));
        }
        capture
            .runs()
            .iter()
            .flat_map(|run| run.side_files().all())
            .for_each(|file| outputs.protect(file.path()));
        for choice in &self.choices.reading.code_object {
            if let CodeObjectChoice::Loose(path)
            | CodeObjectChoice::WithId(_, path)
            | CodeObjectChoice::AtAddress(_, path) = choice
            {
                outputs.protect(path);
            }
        }
        outputs
    }
}

impl Choices {
    pub fn scope(&self) -> Scope {
        self.scope.scope()
    }
}

impl Reading {
    /// Call it once, before any decoding.
    pub fn start_threads(&self) -> anyhow::Result<()> {
        let pool = self.threads().use_current_thread();
        pool.build_global().context("cannot start threads; try --jobs 1")
    }

    /// For a command that opens several captures, which cannot share their counters.
    pub fn refuse_counters(&self) -> anyhow::Result<()> {
        let message = "--pmc names the counters of one capture; to compare several, put each one's counters into its folder";
        if self.pmc.is_empty() { Ok(()) } else { Err(Usage(message.into()).into()) }
    }

    pub fn threads(&self) -> rayon::ThreadPoolBuilder {
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        rayon::ThreadPoolBuilder::new().num_threads(self.jobs.map_or_else(cores, usize::from))
    }

    pub fn open(&self, paths: &[PathBuf]) -> anyhow::Result<Capture> {
        Ok(Capture::open(paths, &self.options()?)?)
    }

    /// Each call starts a process if a library disassembles, so many captures should share one.
    pub fn options(&self) -> anyhow::Result<Options> {
        let mut options = Options::default();
        options.code_objects = self.code_object.clone();
        options.counters = self.pmc.clone();
        options.library = self.disassembler.start()?;
        Ok(options)
    }
}

/// An error about the scope gets the hints that it has in every other command.
pub fn export_error(error: wavesight_export::Error) -> anyhow::Error {
    match error {
        wavesight_export::Error::Scope(cause) => {
            wavesight_query::Error::EmptyScope { cause, warnings: Vec::new() }.into()
        }
        other => other.into(),
    }
}

pub fn require_source_roots(roots: &[PathBuf]) -> anyhow::Result<()> {
    for root in roots {
        ensure!(root.is_dir(), "{}: --source-root is not a folder", root.display());
    }
    Ok(())
}

/// `5%` as 0.05. The sign is required, since a bare 0.5 could mean either of two things.
pub fn percentage(text: &str) -> Result<f64, &'static str> {
    let value = text.strip_suffix('%').and_then(|number| number.parse::<f64>().ok());
    let value = value.filter(|value| value.is_finite() && *value >= 0.0);
    value.map(|value| value / 100.0).ok_or("expected a percentage such as 5%")
}

/// A path to write to. Whoever gives `-` expects standard output, not a folder of that name.
pub fn output_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        if path.as_os_str() == "-" {
            return Err("this writes files, not standard output; write ./- if you mean that name");
        }
        Ok(path)
    })
}

fn code_object(text: OsString) -> Result<CodeObjectChoice, String> {
    let parts = text.split_once("=").and_then(|(place, file)| Some((place.to_str()?, file)));
    let Some((place, file)) = parts else {
        return Ok(CodeObjectChoice::Loose(text.into()));
    };
    match (place.strip_prefix("0x").map(|hex| u64::from_str_radix(hex, 16)), place.parse()) {
        (Some(Ok(address)), _) => Ok(CodeObjectChoice::AtAddress(address, file.into())),
        (Some(Err(_)), _) => Err(format!("{place} is not a hexadecimal address")),
        (None, Ok(0)) => Err("ids count from 1; give a raw trace's load address as 0x…".into()),
        (None, Ok(id)) => Ok(CodeObjectChoice::WithId(CodeObjectId(id), file.into())),
        (None, Err(_)) => Ok(CodeObjectChoice::Loose(text.into())),
    }
}
