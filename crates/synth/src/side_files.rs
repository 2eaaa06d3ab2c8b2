//! The side files of a simulated process on a simulated MI300X, in each of `rocprofv3`'s formats.

use std::path::Path;

use serde_json::{Value, json};

const WORKGROUP_THREADS: u64 = 256;
/// Each counter has so many instances, which only the CSV file sums.
const INSTANCES: usize = 2;

/// The launches of one process.
#[derive(Clone, Debug)]
pub struct ListedProcess {
    /// The number of its GPU in the names of traces.
    pub agent: u64,
    /// Its launches.
    pub launches: Vec<ListedLaunch>,
}

/// One launch, in workgroups of 256 threads.
#[derive(Clone, Debug)]
pub struct ListedLaunch {
    /// Its number in the process.
    pub dispatch_id: u64,
    /// Its kernel's name.
    pub kernel: String,
    /// Its workgroups on the whole GPU.
    pub workgroups: u64,
    /// Its time.
    pub nanoseconds: u64,
    /// Its counters.
    pub counters: Vec<(&'static str, f64)>,
}

impl ListedLaunch {
    fn grid(&self) -> u64 {
        self.workgroups * WORKGROUP_THREADS
    }

    fn span(&self) -> [u64; 2] {
        let start = 2_000_000_000_000_000 + 1_000_000 * self.dispatch_id;
        [start, start + self.nanoseconds]
    }
}

impl ListedProcess {
    /// `PREFIX_agent_info.csv`.
    pub fn agent_info() -> &'static str {
        "\"Logical_Node_Id\",\"Agent_Type\",\"Cu_Count\",\"Num_Shader_Banks\",\"Device_Id\",\
         \"Max_Engine_Clk_Fcompute\",\"Name\",\"Product_Name\"\n\
         0,\"CPU\",8,0,0,0,\"Simulated processor\",\"\"\n\
         1,\"GPU\",304,32,29857,2100,\"gfx942\",\"Simulated\"\n"
    }

    /// `PREFIX_kernel_trace.csv`.
    pub fn kernel_trace(&self) -> String {
        let header = "Agent_Id,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp,Workgroup_Size_X,\
                      Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z\n";
        let rows = self.launches.iter().rev().map(|it| {
            let (id, kernel, [start, end], grid) =
                (it.dispatch_id, &it.kernel, it.span(), it.grid());
            format!(
                "\"Agent 1\",{id},\"{kernel}\",{start},{end},{WORKGROUP_THREADS},1,1,{grid},1,1\n"
            )
        });
        header.to_owned() + &String::from_iter(rows)
    }

    /// `PREFIX_counter_collection.csv`.
    pub fn counter_collection(&self) -> String {
        let header = "Dispatch_Id,Agent_Id,Grid_Size,Kernel_Name,Workgroup_Size,Counter_Name,\
                      Counter_Value,Start_Timestamp,End_Timestamp\n";
        let rows = self.launches.iter().flat_map(|it| {
            let (id, kernel, [start, end], grid) = (it.dispatch_id, &it.kernel, it.span(), it.grid());
            it.counters.iter().map(move |(name, value)| {
                format!("{id},\"Agent 1\",{grid},\"{kernel}\",{WORKGROUP_THREADS},\"{name}\",{value:.6},{start},{end}\n")
            })
        });
        header.to_owned() + &String::from_iter(rows)
    }

    fn gpu(&self) -> Value {
        json!({
            "id": {"handle": self.agent}, "type": 2, "name": "gfx942", "product_name": "Simulated",
            "logical_node_id": 1, "device_id": 0x74a1, "cu_count": 304, "num_shader_banks": 32,
            "max_engine_clk_fcompute": 2100, "mem_banks": [{"width": 8192, "mem_clk_max": 1300}],
        })
    }

    fn kernel_id(&self, launch: &ListedLaunch) -> usize {
        self.launches.iter().take_while(|it| it.kernel != launch.kernel).count()
    }

