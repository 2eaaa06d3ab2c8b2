//! The structure of a launch: its rounds, its classes of waves, their phase and their loads.

mod early_exit;
mod phase;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::Code;
use wavesight_model::Dispatch;

pub use self::early_exit::EarlyExit;
pub use self::phase::WavePhase;
pub(crate) use self::phase::{Turns, WaveTurns};
use crate::device::Device;
use crate::occupancy::Totals;
use crate::words::{count, number};
use crate::{Latency, Memory, Occupancy, Profile, Round, first, fraction};

/// A report lists at least so many rounds, whatever its `top`.
const LEAST_ROUNDS_LISTED: usize = 32;
/// A launch leaves the GPU idle if this share of the compute units runs no wave.
const LEAST_UNUSED: f64 = 0.25;
/// Waves run in common rounds if none lives more than so many times as long as another.
const MOST_LIFE_RATIO: u64 = 2;
/// A workgroup of 1,024 threads has this many waves of 64, and nearly all are smaller.
const MOST_WORKGROUP_WAVES: u64 = 16;

/// How a dispatch is laid out over the GPU and over time. Of pooled launches, the rounds and the
/// compute units are those of the first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Structure {
    /// The nth set of waves on each compute unit of the traced engines, as far as the trace goes.
    pub rounds: Vec<Round>,
    /// Whether there are more than `rounds` lists.
    pub rounds_truncated: bool,
    /// How the launch fills those engines. Null unless the trace holds it whole.
    pub filling: Option<Filling>,
    /// The complete waves by the path that they ran, from the class with the most wave time down.
    pub wave_classes: Vec<WaveClass>,
    /// Whether there are more than `wave_classes` lists.
    pub wave_classes_truncated: bool,
    /// Null unless no traced wave reached the bulk of the kernel.
    pub early_exit: Option<EarlyExit>,
    /// Null unless waves share a SIMD in a main loop that has matrix instructions.
    pub phase: Option<WavePhase>,
    /// Null unless some wait blocked on a vector-memory load.
    pub load_latency: Option<LoadLatency>,
}

/// How a launch fills the traced engines. From gfx10 on, a compute unit here is a WGP.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Filling {
    /// Its waves there.
    pub waves: u64,
    /// Its workgroups there, if their size is known.
    pub workgroups: Option<u64>,
    /// The compute units that ran any.
    pub compute_units: u64,
    /// At least so many ran none, by the size of the GPU or of the fullest engine.
    pub unused_compute_units: u64,
    /// The most waves that one of them held at once.
    pub waves_per_compute_unit: u64,
    /// `waves` over what `compute_units` hold at once, such as 3.25.
    pub rounds: f64,
    /// The shortest and the longest life of a wave.
    pub wave_cycles: [u64; 2],
    /// What the GPU calls those units: `compute unit` or `WGP`.
    #[serde(skip)]
    pub unit: &'static str,
}

/// Waves that have at least four fifths of their instructions in common, however often they ran each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WaveClass {
    /// How many there are.
    pub waves: u64,
    /// Their mean number of trace entries.
    pub instructions_per_wave: f64,
    /// Their mean life.
    pub mean_wave_cycles: f64,
    /// Their fraction of wave time.
    pub share: f64,
}

/// The vector-memory loads that waits blocked on. Other loads took no longer than until their wait.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LoadLatency {
    /// How many there are.
    pub loads: u64,
    /// From their issue to the end of that wait.
    pub cycles: Latency,
    /// The mean bytes of the loads that a wave had outstanding when it began such a wait.
    pub bytes_in_flight_per_wave: f64,
}

impl Structure {
    pub(crate) fn of(
        (dispatch, profile, code): (&Dispatch, &Profile, &Code),
        (totals, occupancy): (&Totals, Option<&Occupancy>),
        turns: &Turns,
        device: &Device,
    ) -> Self {
        let wave_classes = dispatch
            .classes
            .iter()
            .filter(|_| !profile.rows.is_empty() && dispatch.counts.complete > 0)
            .map(|class| WaveClass {
                waves: class.waves,
                instructions_per_wave: fraction(class.entries, class.waves),
                mean_wave_cycles: fraction(class.wave_cycles, class.waves),
                share: fraction(class.wave_cycles, profile.wave_cycles),
            });
        let phase = profile.main_loop().and_then(|main| {
            turns.phase(|row| {
                dispatch.program.row(row).is_some_and(|row| row.loops.contains(&main.id))
            })
        });
        Self {
            rounds: totals.rounds.rounds(),
            filling: occupancy
                .and_then(|occupancy| Filling::of(dispatch, totals, occupancy, device)),
            wave_classes: wave_classes.collect(),
            early_exit: EarlyExit::of(dispatch, code, totals.rounds.lives.map(|lives| lives.1)),
            phase,
            load_latency: LoadLatency::of(profile, device.lanes),
            ..Self::default()
        }
    }

    /// With only about `top` rows in each list.
    pub(crate) fn shortened(&self, top: usize) -> Self {
        let (rounds, classes) = (top.max(LEAST_ROUNDS_LISTED), top.max(1));
        Self {
            rounds: first(&self.rounds, rounds),
            rounds_truncated: self.rounds.len() > rounds,
            wave_classes: first(&self.wave_classes, classes),
            wave_classes_truncated: self.wave_classes.len() > classes,
            ..*self
        }
    }

