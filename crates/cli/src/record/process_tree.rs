//! Ends a program with all that it has started.
//!
//! It has no process group of its own, since it could then not read the terminal.

use std::time::{Duration, Instant};
use std::{fs, thread};

/// How often a process is looked at while waiting for it.
pub const TICK: Duration = Duration::from_millis(10);
/// How long it has to write its files. `rocprofv3`'s handler of `SIGTERM` can hang.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
struct Process {
    id: u32,
    parent: u32,
    /// Tells it from a later process with the same id.
    start_time: u64,
}

impl Process {
    /// `None` once it has ended.
    fn with_id(id: u32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The fields of proc_pid_stat(5) from the third on. The second is a name in brackets.
        let fields = Vec::from_iter(stat.rsplit_once(')')?.1.split_whitespace());
        let (parent, start_time) = (fields.get(1)?.parse().ok()?, fields.get(19)?.parse().ok()?);
        (fields[0] != "Z").then_some(Self { id, parent, start_time })
    }

    fn is_running(&self) -> bool {
        Self::with_id(self.id).is_some_and(|now| now.start_time == self.start_time)
    }
}

pub fn send(id: u32, signal: libc::c_int) {
    // SAFETY: `kill` takes only numbers, and touches no memory of ours.
    unsafe { libc::kill(id as libc::pid_t, signal) };
}

/// Asks the process `id` and its descendants to end, and kills those that do not.
pub fn end(id: u32) {
    let mut tree = Vec::from_iter(Process::with_id(id));
    for signal in [libc::SIGTERM, libc::SIGKILL] {
        tree.retain(Process::is_running);
        add_descendants(&mut tree);
        tree.iter().for_each(|process| send(process.id, signal));
        let start = Instant::now();
        while start.elapsed() < GRACE && tree.iter().any(Process::is_running) {
            thread::sleep(TICK);
        }
    }
}

fn add_descendants(tree: &mut Vec<Process>) {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let others = ids.filter(|&id| tree.iter().all(|known| known.id != id));
    let mut others = Vec::from_iter(others.filter_map(Process::with_id));
    let mut next = 0;
    while let Some(&parent) = tree.get(next) {
        tree.extend(others.extract_if(.., |process| process.parent == parent.id));
        next += 1;
    }
}
