//! How many waves of a kernel fit on a SIMD.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_isa::Hardware;

use super::Resources;

/// Something of which a SIMD or compute unit has only so much.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Resource {
    /// The SIMD's places for waves: no kernel can have more.
    WaveSlots,
    /// Vector registers.
    Vgprs,
    /// Scalar registers.
    Sgprs,
    /// Local data share.
    Lds,
    /// Only whole workgroups fit, and each needs a barrier.
    WorkgroupSize,
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::WaveSlots => "wave slots",
            Self::Vgprs => "VGPRs",
            Self::Sgprs => "SGPRs",
            Self::Lds => "LDS",
            Self::WorkgroupSize => "workgroup size",
        })
    }
}

/// What one resource alone allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Limit {
    /// The resource.
    pub resource: Resource,
    /// The waves on the fullest SIMD.
    pub waves_per_simd: u32,
}

/// The most waves that a SIMD can hold.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Limits {
    /// The least of `by_resource`. If the LDS size is unknown, the truth may be lower.
    pub waves_per_simd: u32,
    /// The first of `by_resource` that allows no more.
    pub limited_by: Resource,
    /// Each resource whose need is known, starting with the wave slots.
    pub by_resource: Vec<Limit>,
    /// The most registers or bytes of `limited_by` with which it would allow more waves.
    pub for_another_wave: Option<u32>,
}

impl Limits {
    pub(super) fn of(target: &str, needs: &Resources, wgp_mode: Option<bool>) -> Option<Self> {
        let hardware = Hardware::of(target)?;
        let wave_size = needs.wave_size.unwrap_or(hardware.native_wave_size()).max(1);
        let wide = u32::from(wave_size == 2 * hardware.native_wave_size());
        let (vgprs, vgpr_unit) = (hardware.vgprs >> wide, hardware.vgpr_unit >> wide);
        let fitting = |total: u32, need: u32, unit: u32| total / unit / need.div_ceil(unit).max(1);

        // Outside WGP mode a workgroup keeps to one half of a WGP.
        let halves = if wgp_mode == Some(false) { 2 } else { 1 };
        let (simds, lds) = (Hardware::SIMDS / halves, hardware.lds_bytes / halves);
        let waves = needs.workgroup_size.map_or(1, |threads| threads.div_ceil(wave_size).max(1));
        let per_simd = |groups: u32| groups.saturating_mul(waves).div_ceil(simds);
        let in_whole_groups = |each: u32| per_simd(each.min(hardware.wave_slots) * simds / waves);

        let by_vgprs = in_whole_groups(fitting(vgprs, needs.vgprs?, vgpr_unit));
        let sgprs = needs.sgprs.zip(hardware.sgprs());
        let by_sgprs = sgprs.map(|(need, total)| in_whole_groups(fitting(total, need, 1)));
        let lds_unit = hardware.lds_unit_bytes;
        let by_lds = needs.workgroup_size.and(needs.lds_bytes).map(|need| match need {
            0 => hardware.wave_slots,
            _ => per_simd(fitting(lds, need, lds_unit)),
        });
        let barriers = hardware.barriers() / halves;
        let by_barriers = if waves > 1 { per_simd(barriers) } else { hardware.wave_slots };
        let by_size = needs.workgroup_size.map(|_| in_whole_groups(u32::MAX).min(by_barriers));

        let limits = [
            (Resource::WaveSlots, Some(hardware.wave_slots)),
            (Resource::WorkgroupSize, by_size),
            (Resource::Vgprs, Some(by_vgprs)),
            (Resource::Sgprs, by_sgprs),
            (Resource::Lds, by_lds),
        ];
        let by_resource = Vec::from_iter(limits.into_iter().filter_map(|(resource, waves)| {
            Some(Limit { resource, waves_per_simd: waves?.min(hardware.wave_slots) })
        }));
        let least = *by_resource.iter().min_by_key(|limit| limit.waves_per_simd)?;
        let groups = least.waves_per_simd * simds / waves + 1;
        let for_another_wave = match least.resource {
            Resource::Vgprs => Some(vgprs / per_simd(groups) / vgpr_unit * vgpr_unit),
            Resource::Sgprs => hardware.sgprs().map(|total| total / per_simd(groups)),
            Resource::Lds => Some(lds / groups / lds_unit * lds_unit),
            _ => None,
        };
        let Limit { resource: limited_by, waves_per_simd } = least;
        Some(Self { waves_per_simd, limited_by, by_resource, for_another_wave })
    }
}

#[cfg(test)]
mod tests {
    use super::Resource::*;
    use super::*;

    fn needs(wave_size: u32, threads: u32, vgprs: u32, sgprs: u32, lds: u32) -> Resources {
        Resources {
            wave_size: Some(wave_size),
            workgroup_size: Some(threads),
            vgprs: Some(vgprs),
            sgprs: Some(sgprs),
            lds_bytes: Some(lds),
            ..Resources::default()
        }
    }

    #[test]
    fn each_resource_can_be_the_limit() {
        for (target, needs, waves, resource) in [
            ("gfx942", needs(64, 256, 32, 30, 0), 8, WaveSlots),
            ("gfx942", needs(64, 256, 129, 30, 0), 3, Vgprs),
            ("gfx942", needs(64, 256, 32, 106, 0), 7, Sgprs),
            ("gfx942", needs(64, 256, 32, 30, 33_000), 1, Lds),
            ("gfx950", needs(64, 256, 32, 30, 33_000), 4, Lds),
            ("gfx942", needs(64, 1024, 72, 30, 0), 4, Vgprs),
            ("gfx906", needs(64, 128, 24, 30, 0), 8, WorkgroupSize),
            ("gfx906", needs(64, 64, 24, 30, 0), 10, WaveSlots),
            ("gfx1030", needs(32, 128, 97, 106, 0), 9, Vgprs),
            ("gfx1100", needs(32, 128, 97, 106, 0), 12, Vgprs),
            ("gfx1100", needs(64, 256, 97, 106, 0), 7, Vgprs),
            ("gfx1201", needs(32, 128, 32, 106, 64 << 10), 2, Lds),
        ] {
            let limits = Limits::of(target, &needs, None).unwrap();
            assert_eq!((limits.waves_per_simd, limits.limited_by), (waves, resource), "{needs:?}");
        }
    }

    #[test]
    fn it_says_what_would_let_in_another_workgroup() {
        for (needs, enough) in [
            (needs(64, 256, 264, 30, 0), 256),
            (needs(64, 512, 176, 30, 0), 128),
            (needs(64, 256, 32, 30, 30_000), 21_504),
        ] {
            assert_eq!(Limits::of("gfx942", &needs, None).unwrap().for_another_wave, Some(enough));
        }
    }

    #[test]
    fn a_target_that_stands_for_unlike_gpus_has_no_limits() {
        assert!(Limits::of("gfx11-generic", &needs(32, 64, 32, 32, 0), None).is_none());
    }
}
