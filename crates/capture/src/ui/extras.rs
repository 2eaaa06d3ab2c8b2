//! The `wavesight` keys, in which our own export keeps what AMD's format has no place for.

use std::collections::BTreeMap;

use wavesight_codeobj::Checksum;
use wavesight_sqtt::{CodeObjectId, Pc};

use super::UiFolder;
use crate::ui_format::{CodeExtras, KernelExtras, OriginExtras, StackFrame};
use crate::{Function, SourceFrame};

impl UiFolder {
    /// Whether it is the JSON of `rocprof` v2, or our export of that.
    pub fn stems_from_v2(&self) -> bool {
        self.is_v2() || self.index().is_ok_and(|index| index.file.wavesight.from_rocprof_v2)
    }
}

/// What our own export kept from the code objects. It is empty for a folder that AMD's tools wrote.
#[derive(Default)]
pub(crate) struct ExportedFacts {
    origins: BTreeMap<Pc, OriginExtras>,
    kernels: BTreeMap<Pc, KernelExtras>,
    strings: Vec<String>,
    stacks: BTreeMap<Pc, Vec<StackFrame>>,
}

impl ExportedFacts {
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

    fn origin_before(&self, pc: Pc) -> Option<&OriginExtras> {
        let (start, origin) = self.origins.range(..=pc).next_back()?;
        (start.code_object == pc.code_object).then_some(origin)
    }

    pub fn kernel(&self, entry: Pc) -> Option<&KernelExtras> {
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
        let frame = |&(file, line, function): &StackFrame| {
            Some(SourceFrame { file: string(file)?, line, function: function.and_then(string) })
        };
        self.stacks.get(&pc)?.iter().map(frame).collect()
    }
}
