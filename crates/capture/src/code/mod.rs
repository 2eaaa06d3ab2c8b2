//! The program behind a run's PCs, wherever it is kept.

mod candidates;
mod file;
mod launch;
mod pairing;
mod samples;
mod sources;

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxBuildHasher;
pub use wavesight_codeobj::MarkerDefinition;
use wavesight_codeobj::{CodeObject, Resources};
use wavesight_sqtt::{CodeObjectId, Generation, Line, Pc, Program};

pub(crate) use self::candidates::{Candidate, Candidates};
pub(crate) use self::file::CodeFile;
pub(crate) use self::launch::UNKNOWN_LDS_BYTES;
use self::pairing::Pairings;
pub use self::sources::{CompiledFile, SourceFrame, Sources};
use crate::Trace;
use crate::ui::{Listing, UiFolder};
use crate::ui_format::KernelExtras;

/// The instructions, functions and source lines of a run.
///
/// A PC is looked up in the code object with its id or load address, then in a loose code object
/// that fits the trace, then in the listing of a `ui_output` folder. Files open on first use.
/// A lookup searches and may disassemble, so keep its answer in a table.
#[derive(Default)]
pub struct Code {
    pub(crate) by_id: Arc<BTreeMap<CodeObjectId, Arc<CodeFile>>>,
    /// The code objects with known load addresses. Of two that hold an address, the earlier wins.
    pub(crate) loads: Vec<Load>,
    /// Files that may hold what the others lack.
    pub(crate) candidates: Candidates,
    pub(crate) ui: Option<Arc<UiFolder>>,
    pub(crate) traces: Arc<[Trace]>,
    pub(crate) generation: OnceLock<Generation>,
    pub(crate) pairings: Pairings,
    pub(crate) sampled_bytes: AtomicU64,
    pub(crate) separate_dispatches: OnceLock<u32>,
    /// Whether every pass over the traces should end early.
    pub(crate) stopped: AtomicBool,
}

/// A code object at a known GPU address.
#[derive(Clone)]
pub(crate) struct Load {
    pub base: u64,
    pub file: Arc<CodeFile>,
    /// Whether the `.rgp` file did not say which object was loaded here, so that it was chosen by
    /// its order.
    pub guessed: bool,
}

impl Load {
    pub fn holds(&self, pc: Pc) -> bool {
        let holds = |object: &Arc<_>| file::offset_in(object, self.base, pc.address).is_some();
        pc.code_object == CodeObjectId::NONE
            && self.file.objects().is_ok_and(|objects| objects.iter().any(holds))
    }
}

/// A kernel or device function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    /// Its name as the linker sees it.
    pub symbol: String,
    /// Its first instruction.
    pub start: Pc,
    /// Its length in bytes.
    pub size: u64,
}

/// The file that supplies some code.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Origin<'a> {
    /// A code object, an `.rgp` file or a `code.json`.
    pub path: &'a Path,
    /// Whether it was chosen among loose files, with no id or address to vouch for it.
    pub inferred: bool,
}

/// Why there is no code for a PC.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum MissingCode {
    /// No file was found that could hold the code.
    NoFile,
    /// The file with the PC's id cannot be used.
    Unusable(wavesight_codeobj::Error),
    /// These files were tried, and none fits the trace.
    NoneFits(Vec<PathBuf>),
    /// Each of these fits, with the load address that a raw PC would need.
    Ambiguous(Vec<(PathBuf, Option<u64>)>),
}

enum Located<'a> {
    Object(Arc<CodeObject>, u64),
    Listed(&'a Listing),
}

impl Code {
    /// The size, class and branch target of the instruction at `pc`.
    pub fn line(&self, pc: Pc) -> Option<Line> {
        match self.locate(pc)?.0 {
            Located::Object(object, address) => object.line_at(address, self.generation()),
            Located::Listed(listing) => listing.line(pc, self.generation()),
        }
    }

    /// The instruction at `pc` as a disassembler prints it.
    pub fn text(&self, pc: Pc) -> Option<String> {
        match self.locate(pc)?.0 {
            Located::Object(object, address) => object.text_at(address),
            Located::Listed(listing) => Some(listing.row(pc)?.text.clone()),
        }
    }

