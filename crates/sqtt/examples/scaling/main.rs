//! Measures how time and memory grow on traces that are made to be slow.
//!
//! `cargo run --release -p wavesight-sqtt --example scaling`
//!
//! Each figure is the cost per byte of a trace over that of one an eighth as long, in whichever
//! way of decoding grows most. Linear growth gives about 1, and quadratic growth 8.

mod cost;
mod shapes;

use std::ops::ControlFlow;

use cost::Cost;
use shapes::{SHAPES, Shape, line};
use wavesight_sqtt::{Decoder, Delivery, Generation, Record, Survey};
use wavesight_synth::{Trace, rdna};

const SHORT_BYTES: usize = 128 << 10;
const GROWTH: usize = 8;
const PARTS: usize = 8;
const WAYS: [fn(&[u8]); 3] =
    [|it| whole(it, Delivery::Prompt), |it| whole(it, Delivery::Compatible), in_parts];

fn main() {
    println!("{:<44}{:<8}{:>6}{:>8}", "Trace", "Format", "Time", "Memory");
    for shape in SHAPES {
        for &generation in shape.generations {
            let traces = [1, GROWTH].map(|factor| trace(shape, generation, factor * SHORT_BYTES));
            let (mut time, mut memory) = (0.0, 0.0);
            for way in WAYS {
                let [short, long] = traces.each_ref().map(|trace| Cost::of(|| way(trace)));
                let growth = traces[1].len() as f64 / traces[0].len() as f64;
                time = f64::max(time, long.seconds / short.seconds / growth);
                memory = f64::max(memory, long.bytes as f64 / short.bytes as f64 / growth);
            }
            println!("{:<44}{:<8}{time:>6.2}{memory:>8.2}", shape.name, generation.to_string());
        }
    }
}

fn trace(shape: &Shape, generation: Generation, bytes: usize) -> Vec<u8> {
    let mut trace = match generation {
        Generation::Gfx9 => Trace::new(generation),
        _ => Trace::rdna(generation, rdna::Header { no_barrier_wait: true, ..Default::default() }),
    };
    trace.restate_clock().enable_userdata().program(shapes::ENTRY).start(shapes::WAVE);
    let mut count = 0;
    for (step, filled) in shape.steps.iter().zip(1..) {
        while trace.buffered_bytes() < filled * bytes / shape.steps.len() {
            count += 1;
            step(&mut trace, count);
        }
    }
    trace.finish()
}

fn ignore(_: Record<'_>) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

fn whole(trace: &[u8], delivery: Delivery) {
    Decoder::new().with_delivery(delivery).decode(trace, &mut line, &mut ignore).unwrap();
}

fn in_parts(trace: &[u8]) {
    let mut survey = Survey::new(trace, trace.len() / PARTS).unwrap();
    while let Some(part) = survey.next_part(&mut line, &mut ignore) {
        Decoder::new().decode_part(&part, &mut line, &mut ignore).unwrap();
    }
}
