//! The `wavesight` keys, in which our own export keeps what AMD's format has no place for.

use std::collections::BTreeMap;

use serde::Deserialize;
use wavesight_codeobj::{Checksum, Resources};
use wavesight_sqtt::{CodeObjectId, Pc};

use super::UiFolder;
use super::json::Time;
use crate::{Function, SourceFrame};

/// In `filenames.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct IndexExtras {
    /// `gfxip` is 12 for MI400 too.
    pub generation: String,
    /// The names only stand in for the real ones, since AMD's viewer shows no counter without.
    pub counter_names_unknown: bool,
    pub engines: BTreeMap<u32, EngineExtras>,
    /// It was exported from the JSON of `rocprof` v2, so its stalls and addresses are made up.
    from_rocprof_v2: bool,
}

impl UiFolder {
    /// Whether it is the JSON of `rocprof` v2, or our export of that.
    pub fn stems_from_v2(&self) -> bool {
        self.is_v2() || self.index().is_ok_and(|index| index.wavesight.from_rocprof_v2)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct EngineExtras {
    pub traced_unit: Option<u8>,
    pub traced_simd: Option<u8>,
    pub lost_data: bool,
    /// CU, SIMD, slot, begin and end of the waves that get no file.
    pub waves_without_instructions: Vec<(u8, u8, u8, Time, Time)>,
    /// The lives of the waves that the exported folder had no file for.
    pub unread_waves: Vec<(Time, Time)>,
}

/// In the file of a wave that is not complete.
#[derive(Deserialize)]
pub(super) struct WaveExtras {
    pub ended: bool,
    pub lost_data: bool,
    /// The index of the first instruction that did not fit the program.
    pub misfit: Option<usize>,
}

/// In `code.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct CodeExtras {
    origins: Vec<OriginJson>,
    kernels: Vec<Kernel>,
    strings: Vec<String>,
    /// Each executed row's line number and inline stack.
    stacks: Vec<(u64, Vec<FrameJson>)>,
}

impl CodeExtras {
    pub fn function_starts(&self) -> impl Iterator<Item = Pc> {
        self.origins.iter().map(|origin| Pc::new(CodeObjectId(origin.code_object), origin.address))
    }
}

/// File, line and function; the first and last as indexes into the strings.
type FrameJson = (usize, u32, Option<usize>);

#[derive(Deserialize)]
struct OriginJson {
    code_object: u64,
    address: u64,
    elf_address: u64,
    target: String,
    /// The MD5 of each source file of the function that starts here, by path.
    #[serde(default)]
    source_md5: BTreeMap<String, Checksum>,
}

/// A kernel of `occupancy.json`.
#[derive(Deserialize)]
pub(crate) struct Kernel {
    id: u64,
    code_object: u64,
    address: u64,
    pub name: String,
    pub resources: Resources,
    symbol: Option<String>,
}

/// What the code objects said, where the folder was exported with them.
#[derive(Default)]
pub(crate) struct Known {
    origins: BTreeMap<Pc, OriginJson>,
    kernels: BTreeMap<Pc, Kernel>,
    strings: Vec<String>,
    stacks: BTreeMap<Pc, Vec<FrameJson>>,
}

impl Known {
    pub(super) fn new(extras: CodeExtras, pc_of_line: impl Fn(u64) -> Option<Pc>) -> Self {
        let pc = |id, address| Pc::new(CodeObjectId(id), address);
        let origins = extras.origins.into_iter().map(|it| (pc(it.code_object, it.address), it));
        let kernels = extras.kernels.into_iter().map(|it| (pc(it.code_object, it.address), it));
        let stacks = extras.stacks.into_iter().filter_map(|(n, it)| Some((pc_of_line(n)?, it)));
        Self {
            origins: origins.collect(),
            kernels: kernels.collect(),
            strings: extras.strings,
            stacks: stacks.collect(),
        }
    }

    /// The GPU that the code at `pc` was compiled for, and its ELF address.
    pub fn origin(&self, pc: Pc) -> Option<(&str, u64)> {
        let origin = self.origin_before(pc)?;
        Some((&origin.target, origin.elf_address.wrapping_add(pc.address - origin.address)))
    }

    /// The MD5 that `file` had when the code at `pc` was compiled.
    pub fn checksum(&self, pc: Pc, file: &str) -> Option<Checksum> {
        self.origin_before(pc)?.source_md5.get(file).copied()
    }

    fn origin_before(&self, pc: Pc) -> Option<&OriginJson> {
        let (start, origin) = self.origins.range(..=pc).next_back()?;
        (start.code_object == pc.code_object).then_some(origin)
    }

    pub fn kernel(&self, entry: Pc) -> Option<&Kernel> {
        self.kernels.get(&entry)
    }

    /// The function of a kernel that no traced wave ran, and that so has no rows.
    pub fn unlisted_function(&self, entry: Pc) -> Option<Function> {
        Some(Function { symbol: self.kernel(entry)?.symbol.clone()?, start: entry, size: 0 })
    }

    /// Each kernel id with its entry point.
    pub fn entries(&self) -> impl Iterator<Item = (u64, Pc)> {
        self.kernels.iter().map(|(&entry, kernel)| (kernel.id, entry))
    }

    pub fn frames(&self, pc: Pc) -> Option<Vec<SourceFrame>> {
        let string = |index: usize| self.strings.get(index).cloned();
        let frame = |&(file, line, function): &FrameJson| {
            Some(SourceFrame { file: string(file)?, line, function: function.and_then(string) })
        };
        self.stacks.get(&pc)?.iter().map(frame).collect()
    }
}
