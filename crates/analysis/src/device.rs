//! The GPU that ran a dispatch, from what the capture shows and the user says.

use std::str::FromStr;

use wavesight_capture::Run;
use wavesight_isa::{Gpu, Measurement, Product};
use wavesight_model::Dispatch;
use wavesight_sqtt::Generation;

use crate::side::described_gpu;
use crate::{AnalysisOptions, CounterFigures, DescribedGpu, Occupancy, Pmc, words};

/// A GPU as the user names it: a product such as `MI300X`, or a target such as `gfx942`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GpuChoice {
    /// The models that it could be.
    pub gpu: Gpu,
    product: Option<Product>,
}

impl FromStr for GpuChoice {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let product = Product::from_name(name);
        let gpu = Gpu::from_name(&product.map_or(name, |it| it.target).to_lowercase());
        gpu.map(|gpu| Self { gpu, product }).ok_or_else(|| {
            let known = Vec::from_iter(Product::all().iter().map(|it| it.name)).join(", ");
            format!("expected a target such as gfx942, or one of {known}")
        })
    }
}

/// What is known of the GPU of one dispatch.
pub(crate) struct Device {
    /// The models that can run its instructions and have its compute units.
    pub gpu: Gpu,
    /// The products that it could be, the most common first. It is empty if it could be a model of
    /// which no product is known.
    pub products: Vec<Product>,
    /// Whether the user or a file named the product.
    pub is_named: bool,
    /// The product as a file describes it, unless the user named another.
    pub described: Option<DescribedGpu>,
    /// The hardware counters of the launch.
    pub pmc: Option<Pmc>,
    /// The models that the trace alone allows, and the highest number of its engines.
    shown: (Gpu, u32),
    /// Whether the user named a GPU that it cannot be.
    pub contradicts_name: bool,
    /// The lanes of a wave.
    pub lanes: u32,
    /// Whether that is only the generation's usual number.
    pub are_lanes_assumed: bool,
    /// The most compute units, or from gfx10 on WGPs, that ran its waves on one engine.
    pub seen_units: u64,
}

impl Device {
    pub fn of(
        (run, dispatch): (&Run, &Dispatch),
        occupancy: Option<&Occupancy>,
        seen_units: u64,
        options: &AnalysisOptions,
    ) -> Self {
        let texts = dispatch.program.rows().iter().map(|row| row.instruction.text.as_str());
        let shown = dispatch.gpu.that_can_run(texts);
        let last_engine = dispatch.spans.keys().copied().max().unwrap_or(0);
        let per_unit = compute_units_per_unit(shown);
        let fits = |it: &Product| {
            last_engine < it.engines
                && seen_units <= it.compute_units.div_ceil(it.engines * per_unit).into()
        };
        let choice = options.gpu.filter(|it| it.product.as_ref().is_none_or(fits));
        let choice = choice.and_then(|it| Some((it.gpu.intersection(shown)?, it.product)));
        let (gpu, named) = choice.unwrap_or((shown, None));
        let described = described_gpu(run, |it| allows((gpu, last_engine), it))
            .filter(|(it, _)| named.is_none_or(|named| named.name == it.name));
        let named = described.map(|it| it.0).or(named);
        let gpu = named.and_then(|it| Gpu::from_name(it.target)).unwrap_or(gpu);
        let (wave_size, is_gfx9) =
            (occupancy.and_then(|it| it.resources.wave_size), gpu.generation() == Generation::Gfx9);
        let mut device = Self {
            gpu,
            products: Vec::from_iter(named),
            is_named: named.is_some(),
            described: described.map(|(it, file)| DescribedGpu::new(&it, file)),
            pmc: None,
            shown: (shown, last_engine),
            contradicts_name: options.gpu.is_some() && choice.is_none(),
            lanes: wave_size.unwrap_or(if is_gfx9 { 64 } else { 32 }),
            are_lanes_assumed: wave_size.is_none() && !is_gfx9,
            seen_units,
        };
        // The gfx9 models that have no product are early ones, with more units in an engine than any.
        if named.is_none()
            && (is_gfx9
                || gpu.models().all(|model| gpu.products().any(|it| it.target == model.name())))
        {
            device.products = gpu.products().filter(fits).collect();
            device.gpu = device.product().and_then(|it| Gpu::from_name(it.target)).unwrap_or(gpu);
        }
        device
    }

    /// The product to assume, if all that it could be have one target.
    pub fn product(&self) -> Option<&Product> {
        self.products
            .first()
            .filter(|first| self.products.iter().all(|it| it.target == first.target))
    }

    /// The compute units in what a trace counts as one, which from gfx10 on is a WGP.
    pub fn compute_units_per_unit(&self) -> u32 {
        compute_units_per_unit(self.gpu)
    }

    /// The mean number of a trace's units in an engine of `product`.
    pub fn units_per_engine(&self, product: &Product) -> f64 {
        f64::from(product.compute_units)
            / f64::from(product.engines * self.compute_units_per_unit())
    }

    /// Whether the trace allows `product`.
    pub fn could_be(&self, product: &Product) -> bool {
        allows(self.shown, product)
    }

    /// What the launch's counters give, which is nothing if it has none.
    pub fn counted(&self) -> CounterFigures {
        self.pmc.as_ref().map(|pmc| pmc.figures).unwrap_or_default()
    }

    /// A space and a sentence on `what`: the figure if it was counted, or else the counters for it.
    /// It is empty if none are known.
    pub fn counters_for(&self, what: &str, measurement: Measurement) -> String {
        if let Some(remark) = self.pmc.as_ref().and_then(|pmc| pmc.remark(measurement)) {
            return remark;
        }
        let value = |name: &str| self.pmc.as_ref()?.value(name);
        let all = self.gpu.counters(measurement);
        match (all, &Vec::from_iter(all.iter().copied().filter(|name| value(name).is_none()))[..]) {
            ([name], []) => format!(
                " The counter {name} is {} for this launch.",
                words::number(value(name).unwrap_or(0.0) as u64)
            ),
            (_, []) => String::new(),
            (_, [name]) => format!(" The counter {name} shows {what}."),
            (_, names) => format!(" The counters {} show {what}.", words::list(names)),
        }
    }
}

fn allows((gpu, last_engine): (Gpu, u32), product: &Product) -> bool {
    last_engine < product.engines && gpu.models().any(|model| model.name() == product.target)
}

fn compute_units_per_unit(gpu: Gpu) -> u32 {
    if gpu.generation() == Generation::Gfx9 { 1 } else { 2 }
}
