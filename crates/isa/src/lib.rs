//! Sizes, classifies and disassembles AMD GPU machine code.
//!
//! | Item | Job |
//! |---|---|
//! | [`Target`] | Names a GPU, from an ELF header or by name |
//! | [`Disassembler::line`] | Size, class and branch target, without making text |
//! | [`Disassembler::write_text`] | The instruction as LLVM prints it |
//! | [`Semantics`] | What an instruction does: its unit, wait counters, bytes, pipe cycles and FLOPs |
//! | [`Registers`] | The registers that an instruction reads and writes |
//! | [`Gpu`] | The models that a traced GPU could be, and the rates and hardware counters that they share |
//! | [`Hardware`] | The wave slots, registers and LDS of a GPU |
//! | [`Product`] | The compute units, engines and clock of a card |
//! | [`external`] | LLVM or comgr in a child process, for GPUs newer than the tables |
//!
//! ```
//! use wavesight_isa::{Disassembler, Target};
//!
//! let disassembler = Disassembler::new(Target::from_name("gfx942")?);
//! let program = [0x0200_02f2_u32, 0xbf82_fffe].map(u32::to_le_bytes);
//! let code = program.as_flattened();
//!
//! let mut text = String::new();
//! let size = disassembler.write_text(code, &mut text).unwrap();
//! assert_eq!(text, "v_add_f32_e32 v0, 1.0, v1");
//!
//! let branch = disassembler.line(&code[size as usize..]).unwrap();
//! assert_eq!(branch.displacement, Some(-4));
//! # Ok::<(), wavesight_isa::TargetError>(())
//! ```
//!
//! Inside, `format` and `encoding` find the opcode, `table` maps it to a generated `template`, and
//! `print` fills the template in.

mod counters;
mod disassembler;
#[allow(missing_docs)]
mod encoding;
pub mod external;
#[allow(missing_docs)]
mod format;
mod gpu;
mod hardware;
#[allow(missing_docs)]
mod print;
mod product;
mod semantics;
mod table;
mod target;
#[allow(missing_docs)]
mod template;
#[allow(missing_docs)]
mod word;

pub use counters::{Bytes, Counted, Measurement};
pub use disassembler::{Disassembler, MAX_INSTRUCTION_BYTES};
pub use gpu::Gpu;
pub use hardware::{Hardware, RegisterFile};
pub use product::{Description, Product};
pub use semantics::{
    Access, Amount, BufferAddress, Control, Operation, PipeCycles, Raises, RegisterSet, Registers,
    Semantics, Space, Unit, WaitCounter, WaitLimits, mnemonic,
};
pub use target::{Target, TargetError};

/// What the table generator shares with this crate. It may change in any release.
#[cfg(feature = "generator-support")]
#[doc(hidden)]
pub mod generator_support {
    pub use crate::encoding::{Encoding, Extension, LITERAL, WIDE_LITERAL};
    pub use crate::format::Format;
    pub use crate::print::Printer;
    pub use crate::template::*;
    pub use crate::word::{Field, Word};
}
