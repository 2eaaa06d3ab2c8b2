//! What an instruction does, read from its text, since a `ui_output` folder has nothing else.
//!
//! | Module | Job |
//! |---|---|
//! | `opcodes` | The table: a pattern of mnemonics in each row, and what those do |
//! | `access` | The memory that an instruction reaches, and how many bytes |
//! | `wait_counters` | The counters that it raises or waits for |
//! | `matrix` | The cycles and the arithmetic of matrix instructions, and their peak rates |
//! | `registers` | The registers that it reads and writes |
//! | `register_set` | Sets of registers, and their names |

mod access;
mod matrix;
mod opcodes;
mod pattern;
mod register_set;
mod registers;
mod wait_counters;

use wavesight_sqtt::Class;

pub(crate) use self::access::is_wide_load_to_lds;
pub use self::access::{Access, BufferAddress, Operation, Space};
pub use self::matrix::PipeCycles;
pub(crate) use self::matrix::repeats_matrices;
use self::opcodes::Action;
pub use self::register_set::RegisterSet;
pub use self::registers::Registers;
pub use self::wait_counters::{Raises, WaitCounter, WaitLimits};
use crate::Gpu;

/// What one instruction does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Semantics {
    /// The unit that executes it.
    pub unit: Unit,
    /// What it does to the wave's progress through the program.
    pub control: Control,
    /// The memory that it reaches.
    pub access: Option<Access>,
    /// The counters that it raises until it completes.
    pub raises: Option<Raises>,
    /// The counters that it waits for.
    pub waits: WaitLimits,
    /// How long it holds the matrix pipe, if it is a matrix instruction.
    pub pipe_cycles: Option<PipeCycles>,
    /// Its arithmetic operations, of which a multiply-add is two. Matrix and dot products of
    /// integers count too; moves, conversions and comparisons do not.
    pub flops: Amount,
}

/// The unit that executes an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// MFMA, SMFMAC, WMMA and SWMMAC.
    Matrix,
    /// Other vector arithmetic.
    Valu,
    /// Vector memory and ray tracing.
    Vmem,
    /// The local data share.
    Lds,
    /// Scalar arithmetic.
    Salu,
    /// Scalar memory.
    Smem,
    /// Branches.
    Branch,
    /// Messages, barriers and the end of the program.
    Message,
    /// Waits, no-ops, and text that is not an instruction.
    #[default]
    None,
}

/// What an instruction does to its wave's progress through the program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Control {
    /// The wave goes on to the next instruction.
    #[default]
    Next,
    /// It may jump to an address that the instruction states.
    Branch,
    /// It calls a function, which returns to the next instruction.
    Call,
    /// It jumps to an address in registers, as a return and a long jump do.
    Indirect,
    /// It waits, for [`Semantics::waits`] or for something that no counter shows.
    Wait,
    /// It waits until the addresses of earlier memory instructions have been translated.
    TranslationWait,
    /// It sleeps.
    Sleep,
    /// It lets a fixed number of cycles pass.
    Nop,
    /// It arrives at a barrier, and goes on.
    BarrierSignal,
    /// It stays until a barrier opens.
    Barrier,
    /// It ends.
    End,
}

/// A number of bytes or operations. A trace has no EXEC mask, so all lanes count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Amount {
    /// This many in each lane.
    PerLane(u32),
    /// This many, whatever the size of the wave.
    PerWave(u32),
    /// The text does not say, as when a descriptor in registers decides.
    Unknown,
}

impl Default for Amount {
    fn default() -> Self {
        Self::PerLane(0)
    }
}

impl Amount {
    /// The total for a wave of `lanes` lanes.
    pub fn of_wave(self, lanes: u32) -> Option<u64> {
        match self {
            Self::PerLane(each) => Some(u64::from(each) * u64::from(lanes)),
            Self::PerWave(all) => Some(all.into()),
            Self::Unknown => None,
        }
    }
}

impl Semantics {
    /// What the instruction that LLVM prints as `text` does on `gpu`.
    ///
    /// ```
    /// use wavesight_isa::{Gpu, Semantics, WaitCounter};
    ///
    /// let gpu = Gpu::from_name("gfx1100").unwrap();
    /// let store = Semantics::of("global_store_b128 v[4:5], v[0:3], off", gpu);
    /// assert_eq!(store.raises.unwrap().counter, WaitCounter::Store);
    /// assert_eq!(store.access.unwrap().bytes.of_wave(32), Some(512));
    /// ```
    pub fn of(text: &str, gpu: Gpu) -> Self {
        let ((mnemonic, operands), generation) = (split(text), gpu.generation());
        let unit = Unit::of(Class::of_mnemonic(mnemonic, generation));
        let mut all = Self { unit, ..Self::default() };
        match Action::of(mnemonic) {
            Action::Nothing => {}
            Action::Control(control) => all.control = control,
            Action::Wait => {
                all.control = Control::Wait;
                all.waits = WaitLimits::of(mnemonic, operands, generation);
            }
            Action::Signal(counting) => all.raises = counting.raises(None, operands, generation),
            Action::Access(space, operation, counting) => {
                all.access = Some(Access::of(space, operation, mnemonic, operands));
                all.raises = counting.raises(all.access, operands, generation);
            }
            Action::Matrix => {
                all.unit = Unit::Matrix;
                all.pipe_cycles = Some(PipeCycles::of(mnemonic, operands, gpu));
                all.flops = matrix::flops(mnemonic).map_or(Amount::Unknown, Amount::PerWave);
            }
            Action::Arithmetic(flops) => all.flops = Amount::PerLane(flops),
        }
        if let (Amount::PerLane(first), Some((_, second))) = (all.flops, operands.split_once("::"))
            && let Action::Arithmetic(second) = Action::of(split(second).0)
        {
            all.flops = Amount::PerLane(first + second);
        }
        all
    }
}

impl Control {
    /// The value for the instruction `text`, which is the same on every GPU.
    pub fn of(text: &str) -> Self {
        match Action::of(mnemonic(text)) {
            Action::Control(control) => control,
            Action::Wait => Self::Wait,
            _ => Self::Next,
        }
    }
}

impl Unit {
    fn of(class: Class) -> Self {
        match class {
            Class::Valu | Class::ScaledMatrix | Class::WideMove => Self::Valu,
            Class::Vmem | Class::Flat | Class::Bvh => Self::Vmem,
            Class::Lds => Self::Lds,
            Class::Salu => Self::Salu,
            Class::Smem => Self::Smem,
            Class::Branch => Self::Branch,
            Class::Barrier | Class::Message | Class::EndProgram => Self::Message,
            _ => Self::None,
        }
    }
}

/// The first word of the instruction `text`.
pub fn mnemonic(text: &str) -> &str {
    split(text).0
}

/// The mnemonic and the operands.
pub(crate) fn split(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}

/// A decimal number, or a hexadecimal one after `0x`.
fn number(text: &str) -> Option<u32> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u32::from_str_radix(hex, 16)).ok()
}
