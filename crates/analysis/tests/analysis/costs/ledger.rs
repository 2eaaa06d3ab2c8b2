//! The pipe and its idle ledger.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wavesight_analysis::{Entry, Ledger};

use super::*;

/// Every line has one entry of the ledger, whatever ran before it.
const STATES: [(&str, Entry); 7] = [
    (LOAD, Entry::VmemIssue),
    (READ, Entry::LdsIssue),
    (ADD, Entry::Valu),
    ("s_add_u32 s0, s0, 1", Entry::Scalar),
    ("s_nop 0", Entry::Other),
    ("s_barrier", Entry::Barrier),
    (MULTIPLY, Entry::Valu),
];

/// The definitions, applied to one cycle at a time.
#[derive(Default)]
struct Model {
    resident: u64,
    busy: u64,
    ledger: Ledger,
    bound: Ledger,
    shares: [f64; STATES.len()],
    covered: u64,
}

impl Model {
    fn of(waves: &[Played]) -> Self {
        let (mut model, matrix) = (Self::default(), STATES.len() - 1);
        let has_matrix = waves.iter().flat_map(|wave| &wave.steps).any(|step| step.line == matrix);
        let last = waves.iter().map(|wave| wave.end).max().unwrap();
        let first = waves.iter().map(|wave| wave.begin).min().unwrap();
        for (simd, cycle) in (0..2).flat_map(|simd| (first..last).map(move |cycle| (simd, cycle))) {
            let here = waves.iter().filter(|wave| wave.simd == simd);
            let resident = here.clone().filter(|wave| (wave.begin..wave.end).contains(&cycle));
            let states = Vec::from_iter(resident.map(|wave| state(wave, cycle)));
            let Some(winner) = states.iter().map(|&(entry, _)| entry).min() else { continue };
            model.resident += 1;
            if here.flat_map(|wave| &wave.steps).any(|step| {
                let issue = step.time + step.stall;
                match (has_matrix, STATES[step.line].1) {
                    (true, _) => step.line == matrix && (issue..issue + 16).contains(&cycle),
                    (_, entry) => {
                        entry == Entry::Valu && (issue..step.time + step.duration).contains(&cycle)
                    }
                }
            }) {
                model.busy += 1;
                model.covered += states.len() as u64;
                continue;
            }
            model.ledger[winner] += 1;
            for &entry in Entry::ALL {
                model.bound[entry] += u64::from(states.iter().any(|state| state.0 == entry));
            }
            let winners = Vec::from_iter(states.iter().filter(|state| state.0 == winner));
            winners.iter().for_each(|state| model.shares[state.1] += 1.0 / winners.len() as f64);
        }
        model
    }
}

/// The entry and the line of `wave` at `cycle`. A gap goes to the line after it, or the last.
fn state(wave: &Played, cycle: i64) -> (Entry, usize) {
    let begun = wave.steps.partition_point(|step| step.time <= cycle);
    match wave.steps[..begun].last().filter(|step| cycle < step.time + step.duration) {
        Some(step) => (STATES[step.line].1, step.line),
        None => (Entry::Nothing, wave.steps[begun.min(wave.steps.len() - 1)].line),
    }
}

/// Waves whose instructions overlap and leave gaps, some of them longer than a window of the sweep.
fn waves(lines: usize) -> impl Strategy<Value = Vec<Played>> {
    let pause = prop_oneof![400 => 1..12_i64, 1 => 16_000..17_000_i64];
    let steps = prop::collection::vec((0..lines, pause, 0..6_i64, 0..12_i64), 1..12);
    let wave = (0..2_u8, 0..100_i64, steps).prop_map(|(simd, begin, steps)| {
        let mut now = begin;
        let steps = [(3, 1, 0, 1)].into_iter().chain(steps).map(|(line, pause, stall, rest)| {
            now += pause + stall;
            Step { line, time: now - stall, stall, duration: stall + rest }
        });
        let steps = Vec::from_iter(steps);
        Played { simd, begin, end: now + 8, steps }
    });
    prop::collection::vec(wave, 1..7)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_sweep_agrees_with_counting_each_cycle(
        waves in prop_oneof![waves(STATES.len()), waves(STATES.len() - 1)],
    ) {
        let model = Model::of(&waves);
        let script = Script { waves, ..Script::new(&STATES.map(|state| state.0)) };
        let costs = script.report().costs;
        let pipe = costs.pipe().unwrap();
        prop_assert_eq!((pipe.resident_cycles, pipe.busy_cycles), (model.resident, model.busy));
        prop_assert_eq!((pipe.idle_cycles, pipe.idle_bound_cycles), (model.ledger, model.bound));
        prop_assert_eq!(script.analysis().profile.rows.iter().map(|row| row.covered_cycles).sum::<u64>(), model.covered);
        for row in &costs.hotspots {
            let line = (row.instruction.place.address - address(0)) as usize / 4;
            // Its own cycles and the gap before it are rounded apart.
            prop_assert!((row.ledger_cycles as f64 - model.shares[line]).abs() <= 1.001);
        }
    }
}

#[test]
fn a_stall_that_another_wave_covers_costs_nothing() {
    let script = Script::new(&["s_nop 0", LOAD, MULTIPLY])
        .wave(0, 0, &[(0, 0, 4), (1, 28, 32)])
        .wave(0, 0, &[(0, 0, 4), (2, 0, 4), (2, 12, 16)]);
    let costs = script.report().costs;
    assert_eq!((row(&costs, 1).cycles, row(&costs, 1).ledger_cycles), (32, 0));
    assert_eq!(costs.matrix.unwrap().busy_cycles, 32);
}

#[test]
fn an_unknown_opcode_is_reported() {
    let script = Script::new(&[LOAD, "v_mfma_f32_64x64x8_f16 a[0:63], v0, v1, 0"]);
    let report = script.wave(0, 0, &[(0, 96, 100), (1, 0, 4)]).report();
    let pipe = report.costs.matrix.unwrap();
    assert_eq!((pipe.instructions, pipe.busy_cycles), (1, 0));
    assert_eq!(pipe.unknown_opcodes, ["v_mfma_f32_64x64x8_f16"]);
}

#[test]
fn rdna_takes_matrix_cycles_from_the_table_until_the_trace_has_them() {
    for (gfxip, busy) in [(11, 32), (12, 16)] {
        let script =
            Script::new(&["v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], 0", "s_nop 0"]);
        let script = Script { gfxip, ..script }.wave(0, 0, &[(0, 2, 18), (1, 0, 50)]);
        assert_eq!(script.report().costs.matrix.unwrap().busy_cycles, busy);
    }
}

#[test]
fn absurd_times_cost_neither_work_nor_the_sums() {
    const LAST: i64 = 1 << 60;
    let times = [0, LAST, -5, LAST - 1, 1 << 38, -LAST, 7];
    let mut script = Script::new(&[ADD, LOAD, "s_waitcnt vmcnt(0)", "s_barrier", MULTIPLY]);
    for (begin, end) in [(0, 1 << 50), (LAST, 0), (LAST - 9, LAST), (-LAST, 9)] {
        let lines = (0..5).cycle().zip([0].into_iter().chain(times.into_iter().cycle())).take(40);
        let steps =
            lines.map(|(line, time)| Step { line, time, stall: 1 << 23, duration: 1 << 30 });
        script.waves.push(Played { simd: 0, begin, end, steps: steps.collect() });
    }
    let costs = dispatches(script.write().path()).remove(0).costs;
    assert_sums(&costs);
    assert_eq!(costs.matrix.unwrap().instructions, 32);
}
