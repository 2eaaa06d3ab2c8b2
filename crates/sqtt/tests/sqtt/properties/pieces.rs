//! Neither pieces nor stages change the records.

use std::ops::ControlFlow;

use proptest::prelude::*;
use wavesight_sqtt::{
    Category, Decoder, Error, Generation, MisfitCause, Pc, PieceRules, Record, Survey,
};
use wavesight_synth::{Kernel, Listing, Simulation, Trace, place};

use super::mutations::{mutated, mutations};
use super::programs::simulations;
use super::streams::stream_of_waves;
use crate::support::Decoded;
use crate::support::agreement::{any_line, assert_same_waves};
use crate::support::pieces::{Joined, assert_pieces_make_the_whole, decode_in_pieces};

const RULES: PieceRules = PieceRules { long_bytes: 2048, step_bytes: 512, evidence_entries: 300 };

proptest! {
    #![proptest_config(super::seeded(30))]

    #[test]
    fn on_simulated_traces_and_their_mutations(
        mut simulation in simulations(),
        attempts in prop::collection::vec(mutations(), 3),
        step_bytes in 100..2000usize,
    ) {
        simulation.kernels.iter_mut().for_each(|kernel| (kernel.iterations, kernel.workgroups) = (25, 1));
        let original = simulation.run(0).unwrap().trace;
        for mutations in attempts.iter().chain([&Vec::new()]) {
            let trace = mutated(&original, mutations);
            assert_pieces_make_the_whole(&trace, step_bytes, &mut simulation.program());
        }
    }
}

#[test]
fn pieces_make_the_whole_of_random_streams() {
    for &generation in Generation::ALL {
        let pieces = (0..40).map(|seed| {
            println!("{generation}, seed {seed}");
            let trace = stream_of_waves(generation, seed, 20_000, true);
            assert_pieces_make_the_whole(&trace, 500, &mut any_line)
        });
        let pieces = pieces.sum::<usize>();
        assert!(pieces > 50, "{generation}: {pieces} pieces");
    }
}

/// One workgroup that loops for the whole trace, with a barrier and a call.
fn persistent(generation: Generation) -> Simulation {
    let barrier = if generation < Generation::Gfx12 {
        "s_barrier"
    } else {
        "s_barrier_signal \n s_barrier_wait"
    };
    let source = format!(
        "top: \n ds_load_b32 \n v_add_f32 \n {barrier} \n s_add_u32 \n s_swappc_b64 helper \n \
         s_cbranch_scc1 top \n s_endpgm \n helper: \n v_mul_f32 \n s_setpc_b64"
    );
    let listing = Listing::parse(generation, &source).unwrap();
    Simulation::new(Kernel { iterations: 2000, workgroups: 1, ..Kernel::new(listing) })
}

#[test]
fn a_persistent_kernel_comes_in_small_pieces_while_time_settles() {
    for (&generation, mute_barrier_waits) in
        Generation::ALL.iter().flat_map(|it| [(it, false), (it, true)])
    {
        let simulation = Simulation { mute_barrier_waits, ..persistent(generation) };
        let (trace, mut whole) = (simulation.run(0).unwrap().trace, Decoded::default());
        Decoder::new().decode(&trace, &mut simulation.program(), &mut whole).unwrap();
        let joined = decode_in_pieces(&trace, RULES, &mut simulation.program());
        assert_same_waves(&joined.decoded.waves, &whole.waves);
        let wave = &whole.waves[0];
        assert!(wave.misfit.is_none() && wave.instructions.len() > 15_000, "{generation}");
        assert!(joined.largest < 1500, "{generation}: {}", joined.largest);
        let early = joined.decoded.progress.iter().rfind(|(_, waves)| *waves == 0).unwrap();
        assert!(early.0.settled.end > wave.end / 10 * 9, "{generation}: {early:?}");

        let mut survey = Survey::new(&trace, 4096).unwrap().refusing_long_waves(Some(RULES));
        assert!(survey.next_part(&mut any_line, &mut Decoded::default()).is_none());
        assert_eq!(survey.finish(), Err(Error::Indivisible));
    }
}

#[test]
fn time_settles_while_a_wave_is_quiet() {
    let source = "top: \n v_add_f32 \n s_cbranch_scc1 top \n s_endpgm";
    for &generation in Generation::ALL {
        let listing = Listing::parse(generation, source).unwrap();
        // One wave never issues, one pauses for most of the trace, and one works throughout.
        let (mut trace, waves) = (Trace::new(generation), [0, 1, 2].map(|slot| place(0, 0, slot)));
        trace.restate_clock().program(Listing::START);
        waves.iter().for_each(|&wave| _ = trace.start(wave));
        for round in 0..8000 {
            for &wave in &waves[if (500..7000).contains(&round) { 2 } else { 1 }..] {
                trace.after(8).issue(wave, Category::Valu).after(8).issue(wave, Category::Jump);
            }
        }
        waves.iter().for_each(|&wave| _ = trace.after(8).end(wave));
        let (trace, mut program) =
            (trace.finish(), |pc: Pc| listing.row(pc.address).map(|row| row.line));
        assert_pieces_make_the_whole(&trace, 512, &mut program);
        let Decoded { progress, waves, .. } = decode_in_pieces(&trace, RULES, &mut program).decoded;
        let half = progress.iter().find(|it| it.0.bytes.end > trace.len() as u64 / 2).unwrap();
        assert!(half.0.settled.end > waves[2].end / 3, "{generation}: {half:?}");
    }
}

#[test]
fn a_long_wave_without_its_code_still_comes_in_pieces() {
    for &generation in Generation::ALL {
        let trace = persistent(generation).run(0).unwrap().trace;
        let Joined { decoded, largest, .. } = decode_in_pieces(&trace, RULES, &mut |_| None);
        let (wave, misfit) = (&decoded.waves[0], decoded.waves[0].misfit.unwrap());
        assert_eq!((misfit.index, misfit.cause), (0, MisfitCause::NoCode));
        assert!(largest < 1500 && wave.instructions.iter().all(|entry| entry.pc.is_null()));
    }
}

#[test]
fn stages_give_the_same_records_in_the_same_order() {
    for &generation in Generation::ALL {
        for seed in 0..10 {
            let trace = stream_of_waves(generation, seed, 20_000, seed % 2 == 0);
            let mut staged = Joined::default();
            let mut decoder = Decoder::new().with_pieces(Some(RULES)).with_scouting(true);
            staged.decoded.error = decoder.decode_in_stages(&trace, any_line, &mut staged).err();
            assert!(
                staged == decode_in_pieces(&trace, RULES, &mut any_line),
                "{generation}, seed {seed}"
            );
        }
    }
}

#[test]
fn a_sink_can_stop_both_stages() {
    let (trace, mut records) = (persistent(Generation::Gfx9).run(0).unwrap().trace, 0);
    let mut sink = |_: Record<'_>| {
        records += 1;
        ControlFlow::Break(())
    };
    let ending =
        Decoder::new().with_pieces(Some(RULES)).decode_in_stages(&trace, any_line, &mut sink);
    assert_eq!((ending, records), (Err(Error::Stopped), 1));
}