    /// The first and the last round, if the launch ran in several that are clear of each other. With
    /// waves of very different lives, each compute unit has rounds of its own.
    pub fn outer_rounds(&self) -> Option<[Round; 2]> {
        let &[first, .., last] = &self.rounds[..] else { return None };
        let Filling { rounds, wave_cycles: [shortest, longest], .. } = self.filling?;
        let is_regular =
            rounds.ceil() as usize == self.rounds.len() && longest / MOST_LIFE_RATIO <= shortest;
        (is_regular && !self.rounds_truncated).then_some([first, last])
    }

    /// The mean life of the waves of all rounds, on every compute unit.
    pub(crate) fn mean_wave_cycles(&self) -> Option<f64> {
        let cycles =
            self.rounds.iter().map(|round| Some(round.mean_wave_cycles? * round.waves as f64));
        Some(cycles.sum::<Option<f64>>()? / self.filling?.waves as f64)
    }

    /// Whether a good part of the compute units ran no wave.
    pub(crate) fn leaves_gpu_idle(&self) -> bool {
        self.filling.is_some_and(|filling| filling.unused_share() >= LEAST_UNUSED)
    }
}

impl Filling {
    fn of(
        dispatch: &Dispatch,
        totals: &Totals,
        occupancy: &Occupancy,
        device: &Device,
    ) -> Option<Self> {
        let launch = dispatch.launches.first().filter(|launch| launch.is_whole)?;
        let (shortest, longest) = totals.rounds.lives?;
        let waves = totals.rounds.rounds().iter().map(|round| round.waves).sum();
        let compute_units = totals.units_by_engine.iter().sum();
        // The engines of one GPU can differ by a unit, so a lack of only one proves nothing.
        let fewest =
            device.products.iter().map(|it| device.units_per_engine(it) as u64).min().unwrap_or(0);
        let used =
            totals.units_by_engine.iter().copied().chain(std::iter::repeat(0)).take(launch.engines);
        let unused = used.map(|used| fewest.max(device.seen_units - 1).max(1).saturating_sub(used));
        let workgroup_waves = occupancy
            .resources
            .workgroup_size
            .filter(|_| !device.are_lanes_assumed)
            .map(|threads| u64::from(threads.div_ceil(device.lanes).max(1)));
        Some(Self {
            waves,
            workgroups: workgroup_waves.filter(|each| waves % each == 0).map(|each| waves / each),
            compute_units,
            unused_compute_units: unused.sum(),
            waves_per_compute_unit: totals.rounds.peak_waves,
            rounds: fraction(waves, compute_units * totals.rounds.peak_waves).max(1.0),
            wave_cycles: [shortest, longest],
            unit: if device.compute_units_per_unit() == 1 { "compute unit" } else { "WGP" },
        })
    }

    /// `104 workgroups`, or `832 waves` if their size is not known.
    pub fn launched(&self) -> String {
        self.workgroups.map_or(count(self.waves, "wave"), |groups| count(groups, "workgroup"))
    }

    /// `32 compute units`, or `16 of 32 or more compute units` if some ran no wave.
    pub fn used(&self) -> String {
        match self.unused_compute_units {
            0 => count(self.compute_units, self.unit),
            unused => format!(
                "{} of {} or more {}s",
                number(self.compute_units),
                number(self.compute_units + unused),
                self.unit
            ),
        }
    }

    /// The fraction of the compute units that there is no workgroup for. More can be unused, if a
    /// mask or another kernel keeps the workgroups off them.
    pub(crate) fn unfilled_share(&self) -> f64 {
        let workgroups = self
            .workgroups
            .unwrap_or(self.waves.div_ceil(MOST_WORKGROUP_WAVES))
            .max(self.compute_units);
        (1.0 - fraction(workgroups, self.compute_units + self.unused_compute_units)).max(0.0)
    }

    /// Whether a good part of the compute units stays unused for want of workgroups.
    pub(crate) fn lacks_workgroups(&self) -> bool {
        self.unfilled_share() >= LEAST_UNUSED
    }

    /// The fraction of the compute units that ran no wave.
    pub fn unused_share(&self) -> f64 {
        fraction(self.unused_compute_units, self.unused_compute_units + self.compute_units)
    }
}

impl LoadLatency {
    fn of(profile: &Profile, lanes: u32) -> Option<Self> {
        let loads = FxHashSet::from_iter(
            profile.rows.iter().filter(|row| row.is_load()).map(|row| row.instruction.pc),
        );
        let links = profile
            .waits
            .iter()
            .filter(|link| link.memory == Memory::Vector && loads.contains(&link.load.pc));
        let all = Vec::from_iter(links.filter_map(|link| Some((link, link.latency_cycles?))));
        let loads = all.iter().map(|(link, _)| link.waited_hits).sum();
        let cycles = Latency {
            mean: all.iter().map(|(link, it)| it.mean * fraction(link.waited_hits, loads)).sum(),
            least: all.iter().map(|(_, it)| it.least).min()?,
            most: all.iter().map(|(_, it)| it.most).max()?,
        };
        let lane_bytes = fraction(all.iter().map(|(link, _)| link.loaded_bytes).sum(), loads);
        Some(Self { loads, cycles, bytes_in_flight_per_wave: lane_bytes * f64::from(lanes) })
    }
}
