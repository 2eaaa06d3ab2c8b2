//! Sizes, classifies and disassembles AMD GPU machine code.
//!
//! | Item | Job |
//! |---|---|
//! | [`Target`] | Names a GPU, from an ELF header or by name |
//! | [`Disassembler::line`] | Size, class and branch target, without making text |
//! | [`Disassembler::write_text`] | The instruction as LLVM prints it |
//! | [`external`] | LLVM or comgr in a child process, for GPUs newer than the tables |
//!
//! ```
//! use wavesight_isa::{Disassembler, Target};
//!
//! let disassembler = Disassembler::new(Target::from_name("gfx942")?);
//! let code = 0xbf82_fffe_u32.to_le_bytes();
//! assert_eq!(disassembler.line(&code).unwrap().displacement, Some(-4));
//! # Ok::<(), wavesight_isa::TargetError>(())
//! ```

mod disassembler;
pub mod external;
mod format;
mod target;

pub use disassembler::{Disassembler, MAX_INSTRUCTION_BYTES};
pub use target::{Target, TargetError};
