//! Decoded waves are those that the simulator ran.

use proptest::prelude::*;
use wavesight_sqtt::{Cycle, Decoder, Generation, Line, Program, Record};
use wavesight_synth::{Kernel, Listing, Simulation};

use super::programs::simulations;
use crate::support::{decode, decode_with, each_record, try_decode_by};

#[track_caller]
fn assert_truth(simulation: &Simulation) {
    let run = simulation.run(0).unwrap();
    let mut decoded = decode_with(&run.trace, &mut simulation.program());
    decoded.waves.sort_by_key(|wave| wave.begin);
    assert!(!run.waves.is_empty());
    assert_eq!(decoded.waves.len(), run.waves.len());
    for (found, truth) in decoded.waves.iter().zip(&run.waves) {
        let expected = (truth.place, truth.begin, truth.end, Some(truth.dispatch), true, None);
        assert_eq!(
            (found.place, found.begin, found.end, found.dispatch, found.ended, found.misfit),
            expected
        );
        assert_eq!(found.instructions, truth.instructions);
        let timeline: Cycle = found.timeline.iter().map(|span| Cycle::from(span.duration)).sum();
        assert_eq!(timeline, truth.end - truth.begin);
    }

    let mut prompt = try_decode_by(Decoder::new(), &run.trace, &mut simulation.program());
    prompt.waves.sort_by_key(|wave| wave.begin);
    assert!(prompt.waves == decoded.waves && prompt.occupancy == decoded.occupancy);

    let lean = Decoder::new().with_timelines(false);
    let mut lean = try_decode_by(lean, &run.trace, &mut simulation.program());
    lean.waves.sort_by_key(|wave| wave.begin);
    prompt.waves.iter_mut().for_each(|wave| wave.timeline.clear());
    assert!(lean.waves == prompt.waves);

    assert_eq!(decoded.dispatches.len(), simulation.kernels.len());
    let mut launched = 0;
    for (found, kernel) in decoded.dispatches.iter().zip(&simulation.kernels) {
        assert_eq!(found.workgroup_size, kernel.resources.workgroup_size);
        assert_eq!(found.vgprs, kernel.resources.vgprs);
        launched += kernel.workgroups * kernel.resources.workgroup_size[0] / kernel.wave_size;
    }
    assert_eq!(decoded.occupancy.len(), 2 * launched as usize);
}

proptest! {
    #![proptest_config(super::seeded(300))]

    #[test]
    fn simulated_waves_get_their_true_pcs_and_times(simulation in simulations()) {
        assert_truth(&simulation);
    }
}

#[test]
fn long_waves_stay_exact() {
    let source = "top: \n ds_load_b32 \n v_add_f32 \n s_waitcnt lgkmcnt(0) \n s_cbranch_scc1 top \n s_endpgm";
    for &generation in Generation::ALL {
        let listing = Listing::parse(generation, source).unwrap();
        let kernel = Kernel { iterations: 10_000, workgroups: 1, ..Kernel::new(listing) };
        assert_truth(&Simulation::new(kernel));
    }
}

#[test]
fn progress_covers_the_bytes_and_no_wave_comes_after_its_time_has_settled() {
    let source = "top: \n ds_load_b32 \n v_add_f32 \n s_cbranch_scc1 top \n s_endpgm";
    for generation in [Generation::Gfx9, Generation::Gfx12] {
        let listing = Listing::parse(generation, source).unwrap();
        let kernel = Kernel { iterations: 50, workgroups: 300, ..Kernel::new(listing) };
        let mut simulation = Simulation::new(kernel);
        simulation.machine.compute_units = 1;
        let trace = simulation.run(0).unwrap().trace;
        let (mut read, mut settled, mut checked_waves) = (None, Cycle::MIN, 0);
        each_record(Decoder::new(), &trace, &mut simulation.program(), |record| match record {
            Record::Wave(wave) => {
                assert!(wave.begin >= settled);
                checked_waves += usize::from(settled > 0);
            }
            Record::Progress(progress) => {
                assert!(read.is_none_or(|read| read == progress.bytes.start));
                read = Some(progress.bytes.end);
                settled = settled.max(progress.settled.end);
            }
            _ => {}
        });
        assert_eq!(read, Some(trace.len() as u64));
        assert!(checked_waves > 0, "{generation}: no wave came after any progress");
    }
}

proptest! {
    #![proptest_config(super::seeded(50))]

    #[test]
    fn a_wave_fits_its_program_and_not_one_with_a_changed_line(simulation in simulations()) {
        let (run, generation) = (simulation.run(0).unwrap(), simulation.generation());
        let wave = decode(&run.trace).waves.into_iter().min_by_key(|wave| wave.begin).unwrap();
        let mut program = simulation.program();
        prop_assert!(wave.fits(generation, &mut program));
        let last = run.waves[0].instructions.last().unwrap().pc;
        let mut changed = |pc| if pc == last { Some(Line::branch(0)) } else { program.line(pc) };
        prop_assert!(!wave.fits(generation, &mut changed));
    }
}
