//! One thing that is wrong with a capture, or worth knowing.

use std::fmt;
use std::path::Path;

use serde::Serialize;
use wavesight_capture::TraceOutcome;
use wavesight_model::WaveInfo;
use wavesight_sqtt::{Cycle, Generation};

use super::Remedy;
use crate::Address;

/// How much a diagnostic matters.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The capture is empty or damaged.
    Problem,
    /// The figures are right, but could say more.
    Note,
}

/// What a diagnostic is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// No wave ran on any traced engine.
    NoWaves,
    /// Waves ran, but none on the traced compute unit.
    NoWaveOnTracedUnit,
    /// Waves ran there, but no instruction was recorded. It is only a note if the run has shader data.
    NoInstructions,
    /// The trace ends while waves are running.
    EndsWithWavesRunning,
    /// The file was cut short after it was written.
    Truncated,
    /// The hardware dropped trace data.
    PacketLoss,
    /// The file is all zeros, or nearly.
    MostlyZeros,
    /// The file is not what its name says, or goes bad at some byte.
    Damaged,
    /// The system cannot read the file.
    Unreadable,
    /// The file may be sound, but its version or GPU is not one that we know.
    Unsupported,
    /// There is no code for some waves.
    MissingCodeObject,
    /// Several files could hold their code.
    AmbiguousCodeObject,
    /// The code is not what the waves ran.
    CodeMismatch,
    /// A code object without an id or address was found to fit.
    PairedCodeObject,
    /// The code has no source lines.
    NoLineTable,
    /// A `ui_output` folder lacks some of its wave files.
    MissingWaveFiles,
    /// A `ui_output` folder lists waves of an engine whose raw trace is not there.
    MissingTrace,
    /// No wave used the id or address that the user gave for a code object.
    UnusedCodeObject,
    /// The file is compressed, an archive or a Git LFS pointer.
    Packed,
    /// Nothing says which run a trace belongs to.
    AmbiguousTrace,
    /// The file was changed or deleted while the capture was open.
    Changed,
    /// `rocprof` v2 wrote the folder, so it has no stalls and no addresses.
    RocprofV2,
    /// The run is a copy of another in the capture.
    CopiedRun,
    /// The `ui_output` folder was exported with only a part of the waves.
    PartialExport,
    /// A file of GPUs, launches or counters cannot be read, or its place does not say which process it is about.
    SideFile,
}

/// One thing that is wrong with a capture, or worth knowing.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// What it is about.
    pub kind: Kind,
    /// The file or folder.
    pub file: String,
    /// The shader engine, if it concerns one trace.
    pub engine: Option<u32>,
    /// Where it shows, in bytes from the start of that trace.
    pub byte_offset: Option<u64>,
    /// Where in the program it shows.
    pub pc: Option<Address>,
    /// The first traced waves that it affects.
    pub waves: Vec<WaveId>,
    /// Whether it affects more waves than those.
    pub waves_truncated: bool,
    /// What was found, with the places above spelled out.
    pub message: String,
    /// What to do about it.
    #[serde(flatten)]
    pub remedy: Remedy,
}

impl Diagnostic {
    /// Whether it casts doubt on a result: a problem, a sign of damage, or a choice without effect.
    pub fn deserves_warning(&self) -> bool {
        self.severity == Severity::Problem
            || matches!(
                self.kind,
                Kind::Truncated
                    | Kind::Damaged
                    | Kind::MostlyZeros
                    | Kind::UnusedCodeObject
                    | Kind::SideFile
            )
    }

    /// Whether `path` is its file or folder.
    pub(crate) fn is_about(&self, path: &Path) -> bool {
        self.file == spelled(path)
    }

    /// Whether it only says why no instruction was recorded, which is no damage.
    pub(crate) fn is_about_empty_capture(&self) -> bool {
        matches!(self.kind, Kind::NoWaves | Kind::NoWaveOnTracedUnit | Kind::NoInstructions)
    }

    pub(super) fn problem(
        kind: Kind,
        file: &Path,
        message: String,
        remedy: impl Into<Remedy>,
    ) -> Self {
        Self {
            severity: Severity::Problem,
            kind,
            file: spelled(file),
            engine: None,
            byte_offset: None,
            pc: None,
            waves: Vec::new(),
            waves_truncated: false,
            message,
            remedy: remedy.into(),
        }
    }

    pub(super) fn note(
        kind: Kind,
        file: &Path,
        message: String,
        remedy: impl Into<Remedy>,
    ) -> Self {
        Self { severity: Severity::Note, ..Self::problem(kind, file, message, remedy) }
    }

    pub(super) fn at(self, trace: &TraceOutcome, byte_offset: Option<u64>) -> Self {
        Self { engine: Some(trace.engine), byte_offset, ..self }
    }

    pub(super) fn affecting(self, waves: &Affected) -> Self {
        Self {
            waves: waves.first.clone(),
            waves_truncated: waves.count > Affected::KEPT as u64,
            ..self
        }
    }
}

fn spelled(path: &Path) -> String {
    if path.as_os_str().is_empty() { ".".into() } else { path.display().to_string() }
}

/// Identifies a wave within its trace.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, schemars::JsonSchema,
)]
#[non_exhaustive]
pub struct WaveId {
    /// When it began, on its engine's clock.
    pub begin_cycle: Cycle,
    /// Its compute unit; from gfx10 on the WGP, plus 128 in the second shader array.
    pub cu: u8,
    /// Its SIMD.
    pub simd: u8,
    /// Its slot.
    pub slot: u8,
}

impl WaveId {
    /// The identity of `wave`.
    pub fn of(wave: &WaveInfo) -> Self {
        let place = wave.place;
        Self { begin_cycle: wave.begin, cu: place.cu, simd: place.simd, slot: place.slot }
    }
}

impl fmt::Display for WaveId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SIMD {} slot {} from cycle {}", self.simd, self.slot, self.begin_cycle)
    }
}

/// A count of waves, and the earliest of them.
#[derive(Default)]
pub(super) struct Affected {
    pub count: u64,
    first: Vec<WaveId>,
}

impl Affected {
    const KEPT: usize = 32;
    const SPELLED_OUT: usize = 3;

    pub fn add(&mut self, wave: &WaveInfo) {
        self.merge(Self { count: 1, first: vec![WaveId::of(wave)] });
    }

    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.first.extend(other.first);
        self.first.sort_unstable();
        self.first.truncate(Self::KEPT);
    }
}

impl fmt::Display for Affected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&list_of_total(&self.first, self.count, Self::SPELLED_OUT))
    }
}

/// The first `limit` of `items`, and how many more there are.
pub(super) fn list(items: &[impl fmt::Display], limit: usize) -> String {
    list_of_total(items, items.len() as u64, limit)
}

/// The first `limit` of `items`, of which there are `total` in all.
fn list_of_total(items: &[impl fmt::Display], total: u64, limit: usize) -> String {
    let shown: Vec<_> = items.iter().take(limit).map(ToString::to_string).collect();
    match total.saturating_sub(shown.len() as u64) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `1 wave` or `2 waves`.
pub(super) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A compute unit as AMD's tools name it.
pub fn unit_name(cu: u8, generation: Generation) -> String {
    match (generation, cu.checked_sub(128)) {
        (Generation::Gfx9, _) => format!("CU {cu}"),
        (_, None) => format!("WGP {cu}"),
        (_, Some(wgp)) => format!("WGP {wgp} of array 1"),
    }
}
