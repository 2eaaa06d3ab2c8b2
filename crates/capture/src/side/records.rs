//! What a side file holds of one process, whatever its format.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use wavesight_isa::Description;

/// Limits on one process, far above what a machine has and what a profiled program launches.
const MOST_AGENTS: usize = 4096;
const MOST_LAUNCHES: usize = 5_000_000;
/// The hardware's limit.
const MOST_WORKGROUP_THREADS: u64 = 1024;

/// The GPUs and launches of one process.
#[derive(Default)]
pub struct Records {
    agents: Vec<Agent>,
    launches: BTreeMap<u64, Launch>,
    names: HashSet<Arc<str>>,
    /// The dispatch ids of each kernel in order, by its name in lower case.
    by_kernel: HashMap<String, Vec<u64>>,
    is_complete: bool,
    has_counters: bool,
}

/// A GPU of the machine.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Agent {
    /// Its number in the names of traces. The CSV files do not have it.
    pub handle: Option<u64>,
    /// Its index among the processors and GPUs that the process can see.
    pub logical_node: u64,
    /// What it is.
    pub description: Description,
}

/// How a launch refers to its GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AgentId {
    /// By [`Agent::logical_node`].
    LogicalNode(u64),
    /// By its index among the GPUs.
    Gpu(u64),
}

/// The threads of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Size {
    /// Those of the grid on each axis.
    pub grid: [u64; 3],
    /// Those of a workgroup on each axis.
    pub workgroup: [u64; 3],
    /// False if the file gives only the products, which then stand on the first axis.
    pub has_axes: bool,
}

impl Size {
    pub(super) fn new(grid: [u64; 3], workgroup: [u64; 3], has_axes: bool) -> Result<Self, String> {
        let size = Self { grid, workgroup, has_axes };
        let (threads, in_workgroup) = size.threads();
        let is_possible = (1..=MOST_WORKGROUP_THREADS).contains(&in_workgroup) && threads < 1 << 60;
        is_possible.then_some(size).ok_or_else(|| {
            format!("no GPU launches {threads} threads in workgroups of {in_workgroup}")
        })
    }

    /// The threads of the grid, and of a workgroup.
    pub fn threads(&self) -> (u64, u64) {
        let product = |axes: [u64; 3]| axes.into_iter().fold(1, u64::saturating_mul);
        (product(self.grid), product(self.workgroup))
    }

    /// Its workgroups, of which those at the grid's edge may not be full.
    pub fn workgroups(&self) -> u64 {
        let axes = self.grid.iter().zip(self.workgroup);
        axes.map(|(grid, each)| grid.div_ceil(each)).fold(1, u64::saturating_mul)
    }

    /// Its waves, if each has so many `lanes`.
    pub fn waves(&self, lanes: u32) -> u64 {
        self.workgroups().saturating_mul(self.threads().1.div_ceil(lanes.max(1).into()))
    }

    /// Whether the two are the same, as far as both say.
    pub fn agrees_with(&self, other: &Self) -> bool {
        if self.has_axes && other.has_axes {
            self == other
        } else {
            self.threads() == other.threads()
        }
    }
}

/// One launch of a kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// Its number among all launches of the process, from 1.
    pub dispatch_id: u64,
    /// The kernel's name as `rocprofv3` spells it, which its filter matches.
    pub kernel: Arc<str>,
    /// Tells apart the loaded kernels of one name, within this process only.
    pub kernel_id: u64,
    /// Its GPU.
    pub agent: Option<AgentId>,
    /// Its threads.
    pub size: Size,
    /// When it started and ended, in nanoseconds.
    pub span: Option<(u64, u64)>,
    /// Its number among the launches of its loaded kernel, from 1, as `--kernel-iteration-range`
    /// takes it. `None` if the file leaves out launches, and no manifest says which.
    pub iteration: Option<u64>,
    /// The median time of the file's launches with this name and size, and their number.
    pub alike: Option<(u64, u64)>,
    /// Its counters, summed over the GPU, by their names in upper case and without `_SUM`.
    pub counters: BTreeMap<Arc<str>, f64>,
}

impl Launch {
    pub(super) fn new(dispatch_id: u64, kernel: Arc<str>, size: Size) -> Self {
        let (kernel_id, agent, span, iteration, alike, counters) = Default::default();
        Self { dispatch_id, kernel, kernel_id, agent, size, span, iteration, alike, counters }
    }

    /// Notes its time, unless the profiler took none.
    pub(super) fn timed(self, start: u64, end: u64) -> Result<Self, String> {
        if end < start {
            return Err(format!("dispatch {} ends before it starts", self.dispatch_id));
        }
        Ok(Self { span: (end > start).then_some((start, end)), ..self })
    }

    /// Adds the value of one instance of a counter.
    pub(super) fn count(&mut self, name: &Arc<str>, value: f64) -> Result<(), String> {
        *self.counters.entry(Arc::clone(name)).or_default() += value;
        let is_count = (0.0..1e30).contains(&value);
        is_count
            .then_some(())
            .ok_or_else(|| format!("{name:.60} of dispatch {} is {value:e}", self.dispatch_id))
    }

    /// How long it took.
    pub fn nanoseconds(&self) -> Option<u64> {
        self.span.map(|(start, end)| end - start)
    }
}

impl Records {
    /// The GPUs, in the order of their nodes.
    pub fn agents(&self) -> &[Agent] {
        &self.agents
    }

