//! Finds the traced launch among the rows of each side file, and refuses rows that may be another.

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::Run;
use wavesight_capture::side::{Launch, SideFile, Size};
use wavesight_isa::Product;
use wavesight_model::{Dispatch, LaunchTime};

use super::kernel_names::{are_one_function, are_one_kernel};
use super::{Source, Unjoined, gpu, sources};
use crate::device::Device;
use crate::words::{count, number};

/// By how much the traced engines may miss their share of the waves, beyond a workgroup each: for a
/// row of another run, and for one of the traced process, which only a misnumbered trace can fail.
const OTHER_RUN_SLACK: f64 = 0.05;
const OWN_RUN_SLACK: f64 = 0.4;
/// Two counts of one thing may differ by so much.
const COUNT_SLACK: f64 = 0.1;

const NAMELESS: &str = "without its code, the traced kernel has no name to look for";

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

type Row<'a> = (Source<'a>, &'a Launch);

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
        joined.add_launch(&rows, self.device.lanes);
        joined.add_counters(&rows);
        joined
    }

    /// Those that list GPUs, of which none is like the traced one.
    fn processes_on_other_gpus<'a>(
        &self,
        all: &[Source<'a>],
    ) -> HashSet<(&'a std::path::Path, String)> {
        let is_like = |listed: Product| match self.device.described.as_ref() {
            Some((traced, _)) => gpu::is_same_kind(traced, &listed),
            None => self.device.could_be(&listed),
        };
        let differs = |source: &&Source<'_>| {
            let agents = source.records.agents().iter();
            let mut known = agents.filter_map(|it| Product::described(&it.description)).peekable();
            known.peek().is_some() && !known.any(is_like)
        };
        all.iter().filter(differs).map(|source| source.file.process()).collect()
    }

    fn time(&self) -> Result<&LaunchTime, String> {
        match &self.dispatch.launches[..] {
            [only] => Ok(only),
            [] => Err("the capture does not show when the launch's waves began".into()),
            _ => Err("this dispatch pools several launches".into()),
        }
    }

    /// The id that `rocprofv3` gave it. In a trace of several launches, each takes the next.
    fn dispatch_id(&self) -> Result<u64, String> {
        let is_numbered = self.dispatch.number.contains('.');
        let earlier = if is_numbered { self.time()?.key.ordinal().map(u64::from) } else { Some(0) };
        let first = self.run.agent().map(|_| self.run.number());
        let id = first.zip(earlier).and_then(|(first, earlier)| first.checked_add(earlier));
        id.ok_or_else(|| "the capture does not say which dispatch of its program this is".into())
    }

    /// The kernel's name, unless there is no code to give one.
    fn kernel(&self) -> Option<&str> {
        let name = self.dispatch.kernel.as_str();
        (name != "(unknown)" && !name.starts_with("(at ")).then_some(name)
    }

    fn with_id<'a>(&self, source: Source<'a>) -> Result<&'a Launch, String> {
        let id = self.dispatch_id()?;
        source.records.launch(id).ok_or_else(|| {
            format!(
                "it does not list dispatch {id}, and no other launch is known to be the traced one"
            )
        })
    }

    fn own_row<'a>(&self, source: Source<'a>) -> Result<&'a Launch, String> {
        let launch = self.with_id(source)?;
        if self.kernel().is_some_and(|name| !are_one_function(name, &launch.kernel)) {
            return Err(format!("its dispatch {} is of another kernel", launch.dispatch_id));
        }
        self.confirm_size(launch.size, true).map(|()| launch)
    }

    /// The same launch in another run, or in a file that may be of one.
    fn other_row<'a>(
        &self,
        source: Source<'a>,
        own: Option<Row<'_>>,
    ) -> Result<&'a Launch, String> {
        if self.run.agent().is_none() {
            return self.only_row(source);
        }
        let numbered = own.and_then(|own| by_number(source, own)).transpose()?;
        let launch = numbered.map_or_else(|| self.with_id(source), Ok)?;
        let name = own.map(|(_, own)| &*own.kernel).or(self.kernel());
        let name = name.ok_or(NAMELESS)?;
        if !are_one_kernel(name, &launch.kernel) {
            return Err(format!("its dispatch {} is of another kernel", launch.dispatch_id));
        }
        match own {
            Some((_, own)) if own.size.agrees_with(&launch.size) => Ok(launch),
            Some((_, own)) => Err(format!(
                "its launch has {}, and the traced one {}",
                threads(launch.size),
                threads(own.size)
            )),
            None => self.confirm_size(launch.size, false).map(|()| launch),
        }
    }

    /// For a capture that has lost its dispatch number with its name, the one row that can be it.
    fn only_row<'a>(&self, Source { records, .. }: Source<'a>) -> Result<&'a Launch, String> {
        let name = self.kernel().ok_or(NAMELESS)?;
        let is_named = |ids: &&[u64]| {
            records.launch(ids[0]).is_some_and(|it| are_one_kernel(name, &it.kernel))
        };
        let mut named = Vec::from_iter(
            records.kernels().filter(is_named).flatten().filter_map(|&id| records.launch(id)),
        );
        named.sort_by_key(|launch| launch.dispatch_id);
        let last = *named.last().ok_or("it has no launch of this kernel")?;
        named.retain(|launch| self.confirm_size(launch.size, false).is_ok());
        match named[..] {
            [] => self.confirm_size(last.size, false).map(|()| last),
            [only] => Ok(only),
            _ => Err(format!(
                "it has {} launches of this kernel and size, and the capture lacks the name from rocprofv3 that says which was traced",
                named.len()
            )),
        }
    }

    /// Holds the waves of a row against those that the traced engines started.
    fn confirm_size(&self, size: Size, is_own: bool) -> Result<(), String> {
        if let Some(traced) = self.workgroup_threads.filter(|&it| it != size.threads().1) {
            return Err(format!(
                "its launch has {}, and the traced one workgroups of {}",
                threads(size),
                number(traced)
            ));
        }
        let (time, device) = (self.time()?, self.device);
        let engines = device.product().map(|it| it.engines).filter(|_| time.is_whole);
        let Some(engines) = engines else {
            let reason =
                "the launch's size cannot be confirmed without the whole launch and a known GPU";
            return if is_own { Ok(()) } else { Err(reason.into()) };
        };
        let share = (time.engines as f64 / f64::from(engines)).min(1.0);
        let fits = |lanes| {
            let (expected, in_workgroup) =
                (size.waves(lanes) as f64 * share, size.threads().1.div_ceil(lanes.into()));
            let uneven = (in_workgroup * time.engines as u64) as f64;
            let slack = match is_own {
                true => OWN_RUN_SLACK * expected + uneven,
                false if share < 1.0 => (OTHER_RUN_SLACK * expected).max(uneven),
                false => 0.0,
            };
            (time.waves as f64 - expected).abs() <= slack
        };
        if fits(device.lanes) || is_own && device.are_lanes_assumed && fits(64) {
            return Ok(());
        }
        Err(format!(
            "its launch has {} for each engine, and the traced one {}",
            count((size.waves(device.lanes) as f64 / f64::from(engines)).round() as u64, "wave"),
            number(time.waves_per_engine().round() as u64)
        ))
    }

    fn confirm_counters<'a>(
        &self,
        source: Source<'_>,
        launch: &'a Launch,
    ) -> Result<&'a Launch, String> {
        let counted = launch.counters.get("SQ_WAVES").filter(|_| !self.device.are_lanes_assumed);
        let waves = launch.size.waves(self.device.lanes);
        if let Some(&counted) = counted.filter(|&&it| it > 0.0 && !are_near(it, waves as f64)) {
            return Err(format!(
                "it counted {} in a launch of {}, so other work ran too or the count is not whole",
                count(counted as u64, "wave"),
                number(waves)
            ));
        }
        // `FETCH_SIZE` is made of those counters, but on gfx12 it is 0 at any power level.
        let is_derived = |name: &str| {
            name == "FETCH_SIZE" && matches!(self.device.gpu.generation().gfxip(), 10 | 11)
        };
        let of_l2 = |launch: &'_ Launch| {
            let values = launch
                .counters
                .iter()
                .filter(|(name, _)| name.starts_with("GL2C_") || is_derived(name));
            values.map(|(_, &value)| value).reduce(f64::max)
        };
        if of_l2(launch) == Some(0.0) && source.records.launches().all(|it| of_l2(it) <= Some(0.0))
        {
            return Err("all its L2 counters are 0, as on a Radeon at its default power level; \
                        count again after `amd-smi set --perf-level STABLE_STD`"
                .into());
        }
        Ok(launch)
    }
}

