use super::*;
use crate::Generation;
use crate::rdna::codes::{action, issue};
use crate::rdna::format_of;

/// Gives a wave random tokens, now and then after a pause that overflows a stall or a span.
fn live(seed: u64, use_fast_path: bool) -> (Wave, usize) {
    let mut random = fastrand::Rng::with_seed(seed);
    let settings = Settings::read(format_of(Generation::Gfx11).unwrap(), 0);
    let mut slot = Slot::begin(Wave::default(), Quirks::GFX9);
    let (mut time, mut taken) = (0, 0);
    for nibble in 0..2000 {
        time += if random.u8(..) == 0 { 1 << random.u32(20..34) } else { random.i64(0..4) };
        let at = TracePoint { time, nibble };
        let code = match random.u8(..20) {
            0 => action(Action::Barrier),
            1 => action(Action::Replay),
            _ => issue(Category::Vmem, random.u16(1..5)),
        };
        match random.u8(..4) {
            0 => {
                let mut run = (0..nibble as i64 % 4)
                    .map(|step| TracePoint { time: time + step, nibble })
                    .peekable();
                if use_fast_path && run.next_if(|&at| slot.try_valu(at)).is_some() {
                    slot.repeat_valu(|| run.next());
                    taken += 1;
                }
                run.for_each(|at| slot.valu(at));
                time += 3;
            }
            1 if use_fast_path && slot.try_inst(&code, at) => taken += 1,
            1 => slot.inst(&code, 0, at, &settings),
            2 if use_fast_path && slot.try_ready(time) => taken += 1,
            2 => slot.ready(time),
            _ if use_fast_path && slot.try_immediate(at) => taken += 1,
            _ => slot.immediate(at),
        }
    }
    slot.end(TracePoint { time, nibble: 0 });
    (slot.into_finished().wave, taken)
}

#[test]
fn the_fast_path_gives_what_the_general_rules_do() {
    let mut taken = 0;
    for seed in 0..100 {
        let (quick, general) = (live(seed, true), live(seed, false).0);
        assert_eq!(quick.0.instructions, general.instructions, "seed {seed}");
        assert_eq!(quick.0.timeline, general.timeline, "seed {seed}");
        taken += quick.1;
    }
    assert!(taken > 50_000, "the fast path was taken only {taken} times");
}
