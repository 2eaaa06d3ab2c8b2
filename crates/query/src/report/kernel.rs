//! The head of a dispatch's report: its kernel, its waves, its resources and its occupancy.

use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_analysis::{DispatchReport, Occupancy, Resource, Resources};

use super::side;
use super::time::{iterations, pipe_name};
use crate::layout::{self, WIDTH, amount, count, number, share};
use crate::sheet::{Cell, Section, Tone};
use crate::style::HEADING;
use crate::{health, terminal};

/// A shorter tail is not worth a mention.
const MIN_TAIL: f64 = 0.05;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Head {
    kernel: String,
    /// The kernel's name within two lines of the page.
    short_kernel: String,
    /// The GPU, the dispatch's number and its waves.
    launch: String,
    /// Which waves the figures leave out.
    caveat: Option<String>,
    resources: String,
    /// What side files say of the GPU, and of the launch.
    listed: Vec<String>,
    /// The page shows the main figures as tiles, and the terminal has them in its sentences.
    tiles: Vec<Tile>,
    #[serde(skip)]
    time: String,
    #[serde(skip)]
    occupancy: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
struct Tile {
    title: String,
    value: String,
    unit: String,
    remark: String,
}

impl Head {
    pub fn of(one: &DispatchReport) -> Self {
        let (time, remark) = (layout::time(&one.time), time_remark(one));
        let occupancy = one.occupancy.as_ref();
        Self {
            kernel: one.kernel.clone(),
            short_kernel: layout::kernel_name(&one.kernel, 220),
            launch: format!("{}, dispatch {}: {}", one.target, one.dispatch, waves(one)),
            caveat: caveat(one),
            resources: occupancy.map(|it| resources(&it.resources)).unwrap_or_default(),
            listed: [
                one.side.gpu.as_ref().map(side::gpu),
                one.side.launch.as_ref().map(side::launch),
                one.side.launch.as_ref().and_then(side::launch_time),
            ]
            .into_iter()
            .flatten()
            .collect(),
            tiles: tiles(one),
            time: time + &remark,
            occupancy: occupancy.map(residents).unwrap_or_default(),
        }
    }

    /// Writes the kernel with its time, and its `dispatch` if that is one of several.
    pub fn write(&self, out: &mut impl Write, dispatch: Option<&String>) -> io::Result<()> {
        let which = dispatch
            .map(|number| format!(", dispatch {number}, the costliest"))
            .unwrap_or_default();
        let kernel = layout::kernel_name(&self.kernel, WIDTH.saturating_sub(which.len()));
        writeln!(out, "\n{HEADING}{kernel}{HEADING:#}{which}")?;
        terminal::heading(out, 2, &Cell::new(Tone::Strong, "Kernel time"), &self.time)?;
        self.caveat.iter().try_for_each(|line| terminal::paragraph(out, &line.as_str().into()))
    }

    /// The launch and its resources, for a terminal. The page has them in its heading and its tiles.
    pub fn launch(&self) -> Section {
        let lines = self
            .listed
            .iter()
            .chain([&self.resources, &self.occupancy])
            .filter(|line| !line.is_empty());
        Section::new("Launch", &self.launch).paragraphs(lines.cloned())
    }
}

fn tiles(one: &DispatchReport) -> Vec<Tile> {
    let tile = |title: &str, value, unit: &str, remark: &str| {
        let remark = remark.trim_start_matches([',', ';', ' ']).into();
        Tile { title: title.into(), value, unit: unit.into(), remark }
    };
    let (costs, main) = (&one.costs, one.costs.main_loop());
    let time = layout::time(&one.time);
    let (cycles, microseconds) = time.split_at(time.find('(').unwrap_or(time.len()));
    let mut tiles =
        vec![tile("Kernel time", cycles.trim_end().into(), microseconds, &time_remark(one))];
    tiles.extend(one.mean_wave_cycles.map(|life| {
        let waves = count(costs.measured_waves, "measured wave");
        tile("Mean wave life", amount(life), "cycles", &waves)
    }));
    tiles.extend(costs.pipe().map(|pipe| {
        let remark = main.map(|main| format!("{} in the main loop", share(main.pipe_utilisation)));
        let title = format!("{} busy", pipe_name(costs));
        tile(&title, share(pipe.utilisation), "of SIMD time", &remark.unwrap_or_default())
    }));
    tiles.extend(main.map(|main| {
        let remark = format!("{}, {} of wave time", iterations(main), share(main.share));
        tile("Main loop period", amount(main.period_cycles.mean), "cycles", &remark)
    }));
    tiles.extend(one.occupancy.as_ref().map(|occupancy| {
        let (mean, peak) = (occupancy.mean_waves_per_simd, occupancy.peak_waves_per_simd);
        tile("Waves per SIMD", format!("{mean:.1}"), &format!("peak {peak}"), &limits(occupancy))
    }));
    tiles
}

/// What follows the kernel's time in its sentence.
fn time_remark(one: &DispatchReport) -> String {
    match (one.time.cycles, one.time.at_least_cycles) {
        (Some(_), _) => layout::median_of(&one.time),
        (None, Some(_)) => "; the trace does not show one whole launch".into(),
        (None, None) => "; the capture does not show when its waves began and ended".into(),
    }
}

/// How many of a dispatch's waves are `shown` on so many compute `units` and `engines`, and its
/// occupancy.
pub fn launch_summary(one: &DispatchReport, shown: u64, units: u64, engines: u64) -> String {
    let mut waves = count(one.launched_waves, "wave");
    if shown < one.launched_waves {
        waves = format!("{} of {waves},", number(shown));
    }
    let units = count(units, "compute unit");
    let occupancy = one.occupancy.as_ref().map(|occupancy| format!("; {}", residents(occupancy)));
    format!("{waves} on {units} of {}{}", count(engines, "engine"), occupancy.unwrap_or_default())
}

fn waves(one: &DispatchReport) -> String {
    if one.waves == 0 {
        return format!("{} seen, none with instructions", count(one.launched_waves, "wave"));
    }
    let mut parts = vec![count(one.waves, "traced wave"), count(one.instructions, "instruction")];
    let life = one.mean_wave_cycles.map(|life| count(life.round() as u64, "cycle"));
    parts.extend(life.map(|life| format!("mean wave life {life}")));
    parts.join(", ")
}

fn caveat(one: &DispatchReport) -> Option<String> {
    let causes = health::left_out(&one.waves_by_status).join(", ");
    let complete = one.waves_by_status.complete;
    match (complete, one.waves - complete) {
        _ if one.mean_wave_cycles.is_none() => None,
        (0, _) => Some(format!(
            "No wave is complete ({causes}), so the figures cover what there is of them."
        )),
        (_, 0) => None,
        (_, left_out) if one.is_part => Some(format!(
            "Figures of the whole kernel leave out {} ({causes}).",
            count(left_out, "wave")
        )),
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
    format!("{mean:.1} waves per SIMD (peak {peak}){}", limits(occupancy))
}

/// What limits the waves on a SIMD, and the tail. Each clause starts with its punctuation.
fn limits(occupancy: &Occupancy) -> String {
    let mut text = String::new();
    if let Some(limits) = &occupancy.limits {
        let allowed = number(limits.waves_per_simd.into());
        text += &match limits.limited_by {
            Resource::WaveSlots => format!("; its resources allow all {allowed}"),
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