/// The launch of `source` with the number that `own` has among those of its kernel, if the file
/// shows those numbers.
fn by_number<'a>(source: Source<'a>, (list, own): Row<'_>) -> Option<Result<&'a Launch, String>> {
    let (ids, own_ids) = (source.records.ids_of(&own.kernel), list.records.ids_of(&own.kernel));
    let index = own_ids.binary_search(&own.dispatch_id).ok().filter(|_| !ids.is_empty())?;
    if source.records.is_complete() || ids.len() == own_ids.len() {
        let found = ids.get(index).and_then(|&id| source.records.launch(id));
        return Some(found.ok_or_else(|| {
            format!(
                "the traced launch is number {} of its kernel, and the file has {}",
                index + 1,
                ids.len()
            )
        }));
    }
    let launches = ids.iter().filter_map(|&id| source.records.launch(id));
    let mut found = launches.filter(|it| it.iteration.is_some() && it.iteration == own.iteration);
    found.next().filter(|_| found.next().is_none()).map(Ok)
}

fn threads(size: Size) -> String {
    let (grid, workgroup) = size.threads();
    format!("{} in workgroups of {}", count(grid, "thread"), number(workgroup))
}

fn are_near(one: f64, other: f64) -> bool {
    (one - other).abs() <= COUNT_SLACK * one.max(other)
}

impl Joined {
    fn add_launch(&mut self, rows: &[Row<'_>], lanes: u32) {
        // Counting slows a launch down, also in the list of launches that such a run writes.
        let counting = rows.iter().filter(|(_, launch)| !launch.counters.is_empty());
        let slowed = HashSet::<_>::from_iter(counting.map(|(_, launch)| launch.span));
        let timed = rows.iter().find(|(_, it)| it.span.is_some() && !slowed.contains(&it.span));
        let Some((source, launch)) = timed.or(rows.first()) else { return };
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
