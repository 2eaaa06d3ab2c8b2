//! The arithmetic that a kernel does and the bytes that it requests, against the GPU's rates.

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_isa::{Operation, Semantics, Space, Unit};
use wavesight_model::{Dispatch, LaunchTime, Row, median};

use crate::device::Device;
use crate::words::{self, count};
use crate::{DispatchSummary, Structure, fraction};

/// The traced waves stand for all waves if their mean lives differ by no more than this factor.
const MOST_LIFE_RATIO: f64 = 1.5;

/// What a dispatch does. A trace has no EXEC mask, so every lane counts. The figures for a wave are
/// those of the class with the most wave time, and the rates count all measured waves.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Work {
    /// The operations of a wave's matrix instructions, of which a multiply-add is two.
    pub matrix_flops_per_wave: f64,
    /// Those of its other vector instructions: an upper bound.
    pub vector_flops_per_wave: f64,
    /// The bytes that its vector-memory loads request, whether or not a cache serves them.
    pub requested_bytes_per_wave: f64,
    /// The bytes that its stores and atomics to vector memory request.
    pub stored_bytes_per_wave: f64,
    /// The bytes of its `scratch_*` instructions, which the two above leave out.
    pub scratch_bytes_per_wave: f64,
    /// Whether the text of some memory instructions does not give their size, so that they count as 0.
    pub has_unknown_sizes: bool,
    /// Null unless the trace holds the launch whole, and the traced waves live about as long as the others.
    pub rates: Option<Rates>,
}

/// The work of all launched waves, over the kernel's time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Rates {
    /// Matrix operations for each compute unit and cycle.
    pub matrix_flops_per_cu_cycle: f64,
    /// Other vector operations for each compute unit and cycle: an upper bound.
    pub vector_flops_per_cu_cycle: f64,
    /// The bytes of loads and stores for each compute unit and cycle. Caches serve a part of them,
    /// so they say nothing about the memory's bandwidth.
    pub bytes_per_cu_cycle: f64,
    /// Whether those three count every compute unit, and not only those that ran a wave.
    pub counts_unused_units: bool,
    /// The matrix rate as a fraction of the GPU's peak for these input types; null if that is unknown.
    pub matrix_peak_share: Option<f64>,
    /// The matrix rate of the whole GPU in TFLOP/s; null unless the GPU and the clock are known.
    pub matrix_tflops: Option<f64>,
    /// Likewise for other vector operations: an upper bound.
    pub vector_tflops: Option<f64>,
    /// Likewise for the bytes of loads and stores, in GB/s.
    pub gigabytes_per_second: Option<f64>,
    /// What those figures assume, such as `a whole MI300X`.
    pub assumptions: Vec<String>,
    /// Whether naming the GPU would give the figures for the whole GPU.
    pub needs_gpu: bool,
    /// Whether giving the clock would.
    pub needs_clock: bool,
    #[serde(skip)]
    pub(crate) mean_wave: MeanWave,
}

/// The arithmetic of the mean measured wave.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct MeanWave {
    pub matrix_flops: f64,
    pub vector_flops: f64,
    /// How long a compute unit at its peak would take for the first.
    pub cycles_at_peak: Option<f64>,
}

/// The matrix operations of some executions, unless an instruction does not say.
pub(crate) fn matrix_flops<'a>(rows: impl Iterator<Item = (&'a Semantics, u64)>) -> Option<f64> {
    let mut matrix = rows.filter(|(semantics, _)| semantics.unit == Unit::Matrix);
    // A matrix instruction does the same work in a wave of any size.
    matrix.try_fold(0.0, |sum, (it, hits)| Some(sum + it.flops.of_wave(64)? as f64 * hits as f64))
}

impl Work {
    pub(crate) fn of(
        dispatch: &Dispatch,
        summary: &DispatchSummary,
        device: &Device,
        structure: &Structure,
    ) -> Option<Self> {
        let (main, rows) = (dispatch.classes.first()?, dispatch.program.rows());
        if rows.is_empty() || summary.counts.complete == 0 {
            return None;
        }
        let waves = dispatch.classes.iter().map(|class| class.waves).sum();
        let hits = |row: &Row| dispatch.classes.iter().map(|class| class.hits_at(row.id)).sum();
        let mean = Self::per_wave(rows, hits, waves, device.lanes)?;
        // The cycles for which a compute unit at its peak would work for one wave.
        let at_peak = rows.iter().filter(|row| row.semantics.unit == Unit::Matrix).map(|row| {
            let flops = matrix_flops([(&row.semantics, hits(row))].into_iter())?;
            Some(flops / f64::from(device.gpu.matrix_rate(&row.instruction.text)?) / waves as f64)
        });
        let at_peak = at_peak.sum::<Option<f64>>().filter(|&cycles| cycles > 0.0);
        let lives = summary.mean_wave_cycles().zip(structure.mean_wave_cycles());
        let are_typical =
            lives.is_some_and(|(traced, all)| traced.max(all) <= MOST_LIFE_RATIO * traced.min(all));
        let filling = structure.filling.filter(|_| are_typical);
        let rates = filling
            .map(|it| Rates::of(&mean, at_peak, &summary.launches, device, it.compute_units));
        Some(Self {
            rates: rates.flatten(),
            ..Self::per_wave(rows, |row| main.hits_at(row.id), main.waves, device.lanes)?
        })
    }

