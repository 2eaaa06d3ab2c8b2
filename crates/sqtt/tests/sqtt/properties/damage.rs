//! No input makes the decoder panic, or deliver more than a multiple of its size.

use proptest::prelude::*;
use proptest::sample::Index;
use wavesight_sqtt::{Decoder, Program, Tokens};
use wavesight_synth::Trace;

use super::mutations::{mutated, mutations};
use super::programs::simulations;
use crate::support::agreement::any_line;
use crate::support::{Decoded, try_decode, try_decode_by};

/// The densest token has 3 bytes, and gives each of 16 waves an entry and two spans.
const ITEMS_PER_BYTE: usize = 16;

#[track_caller]
fn survive(trace: &[u8], program: &mut dyn Program) -> Decoded {
    let decoded = try_decode(trace, program);
    let records: usize = decoded.deliveries.iter().map(|&(_, size)| size).sum();
    let in_waves = decoded.waves.iter().map(|it| it.instructions.len() + it.timeline.len());
    assert!(records + in_waves.sum::<usize>() <= ITEMS_PER_BYTE * trace.len());
    assert!(Tokens::new(trace).map_or(0, Iterator::count) <= 2 * trace.len());
    assert_eq!(try_decode_by(Decoder::new(), trace, program).error, decoded.error);
    decoded
}

proptest! {
    #![proptest_config(super::seeded(100))]

    #[test]
    fn a_prefix_of_a_trace_gives_a_prefix_of_each_wave(
        simulation in simulations(),
        cuts in prop::collection::vec(any::<Index>(), 8),
    ) {
        let run = simulation.run(0).unwrap();
        for cut in cuts {
            let length = 9 + cut.index(run.trace.len() - 8);
            let decoded = survive(&run.trace[..length], &mut simulation.program());
            prop_assert_eq!(decoded.error, None);
            for wave in decoded.waves {
                let truth = run.waves.iter().find(|it| it.begin == wave.begin).unwrap();
                prop_assert!(wave.instructions.len() <= truth.instructions.len());
                // The cut may have taken the last entry's type.
                let whole = wave.instructions.len().saturating_sub(1);
                for (found, truth) in wave.instructions[..whole].iter().zip(&truth.instructions) {
                    prop_assert_eq!(found.pc, truth.pc, "cut at {}", length);
                }
            }
        }
    }

    #[test]
    fn a_mutated_trace_is_survived(
        simulation in simulations(),
        attempts in prop::collection::vec(mutations(), 10),
    ) {
        let original = simulation.run(0).unwrap().trace;
        for mutations in attempts {
            survive(&mutated(&original, &mutations), &mut simulation.program());
        }
    }
}

proptest! {
    #![proptest_config(super::seeded(1000))]

    #[test]
    fn noise_behind_running_waves_is_survived(
        generation in super::generations(),
        noise in prop::collection::vec(any::<u8>(), 0..600),
    ) {
        let mut trace = Trace::new(generation);
        trace.enable_userdata().program(0x1000);
        (0..10).for_each(|slot| _ = trace.start(wavesight_synth::place(0, 0, slot)));
        let mut bytes = Vec::new();
        trace.drain_to(&mut bytes).unwrap();
        bytes.extend(noise);
        survive(&bytes, &mut any_line);
    }
}
