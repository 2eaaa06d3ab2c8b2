//! The files that `rocprofv3` writes beside a trace.

mod joining;
mod reading;
mod real;
mod verdicts;

use serde_json::json;
use wavesight_synth::{ListedLaunch, ListedProcess};

use super::*;

const AGENTS: &str = "100_agent_info.csv";
const LAUNCHES: &str = "100_kernel_trace.csv";
const COUNTERS: &str = "pass1/7_counter_collection.csv";
/// The traced engine is one of 32.
const WORKGROUPS: u64 = 32 * 18;
/// 68,000 bytes are read and 48,000 written.
const TRAFFIC: [(&str, f64); 5] = [
    ("TCC_EA0_RDREQ_sum", 800.0),
    ("TCC_EA0_RDREQ_32B_sum", 275.0),
    ("TCC_BUBBLE_sum", 400.0),
    ("TCC_EA0_WRREQ_sum", 1000.0),
    ("TCC_EA0_WRREQ_64B_sum", 500.0),
];

/// A lab in whose `folder` a `kernel` is traced as dispatch 3.
fn trace_into(lab: &Lab, folder: &str, kernel: TiledLoop) {
    lab.record(folder, &TiledLoop { name: "gemm".into(), workgroups: 18, ..kernel });
    let folder = Path::new(folder);
    lab.rename(folder.join(TRACE), folder.join(TRACE.replace("_1.att", "_3.att")));
}

fn traced() -> Lab {
    let lab = Lab::new();
    trace_into(&lab, "", kernel("gemm"));
    lab.write(AGENTS, ListedProcess::agent_info());
    lab
}

fn launch(dispatch_id: u64, kernel: &str) -> ListedLaunch {
    let (kernel, nanoseconds) = (kernel.into(), 10_000 + 1000 * dispatch_id);
    ListedLaunch { dispatch_id, kernel, workgroups: WORKGROUPS, nanoseconds, counters: Vec::new() }
}

/// A launch of a run that counts, which takes longer. Its hit rate is a tenth of its id.
fn counted(dispatch_id: u64, kernel: &str) -> ListedLaunch {
    let hits = [("TCC_HIT_sum", dispatch_id as f64), ("TCC_MISS_sum", 10.0 - dispatch_id as f64)];
    ListedLaunch {
        nanoseconds: 90_000,
        counters: [&TRAFFIC[..], &hits].concat(),
        ..launch(dispatch_id, kernel)
    }
}

fn process(launches: impl IntoIterator<Item = ListedLaunch>) -> ListedProcess {
    ListedProcess { agent: 4000, launches: launches.into_iter().collect() }
}

/// The traced program, in which dispatch 3 is the second launch of its kernel.
fn program(each: fn(u64, &str) -> ListedLaunch) -> ListedProcess {
    process([each(1, "fill(float*, int)"), each(2, "gemm"), each(3, "gemm"), each(4, "gemm")])
}

#[track_caller]
fn dispatch(lab: &Lab, arguments: &[&str]) -> Value {
    lab.json(0, &[&["report"], arguments].concat())["dispatches"][0].take()
}

/// The text of the report, on one line.
#[track_caller]
fn report_text(lab: &Lab, path: &str) -> String {
    Vec::from_iter(lab.run(0, &["report", path]).out.split_whitespace()).join(" ")
}
