use super::*;

/// Gives a wave random tokens, some of them earlier than the one before.
fn live(seed: u64, use_fast_path: bool) -> (Wave, usize) {
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut slot, mut phase) = (Slot::begin(Wave::default(), true), Phase::INITIAL);
    let (mut time, mut taken) = (0, 0);
    for nibble in 0..2000 {
        time += if random.u8(..) == 0 { -40 } else { 4 * random.i64(0..4) };
        if random.u8(..10) < 2 + 7 * u8::from(slot.oldest < slot.len()) {
            let kind = if random.u8(..40) == 0 { 21 } else { [0, 2, 5, 6, 12][random.usize(..5)] };
            let inst = Token(kind << token::INST_TYPE.low);
            if use_fast_path && slot.try_complete(phase.timings().of(inst), time) {
                taken += 1;
            } else {
                slot.take_inst(inst, time, &mut phase);
            }
        } else {
            let statuses = [Status::Issued, Status::Issued, Status::Stalled, Status::Immediate];
            let status = statuses[random.usize(..statuses.len())];
            if use_fast_path && slot.try_status(status, time, nibble) {
                taken += 1;
            } else {
                slot.take_status(status, time, nibble);
            }
        }
    }
    slot.end(time);
    (slot.take().wave, taken)
}

#[test]
fn the_fast_path_gives_what_the_general_rules_do() {
    let mut taken = 0;
    for seed in 0..100 {
        let (quick, general) = (live(seed, true), live(seed, false).0);
        let figures = |wave: &Wave| {
            Vec::from_iter(
                wave.instructions
                    .iter()
                    .map(|it| (it.category, it.time, it.stall(), it.duration, it.pc.address)),
            )
        };
        assert_eq!(figures(&quick.0), figures(&general), "seed {seed}");
        assert_eq!(quick.0.timeline, general.timeline, "seed {seed}");
        taken += quick.1;
    }
    assert!(taken > 50_000, "the fast path was taken only {taken} times");
}