    /// The code object that holds `pc`, and the ELF address there. A listing has none.
    ///
    /// Its file stays mapped for as long as it is held.
    pub fn object(&self, pc: Pc) -> Option<(Arc<CodeObject>, u64)> {
        match self.locate(pc)?.0 {
            Located::Object(object, address) => Some((object, address)),
            Located::Listed(_) => None,
        }
    }

    /// The GPU that the code at `pc` was compiled for, such as `gfx950`, if that is known.
    pub fn target_name(&self, pc: Pc) -> Option<String> {
        match self.locate(pc)?.0 {
            Located::Object(object, _) => Some(object.target_name().into()),
            Located::Listed(listing) => Some(listing.known.origin(pc)?.0.into()),
        }
    }

    /// The address of `pc` in its code object's file, if that is known.
    pub fn elf_address(&self, pc: Pc) -> Option<u64> {
        match self.locate(pc)?.0 {
            Located::Object(_, address) => Some(address),
            Located::Listed(listing) => Some(listing.known.origin(pc)?.1),
        }
    }

    /// What the code object declares for the kernel whose waves start at `entry`.
    pub fn resources(&self, entry: Pc) -> Resources {
        let Some((object, address)) = self.object(entry) else {
            return self.listed_kernel(entry).map(|one| one.resources.clone()).unwrap_or_default();
        };
        let kernel = object.kernel_at(address);
        let mut declared = kernel.map(|kernel| kernel.resources.clone()).unwrap_or_default();
        declared.wave_size = declared.wave_size.or_else(|| object.wave_size_at(address));
        declared
    }

    fn listed_kernel(&self, entry: Pc) -> Option<&KernelExtras> {
        let (Located::Listed(listing), _) = self.locate(entry)? else { return None };
        listing.known.kernel(entry)
    }

    /// The function that contains `pc`.
    pub fn function(&self, pc: Pc) -> Option<Function> {
        match self.locate(pc)?.0 {
            Located::Object(object, address) => {
                object.function_at(address).map(|symbol| Function {
                    symbol: symbol.name.clone(),
                    start: Pc { address: pc.address.wrapping_sub(address - symbol.address), ..pc },
                    size: symbol.size,
                })
            }
            Located::Listed(listing) => {
                listing.function(pc).cloned().or_else(|| listing.known.unlisted_function(pc))
            }
        }
    }

    /// A hash of the machine code of the function that contains `pc`. A listing has no machine
    /// code, so there it is one of the function's length.
    pub fn function_hash(&self, pc: Pc) -> Option<u64> {
        let Function { start, size, .. } = self.function(pc)?;
        let object = self.object(start);
        let code = object.as_ref().and_then(|(object, address)| object.code_at(*address));
        Some(FxBuildHasher.hash_one((size, code.and_then(|code| code.get(..size as usize)))))
    }

    /// The functions that hold any of `pcs`, which are in order, by their first instruction.
    pub fn functions_holding(&self, pcs: impl IntoIterator<Item = Pc>) -> BTreeMap<Pc, Function> {
        let (mut functions, mut known_until) = (BTreeMap::new(), Pc::NULL);
        for pc in pcs {
            if let Some(function) = (pc >= known_until).then(|| self.function(pc)).flatten() {
                known_until =
                    Pc { address: function.start.address.saturating_add(function.size), ..pc };
                functions.insert(function.start, function);
            }
        }
        functions
    }

    /// The PC of every instruction of `function`, executed or not.
    pub fn instructions(&self, function: &Function) -> impl Iterator<Item = Pc> {
        let Function { start, size, .. } = *function;
        let mut offset = 0;
        std::iter::from_fn(move || {
            let pc = Pc { address: start.address.checked_add(offset)?, ..start };
            let line = (offset < size).then(|| self.line(pc))??;
            offset += u64::from(line.size);
            Some(pc)
        })
    }

    /// The demangled name of the kernel whose waves start at `entry`, or else that address.
    pub fn kernel_name(&self, entry: Pc) -> String {
        if let Some(kernel) = self.listed_kernel(entry) {
            return kernel.name.clone();
        }
        let Some(function) = self.function(entry) else {
            return if entry.is_null() { "(unknown)".into() } else { format!("(at {entry})") };
        };
        let name = wavesight_codeobj::demangle(&function.symbol);
        // All compute pipelines of a graphics driver share one name.
        match self.object(entry).and_then(|(object, _)| object.pipeline_hash()) {
            Some([hash, _]) => format!("{name} [{hash:016x}]"),
            None => name.into(),
        }
    }

