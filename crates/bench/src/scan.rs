//! The quick scan against a full decode, both on one thread: on a simulated loop for each generation,
//! and on all the real captures.

use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;
use std::ops::ControlFlow;
use std::time::Instant;

use anyhow::Result;
use wavesight_capture::{Capture, Options};
use wavesight_sqtt::{Decoder, Generation, Pc, Program, Record, Scanner};
use wavesight_synth::{Kernel, Listing, Simulation};

use crate::Bench;

const ROUNDS: usize = 9;

#[derive(Default)]
struct Totals {
    bytes: usize,
    decode_seconds: f64,
    scan_seconds: f64,
}

impl Totals {
    /// Adds the best of several alternating rounds. Only the first pays for disassembly.
    fn add(&mut self, trace: &[u8], code: &mut dyn Program) -> Result<()> {
        let mut lines = HashMap::new();
        let mut program = |pc: Pc| *lines.entry(pc).or_insert_with(|| code.line(pc));
        let mut sink = |record: Record<'_>| black_box((record, ControlFlow::Continue(()))).1;
        let mut decoder = Decoder::new();
        let (mut decode, mut scan) = (f64::MAX, f64::MAX);
        for _ in 0..ROUNDS {
            let start = Instant::now();
            decoder.decode(trace, &mut program, &mut sink)?;
            let middle = Instant::now();
            Scanner::new(trace)?.scan(trace, &mut program, &mut sink)?;
            scan = scan.min(middle.elapsed().as_secs_f64());
            decode = decode.min((middle - start).as_secs_f64());
        }
        self.bytes += trace.len();
        self.decode_seconds += decode;
        self.scan_seconds += scan;
        Ok(())
    }

    fn print(&self, name: &str) {
        let megabytes = self.bytes as f64 / 1e6;
        let (decode, scan) = (megabytes / self.decode_seconds, megabytes / self.scan_seconds);
        println!("{name:16}{megabytes:8.1}{decode:13.0}{scan:11.0}{:7.1}", scan / decode);
    }
}

pub fn run(bench: &Bench) -> Result<()> {
    println!("\nThe quick scan: speed over our full decode, best of {ROUNDS} alternating rounds");
    println!("{:16}{:>8}{:>13}{:>11}{:>7}", "trace", "MB", "decode MB/s", "scan MB/s", "ratio");
    let body = "v_fma_f32\nv_fma_f32\nv_mul_f32\ns_add_u32\nds_read_b32\nv_add_f32\n".repeat(8);
    let source = format!("top:\n{body}s_nop 0\ns_cbranch_scc1 top\ns_endpgm");
    for &generation in Generation::ALL {
        let kernel = Kernel::new(Listing::parse(generation, &source)?);
        let simulation = Simulation::new(Kernel { workgroups: 64, iterations: 200, ..kernel });
        let mut totals = Totals::default();
        totals.add(&simulation.run(0)?.trace, &mut simulation.program())?;
        totals.print(&format!("simulated {generation}"));
    }

    let mut by_generation = BTreeMap::<_, Totals>::new();
    for run in Capture::open(std::slice::from_ref(&bench.captures), &Options::default())?.runs() {
        for trace in run.traces() {
            let totals = by_generation.entry(trace.header()?.generation).or_default();
            totals.add(&trace.bytes()?, &mut run.code())?;
        }
    }
    by_generation.iter().for_each(|(name, totals)| totals.print(&format!("captured {name}")));
    Ok(())
}
