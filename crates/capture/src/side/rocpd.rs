//! `PREFIX_results.db`. The table of processes has the user's environment, and is never read.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Row};

use super::json::JsonAgent;
use super::{AgentId, Launch, Records, Size};

pub(super) const MAGIC: &[u8] = b"SQLite format 3\0";
/// Each process has its own tables, whose names end in its UUID.
const AGENTS: &str = "rocpd_info_agent";
const MOST_PROCESSES: usize = 256;

type Outcome<T> = Result<T, Box<dyn Error>>;

pub(super) fn read(path: &Path) -> Result<Vec<Records>, String> {
    processes(path).map_err(|error| error.to_string())
}

/// Whether the first pages of a database, which list its tables, are those of one of `rocprofv3`'s.
pub(super) fn names_its_tables(head: &[u8]) -> bool {
    String::from_utf8_lossy(head).contains("rocpd_")
}

fn processes(path: &Path) -> Outcome<Vec<Records>> {
    // SQLite takes a relative path that starts with `file:` for a URI.
    let path = std::path::absolute(path)?;
    let connection = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    // A view is a program of the file's, which might never end.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    // Otherwise the name of a missing column would be read as text.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    let most_rows = path.metadata()?.len();
    let (mut suffixes, mut file) =
        (Vec::new(), Tables { connection, suffix: String::new(), most_rows });
    file.each_row("sqlite_master", "name, type", |row| {
        let (name, kind): (String, String) = (row.get(0)?, row.get(1)?);
        suffixes.extend(name.strip_prefix(AGENTS).filter(|_| kind == "table").map(String::from));
        Ok(())
    })?;
    match suffixes.len() {
        0 => return Err(format!("it is a database without rocprofv3's table {AGENTS}").into()),
        1..=MOST_PROCESSES => {}
        _ => return Err(format!("it is over the limit of {MOST_PROCESSES} processes").into()),
    }
    let each = suffixes.into_iter().map(|suffix| {
        file.suffix = suffix;
        file.records()
    });
    each.collect()
}

/// The tables of one process.
struct Tables {
    connection: Connection,
    suffix: String,
    /// Damaged pages can refer to each other so that a table seems endless.
    most_rows: u64,
}

impl Tables {
    fn each_row(
        &self,
        table: &str,
        columns: &str,
        mut take: impl FnMut(&Row<'_>) -> Outcome<()>,
    ) -> Outcome<()> {
        let name = format!("{table}{}", self.suffix).replace('"', "\"\"");
        let mut read = || -> Outcome<()> {
            let mut statement =
                self.connection.prepare(&format!("SELECT {columns} FROM \"{name}\""))?;
            let mut rows = statement.query([])?;
            for _ in 0..self.most_rows {
                let Some(row) = rows.next()? else { return Ok(()) };
                take(row)?;
            }
            Err("it has more rows than the file has bytes".into())
        };
        read().map_err(|cause| format!("table {table}: {cause}").into())
    }

    fn records(&self) -> Outcome<Records> {
        let (mut records, mut nodes) = (Records::default(), HashMap::new());
        self.each_row(AGENTS, "id, extdata", |row| {
            let agent: JsonAgent = serde_json::from_slice(row.get_ref(1)?.as_bytes()?)?;
            let Some(gpu) = agent.into_gpu() else { return Ok(()) };
            nodes.insert(whole(row, 0)?, AgentId::LogicalNode(gpu.logical_node));
            Ok(records.add_agent(gpu)?)
        })?;
        let mut kernels = HashMap::new();
        self.each_row("rocpd_info_kernel_symbol", "id, display_name", |row| {
            let name = row.get_ref(1)?.as_str_or_null()?.unwrap_or_default();
            kernels.insert(whole(row, 0)?, records.shared(name));
            Ok(())
        })?;
        let mut events = HashMap::new();
        let columns = "dispatch_id, kernel_id, agent_id, start, \"end\", grid_size_x, grid_size_y, \
                       grid_size_z, workgroup_size_x, workgroup_size_y, workgroup_size_z, event_id";
        self.each_row("rocpd_kernel_dispatch", columns, |row| {
            let (dispatch_id, kernel_id) = (whole(row, 0)?, whole(row, 1)?);
            let axes =
                |x| -> Outcome<_> { Ok([whole(row, x)?, whole(row, x + 1)?, whole(row, x + 2)?]) };
            let kernel = kernels.get(&kernel_id);
            let kernel = kernel
                .ok_or_else(|| format!("the kernel of dispatch {dispatch_id} is not listed"))?;
            let launch =
                Launch::new(dispatch_id, kernel.clone(), Size::new(axes(5)?, axes(8)?, true)?);
            let launch = Launch { kernel_id, agent: nodes.get(&whole(row, 2)?).copied(), ..launch };
            records.add(launch.timed(whole(row, 3)?, whole(row, 4)?)?)?;
            events.extend(row.get::<_, Option<i64>>(11)?.map(|event| (event, dispatch_id)));
            Ok(())
        })?;
        let mut names = HashMap::new();
        self.each_row("rocpd_info_pmc", "id, name", |row| {
            names.insert(row.get::<_, i64>(0)?, records.counter_name(row.get_ref(1)?.as_str()?));
            Ok(())
        })?;
        self.each_row("rocpd_pmc_event", "event_id, pmc_id, value", |row| {
            // Other events than launches can have counters too.
            let id = row.get::<_, Option<i64>>(0)?.and_then(|event| events.get(&event));
            let Some(launch) = id.and_then(|&id| records.launch_mut(id)) else { return Ok(()) };
            let counter: i64 = row.get(1)?;
            let name =
                names.get(&counter).ok_or_else(|| format!("counter {counter} is not listed"))?;
            Ok(launch.count(name, row.get(2)?)?)
        })?;
        Ok(records)
    }
}

fn whole(row: &Row<'_>, column: usize) -> Outcome<u64> {
    Ok(row.get::<_, i64>(column)?.try_into()?)
}
