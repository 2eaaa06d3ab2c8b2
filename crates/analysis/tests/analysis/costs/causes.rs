//! What waves wait for: one of several counters, their last stores, or nothing known.

use wavesight_analysis::Waits;

use super::*;

const BOTH: &str = "s_waitcnt vmcnt(0) lgkmcnt(0)";
const LGKM: &str = "s_waitcnt lgkmcnt(0)";

/// A first wave waits twice for a load and for `other`, which are then 200 and 204 cycles old. A
/// second wave waits for `pure` alone, at ages from 20 to 210, whose 95th percentile is 200.
fn two_counters(other: &'static str, pure: &'static str) -> Script {
    let both = [200, 204].map(|age| [(0, 0, 4), (1, 0, 4), (2, 0, age - 4)]).concat();
    let alone = (2..=21).flat_map(|tens| [(3, 0, 4), (4, 0, 10 * tens - 4)]);
    // Waits that do not block say nothing about how long the instruction takes.
    let idle = [(3, 0, 900), (4, 0, 4)].repeat(9);
    let script = Script::new(&[LOAD, other, BOTH, pure, LGKM]).wave(0, 0, &both);
    script.wave(1, 1000, &[vec![(0, 0, 4)], alone.collect(), idle].concat())
}

/// The cycles and the waited hits of the links from line 2 to lines 0 and 1.
fn charges(costs: &Costs) -> [(u64, u64); 2] {
    [0, 1].map(|line| {
        let link =
            costs.waits.iter().find(|link| link.load.place.address == address(line)).unwrap();
        assert_eq!((link.hits, link.shared_hits), (2, link.waited_hits));
        (link.cycles, link.waited_hits)
    })
}

#[test]
fn a_wait_on_two_counters_goes_to_vector_memory_unless_the_other_explains_it() {
    let scalar = "s_load_dword s0, s[0:1], 0x0";
    for kind in [READ, scalar] {
        assert_eq!(charges(&two_counters(kind, kind).report().costs), [(196, 1), (192, 1)]);
    }
    // The ages of one kind say nothing about the other.
    assert_eq!(charges(&two_counters(READ, scalar).report().costs), [(388, 2), (0, 0)]);
}

#[test]
fn wave_time_goes_by_the_cause_and_the_ledger_by_what_is_released() {
    let costs = &two_counters(READ, READ).analysis().profile;
    let wait = costs.rows.iter().find(|row| row.instruction.place.address == address(2)).unwrap();
    let (waiting, pipe) = (wait.split.waiting, costs.pipe().unwrap());
    assert_eq!((waiting.vmem, waiting.lds), (200, 196));
    assert_eq!((costs.split_cycles.waiting.vmem, pipe.wave_cycles.vmem_wait), (200, 200));
    assert_eq!(pipe.idle_cycles.vmem_wait, 396);
}

#[test]
fn a_part_of_the_dispatch_has_the_causes_of_the_whole() {
    let mut options = within(0..=999);
    options.timeline = true;
    options.scope.waves = vec![WaveChoice::Numbers(1..=1)];
    let annotation = two_counters(READ, READ).annotate(&options);
    let links = annotation.instructions[2].waits_for.iter().map(|it| (it.place.address, it.cycles));
    assert_eq!(Vec::from_iter(links), [(address(0), 196), (address(1), 192)]);
    let steps = annotation.timeline.unwrap().steps;
    let causes = steps.iter().flat_map(|step| &step.waits_for).map(|load| load.place.address);
    assert_eq!(Vec::from_iter(causes), [address(1), address(0)]);
}

