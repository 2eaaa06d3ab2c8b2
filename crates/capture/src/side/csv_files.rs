//! `agent_info`, `kernel_trace` and `counter_collection`, in all the forms that they have had.

use wavesight_isa::Description;

use super::spreadsheet::{Column, Spreadsheet};
use super::{Agent, AgentId, Launch, Records, Size};

type Read = fn(Spreadsheet<'_>, &mut Records) -> Result<(), String>;

/// Each kind of file, by a column that only it has.
const KINDS: [(&str, Read); 3] =
    [("Agent_Type", agents), ("Counter_Name", counters), ("Grid_Size_X", launches)];

/// Whether the file that starts with `head` is one of them.
pub(super) fn is_one(head: &str) -> bool {
    KINDS.iter().any(|(key, _)| Spreadsheet::with_column(head, key).is_some())
}

pub(super) fn read(text: &str) -> Result<Records, String> {
    let mut kinds = KINDS.iter();
    let found = kinds.find_map(|(key, read)| Some((Spreadsheet::with_column(text, key)?, read)));
    let ((sheet, read), mut records) = (found.ok_or("its header is damaged")?, Records::default());
    read(sheet, &mut records).map(|()| records)
}

fn agents(sheet: Spreadsheet<'_>, records: &mut Records) -> Result<(), String> {
    let [kind, name, node] = sheet.columns(["Agent_Type", "Name", "Logical_Node_Id"])?;
    let [pci_id, compute_units, engines, megahertz] =
        sheet.columns(["Device_Id", "Cu_Count", "Num_Shader_Banks", "Max_Engine_Clk_Fcompute"])?;
    sheet.each_row(|row| {
        if !row.text(kind)?.eq_ignore_ascii_case("GPU") {
            return Ok(());
        }
        let small = |column| row.integer(column).map(|it| u32::try_from(it).unwrap_or(u32::MAX));
        let description = Description {
            target: Some(row.text(name)?.to_lowercase()),
            pci_id: small(pci_id)?,
            compute_units: small(compute_units)?,
            engines: small(engines)?,
            megahertz: small(megahertz)?,
            memory_bus: None,
        };
        records.add_agent(Agent { handle: None, logical_node: row.integer(node)?, description })
    })
}

/// The columns that the files of launches and of counters share. Early ones lack some.
struct LaunchColumns {
    kernel: Column,
    agent: Column,
    kernel_id: Option<Column>,
}

impl LaunchColumns {
    fn of(sheet: &Spreadsheet<'_>) -> Result<Self, String> {
        let [kernel, agent] = sheet.columns(["Kernel_Name", "Agent_Id"])?;
        Ok(Self { kernel, agent, kernel_id: sheet.column("Kernel_Id").ok() })
    }

    fn read(
        &self,
        row: &Spreadsheet<'_>,
        (dispatch_id, size): (u64, Size),
        records: &mut Records,
    ) -> Result<Launch, String> {
        let agent = row.text(self.agent)?.to_ascii_lowercase();
        let index = agent.trim_start_matches(char::is_alphabetic).trim().parse().ok();
        let by_index = if agent.starts_with("gpu") { AgentId::Gpu } else { AgentId::LogicalNode };
        Ok(Launch {
            kernel_id: self.kernel_id.map_or(Ok(0), |column| row.integer(column))?,
            agent: index.map(by_index),
            ..Launch::new(dispatch_id, records.shared(row.text(self.kernel)?), size)
        })
    }
}

fn launches(sheet: Spreadsheet<'_>, records: &mut Records) -> Result<(), String> {
    let (columns, id) = (LaunchColumns::of(&sheet)?, sheet.column("Dispatch_Id"));
    let [start, end] = sheet.columns(["Start_Timestamp", "End_Timestamp"])?;
    let grid = sheet.columns(["Grid_Size_X", "Grid_Size_Y", "Grid_Size_Z"])?;
    let workgroup = sheet.columns(["Workgroup_Size_X", "Workgroup_Size_Y", "Workgroup_Size_Z"])?;
    let mut unnumbered = Vec::new();
    sheet.each_row(|row| {
        let axes = |[x, y, z]: [Column; 3]| -> Result<_, String> {
            Ok([row.integer(x)?, row.integer(y)?, row.integer(z)?])
        };
        let size = Size::new(axes(grid)?, axes(workgroup)?, true)?;
        let number = id.as_ref().map_or(Ok(0), |&id| row.integer(id))?;
        let launch = columns.read(row, (number, size), records)?;
        let launch = launch.timed(row.integer(start)?, row.integer(end)?)?;
        if id.is_ok() {
            return records.add(launch).map(drop);
        }
        unnumbered.push(launch);
        Ok(())
    })?;
    unnumbered.sort_by_key(|launch| launch.span);
    let mut numbered = unnumbered.into_iter().zip(1..);
    numbered.try_for_each(|(one, dispatch_id)| records.add(Launch { dispatch_id, ..one }).map(drop))
}

fn counters(sheet: Spreadsheet<'_>, records: &mut Records) -> Result<(), String> {
    let columns = LaunchColumns::of(&sheet)?;
    let [id, grid, workgroup] = sheet.columns(["Dispatch_Id", "Grid_Size", "Workgroup_Size"])?;
    let [name, value] = sheet.columns(["Counter_Name", "Counter_Value"])?;
    let start = sheet.column("Start_Timestamp").ok();
    let end = sheet.column("End_Timestamp").ok();
    sheet.each_row(|row| {
        let size = Size::new([row.integer(grid)?, 1, 1], [row.integer(workgroup)?, 1, 1], false)?;
        let mut launch = columns.read(row, (row.integer(id)?, size), records)?;
        // No figure rests on these times, so a spreadsheet may have rounded them.
        let time = |column: Option<Column>| row.integer(column?).ok();
        launch.span = time(start).zip(time(end)).filter(|(start, end)| start < end);
        let (name, value) = (records.counter_name(row.text(name)?), row.number(value)?);
        if !name.chars().all(|it| it.is_ascii_alphanumeric() || "_[]:.".contains(it)) {
            return Err(format!("{name:.60} is not the name of a counter"));
        }
        let launch = records.add(launch)?;
        match launch.counters.insert(name.clone(), value) {
            Some(earlier) if earlier != value => Err(format!(
                "dispatch {} has two values of {name:.60}; keep each run in a file of its own",
                launch.dispatch_id
            )),
            _ => Ok(()),
        }
    })
}
