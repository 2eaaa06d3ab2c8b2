//! Which kernel to trace, and which of its launches.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use wavesight_capture::side::{Size, are_one_kernel};
use wavesight_codeobj::demangle;
use wavesight_isa::Description;
use wavesight_query::columns::{Align, Columns};
use wavesight_query::layout;

use super::listing::{Listing, Series};
use super::rocprofv3::Filter;
use crate::commands::record::Args;
use crate::output;

const KERNELS_LISTED: usize = 10;
const NAME_COLUMNS: usize = 64;
/// The kernels with which HIP copies and fills memory.
const RUNTIME_PREFIX: &str = "__amd_rocclr_";

/// Launches of one kernel that have one size.
#[derive(Clone)]
pub struct Choice {
    pub kernel: Arc<str>,
    /// Their numbers, in order.
    pub launches: Vec<u64>,
    pub size: Size,
    pub gpu: Option<Description>,
}

/// The launches of one name, in all processes.
#[derive(Default)]
struct Cost {
    launches: u64,
    nanoseconds: u64,
}

/// Lists the kernels, and gives the costliest of those whose name has `text`.
pub fn kernel(listing: &Listing, text: Option<&str>) -> anyhow::Result<Arc<str>> {
    let mut costs = BTreeMap::<_, Cost>::new();
    for launch in listing.launches() {
        let cost = costs.entry(&launch.kernel).or_default();
        cost.launches += 1;
        cost.nanoseconds = cost.nanoseconds.saturating_add(launch.nanoseconds().unwrap_or(0));
    }
    ensure!(
        !costs.is_empty(),
        "rocprofv3 saw no kernel. The program must launch one through HIP or HSA, on this machine, \
         and then exit normally"
    );
    let mut costs = Vec::from_iter(costs);
    costs.sort_by_key(|(_, cost)| Reverse(cost.nanoseconds));
    let first = |is_wanted: &dyn Fn(&str) -> bool| {
        costs.iter().position(|(name, _)| is_wanted(name) || is_wanted(&demangle(name)))
    };
    let chosen = match text {
        None => first(&|name| !name.starts_with(RUNTIME_PREFIX)).or(Some(0)),
        // Otherwise `gemm` could never be chosen beside a costlier `gemm_v2`.
        Some(text) => first(&|name| is_called(name, text)).or(first(&|name| name.contains(text))),
    };
    print_costs(&costs, chosen);
    let Some(chosen) = chosen else {
        bail!("no kernel of the program has `{}` in its name", text.unwrap_or_default());
    };
    Ok(Arc::clone(costs[chosen].0))
}

/// Whether `text` is all of `name`, but for its return type, namespace and arguments.
fn is_called(name: &str, text: &str) -> bool {
    let rest = name.strip_prefix("void ").unwrap_or(name).strip_prefix(text);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['(', '<']))
        || are_one_kernel(name, text)
}

fn print_costs(costs: &[(&Arc<str>, Cost)], chosen: Option<usize>) {
    let total = costs.iter().map(|(_, cost)| cost.nanoseconds).fold(0, u64::saturating_add);
    let figures = ["", "time", "launches", "µs each"].map(|title| (title, Align::Right));
    let mut table = Columns::new(&[&figures[..], &[("kernel", Align::Left)]].concat());
    let mut left_out = 0;
    for (index, (name, Cost { launches, nanoseconds })) in costs.iter().enumerate() {
        let is_chosen = chosen == Some(index);
        if index >= KERNELS_LISTED && !is_chosen {
            left_out += 1;
            continue;
        }
        table.row([
            if is_chosen { "→" } else { "" }.into(),
            layout::whole_percent(*nanoseconds, total),
            layout::number(*launches),
            layout::microseconds(*nanoseconds as f64 / 1e3 / *launches as f64),
            short_name(name),
        ]);
    }
    if left_out > 0 {
        table.note(figures.len(), output::FAINT, format!("and {left_out} more"));
    }
    // With standard error closed, the recording is still of use.
    let _ = table.write(&mut anstream::stderr());
}

fn short_name(kernel: &str) -> String {
    layout::kernel_name(&demangle(kernel), NAME_COLUMNS)
}

impl Choice {
    /// The launches of `kernel` that `args` ask for.
    pub fn new(listing: &Listing, kernel: &Arc<str>, args: &Args) -> anyhow::Result<Self> {
        let (all, name, wanted) = (listing.series(kernel), short_name(kernel), args.repeat.into());
        let has_launch = |one: &&Series<'_>| {
            args.launch.is_none_or(|launch| one.numbers().any(|number| number == launch))
        };
        let series = all.iter().find(has_launch).with_context(|| {
            let last = all.iter().flat_map(Series::numbers).max().unwrap_or(0);
            format!("--launch is too high: the last launch of {name} is number {last}")
        })?;
        let launches = match args.launch {
            Some(first) => series.numbers().filter(|&it| it >= first).take(wanted).collect(),
            None => warm_launches(series, &all, wanted),
        };
        if args.launch.is_none() && launches == [1] {
            output::warning(format_args!(
                "{name} is launched only once with this size, so its caches may be cold"
            ));
        } else if launches.len() < wanted {
            output::warning(format_args!(
                "--repeat asks for {wanted} launches, but {name} has only {} to trace with this size",
                launches.len()
            ));
        }
        let first = series.launches[0];
        let gpu = series.process.gpu_of(first);
        Ok(Self { kernel: Arc::clone(kernel), launches, size: first.size, gpu })
    }

    pub fn filter(&self) -> Filter {
        Filter::new(&self.kernel, &self.launches)
    }

    pub fn is_reached_in(&self, listing: &Listing) -> bool {
        let mut launches = listing.launches();
        launches.any(|it| it.kernel == self.kernel && it.iteration == Some(self.launches[0]))
    }
}

/// Up to `wanted` launches from the middle of `series`, which a shorter run still reaches.
fn warm_launches(series: &Series<'_>, all: &[Series<'_>], wanted: usize) -> Vec<u64> {
    // The filter takes a number from every loaded kernel of the name, such as an autotuner's losers.
    let is_namesake = |other: &&Series<'_>| {
        std::ptr::eq(other.process, series.process)
            && other.launches[0].kernel_id != series.launches[0].kernel_id
    };
    let shared = all.iter().filter(is_namesake).flat_map(Series::numbers).max().unwrap_or(0);
    let mut numbers = Vec::from_iter(series.numbers());
    if numbers.len() > 1 {
        numbers.remove(0);
    }
    if numbers.iter().filter(|&&number| number > shared).count() >= wanted {
        numbers.retain(|&number| number > shared);
    }
    let before = numbers.len().saturating_sub(wanted) / 2;
    numbers.into_iter().skip(before).take(wanted).collect()
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.launches[..] {
            [first, .., last] => write!(f, "{} launches ({first} to {last})", self.launches.len())?,
            _ => write!(f, "launch {}", self.launches[0])?,
        }
        write!(f, " of {}", short_name(&self.kernel))
    }
}