/// A wave that runs `lines` in 4 cycles each, and whose `s_endpgm` ends 904 cycles later.
///
/// A raw gfx9 trace has a gap before a short `s_endpgm`. AMD's JSON has a long one, and puts the
/// wave's end 4 cycles earlier.
fn ending(gfxip: u8, lines: &[&'static str], is_raw: bool) -> Script {
    let steps =
        Vec::from_iter((0..lines.len()).map(|line| (line, 0, 4)).chain([(lines.len(), 0, 904)]));
    let script = Script { gfxip, ..Script::new(&[lines, &["s_endpgm"]].concat()) };
    let mut script = script.wave(0, 0, &steps);
    let wave = &mut script.waves[0];
    let last = wave.steps.last_mut().unwrap();
    if is_raw {
        (last.time, last.duration) = (last.time + 900, 4);
    } else {
        wave.end -= 4;
    }
    script
}

#[test]
fn store_drain_is_the_same_as_a_gap_and_as_a_duration() {
    for (gfxip, is_raw) in [(9, true), (9, false), (11, false)] {
        let script = ending(gfxip, &[ADD, STORE], is_raw);
        let report = script.report();
        let (costs, pipe) = (&report.costs, report.costs.pipe().unwrap());
        assert_eq!(costs.split_cycles.waiting.store_drain, 900);
        assert_eq!(row(costs, 2).cycles, if is_raw { 904 } else { 900 });
        assert_eq!((pipe.idle_cycles.store_drain, pipe.wave_cycles.store_drain), (900, 900));
        assert_eq!(script.annotate(&within(100..=199)).instructions[2].cycles, 100);
    }
}

#[test]
fn a_wave_that_outlives_its_last_instruction_drains_until_its_end() {
    let mut script = Script::new(&[STORE, "s_endpgm"]).wave(0, 0, &[(0, 0, 4), (1, 0, 4)]);
    script.waves[0].end = 504;
    assert_eq!(script.report().costs.split_cycles.waiting.store_drain, 500);
}

#[test]
fn only_outstanding_stores_drain() {
    let drain =
        |gfxip, lines| ending(gfxip, lines, true).report().costs.split_cycles.waiting.store_drain;
    assert_eq!(drain(9, &[LOAD, "ds_write_b32 v0, v1"]), 0);
    assert_eq!(drain(9, &[STORE, "s_waitcnt vmcnt(0)"]), 0);
    assert_eq!(drain(9, &[STORE, LOAD, "s_waitcnt vmcnt(1)"]), 0);
    assert_eq!(drain(11, &[STORE, "s_waitcnt vmcnt(0)"]), 900);
    assert_eq!(drain(11, &["global_atomic_add_u32 v0, v1, s[0:1]"]), 900);
}

#[test]
fn other_waits_have_parts_of_their_own() {
    type Part = fn(Waits) -> u64;
    let cases: [(_, Part); 5] = [
        ("s_wait_loadcnt 0x0", |waits| waits.unexplained),
        ("s_wait_event 0x0", |waits| waits.unexplained),
        ("s_nop 0", |waits| waits.unexplained),
        ("s_sleep 8", |waits| waits.sleep),
        ("s_wait_xcnt 0x0", |waits| waits.translation),
    ];
    for (text, part) in cases {
        let script = Script { gfxip: 12, ..Script::new(&[ADD, text]) };
        let report = script.wave(0, 0, &[(0, 0, 1), (1, 499, 500)]).report();
        assert_eq!(part(report.costs.split_cycles.waiting), 500, "{text}");
        assert_eq!(report.costs.pipe().unwrap().idle_cycles.other, 500, "{text}");
    }
    let nops = Script::new(&[ADD, "s_nop 15"]).wave(0, 0, &[(0, 0, 4), (1, 0, 64)]).report();
    assert_eq!(nops.costs.split_cycles.waiting.other, 64);
}

#[test]
fn a_scaled_wmma_holds_the_pipe_one_cycle_less_than_it_takes() {
    let script = Script::new(&["v_wmma_scale_f32_32x16x128_f4 v[0:15], v[16:31]", "s_nop 6"]);
    let report = Script { gfxip: 12, ..script }.wave(0, 0, &[(0, 0, 9), (1, 0, 7)]).report();
    assert_eq!(report.costs.matrix.unwrap().utilisation, 0.5);
}
