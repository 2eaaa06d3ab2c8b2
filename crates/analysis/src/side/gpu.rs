//! Which of the GPUs that the side files list ran a dispatch.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::Run;
use wavesight_capture::side::Agent;
use wavesight_isa::Product;

use super::{Source, sources};

/// A GPU as its driver describes it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DescribedGpu {
    /// The product, such as `MI350X`, or else its target.
    pub name: &'static str,
    /// Whether it is only a part of that product.
    pub is_partition: bool,
    /// Its compute units.
    pub compute_units: u32,
    /// Its shader engines.
    pub engines: u32,
    /// Its top shader clock.
    pub megahertz: u32,
    /// The peak bandwidth of its memory; null if that is unknown, or shared with other partitions.
    pub memory_gigabytes_per_second: Option<u32>,
    /// The file that describes it.
    pub file: String,
}

impl DescribedGpu {
    pub(crate) fn new(product: &Product, file: &Path) -> Self {
        let Product { name, is_partition, compute_units, engines, megahertz, .. } = *product;
        Self {
            name,
            is_partition,
            compute_units,
            engines,
            megahertz,
            memory_gigabytes_per_second: product.gigabytes_per_second,
            file: file.display().to_string(),
        }
    }
}

/// The GPU of `run` with the file that describes it, if just one of those that `fit` can be it.
pub(crate) fn described_gpu(
    run: &Run,
    fits: impl Fn(&Product) -> bool,
) -> Option<(Product, &Path)> {
    if let Some(description) = run.described_gpu() {
        return Some((Product::described(description).filter(fits)?, run.path()));
    }
    let all = sources(run);
    let product = |agent: &Agent| Product::described(&agent.description).filter(&fits);
    let own = || all.iter().filter(|source| source.is_own);
    let of_launch = own().find_map(|source| source.records.launch(run.number())?.agent);
    let singled_out = |source: &Source<'_>| {
        let agents = source.records.agents();
        let by_handle = agents.iter().find(|it| it.handle.is_some() && it.handle == run.agent());
        product(by_handle.or_else(|| source.records.agent(of_launch?))?)
    };
    if let Some(found) = own().find_map(|it| Some((singled_out(it)?, it.file.path()))) {
        return Some(found);
    }
    let has_own = own().any(|source| !source.records.agents().is_empty());
    let mut possible = all.iter().filter(|source| source.is_own == has_own).flat_map(|source| {
        source.records.agents().iter().filter_map(product).map(|it| (it, source.file.path()))
    });
    let first = possible.next()?;
    possible.all(|(other, _)| is_same_kind(&other, &first.0)).then_some(first)
}

pub(super) fn is_same_kind(one: &Product, other: &Product) -> bool {
    (one.name, one.compute_units, one.engines) == (other.name, other.compute_units, other.engines)
}
