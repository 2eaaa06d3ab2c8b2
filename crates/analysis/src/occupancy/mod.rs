//! How many waves ran at once, how many could have, and what kept out the rest.

mod limits;
mod residency;
mod rounds;
mod tail;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::Code;
use wavesight_isa::Hardware;
use wavesight_model::RunModel;
use wavesight_sqtt::Dispatch;

pub use self::limits::{Limit, Limits, Resource};
pub(crate) use self::residency::{Residency, Totals};
pub use self::rounds::Round;
use self::tail::EngineEnd;

/// The waves of one dispatch on every compute unit of the traced engines.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Occupancy {
    /// Waves on a SIMD, averaged over the cycles in which it holds any.
    pub mean_waves_per_simd: f64,
    /// The most waves that one SIMD held at once.
    pub peak_waves_per_simd: u32,
    /// Compute units (from gfx10 on, WGPs) that ran a wave.
    pub compute_units: u64,
    /// The cycles for which the slowest engine held a wave, as far as the trace goes; of pooled
    /// launches, their sum. Compare kernels by their `time`.
    pub span_cycles: u64,
    /// The share of compute-unit time that lies after a unit's last wave, while others still
    /// run. Null for pooled launches, and unless the trace holds the launch whole.
    pub tail_share: Option<f64>,
    /// Waves for each SIMD that ran any, in successive steps from each engine's first wave.
    pub timeline: Vec<f64>,
    /// The length of a step of `timeline`.
    pub timeline_step_cycles: u64,
    /// What the kernel needs.
    pub resources: Resources,
    /// What those needs allow. Null if the GPU or the kernel's registers are unknown.
    pub limits: Option<Limits>,
    #[serde(skip)]
    wgp_mode: Option<bool>,
}

/// What a dispatch needs, from its code object and its launch. Null where neither says.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Resources {
    /// Threads per wave.
    pub wave_size: Option<u32>,
    /// Threads per workgroup.
    pub workgroup_size: Option<u32>,
    /// Vector registers allocated per thread, accumulation registers included.
    pub vgprs: Option<u32>,
    /// Scalar registers per wave.
    pub sgprs: Option<u32>,
    /// LDS per workgroup, static and dynamic.
    pub lds_bytes: Option<u32>,
    /// Vector registers spilled to scratch memory.
    pub vgpr_spills: Option<u32>,
    /// Scalar registers spilled.
    pub sgpr_spills: Option<u32>,
    /// Scratch memory per thread.
    pub scratch_bytes: Option<u32>,
}

impl Occupancy {
    /// `uses_lds` says whether a traced wave executed an LDS instruction.
    pub(crate) fn of(
        totals: &Totals,
        (dispatch, model): (&wavesight_model::Dispatch, &RunModel),
        code: &Code,
        uses_lds: bool,
    ) -> Option<Self> {
        if totals.occupied_cycles == 0 {
            return None;
        }
        let entry = dispatch.key.entry;
        let hertz = |end: &EngineEnd| model.hertz_during(end.trace, end.extent.clone());
        // An engine whose trace stops early would pass for one that finished early.
        let tail_share = dispatch.whole_launch().and_then(|_| tail::share(&totals.ends, hertz));
        let (declared, target) = (code.resources(entry), code.target_name(entry));
        let resources = Resources::of(&declared, totals, code, uses_lds);
        let (timeline, timeline_step_cycles) = totals.timeline();
        Some(Self {
            mean_waves_per_simd: totals.wave_cycles as f64 / totals.occupied_cycles as f64,
            peak_waves_per_simd: totals.peak,
            compute_units: totals.units,
            span_cycles: totals.span,
            tail_share,
            timeline,
            timeline_step_cycles,
            resources,
            limits: target.and_then(|name| Limits::of(&name, &resources, declared.wgp_mode)),
            wgp_mode: declared.wgp_mode,
        })
    }

    /// Whether the kernel could have so many more VGPRs and bytes of LDS on `target` without losing
    /// a wave, if that is known.
    pub(crate) fn has_room_for(&self, target: &str, vgprs: u32, lds_bytes: u32) -> Option<bool> {
        let (hardware, mut needs) = (Hardware::of(target)?, self.resources);
        if lds_bytes > 0 {
            needs.lds_bytes = Some(needs.lds_bytes?.saturating_add(lds_bytes));
        }
        needs.vgprs = needs.vgprs.map(|used| used.saturating_add(vgprs));
        if needs.vgprs > Some(hardware.most_vgprs())
            || needs.lds_bytes > Some(hardware.most_lds_bytes())
        {
            return Some(false);
        }
        Some(Limits::of(target, &needs, self.wgp_mode)?.waves_per_simd >= self.peak_waves_per_simd)
    }
}

impl Totals {
    /// A launch whose registers were set before the trace began reads as zeros.
    fn whole_launch(&self) -> Option<Dispatch> {
        self.launch.filter(|launch| !launch.workgroup_size.contains(&0))
    }

    /// The threads of a workgroup, if the trace has the launch's registers.
    pub(crate) fn workgroup_threads(&self) -> Option<u32> {
        Some(self.whole_launch()?.workgroup_size.into_iter().fold(1, u32::saturating_mul))
    }
}

impl Resources {
    fn of(
        declared: &wavesight_codeobj::Resources,
        totals: &Totals,
        code: &Code,
        uses_lds: bool,
    ) -> Self {
        let launch = totals.whole_launch();
        // Triton's LDS is dynamic, so its code objects declare none.
        let static_lds = declared.lds_bytes.filter(|&bytes| bytes > 0 || !uses_lds);
        Self {
            wave_size: declared.wave_size,
            workgroup_size: totals.workgroup_threads().or(declared.max_workgroup_size),
            vgprs: declared
                .allocated_vgprs
                .or(declared.vgprs)
                .or_else(|| code.launched_vgprs(&launch?)),
            sgprs: declared.sgprs.or(declared.allocated_sgprs),
            lds_bytes: launch.map_or(static_lds, |launch| code.launched_lds_bytes(&launch)),
            vgpr_spills: declared.vgpr_spills,
            sgpr_spills: declared.sgpr_spills,
            scratch_bytes: declared.scratch_bytes,
        }
    }
}