    /// Each counter of each launch, with an id.
    fn counters(&self) -> impl Iterator<Item = (u64, &ListedLaunch, &'static str, f64)> {
        let all = self.launches.iter().flat_map(|it| it.counters.iter().map(move |one| (it, one)));
        (1..)
            .zip(all)
            .map(|(id, (launch, &(name, value)))| (id, launch, name, value / INSTANCES as f64))
    }

    /// `PREFIX_results.json`.
    pub fn json(&self) -> String {
        let dispatch = |it: &ListedLaunch| {
            json!({"start_timestamp": it.span()[0], "end_timestamp": it.span()[1], "dispatch_info": {
                "dispatch_id": it.dispatch_id, "kernel_id": self.kernel_id(it), "agent_id": {"handle": self.agent},
                "grid_size": {"x": it.grid(), "y": 1, "z": 1},
                "workgroup_size": {"x": WORKGROUP_THREADS, "y": 1, "z": 1},
            }})
        };
        let symbols = self
            .launches
            .iter()
            .map(|it| json!({"kernel_id": self.kernel_id(it), "formatted_kernel_name": it.kernel}));
        let names =
            self.counters().map(|(id, _, name, _)| json!({"id": {"handle": id}, "name": name}));
        let values = self.counters().map(|(id, launch, _, value)| {
            let record = json!({"counter_id": {"handle": id}, "value": value});
            json!({"dispatch_data": dispatch(launch), "records": vec![record; INSTANCES]})
        });
        let process = json!({
            "agents": [self.gpu()], "kernel_symbols": Vec::from_iter(symbols), "counters": Vec::from_iter(names),
            "buffer_records": {"kernel_dispatch": Vec::from_iter(self.launches.iter().map(dispatch))},
            "callback_records": {"counter_collection": Vec::from_iter(values)},
        });
        json!({"rocprofiler-sdk-tool": [process]}).to_string()
    }

    /// The SQL that makes `PREFIX_results.db`, for a process with this `environment`.
    fn sql(&self, environment: &str) -> String {
        let mut sql = format!(
            "PRAGMA page_size = 512;
            CREATE TABLE rocpd_info_agent_0 (id, extdata);
            CREATE TABLE rocpd_info_process_0 (environment);
            CREATE TABLE rocpd_info_kernel_symbol_0 (id, display_name);
            CREATE TABLE rocpd_info_pmc_0 (id, name);
            CREATE TABLE rocpd_pmc_event_0 (event_id, pmc_id, value);
            CREATE TABLE rocpd_kernel_dispatch_0 (dispatch_id, kernel_id, agent_id, event_id, start, \"end\",
                grid_size_x, grid_size_y, grid_size_z, workgroup_size_x, workgroup_size_y, workgroup_size_z);
            INSERT INTO rocpd_info_agent_0 VALUES (1, '{}');
            INSERT INTO rocpd_info_process_0 VALUES ('{environment}');",
            self.gpu()
        );
        for it in &self.launches {
            let (id, kernel, [start, end], grid) =
                (it.dispatch_id, &it.kernel, it.span(), it.grid());
            let kernel_id = self.kernel_id(it);
            sql += &format!(
                "INSERT INTO rocpd_info_kernel_symbol_0 VALUES ({kernel_id}, '{kernel}');
                INSERT INTO rocpd_kernel_dispatch_0
                    VALUES ({id}, {kernel_id}, 1, {id} + 50, {start}, {end}, {grid}, 1, 1, {WORKGROUP_THREADS}, 1, 1);"
            );
        }
        for (id, launch, name, value) in self.counters() {
            sql += &format!("INSERT INTO rocpd_info_pmc_0 VALUES ({id}, '{name}');");
            let event = launch.dispatch_id + 50;
            sql += &format!("INSERT INTO rocpd_pmc_event_0 VALUES ({event}, {id}, {value:.1});")
                .repeat(INSTANCES);
        }
        sql
    }

    /// Writes `PREFIX_results.db` at `path`, for a process with this `environment`.
    pub fn write_database(&self, path: &Path, environment: &str) -> rusqlite::Result<()> {
        let connection = rusqlite::Connection::open(path)?;
        connection.execute_batch(&format!("PRAGMA synchronous = OFF; {}", self.sql(environment)))
    }
}
