//! What the rows of the traced launch in all side files say together.

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::Run;
use wavesight_capture::side::{Launch, SideFile};
use wavesight_isa::Product;
use wavesight_model::Dispatch;

use super::{Source, Unjoined, gpu, sources};
use crate::device::Device;

/// About the most that starting and ending a launch add to the time of its waves.
const LAUNCH_NANOSECONDS: f64 = 5000.0;
/// Two counts of one thing may differ by so much.
const COUNT_SLACK: f64 = 0.1;

/// A launch as a side file lists it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ListedLaunch {
    /// Its number among the launches of its kernel, from 1; null if the file does not list them all.
    pub number: Option<u64>,
    /// The threads of its grid, on three axes or, from a counter file, as their product.
    pub grid: Vec<u64>,
    /// Likewise those of a workgroup.
    pub workgroup: Vec<u64>,
    /// Its workgroups on the whole GPU.
    pub workgroups: u64,
    /// Its time on the whole GPU; null unless a run without counters gives that.
    pub microseconds: Option<f64>,
    /// The median time of that run's launches of this kernel and size.
    pub median_microseconds: Option<f64>,
    /// How many launches that is the median of.
    pub alike_launches: Option<u64>,
    /// False if it is the same launch in another run of the program.
    pub is_traced_run: bool,
    /// The file.
    pub file: String,
}

/// What the trace itself shows of a launch.
pub(crate) struct Traced<'a> {
    pub run: &'a Run,
    pub dispatch: &'a Dispatch,
    /// The threads of a workgroup, if the trace has the launch's registers.
    pub workgroup_threads: Option<u64>,
    pub device: &'a Device,
}

/// All that the side files list of one launch.
#[derive(Default)]
pub(crate) struct Joined {
    pub launch: Option<ListedLaunch>,
    /// Its waves on the whole GPU.
    pub waves: Option<u64>,
    /// Its counters, by their names in upper case and without `_SUM`.
    pub counters: BTreeMap<String, f64>,
    pub counter_files: Vec<String>,
    pub unjoined: Vec<Unjoined>,
}

pub(super) type Row<'a> = (Source<'a>, &'a Launch);