    /// The GPU that a launch refers to by `id`.
    pub fn agent(&self, id: AgentId) -> Option<&Agent> {
        match id {
            AgentId::LogicalNode(node) => self.agents.iter().find(|it| it.logical_node == node),
            AgentId::Gpu(index) => self.agents.get(usize::try_from(index).ok()?),
        }
    }

    /// The launches, in order.
    pub fn launches(&self) -> impl Iterator<Item = &Launch> {
        self.launches.values()
    }

    /// The launch with this id.
    pub fn launch(&self, dispatch_id: u64) -> Option<&Launch> {
        self.launches.get(&dispatch_id)
    }

    /// The ids of the launches of the kernels that are called `name`, in order.
    pub fn ids_of(&self, name: &str) -> &[u64] {
        self.by_kernel.get(&name.to_lowercase()).map_or(&[], Vec::as_slice)
    }

    /// The launches of the kernels that are called `name`, in order.
    pub fn launches_of(&self, name: &str) -> impl Iterator<Item = &Launch> {
        self.ids_of(name).iter().filter_map(|&id| self.launch(id))
    }

    /// Whether it has counters of a Radeon's L2 cache and all are 0, as at the default power level.
    /// `is_derived` tells the names of counters that are made of those.
    pub fn has_only_zeros_in_l2(&self, is_derived: impl Fn(&str) -> bool) -> bool {
        let counters = self.launches().flat_map(|launch| &launch.counters);
        let mut of_l2 =
            counters.filter(|(name, _)| name.starts_with("GL2C_") || is_derived(name)).peekable();
        of_l2.peek().is_some() && of_l2.all(|(_, &value)| value == 0.0)
    }

    /// For each name of a kernel, the ids of its launches.
    pub fn kernels(&self) -> impl Iterator<Item = &[u64]> {
        self.by_kernel.values().map(Vec::as_slice)
    }

    /// Whether it lists every launch up to its last. A filter keeps launches out of a counter file.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Whether any launch has counters.
    pub fn has_counters(&self) -> bool {
        self.has_counters
    }

    /// One copy of `name` for all the rows that have it.
    pub(super) fn shared(&mut self, name: &str) -> Arc<str> {
        self.names.get(name).cloned().unwrap_or_else(|| {
            let name = Arc::<str>::from(name);
            self.names.insert(Arc::clone(&name));
            name
        })
    }

    pub(super) fn counter_name(&mut self, name: &str) -> Arc<str> {
        let name = name.to_ascii_uppercase();
        self.shared(name.strip_suffix("_SUM").unwrap_or(&name))
    }

    pub(super) fn add_agent(&mut self, agent: Agent) -> Result<(), String> {
        self.agents.push(agent);
        let is_within = self.agents.len() <= MOST_AGENTS;
        is_within.then_some(()).ok_or_else(|| format!("it is over the limit of {MOST_AGENTS} GPUs"))
    }

    /// Adds `launch`, or gives the one that it repeats.
    pub(super) fn add(&mut self, launch: Launch) -> Result<&mut Launch, String> {
        if self.launches.len() > MOST_LAUNCHES {
            return Err(format!("it is over the limit of {MOST_LAUNCHES} launches"));
        }
        let Launch { dispatch_id, size, span, .. } = launch;
        let kernel = Arc::clone(&launch.kernel);
        let kept = self.launches.entry(dispatch_id).or_insert(launch);
        if kept.kernel != kernel || kept.size != size {
            return Err(format!(
                "dispatch {dispatch_id} is listed with two kernels or sizes; keep each run in a file of its own"
            ));
        }
        kept.span = kept.span.or(span);
        Ok(kept)
    }

    pub(super) fn launch_mut(&mut self, dispatch_id: u64) -> Option<&mut Launch> {
        self.launches.get_mut(&dispatch_id)
    }

    /// Numbers the launches. `asked` are the iterations to which a filter was set, if that is known.
    pub(super) fn finish(mut self, asked: &[u64]) -> Self {
        self.agents.sort_by_key(|agent| agent.logical_node);
        self.has_counters = self.launches.values().any(|launch| !launch.counters.is_empty());

        self.is_complete =
            !self.has_counters || self.launches.keys().zip(1..).all(|(&id, n)| id == n);
        let (mut loaded, mut times) =
            (HashMap::<_, Vec<u64>>::new(), HashMap::<_, Vec<u64>>::new());
        for Launch { dispatch_id, kernel, kernel_id, size, span, .. } in self.launches.values() {
            loaded.entry((Arc::clone(kernel), *kernel_id)).or_default().push(*dispatch_id);
            let time = span.map(|(start, end)| end - start);
            times.entry((Arc::clone(kernel), *size)).or_default().extend(time);
        }
        times.values_mut().for_each(|all| all.sort_unstable());
        for ((kernel, _), ids) in &loaded {
            self.by_kernel.entry(kernel.to_lowercase()).or_default().extend(ids);
            for (index, id) in ids.iter().enumerate() {
                let launch = self.launches.get_mut(id).expect("the ids are those of the launches");
                launch.iteration = match self.is_complete {
                    true => Some(index as u64 + 1),
                    false => (ids.len() == asked.len()).then(|| asked[index]),
                };
                let all = &times[&(Arc::clone(kernel), launch.size)];
                launch.alike = all
                    .get(all.len() / 2)
                    .map(|upper| (upper.midpoint(all[(all.len() - 1) / 2]), all.len() as u64));
            }
        }
        self.by_kernel.values_mut().for_each(|ids| ids.sort_unstable());
        self
    }
}
