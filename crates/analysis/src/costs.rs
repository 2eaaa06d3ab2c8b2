//! What the waves of one dispatch cost, by instruction, loop, wait and barrier.

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Code, SourceFrame, Sources};
use wavesight_isa::Semantics;
use wavesight_sqtt::{Category, CodeObjectId, Pc};

use crate::kind::Kind;
use crate::loops::Phase;
use crate::waits::UsualAges;
use crate::{BackPressure, Barrier, Ledger, Loop, Phases, Pipe, Split, WaitLink, Workgroup};

/// Where the measured waves of a dispatch spend their cycles.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Costs {
    /// The waves behind these figures: the complete ones, or else all there are.
    pub measured_waves: u64,
    /// The sum of their lives.
    pub wave_cycles: u64,
    /// The parts of `wave_cycles`.
    pub split_cycles: Split,
    /// `wave_cycles` by where it lies relative to the outermost loops.
    pub phase_cycles: Phases,
    /// The loops, costliest first. The first is the main loop.
    pub loops: Vec<Loop>,
    /// The matrix pipe; null if no matrix instruction was executed.
    pub matrix: Option<Pipe>,
    /// The vector ALU, in place of `matrix` for a kernel without matrix instructions.
    pub valu: Option<Pipe>,
    /// The executed instructions, by the cycles that they own, costliest first.
    pub hotspots: Vec<InstructionCost>,
    /// Pairs of a wait and the instruction it waited for, by wave cycles, costliest first.
    pub waits: Vec<WaitLink>,
    /// The barriers, by wave cycles, costliest first.
    pub barriers: Vec<Barrier>,
    /// How long vector-memory loads stalled at issue.
    pub back_pressure: BackPressure,
    /// The measured workgroups, whose spread says how noisy the figures are.
    #[serde(skip)]
    pub workgroups: Vec<Workgroup>,
    /// What decided the causes in `waits`. Later passes over a part of the dispatch use it too.
    #[serde(skip)]
    pub(crate) usual_ages: UsualAges,
}

impl Costs {
    /// The mean life of the measured waves, if there are any.
    pub fn mean_wave_cycles(&self) -> Option<f64> {
        (self.measured_waves > 0).then(|| crate::fraction(self.wave_cycles, self.measured_waves))
    }

    /// The matrix pipe or, for a kernel that does not use it, the vector ALU.
    pub fn pipe(&self) -> Option<&Pipe> {
        self.matrix.as_ref().or(self.valu.as_ref())
    }
}

/// One instruction of the program, and what it cost.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct InstructionCost {
    /// Which instruction it is.
    #[serde(flatten)]
    pub spot: Spot,
    /// Its executions.
    pub hits: u64,
    /// The cycles that it owns.
    pub cycles: u64,
    /// Those before its issue.
    pub stall_cycles: u64,
    /// The cycles between the previous instruction and this one, which neither owns.
    pub idle_cycles: u64,
    /// `cycles` as a fraction of wave life.
    pub share: f64,
    /// Its share of the cycles in which the pipe was idle; the sum of `ledger`.
    pub ledger_cycles: u64,
    /// The header of the innermost loop that holds it.
    pub loop_header: Option<u64>,
    /// `cycles` and `idle_cycles` by part.
    #[serde(skip)]
    pub split: Split,
    /// Its share of each entry of the idle ledger, rounded to whole cycles.
    #[serde(skip)]
    pub ledger: Ledger,
    /// The headers of the loops that hold it, outermost first.
    #[serde(skip)]
    pub loops: Vec<Pc>,
    /// What the trace calls it.
    #[serde(skip)]
    pub category: Category,
    /// Whether it is an MFMA, SMFMAC or WMMA.
    #[serde(skip)]
    pub is_matrix: bool,
    /// Its `cycles` and `idle_cycles` during which the pipe was busy.
    #[serde(skip)]
    pub covered_cycles: u64,
    /// The part of the time split that has most of its cycles.
    #[serde(skip)]
    pub(crate) kind: Kind,
    #[serde(skip)]
    pub(crate) semantics: Semantics,
    /// The part of `ledger_cycles` in which it was scalar work or a no-op.
    #[serde(skip)]
    pub(crate) scalar_ledger_cycles: u64,
    #[serde(skip)]
    pub(crate) phase: Phase,
}

impl InstructionCost {
    /// An instruction that has cost nothing yet.
    pub(crate) fn new(spot: Spot, category: Category) -> Self {
        Self {
            spot,
            hits: 0,
            cycles: 0,
            stall_cycles: 0,
            idle_cycles: 0,
            share: 0.0,
            ledger_cycles: 0,
            loop_header: None,
            split: Split::default(),
            ledger: Ledger::default(),
            loops: Vec::new(),
            category,
            is_matrix: false,
            covered_cycles: 0,
            kind: Kind::OtherWait,
            semantics: Semantics::default(),
            scalar_ledger_cycles: 0,
            phase: Phase::Before,
        }
    }
}

/// An instruction of the program: where it is, and what it says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Spot {
    /// As the trace gives it, and as [`Code`] takes it.
    #[serde(skip)]
    pub pc: Pc,
    /// As a disassembler gives it.
    #[serde(flatten)]
    pub place: Address,
    /// Its text.
    pub instruction: String,
    /// Its inline stack, innermost first.
    pub source: Vec<SourceFrame>,
}

impl Spot {
    pub(crate) fn at<'a>(pc: Pc, code: &'a Code, sources: &mut Sources<'a>) -> Self {
        let instruction = code.text(pc).unwrap_or_default();
        Self { pc, place: Address::of(pc, code), instruction, source: sources.frames(code, pc) }
    }
}

/// A PC as a disassembler would give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Address {
    /// The code object's id; 0 if the trace gives raw GPU addresses.
    pub code_object: u64,
    /// The ELF address, or the GPU address if no code object is known to hold it.
    pub address: u64,
}

impl Address {
    pub(crate) fn of(pc: Pc, code: &Code) -> Self {
        let raw = pc.code_object == CodeObjectId::NONE;
        let placed = raw.then(|| code.elf_address(pc)).flatten();
        Self { code_object: pc.code_object.0, address: placed.unwrap_or(pc.address) }
    }
}
