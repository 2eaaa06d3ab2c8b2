//! Neither vector instructions nor a division into parts change the records.

use proptest::prelude::*;
use wavesight_sqtt::Generation;
use wavesight_synth::{Kernel, Listing, Simulation, Trace, place, rdna};

use super::mutations::{mutated, mutations};
use super::programs::simulations;
use super::streams::stream;
use crate::support::agreement::{
    any_line, assert_parts_make_the_whole, assert_scan_finds_the_dispatches,
    assert_vectors_change_nothing,
};

proptest! {
    #![proptest_config(super::seeded(50))]

    #[test]
    fn on_simulated_traces_and_their_mutations(
        simulation in simulations(),
        attempts in prop::collection::vec(mutations(), 4),
        part_bytes in 64..1000usize,
    ) {
        let original = simulation.run(0).unwrap().trace;
        for mutations in attempts.iter().chain([&Vec::new()]) {
            let trace = mutated(&original, mutations);
            assert_vectors_change_nothing(&trace, &mut simulation.program());
            assert_scan_finds_the_dispatches(&trace);
            assert_parts_make_the_whole(&trace, part_bytes, &mut simulation.program());
        }
    }
}

/// Runs `check` on forty streams. The harness shows the seeds only after a failure.
fn each_stream(generation: Generation, mut check: impl FnMut(&[u8])) {
    for seed in 0..40 {
        println!("{generation}, seed {seed}");
        check(&stream(generation, seed, if seed == 0 { 300_000 } else { 8000 }));
    }
}

#[test]
fn vector_instructions_change_no_random_stream() {
    for &generation in Generation::ALL {
        each_stream(generation, |trace| assert_vectors_change_nothing(trace, &mut any_line));
    }
}

#[test]
fn a_scan_finds_the_dispatches_of_random_streams() {
    for &generation in Generation::ALL {
        let mut dispatches = 0;
        each_stream(generation, |trace| dispatches += assert_scan_finds_the_dispatches(trace));
        assert!(dispatches > 100);
    }
}

#[test]
fn a_scan_goes_on_where_it_paused_for_progress() {
    for &generation in Generation::ALL {
        let dispatches = (1..).map(|seed| stream(generation, seed, 3000));
        let seed =
            1 + dispatches.take_while(|it| assert_scan_finds_the_dispatches(it) < 10).count();
        assert!(
            assert_scan_finds_the_dispatches(&stream(generation, seed as u64, 1_100_000)) > 1000
        );
    }
}

#[test]
fn parts_make_the_whole_of_random_streams() {
    for &generation in Generation::ALL {
        let (mut divided, mut settled_waves, mut corrections) = (0, 0, 0);
        each_stream(generation, |trace| {
            let division = assert_parts_make_the_whole(trace, trace.len() / 20, &mut any_line);
            divided += usize::from(division.parts >= 3);
            settled_waves += division.settled_waves;
            corrections += division.corrections;
        });
        assert!(divided >= 10 && settled_waves > 200, "{divided} and {settled_waves}");
        assert_eq!(corrections > 0, generation == Generation::Gfx9);
    }
}

#[test]
fn a_long_dispatch_falls_into_many_parts() {
    let source = "top: \n ds_load_b32 \n v_add_f32 \n s_add_u32 \n s_cbranch_scc1 top \n s_endpgm";
    for &generation in Generation::ALL {
        let listing = Listing::parse(generation, source).unwrap();
        let kernel = Kernel { iterations: 3, workgroups: 600, ..Kernel::new(listing) };
        let simulation = Simulation::new(kernel);
        let trace = simulation.run(0).unwrap().trace;
        let division = assert_parts_make_the_whole(&trace, 2000, &mut simulation.program());
        assert!(division.parts >= 5 && division.settled_waves > 0, "{generation}: {division:?}");
    }
}

#[test]
fn vectors_change_nothing_at_the_edges_of_a_usual_gfx9_instruction() {
    for seed in 0..60 {
        let trace = super::streams::nearly_regular_gfx9(seed, 8 << (seed % 6));
        assert_vectors_change_nothing(&trace, &mut any_line);
    }
}

/// No `INST` token names a slot again, so a survey that missed one `VALU` token would stay wrong.
#[test]
fn parts_know_the_recent_slots_of_mi400() {
    let (mut rng, mut trace) = (fastrand::Rng::with_seed(0), Trace::new(Generation::Mi400));
    let places = [0, 1, 2, 3, 4].map(|slot| place(0, 0, slot));
    for _ in 0..100 {
        places.iter().for_each(|&place| _ = trace.start(place));
        for _ in 0..200 {
            trace.after(1).put_rdna(rdna::Token::Valu { slot: rng.u8(..5) });
        }
        places.iter().for_each(|&place| _ = trace.end(place));
        trace.after(1 << 15).start(places[0]).end(places[0]);
    }
    assert!(assert_parts_make_the_whole(&trace.finish(), 2000, &mut any_line).parts >= 5);
}
