//! What the side files add: the GPU, the launch and its hardware counters.

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_analysis::{
    CounterFigures, DescribedGpu, ListedLaunch, Pmc, Roofline, Unjoined, words,
};

use crate::layout::{self, amount, bytes, count, number, share};
use crate::sheet::Section;

/// A roofline with its words, for the page to draw.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RooflineChart {
    figures: Roofline,
    caption: String,
    /// The labels of the launch, of the memory's roof, and of the matrix pipe's.
    launch: String,
    memory: String,
    matrix: Option<String>,
}

impl RooflineChart {
    pub fn of(figures: &Roofline) -> Self {
        Self {
            figures: *figures,
            caption: roofline(figures),
            launch: format!("{} TFLOP/s", precise(figures.tflops)),
            memory: format!("memory, {} GB/s", number(figures.peak_gigabytes_per_second.into())),
            matrix: figures.peak_tflops.map(|peak| format!("matrix, {} TFLOP/s", amount(peak))),
        }
    }
}

pub fn gpu(gpu: &DescribedGpu) -> String {
    let part = if gpu.is_partition { "A partition of an " } else { "" };
    let units = count(gpu.compute_units.into(), "compute unit");
    let mut text =
        format!("{part}{}: {units} at up to {} MHz", gpu.name, number(gpu.megahertz.into()));
    text.extend(
        gpu.memory_gigabytes_per_second
            .map(|peak| format!(", {} GB/s of memory", number(peak.into()))),
    );
    text
}

pub fn launch(launch: &ListedLaunch) -> String {
    let axes = |all: &[u64]| {
        let used = all.iter().rposition(|&size| size != 1).unwrap_or(0);
        Vec::from_iter(all[..=used].iter().map(|&size| number(size))).join("×")
    };
    let which = launch.number.map_or("The launch".into(), |it| format!("Launch {}", number(it)));
    format!(
        "{which}: a grid of {} threads in {} of {}",
        axes(&launch.grid),
        count(launch.workgroups, "workgroup"),
        axes(&launch.workgroup)
    )
}

pub fn launch_time(launch: &ListedLaunch) -> Option<String> {
    let run = if launch.is_traced_run { "" } else { ", in another run" };
    let mut text =
        format!("{} µs on the whole GPU{run}", layout::microseconds(launch.microseconds?));
    if let (Some(median), Some(alike @ 2..)) = (launch.median_microseconds, launch.alike_launches) {
        text += &format!(
            "; the median of {} such launches is {} µs",
            number(alike),
            layout::microseconds(median)
        );
    }
    Some(text)
}

pub fn counters(pmc: &Pmc) -> Section {
    let figures = &pmc.figures;
    let hits = |rate: Option<f64>, least| Some(CounterFigures::hit_rate(rate?, least) + ".");
    let has_unsound_size = figures.read_bytes.is_none() && pmc.values.contains_key("FETCH_SIZE");
    let facts = [
        ("Memory traffic", traffic(figures)),
        (
            "Bytes read",
            has_unsound_size
                .then(|| "unknown, since FETCH_SIZE is not known to be right on this GPU.".into()),
        ),
        ("L2 hits", hits(figures.l2_hit_rate, figures.l2_hit_rate_without_reuse)),
        ("Vector cache hits", hits(figures.l1_hit_rate, figures.l1_hit_rate_without_reuse)),
        ("Bank conflicts", conflicts(pmc)),
        (
            "Instruction cache misses",
            figures.instruction_miss_rate.map(|it| format!("{} of its requests.", share(it))),
        ),
        ("Roofline", pmc.roofline.as_ref().map(|it| roofline(it) + ".")),
    ];
    let mut facts =
        Vec::from_iter(facts.into_iter().filter_map(|(subject, text)| Some((subject, text?))));
    if facts.is_empty() {
        let values =
            pmc.values.iter().take(8).map(|(name, &value)| format!("{name} {}", amount(value)));
        facts.push(("No figure follows from these alone", Vec::from_iter(values).join(", ") + "."));
    }
    facts.push(("From", pmc.files.join(", ")));
    Section::new("Hardware counters", "of the whole launch, on the whole GPU").facts(facts)
}

fn conflicts(pmc: &Pmc) -> Option<String> {
    let cycles = pmc.figures.lds_conflict_cycles?;
    let instructions = pmc.values.get("SQ_INSTS_LDS").filter(|&&all| all > 0.0);
    Some(match (pmc.figures.lds_conflict_share, instructions) {
        _ if cycles == 0.0 => "none.".into(),
        (Some(lost), _) => format!("{} of LDS cycles.", share(lost)),
        (None, Some(all)) => format!("{} cycles for each LDS instruction.", precise(cycles / all)),
        (None, None) => format!("{} in all.", count(cycles as u64, "cycle")),
    })
}

fn traffic(figures: &CounterFigures) -> Option<String> {
    let part = |amount: Option<f64>, is_bound: bool, verb: &str| {
        Some(format!("{}{} {verb}", if is_bound { "at most " } else { "" }, bytes(amount?)))
    };
    let parts = [
        part(figures.read_bytes, figures.is_read_upper_bound, "read"),
        part(figures.written_bytes, figures.is_written_upper_bound, "written"),
    ];
    let parts = Vec::from_iter(parts.into_iter().flatten());
    let rate = figures.rate().map(|rate| format!(": {rate}")).unwrap_or_default();
    (!parts.is_empty()).then(|| {
        format!("{} behind L2, last-level cache hits included{rate}.", words::list(&parts))
    })
}

fn roofline(it: &Roofline) -> String {
    let memory_roof = it.flops_per_byte * f64::from(it.peak_gigabytes_per_second) / 1e3;
    let (roof, name) = match it.peak_tflops {
        Some(peak) if peak < memory_roof => (peak, "the matrix pipes allow"),
        _ => (memory_roof, "the memory allows"),
    };
    let caveat =
        if it.is_traffic_upper_bound { ", if the traffic reaches its upper bound" } else { "" };
    let (most, kind) = if it.is_matrix { ("", "matrix") } else { ("at most ", "vector") };
    format!(
        "{most}{} {kind} FLOPs for each byte, and {} TFLOP/s, which is {} of what {name}{caveat}",
        precise(it.flops_per_byte),
        precise(it.tflops),
        share(it.tflops / roof)
    )
}

/// An amount that may be far below 1.
fn precise(value: f64) -> String {
    if value < 1.0 { format!("{value:.3}") } else { amount(value) }
}

pub fn unjoined(files: &[Unjoined]) -> Option<Section> {
    let lines = files.iter().map(|one| format!("{}: {}.", one.file, one.reason));
    (!files.is_empty())
        .then(|| Section::new("Side files not used", "for this dispatch").paragraphs(lines))
}
