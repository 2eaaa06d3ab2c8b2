//! Finds the traced launch among the rows of a side file, and refuses a row that may be another.

use wavesight_capture::side::{Launch, Size, are_one_function, are_one_kernel};
use wavesight_model::LaunchTime;

use super::join::{Row, are_near};
use super::{Source, Traced};
use crate::words::{count, number};

/// By how much the traced engines may miss their share of the waves, for a
/// row of another run, and for one of the traced process, which only a misnumbered trace can fail.
const OTHER_RUN_SLACK: f64 = 0.05;
const OWN_RUN_SLACK: f64 = 0.4;
/// With fewer workgroups for each engine, the traced ones say too little of the whole launch. From
/// the second number on, they may also miss their share by less than a workgroup each.
const LEAST_WORKGROUPS: u64 = 4;
const MANY_WORKGROUPS: f64 = 10.0;
const NAMELESS: &str = "without its code, the traced kernel has no name to look for";

impl Traced<'_> {
    pub(super) fn time(&self) -> Result<&LaunchTime, String> {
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

    pub(super) fn own_row<'a>(&self, source: Source<'a>) -> Result<&'a Launch, String> {
        let launch = self.with_id(source)?;
        if self.kernel().is_some_and(|name| !are_one_function(name, &launch.kernel)) {
            return Err(format!("its dispatch {} is of another kernel", launch.dispatch_id));
        }
        self.confirm_size(launch.size, true).map(|()| launch)
    }

    /// The same launch in another run, or in a file that may be of one.
    pub(super) fn other_row<'a>(
        &self,
        source: Source<'a>,
        own: Option<Row<'_>>,
    ) -> Result<&'a Launch, String> {
        if self.run.agent().is_none() {
            return self.only_row(source);
        }
        let numbered = own.map(|own| by_number(source, own)).transpose()?.flatten();
        let launch = numbered.map_or_else(|| self.with_id(source), Ok)?;
        // Threads that drive several GPUs launch in another order in each run.
        let is_on_own_gpu = own.is_some_and(|(_, own)| own.agent == launch.agent);
        if !is_on_own_gpu && are_on_several_gpus(source.records.launches_of(&launch.kernel)) {
            return Err(
                "the kernel ran on several GPUs, and it cannot be told which launch was traced"
                    .into(),
            );
        }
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
                false if share == 1.0 => 0.0,
                false if expected < MANY_WORKGROUPS * uneven => OTHER_RUN_SLACK * expected,
                false => (OTHER_RUN_SLACK * expected).max(uneven - 0.5),
            };
            (time.waves as f64 - expected).abs() <= slack
        };
        if fits(device.lanes) || is_own && device.are_lanes_assumed && fits(64) {
            let is_telling = is_own
                || share == 1.0
                || size.workgroups() >= LEAST_WORKGROUPS * u64::from(engines);
            let reason = "so small a launch cannot be told from one of another size, unless the traced run has --kernel-trace";
            return if is_telling { Ok(()) } else { Err(reason.into()) };
        }
        Err(format!(
            "its launch has {} for each engine, and the traced one {}",
            count((size.waves(device.lanes) as f64 / f64::from(engines)).round() as u64, "wave"),
            number(time.waves_per_engine().round() as u64)
        ))
    }

    pub(super) fn confirm_counters<'a>(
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
        if source.records.has_only_zeros_in_l2(is_derived) {
            return Err("all its L2 counters are 0, as on a Radeon at its default power level; \
                        count again after `amd-smi set --perf-level STABLE_STD`"
                .into());
        }
        Ok(launch)
    }
}

/// The launch of `source` with the number that `own` has among those of its kernel, if the file
/// shows those numbers.
fn by_number<'a>(source: Source<'a>, (list, own): Row<'_>) -> Result<Option<&'a Launch>, String> {
    let mut traced = Vec::from_iter(list.records.launches_of(&own.kernel));
    let mut listed = Vec::from_iter(source.records.launches_of(&own.kernel));
    if listed.is_empty() {
        return Ok(None);
    }
    // A program for one GPU may have run on another, of the same kind.
    if are_on_several_gpus(traced.iter().copied()) || are_on_several_gpus(listed.iter().copied()) {
        traced.retain(|it| it.agent == own.agent);
        listed.retain(|it| it.agent == own.agent);
        if listed.is_empty() {
            return Err("it has no launch of this kernel on the traced GPU".into());
        }
    }
    // An autotuner loads variants of one name, and launches each as often as it sees fit.
    let has_variants = traced.iter().any(|it| it.kernel_id != own.kernel_id);
    if !has_variants && (source.records.is_complete() || listed.len() == traced.len()) {
        let index = traced.partition_point(|it| it.dispatch_id < own.dispatch_id);
        return listed.get(index).copied().map(Some).ok_or_else(|| {
            format!(
                "the traced launch is number {} of its kernel, and the file has {}",
                index + 1,
                listed.len()
            )
        });
    }
    if listed.iter().all(|it| it.iteration.is_none()) {
        return Ok(None);
    }
    listed.retain(|it| it.iteration == own.iteration && it.size.agrees_with(&own.size));
    match listed[..] {
        [only] => Ok(Some(only)),
        [] => Err("it has no launch with the number and size of the traced one".into()),
        _ => Err("several variants of the kernel have a launch of that number and size".into()),
    }
}

fn are_on_several_gpus<'a>(mut launches: impl Iterator<Item = &'a Launch>) -> bool {
    launches.next().is_some_and(|first| launches.any(|it| it.agent != first.agent))
}

fn threads(size: Size) -> String {
    let (grid, workgroup) = size.threads();
    format!("{} in workgroups of {}", count(grid, "thread"), number(workgroup))
}
