//! Reads AMD GPU code objects: ELF, bundles, kernel resources and DWARF.
//!
//! | To | Use |
//! |---|---|
//! | List the code objects of a bundle or a host program | [`Container`] |
//! | Get the target, the instructions and the symbols of one | [`CodeObject`] |
//! | See a kernel's entry point, registers, LDS and scratch | [`Kernel`], [`Resources`] |
//! | Turn an address into source lines and inlined calls | [`Symbolizer`], [`Frame`] |
//! | Read the table that names a kernel's markers | [`MarkerDefinition`] |
//! | Map a file that may change, or recognise one that is packed | [`InputFile`], [`Packing`] |
//!
//! ```no_run
//! use wavesight_codeobj::CodeObject;
//!
//! let object = CodeObject::open("gemm.hsaco")?;
//! let symbolizer = object.symbolizer();
//! for kernel in object.kernels() {
//!     println!("{} uses {:?} VGPRs", kernel.demangled(), kernel.resources.vgprs);
//!     for frame in symbolizer.frames(kernel.entry) {
//!         println!("  {frame}");
//!     }
//! }
//! # Ok::<(), wavesight_codeobj::Error>(())
//! ```
//!
//! Opening maps the file and reads its headers; symbols, metadata and DWARF are read on first
//! use. Damage to one of those costs only that part, and is kept in [`CodeObject::warnings`].

mod bundle;
mod bytes;
mod checksum;
mod code_object;
mod container;
mod decompress;
mod demangle;
mod dwarf;
mod error;
mod frame;
mod input_file;
mod instructions;
mod kernel;
mod layout;
#[cfg(unix)]
mod lost_pages;
mod markers;
mod metadata;
mod owned_symbolizer;
mod packing;
mod symbolizer;
mod symbols;
mod uri;

pub use checksum::Checksum;
pub use code_object::{CodeObject, CodeSection};
pub use container::Container;
pub use decompress::expand_zstd;
pub use demangle::demangle;
pub use error::{Error, ErrorKind};
pub use frame::{Frame, Location};
pub use input_file::{Change, InputFile, MappedFile};
pub use kernel::{Kernel, Resources};
pub use markers::{BadMarkerRow, MarkerDefinition};
pub use owned_symbolizer::OwnedSymbolizer;
pub use packing::{Packing, has_extension, shell_word};
pub use symbolizer::Symbolizer;
pub use symbols::Symbol;
pub use uri::read;