    /// Whether the compiler recorded source lines for the file that holds `pc`.
    pub fn has_line_table(&self, pc: Pc) -> bool {
        self.locate(pc).is_some_and(|(located, _)| match located {
            Located::Object(object, _) => object.has_line_table(),
            Located::Listed(listing) => listing.has_sources(pc.code_object),
        })
    }

    /// The text of the `.sqtt_funcmap` section, which names the markers of the code at `pc`.
    pub fn marker_table(&self, pc: Pc) -> Option<String> {
        match self.locate(pc)?.0 {
            Located::Object(object, _) => {
                Some(String::from_utf8_lossy(object.section(".sqtt_funcmap")?).into())
            }
            Located::Listed(listing) => listing.marker_tables.get(&pc.code_object).cloned(),
        }
    }

    /// The file that supplies the code at `pc`, or why none does.
    pub fn origin(&self, pc: Pc) -> Result<Origin<'_>, MissingCode> {
        if let Some((_, origin)) = self.locate(pc) {
            return Ok(origin);
        }
        let loaded = self.loads.iter().filter(|_| pc.code_object == CodeObjectId::NONE);
        let mut files =
            self.by_id.get(&pc.code_object).into_iter().chain(loaded.map(|load| &load.file));
        let fault = files.find_map(|file| file.fault());
        let unpaired = || self.pairings.missing_code(pc);
        Err(fault.map(MissingCode::Unusable).or_else(unpaired).unwrap_or(MissingCode::NoFile))
    }

    /// Why the file with `pc`'s id cannot be used, whether or not something stands in for it.
    pub fn passed_over(&self, pc: Pc) -> Option<wavesight_codeobj::Error> {
        self.by_id.get(&pc.code_object)?.fault()
    }

    /// How many bytes of the traces have been decoded so far to find out which files fit them.
    pub fn sampled_bytes(&self) -> u64 {
        self.sampled_bytes.load(Ordering::Relaxed)
    }

    /// Tells the decoder to stop if the capture has been stopped.
    pub(crate) fn go_on(&self) -> ControlFlow<()> {
        if self.stopped.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    /// The generation of the traces that ran it.
    pub fn generation(&self) -> Generation {
        *self.generation.get_or_init(|| {
            let header = self.traces.iter().find_map(|trace| trace.header().ok());
            header.map_or(Generation::Gfx9, |header| header.generation)
        })
    }

    fn locate(&self, pc: Pc) -> Option<(Located<'_>, Origin<'_>)> {
        if pc.is_null() {
            return None;
        }
        self.declared(pc).or_else(|| self.paired(pc)).or_else(|| {
            let listing = self.ui.as_ref()?.listing().ok().filter(|listing| listing.covers(pc))?;
            Some((Located::Listed(listing), Origin { path: &listing.path, inferred: false }))
        })
    }

    fn declared(&self, pc: Pc) -> Option<(Located<'_>, Origin<'_>)> {
        if pc.code_object != CodeObjectId::NONE {
            let file = self.by_id.get(&pc.code_object)?;
            let object = file.object(self.generation()).filter(|one| one.check_gpu().is_ok())?;
            let origin = Origin { path: &file.path, inferred: false };
            return Some((Located::Object(object, pc.address), origin));
        }
        let mut loads = self.loads.iter().filter(|load| load.file.may_hold(load.base, pc.address));
        loads.find_map(|load| {
            let object =
                load.file.object(self.generation()).filter(|one| one.check_gpu().is_ok())?;
            let address = file::offset_in(&object, load.base, pc.address)?;
            let located = Located::Object(object, address);
            Some((located, Origin { path: &load.file.path, inferred: load.guessed }))
        })
    }

    fn paired(&self, pc: Pc) -> Option<(Located<'_>, Origin<'_>)> {
        // Pairing decodes traces, so it waits for a PC that some candidate could hold.
        self.candidates.may_hold(pc.code_object).then_some(())?;
        let (pairing, address) = self.pairings.find(pc, self)?;
        let origin = Origin { path: &pairing.file.path, inferred: pairing.inferred };
        Some((Located::Object(pairing.object()?, address), origin))
    }
}

impl Program for &Code {
    fn line(&mut self, pc: Pc) -> Option<Line> {
        Code::line(self, pc)
    }

    fn lds_unit(&mut self, entry: Pc) -> Option<u32> {
        self.lds_unit_bytes(entry)
    }
}
