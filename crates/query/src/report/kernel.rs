//! The head of a dispatch's report: its kernel, its waves, its resources and its occupancy.

use std::io::{self, Write};

use wavesight_analysis::{DispatchReport, Occupancy, Resource, Resources};

use super::{paragraph, share};
use crate::health;
use crate::layout::{self, WIDTH, count, number};
use crate::style::HEADING;

/// A shorter tail is not worth a mention.
const MIN_TAIL: f64 = 0.05;

pub fn write(out: &mut impl Write, one: &DispatchReport) -> io::Result<()> {
    writeln!(out, "\n{HEADING}{}{HEADING:#}", layout::kernel_name(&one.kernel, WIDTH))?;
    let title = "Kernel time";
    writeln!(
        out,
        "  {HEADING}{title}{HEADING:#}: {}",
        layout::wrap(&time(one), title.len() + 4, "  ")
    )?;
    let mut lines = vec![format!("{}, dispatch {}: {}", one.target, one.dispatch, waves(one))];
    lines.extend(caveat(one));
    if let Some(occupancy) = &one.occupancy {
        lines.extend([resources(&occupancy.resources), residents(occupancy)]);
    }
    lines.iter().filter(|line| !line.is_empty()).try_for_each(|line| paragraph(out, line))
}

fn time(one: &DispatchReport) -> String {
    let text = layout::time(&one.time);
    match (one.time.cycles, one.time.at_least_cycles) {
        (Some(_), _) => format!("{text}{}", layout::median_of(&one.time)),
        (None, Some(_)) => format!("{text}; the trace does not show one whole launch"),
        (None, None) => format!("{text}; the capture does not show when its waves began and ended"),
    }
}

fn waves(one: &DispatchReport) -> String {
    if one.waves == 0 {
        return format!("{} seen, none with instructions", count(one.launched_waves, "wave"));
    }
    let mut parts = vec![count(one.waves, "traced wave"), count(one.instructions, "instruction")];
    let life = one.costs.wave_cycles.checked_div(one.costs.measured_waves);
    parts.extend(life.map(|life| format!("mean wave life {}", count(life, "cycle"))));
    parts.join(", ")
}

fn caveat(one: &DispatchReport) -> Option<String> {
    let causes = health::left_out(&one.waves_by_status).join(", ");
    match (one.waves_by_status.complete, one.waves - one.costs.measured_waves) {
        _ if one.costs.measured_waves == 0 => None,
        (0, _) => Some(format!(
            "No wave is complete ({causes}), so the figures cover what there is of them."
        )),
        (_, 0) => None,
        (_, left_out) => {
            Some(format!("The figures leave out {} ({causes}).", count(left_out, "wave")))
        }
    }
}

fn resources(needs: &Resources) -> String {
    let some = |amount: Option<u32>| amount.filter(|&amount| amount > 0).map(u64::from);
    let parts = [
        some(needs.vgprs).map(|n| count(n, "VGPR")),
        some(needs.sgprs).map(|n| count(n, "SGPR")),
        some(needs.lds_bytes).map(|n| format!("{} of LDS", count(n, "byte"))),
        some(needs.workgroup_size).map(|n| format!("workgroups of {}", count(n, "thread"))),
        some(needs.vgpr_spills).map(|n| count(n, "spilled VGPR")),
        some(needs.sgpr_spills).map(|n| count(n, "spilled SGPR")),
        some(needs.scratch_bytes).map(|n| format!("{} of scratch", count(n, "byte"))),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

fn residents(occupancy: &Occupancy) -> String {
    let Occupancy { mean_waves_per_simd: mean, peak_waves_per_simd: peak, .. } = occupancy;
    let mut text = format!("{mean:.1} waves per SIMD (peak {peak})");
    if let Some(limits) = &occupancy.limits {
        let allowed = number(limits.waves_per_simd.into());
        text += &match limits.limited_by {
            Resource::WaveSlots => format!("; all {allowed} slots could be filled"),
            resource => format!("; limited to {allowed} by {resource}"),
        };
        let others = limits.by_resource.iter().filter(|one| {
            one.resource != limits.limited_by
                && matches!(one.resource, Resource::Vgprs | Resource::Lds)
        });
        let slots = limits.by_resource.first().map_or(0, |slots| slots.waves_per_simd);
        for other in others.filter(|one| one.waves_per_simd < slots) {
            text += &format!(", {} by {}", other.waves_per_simd, other.resource);
        }
        if occupancy.resources.lds_bytes.is_none() {
            text += "; the LDS size is unknown, and may allow fewer";
        }
    }
    let tail = occupancy.tail_share.filter(|&tail| tail >= MIN_TAIL);
    text.extend(tail.map(|tail| format!("; tail {} of CU time", share(tail))));
    text
}