    fn per_wave(rows: &[Row], hits: impl Fn(&Row) -> u64, waves: u64, lanes: u32) -> Option<Self> {
        let matrix = matrix_flops(rows.iter().map(|row| (&row.semantics, hits(row))))?;
        let mut work = Self { matrix_flops_per_wave: matrix / waves as f64, ..Self::default() };
        for row @ Row { semantics, .. } in rows {
            let (sum, amount) = match (
                semantics.unit,
                semantics.access.map(|it| (it.space, it.operation, it.bytes)),
            ) {
                (Unit::Valu, _) => (&mut work.vector_flops_per_wave, semantics.flops),
                (Unit::Vmem, Some((Space::Scratch, _, bytes))) => {
                    (&mut work.scratch_bytes_per_wave, bytes)
                }
                (Unit::Vmem, Some((_, Operation::Load, bytes))) => {
                    (&mut work.requested_bytes_per_wave, bytes)
                }
                (Unit::Vmem, Some((.., bytes))) => (&mut work.stored_bytes_per_wave, bytes),
                _ => continue,
            };
            let amount = amount.of_wave(lanes);
            *sum += amount.unwrap_or(0) as f64 * fraction(hits(row), waves);
            work.has_unknown_sizes |= amount.is_none();
        }
        Some(work)
    }
}

impl Rates {
    /// `mean` is the work of the mean wave, for which a compute unit would need `cycles_at_peak`.
    fn of(
        mean: &Work,
        cycles_at_peak: Option<f64>,
        launches: &[LaunchTime],
        device: &Device,
        units: u64,
    ) -> Option<Self> {
        let whole = || launches.iter().filter(|launch| launch.is_whole && launch.cycles > 0);
        let waves_per_engine_cycle =
            median(whole().map(|it| it.waves_per_engine() / it.cycles as f64))?;
        let (engines, product) = (whole().next()?.engines as u64, device.product());
        let units_per_engine =
            product.map_or(fraction(units, engines), |it| device.units_per_engine(it));
        let per_cu_cycle = waves_per_engine_cycle
            / (units_per_engine * f64::from(device.compute_units_per_unit()));
        let bytes = mean.requested_bytes_per_wave + mean.stored_bytes_per_wave;

        // A launch of a few workgroups leaves the traced engines no sample of the others.
        let is_sample = product.is_some_and(|it| engines >= it.engines.into())
            || whole().all(|it| it.busy_engines == it.engines) && units > engines;
        let measured_hertz = median(whole().filter_map(|launch| launch.hertz));
        let rated_hertz =
            product.filter(|_| device.is_named).map(|it| 1e6 * f64::from(it.megahertz));
        let whole_gpu = product.zip(measured_hertz.or(rated_hertz)).filter(|_| is_sample);
        let per_second = |each: f64| {
            whole_gpu.map(|(it, hertz)| each * per_cu_cycle * f64::from(it.compute_units) * hertz)
        };

        let mut assumptions = Vec::new();
        if let Some(product) = product.filter(|_| !device.is_named) {
            let alike = device.products.iter().filter(|it| {
                (it.compute_units, it.engines) == (product.compute_units, product.engines)
            });
            let names = Vec::from_iter(alike.map(|it| it.name)).join(" or ");
            assumptions.push(format!(
                "an {names} with {}",
                count(product.compute_units.into(), "compute unit")
            ));
        }
        if let Some((product, _)) = whole_gpu.filter(|_| measured_hertz.is_none()) {
            assumptions.push(format!("a clock of {} MHz", words::number(product.megahertz.into())));
        }
        if device.are_lanes_assumed {
            assumptions.push(format!("waves of {} lanes", device.lanes));
        }
        (units > 0).then(|| Self {
            matrix_flops_per_cu_cycle: mean.matrix_flops_per_wave * per_cu_cycle,
            vector_flops_per_cu_cycle: mean.vector_flops_per_wave * per_cu_cycle,
            bytes_per_cu_cycle: bytes * per_cu_cycle,
            counts_unused_units: product.is_some(),
            matrix_peak_share: cycles_at_peak.map(|cycles| cycles * per_cu_cycle),
            matrix_tflops: per_second(mean.matrix_flops_per_wave / 1e12),
            vector_tflops: per_second(mean.vector_flops_per_wave / 1e12),
            gigabytes_per_second: per_second(bytes / 1e9),
            assumptions,
            mean_wave: MeanWave {
                matrix_flops: mean.matrix_flops_per_wave,
                vector_flops: mean.vector_flops_per_wave,
                cycles_at_peak,
            },
            needs_gpu: is_sample && product.is_none(),
            needs_clock: is_sample && measured_hertz.or(rated_hertz).is_none(),
        })
    }
}
