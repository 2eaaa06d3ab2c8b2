//! Traces that let some list grow, and then make a careless decoder go through it for each token.

use wavesight_sqtt::Generation::{self, Gfx9, Gfx11, Gfx12, Mi400};
use wavesight_sqtt::{Category, Class, Line, Pc, Place};
use wavesight_synth::gfx9::{self, Status, kind};
use wavesight_synth::rdna::{self, code};
use wavesight_synth::{CodeObjectLoad, Trace, place};

pub const ENTRY: u64 = 0x1000;
/// Runs from the start of every trace.
pub const WAVE: Place = place(0, 0, 0);

/// Appends a few tokens; the number counts the calls.
type Step = fn(&mut Trace, u64) -> &mut Trace;

pub struct Shape {
    pub name: &'static str,
    pub generations: &'static [Generation],
    /// Each is repeated to fill an equal share of the trace.
    pub steps: &'static [Step],
}

const fn shape(
    name: &'static str,
    generations: &'static [Generation],
    steps: &'static [Step],
) -> Shape {
    Shape { name, generations, steps }
}

const BOTH: &[Generation] = &[Gfx9, Gfx11];

pub const SHAPES: &[Shape] = &[
    shape("Ends without a start", BOTH, &[|it, _| it.end(place(1, 0, 0))]),
    shape("Starts without an end", BOTH, &[|it, _| it.after(4).start(WAVE)]),
    shape("Starts without an end, then losses", &[Gfx11], &[|it, _| it.after(4).start(WAVE), lose]),
    shape("Loads of objects, then unloads", BOTH, &[load, |it, n| it.unload(n / 3)]),
    shape("Issues, then their types", &[Gfx9], &[issued, |it, _| typed(it, kind::VALU)]),
    shape(
        "Issues, then types that drop them",
        &[Gfx9],
        &[issued, |it, _| typed(it, kind::REPLAY_VMEM_READ)],
    ),
    shape("Stalls, then instructions", &[Gfx9], &[|it, _| it.after(4).stall(WAVE), valu]),
    shape(
        "Counter samples, then intervals",
        &[Gfx9],
        &[sample, |it, n| it.counter_interval(n as u32 % 7 + 1)],
    ),
    shape(
        "Clock resets without a timestamp",
        &[Gfx9],
        &[|it, _| it.put_gfx9(gfx9::Token::Misc(gfx9::Misc::TimeReset))],
    ),
    shape(
        "Indirect jumps, then their PCs",
        BOTH,
        &[|it, _| it.after(4).indirect_jump(WAVE), |it, _| it.new_pc(WAVE, ENTRY)],
    ),
    shape("A new PC for each instruction", BOTH, &[jump]),
    shape("A loss and a new PC for each instruction", BOTH, &[|it, n| jump(it, n).lose_packets()]),
    shape("Instructions that need repairs", BOTH, &[valu]),
    shape("Mute barrier waits", &[Gfx12], &[past_a_mute_wait]),
    shape("Instructions, all in one cycle", &[Gfx11], &[|it, _| it.issue(WAVE, Category::Valu)]),
    shape(
        "Instructions, then replays",
        &[Mi400],
        &[lds, |it, _| it.put_rdna(rdna::Token::Inst { slot: 0, code: code::REPLAY })],
    ),
    shape("Padding", &[Gfx11, Mi400], &[|it, _| it.put_rdna(rdna::Token::Nop)]),
];

/// Vector instructions without end, with a barrier wait and a scalar instruction among each 16.
pub fn line(pc: Pc) -> Option<Line> {
    let class = match pc.address / 4 % 16 {
        14 => Class::BarrierWait,
        15 => Class::Salu,
        _ => Class::Valu,
    };
    Some(Line::new(4, class))
}

fn lose(trace: &mut Trace, _: u64) -> &mut Trace {
    trace.lose_packets()
}

fn load(trace: &mut Trace, id: u64) -> &mut Trace {
    trace.load(CodeObjectLoad { id, address: id << 16, size: 0x1000, before_trace: true })
}

fn issued(trace: &mut Trace, _: u64) -> &mut Trace {
    trace.after(4).put_gfx9(gfx9::Token::issue(0, 0, Status::Issued))
}

fn typed(trace: &mut Trace, kind: u8) -> &mut Trace {
    trace.put_gfx9(gfx9::Token::Inst { simd: 0, slot: 0, kind })
}

fn valu(trace: &mut Trace, _: u64) -> &mut Trace {
    trace.after(4).issue(WAVE, Category::Valu)
}

fn lds(trace: &mut Trace, _: u64) -> &mut Trace {
    trace.after(4).issue(WAVE, Category::Lds)
}

fn sample(trace: &mut Trace, _: u64) -> &mut Trace {
    trace.after(16).put_gfx9(gfx9::Token::Perf { cu: 0, bank: 0, counters: [1; 4] })
}

fn jump(trace: &mut Trace, count: u64) -> &mut Trace {
    trace.after(4).indirect_jump(WAVE).new_pc(WAVE, 64 * count + 60)
}

fn past_a_mute_wait(trace: &mut Trace, count: u64) -> &mut Trace {
    trace
        .after(4)
        .issue(WAVE, if count.is_multiple_of(15) { Category::Salu } else { Category::Valu })
}
