//! `PREFIX_results.json`. Only the parts that are named here are kept of it.

use std::collections::HashMap;

use serde::Deserialize;
use wavesight_isa::Description;

use super::{Agent, AgentId, Launch, Records, Size};

pub(super) const TOP_KEY: &str = "\"rocprofiler-sdk-tool\"";
const GPU_TYPE: u32 = 2;

#[derive(Deserialize)]
struct File {
    #[serde(rename = "rocprofiler-sdk-tool")]
    processes: Vec<Process>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Process {
    agents: Vec<JsonAgent>,
    counters: Vec<Counter>,
    kernel_symbols: Vec<Symbol>,
    buffer_records: BufferRecords,
    callback_records: CallbackRecords,
}

#[derive(Clone, Copy, Deserialize)]
struct Id {
    handle: u64,
}

/// The database holds each agent in this form too.
#[derive(Deserialize)]
pub(super) struct JsonAgent {
    id: Id,
    r#type: u32,
    name: String,
    logical_node_id: u64,
    device_id: u32,
    cu_count: u32,
    num_shader_banks: u32,
    max_engine_clk_fcompute: u32,
    #[serde(default)]
    mem_banks: Vec<Bank>,
}

#[derive(Deserialize)]
struct Bank {
    width: u32,
    mem_clk_max: u32,
}

#[derive(Deserialize)]
struct Counter {
    id: Id,
    name: String,
}

#[derive(Deserialize)]
struct Symbol {
    kernel_id: u64,
    formatted_kernel_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BufferRecords {
    kernel_dispatch: Vec<Dispatch>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CallbackRecords {
    counter_collection: Vec<Collection>,
}

#[derive(Deserialize)]
struct Dispatch {
    #[serde(default)]
    start_timestamp: u64,
    #[serde(default)]
    end_timestamp: u64,
    dispatch_info: DispatchInfo,
}

#[derive(Deserialize)]
struct DispatchInfo {
    dispatch_id: u64,
    kernel_id: u64,
    agent_id: Id,
    grid_size: Axes,
    workgroup_size: Axes,
}

#[derive(Clone, Copy, Deserialize)]
struct Axes {
    x: u64,
    y: u64,
    z: u64,
}

#[derive(Deserialize)]
struct Collection {
    dispatch_data: Dispatch,
    /// One for each instance of each counter.
    records: Vec<Value>,
}

#[derive(Deserialize)]
struct Value {
    counter_id: Id,
    value: f64,
}

impl JsonAgent {
    pub fn into_gpu(self) -> Option<Agent> {
        let description = Description {
            target: Some(self.name),
            pci_id: self.device_id,
            compute_units: self.cu_count,
            engines: self.num_shader_banks,
            megahertz: self.max_engine_clk_fcompute,
            memory_bus: self.mem_banks.first().map(|bank| (bank.width, bank.mem_clk_max)),
        };
        let (handle, logical_node) = (Some(self.id.handle), self.logical_node_id);
        (self.r#type == GPU_TYPE).then_some(Agent { handle, logical_node, description })
    }
}

pub(super) fn read(text: &str) -> Result<Vec<Records>, String> {
    let file: File = serde_json::from_str(text).map_err(|error| error.to_string())?;
    file.processes.into_iter().map(records_of).collect()
}

fn records_of(process: Process) -> Result<Records, String> {
    let mut records = Records::default();
    let mut gpus = process.agents.into_iter().filter_map(JsonAgent::into_gpu);
    gpus.try_for_each(|gpu| records.add_agent(gpu))?;
    let nodes: HashMap<_, _> =
        records.agents().iter().map(|agent| (agent.handle, agent.logical_node)).collect();
    let symbols = process.kernel_symbols.iter();
    let kernels: HashMap<_, _> =
        symbols.map(|it| (it.kernel_id, records.shared(&it.formatted_kernel_name))).collect();
    let names: HashMap<_, _> =
        process.counters.iter().map(|it| (it.id.handle, records.counter_name(&it.name))).collect();
    let launch_of = |dispatch: &Dispatch| {
        let DispatchInfo { dispatch_id, kernel_id, agent_id, grid_size, workgroup_size } =
            dispatch.dispatch_info;
        let [grid, workgroup] = [grid_size, workgroup_size].map(|it| [it.x, it.y, it.z]);
        let kernel = kernels.get(&kernel_id);
        let kernel =
            kernel.ok_or_else(|| format!("the kernel of dispatch {dispatch_id} is not listed"))?;
        let launch = Launch::new(dispatch_id, kernel.clone(), Size::new(grid, workgroup, true)?);
        let agent = nodes.get(&Some(agent_id.handle)).copied().map(AgentId::LogicalNode);
        Launch { kernel_id, agent, ..launch }
            .timed(dispatch.start_timestamp, dispatch.end_timestamp)
    };
    for dispatch in &process.buffer_records.kernel_dispatch {
        records.add(launch_of(dispatch)?)?;
    }
    for Collection { dispatch_data, records: values } in
        &process.callback_records.counter_collection
    {
        let launch = records.add(launch_of(dispatch_data)?)?;
        for Value { counter_id, value } in values {
            let name = names.get(&counter_id.handle);
            let name =
                name.ok_or_else(|| format!("counter {} is not listed", counter_id.handle))?;
            launch.count(name, *value)?;
        }
    }
    Ok(records)
}
