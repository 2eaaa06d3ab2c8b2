//! What is known about the GPU behind a trace, which can be less than its model.

use std::collections::HashSet;

use wavesight_sqtt::Generation;

use crate::semantics::{is_wide_load_to_lds, repeats_matrices, split};
use crate::table::Mnemonics;
use crate::{Hardware, Target};

/// The gfx11 models but for gfx117x, which has the matrix instructions of gfx12.
pub(crate) const RDNA3: &[&str] = &["gfx110", "gfx115"];

/// The names that stand for several models, each with the prefixes of those models' names.
const FAMILIES: &[(&str, Generation, &[&str])] = &[
    // ROCm's profiler does not know gfx902, gfx904, gfx909 and gfx90c.
    ("gfx9", Generation::Gfx9, &["gfx900", "gfx906", "gfx908", "gfx90a", "gfx94", "gfx950"]),
    ("gfx10", Generation::Gfx10, &["gfx10"]),
    ("gfx11", Generation::Gfx11, &["gfx11"]),
    // A `ui_output` folder gives only the major version, which gfx1250 shares.
    ("gfx12", Generation::Gfx12, &["gfx12"]),
    ("MI400", Generation::Mi400, &["gfx125"]),
    (
        "gfx9-generic",
        Generation::Gfx9,
        &["gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"],
    ),
    ("gfx9-4-generic", Generation::Gfx9, &["gfx94", "gfx950"]),
    ("gfx10-1-generic", Generation::Gfx10, &["gfx101"]),
    ("gfx10-3-generic", Generation::Gfx10, &["gfx103"]),
    ("gfx11-generic", Generation::Gfx11, RDNA3),
    ("gfx11-7-generic", Generation::Gfx11, &["gfx117"]),
    ("gfx12-generic", Generation::Gfx12, &["gfx120"]),
    ("gfx12-5-generic", Generation::Mi400, &["gfx125"]),
];

/// A GPU, as the set of models that it could be. A fact about it holds for every one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpu {
    generation: Generation,
    /// A bit for each [`Target`], by its index.
    models: u64,
}

impl Gpu {
    /// The GPU of a trace of `generation` whose code was compiled for `target`, if that is known.
    ///
    /// For a target that is newer than the tables, only what holds for the generation is known.
    pub fn new(generation: Generation, target: Option<&str>) -> Self {
        let family = FAMILIES.iter().find(|family| family.1 == generation);
        let named = target.or(family.map(|family| family.0)).and_then(Self::from_name);
        Self { generation, models: named.map_or(0, |gpu| gpu.models) }
    }

    /// The GPU called `name`: a model such as `gfx950`, a generic target, or a generation such as
    /// `gfx9`.
    pub fn from_name(name: &str) -> Option<Self> {
        let target = Target::from_name(name).ok();
        let name = target.map_or(name, |target| target.name());
        let Some(&(_, generation, prefixes)) = FAMILIES.iter().find(|family| family.0 == name)
        else {
            return target.map(|target| Self {
                generation: target.generation(),
                models: 1 << target.index(),
            });
        };
        let members = Target::all().filter(|one| is_among(*one, prefixes));
        let models = members.filter(|one| !one.name().ends_with("generic"));
        Some(Self { generation, models: models.map(|model| 1 << model.index()).sum() })
    }

    /// The trace format that it writes.
    pub fn generation(self) -> Generation {
        self.generation
    }

    /// The models that it could be.
    pub fn models(self) -> impl Iterator<Item = Target> {
        Target::all().filter(move |target| self.models >> target.index() & 1 == 1)
    }

    /// The GPU that fits both descriptions, unless they share no model.
    pub fn intersection(self, other: Self) -> Option<Self> {
        self.among(other.models)
    }

    /// This GPU without the models that lack one of the instructions `texts`. An instruction that
    /// none of the remaining models has is ignored.
    #[must_use]
    pub fn that_can_run<'a>(mut self, texts: impl IntoIterator<Item = &'a str>) -> Self {
        let models_of = |name| Self::from_name(name).map_or(0, |gpu| gpu.models);
        let mut seen = HashSet::new();
        for text in texts {
            if self.models.count_ones() < 2 {
                break;
            }
            let (name, operands) = split(text);
            let able = if is_wide_load_to_lds(text) {
                // Other models have the mnemonic, but only for loads into registers.
                models_of("gfx950")
            } else if !seen.insert(name) {
                continue;
            } else if repeats_matrices(name, operands) {
                models_of("gfx11-generic")
            } else if name.starts_with("v_wmma") && name.contains("_16x16x16_") {
                // LLVM assembles this shape for MI400 too, but its compiler refuses it there.
                !models_of("MI400")
            } else {
                let tables = self.models().map(Mnemonics::of);
                tables.fold(0, |able, table| able | table.targets_with(name))
            };
            self = self.among(able).unwrap_or(self);
        }
        self
    }

    /// This GPU as one of `models`, if it could be any of them.
    fn among(self, models: u64) -> Option<Self> {
        let gpu = Self { models: self.models & models, ..self };
        let generation = agreed(gpu.models().map(Target::generation)).unwrap_or(self.generation);
        (gpu.models != 0).then_some(Self { generation, ..gpu })
    }

    /// The most bytes that the LDS of a compute unit moves in a cycle, on any model that it could
    /// be. From gfx10 on, that is half of a WGP.
    pub fn lds_bytes_per_cycle(self) -> u32 {
        // Each bank moves a dword. gfx950 has 64 banks, and the others have 32.
        if self.models().any(|model| is_among(model, &["gfx950"])) { 256 } else { 128 }
    }

    /// Whether it could be a model that reaches scratch memory through `buffer_*` instructions.
    pub fn may_spill_through_buffers(self) -> bool {
        self.models()
            .filter_map(|model| Hardware::of(model.name()))
            .any(|it| it.spills_through_buffers)
    }
}

/// Whether the name of `model` starts with one of `prefixes`.
pub(crate) fn is_among(model: Target, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| model.name().starts_with(prefix))
}

/// The value that all of `values` have, if there are any and they agree.
pub(crate) fn agreed<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    let first = values.next()?;
    values.all(|other| other == first).then_some(first)
}
