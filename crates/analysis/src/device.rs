//! The GPU that ran a dispatch, from what the capture shows and the user says.

use std::str::FromStr;

use wavesight_isa::{Gpu, Measurement, Product};
use wavesight_model::Dispatch;
use wavesight_sqtt::Generation;

use crate::{AnalysisOptions, Occupancy, words};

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
    /// Whether the user named the product.
    pub is_named: bool,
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
        dispatch: &Dispatch,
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
        let (wave_size, is_gfx9) =
            (occupancy.and_then(|it| it.resources.wave_size), gpu.generation() == Generation::Gfx9);
        let mut device = Self {
            gpu,
            products: Vec::from_iter(named),
            is_named: named.is_some(),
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

    /// A space and a sentence that names the counters for `what`, or nothing if none are known.
    pub fn counters_for(&self, what: &str, measurement: Measurement) -> String {
        match self.gpu.counters(measurement) {
            [] => String::new(),
            [name] => format!(" The counter {name} shows {what}."),
            names => format!(" The counters {} show {what}.", words::list(names)),
        }
    }
}

fn compute_units_per_unit(gpu: Gpu) -> u32 {
    if gpu.generation() == Generation::Gfx9 { 1 } else { 2 }
}