impl Traced<'_> {
    pub fn join(&self) -> Joined {
        let (all, mut joined) = (sources(self.run), Joined::default());
        let mut rows = Vec::<Row<'_>>::new();
        // Only the traced process's own list of all launches says which launch the trace is of.
        let is_own_list = |source: &Source<'_>| source.is_own && !source.records.has_counters();
        let (lists, others): (Vec<Source<'_>>, Vec<_>) = all
            .iter()
            .filter(|it| it.records.launches().next().is_some())
            .partition(|it| is_own_list(it));
        let other_gpus = self.processes_on_other_gpus(&all);
        for source in lists.into_iter().chain(others) {
            let own = rows.first().copied().filter(|(source, _)| is_own_list(source));
            let found = match () {
                () if other_gpus.contains(&source.file.process()) => {
                    Err("it is of another kind of GPU".into())
                }
                () if is_own_list(&source) => self.own_row(source),
                () => self.other_row(source, own),
            };
            match found.and_then(|launch| self.confirm_counters(source, launch)) {
                Ok(launch) => rows.push((source, launch)),
                Err(_) if !rows.is_empty() && !source.records.has_counters() => {}
                Err(reason) => joined.unjoined.push(Unjoined::new(source.file, reason)),
            }
        }
        let unusable = all.iter().filter(|it| it.is_own && other_gpus.contains(&it.file.process()));
        for source in unusable.filter(|it| it.records.launches().next().is_none()) {
            joined
                .unjoined
                .push(Unjoined::new(source.file, "none of its GPUs can have run this trace"));
        }
        let empty = all
            .iter()
            .filter(|it| it.records.agents().is_empty() && it.records.launches().next().is_none());
        joined.unjoined.extend(empty.map(|source| Unjoined::new(source.file, "it has no rows")));
        let counting = all.iter().filter(|it| it.records.has_counters()).map(|it| it.file);
        let named =
            self.run.side_files().all().filter(|it| SideFile::is_named_for_counters(it.path()));
        // Counting slows a launch down, also in the list of launches that such a run writes.
        let slowed = HashSet::<_>::from_iter(counting.chain(named).map(SideFile::process));
        let timed = rows.iter().find(|&&(source, launch)| {
            !slowed.contains(&source.file.process()) && self.has_likely_time(source, launch)
        });
        joined.add_launch(timed, rows.first(), self.device.lanes);
        joined.add_counters(&rows);
        joined
    }

    /// Whether `launch` has a time, which if it is from another run must be near the trace's own.
    fn has_likely_time(&self, source: Source<'_>, launch: &Launch) -> bool {
        let Some(nanoseconds) = launch.nanoseconds() else { return false };
        let traced =
            self.time().ok().filter(|time| time.is_whole && !source.is_own).and_then(|time| {
                let rated = self.device.product().map(|it| 1e6 * f64::from(it.megahertz));
                Some(1e9 * time.cycles as f64 / time.hertz.or(rated)?)
            });
        traced.is_none_or(|traced| {
            (traced / 2.0..2.0 * traced + LAUNCH_NANOSECONDS).contains(&(nanoseconds as f64))
        })
    }

    /// Those that list GPUs, of which none is like the traced one.
    fn processes_on_other_gpus<'a>(
        &self,
        all: &[Source<'a>],
    ) -> HashSet<(&'a std::path::Path, String)> {
        let is_like =
            |listed: Product| match self.device.described.as_ref().and(self.device.product()) {
                Some(traced) => gpu::is_same_kind(traced, &listed),
                None => self.device.could_be(&listed),
            };
        let differs = |source: &&Source<'_>| {
            let agents = source.records.agents().iter();
            let mut known = agents.filter_map(|it| Product::described(&it.description)).peekable();
            known.peek().is_some() && !known.any(is_like)
        };
        all.iter().filter(differs).map(|source| source.file.process()).collect()
    }
}

pub(super) fn are_near(one: f64, other: f64) -> bool {
    (one - other).abs() <= COUNT_SLACK * one.max(other)
}

impl Joined {
    fn add_launch(&mut self, timed: Option<&Row<'_>>, first: Option<&Row<'_>>, lanes: u32) {
        let Some((source, launch)) = timed.or(first) else { return };
        let axes = |all: [u64; 3]| all[..if launch.size.has_axes { 3 } else { 1 }].to_vec();
        let alike = launch.alike.filter(|_| timed.is_some());
        self.waves = Some(launch.size.waves(lanes));
        self.launch = Some(ListedLaunch {
            number: launch.iteration,
            grid: axes(launch.size.grid),
            workgroup: axes(launch.size.workgroup),
            workgroups: launch.size.workgroups(),
            microseconds: timed.and(launch.nanoseconds()).map(|it| it as f64 / 1e3),
            median_microseconds: alike.map(|(median, _)| median as f64 / 1e3),
            alike_launches: alike.map(|(_, launches)| launches),
            is_traced_run: source.is_own && !source.records.has_counters(),
            file: source.file.path().display().to_string(),
        });
    }

    fn add_counters(&mut self, rows: &[Row<'_>]) {
        let mut disputed = BTreeMap::<&str, &SideFile>::new();
        for (source, launch) in rows.iter().filter(|(_, launch)| !launch.counters.is_empty()) {
            self.counter_files.push(source.file.path().display().to_string());
            for (name, &value) in &launch.counters {
                let first = *self.counters.entry(name.to_string()).or_insert(value);
                if !are_near(first, value) {
                    disputed.insert(name, source.file);
                }
            }
        }
        for (name, file) in disputed {
            self.counters.remove(name);
            // These count time, which differs from run to run, and no figure rests on them.
            if !name.starts_with("GRBM_") {
                let reason = format!(
                    "its {name} differs from that of another file, so neither value is used"
                );
                self.unjoined.push(Unjoined::new(file, reason));
            }
        }
    }
}
