//! Wait links, back-pressure and barriers.

use super::*;

#[test]
fn a_wait_has_another_load_in_its_first_iteration() {
    let script = Script::new(&[LOAD, "s_waitcnt vmcnt(0)", LOAD, LOAD, ADD]);
    let pass = |waited| [(1, 0, waited), (2, 0, 4), (3, 8, 12), (4, 0, 4)];
    let steps = [&[(0, 0, 4)][..], &pass(104), &pass(34), &pass(4)].concat();
    let costs = script.wave(0, 0, &steps).report().costs;
    let links = costs.waits.iter().map(|it| {
        let counts = [it.cycles, it.hits, it.waited_hits, it.released];
        (it.load.place.address, counts, it.median_distance_cycles, it.from_earlier_iteration)
    });
    let expected =
        [(address(0), [100, 1, 1, 1], 4.0, false), (address(3), [30, 2, 1, 4], 8.0, true)];
    assert_eq!(Vec::from_iter(links), expected);
}

#[test]
fn stalls_are_kept_by_place_in_the_burst_and_by_loads_outstanding() {
    let steps = [&[(0, 0, 4), (0, 20, 24)][..], &[(1, 0, 4); 17], &[(0, 4, 8)]].concat();
    let pressure = Script::new(&[LOAD, ADD]).wave(0, 0, &steps).report().costs.back_pressure;
    let [by_position, by_outstanding] = [pressure.by_burst_position, pressure.by_outstanding]
        .map(|rows| Vec::from_iter(rows.iter().map(|row| (row.loads, row.stall_cycles))));
    assert_eq!(by_position, [(2, 4), (1, 20)]);
    assert_eq!(by_outstanding, [(1, 0), (1, 20), (1, 4)]);
}

#[test]
fn the_last_wave_at_a_barrier_is_found_among_two_workgroups() {
    let steps = |reading, first, second| {
        [(0, 0, 4), (1, 0, reading), (2, 0, first), (0, 0, 4), (3, 0, second)]
    };
    let costs = Script::new(&[ADD, READ, "s_barrier", "s_barrier"])
        .wave(0, 0, &steps(4, 44, 4))
        .wave(1, 0, &steps(44, 4, 4))
        .wave(2, 0, &steps(4, 104, 4))
        .wave(3, 0, &steps(104, 4, 4))
        .report()
        .costs;
    let barrier = &costs.barriers[0];
    assert_eq!((barrier.hits, barrier.meetings, barrier.spread_cycles), (4, 2, 140));
    assert_eq!(barrier.last_wave_counts, [0, 2]);
    assert_eq!(barrier.last_wave_cycles.lds_issue, 140);
    assert_eq!(barrier.last_wave_instruction.as_ref().unwrap().place.address, address(1));
}

#[test]
fn on_gfx12_a_wave_arrives_with_its_signal() {
    let script = Script::new(&[ADD, "s_barrier_signal -1", READ, "s_barrier_wait 0xffff"]);
    let script = Script { gfxip: 12, ..script }
        .wave(0, 0, &[(0, 0, 1), (1, 0, 1), (2, 0, 40), (3, 0, 1)])
        .wave(0, 0, &[(0, 0, 21), (1, 0, 1), (2, 0, 1), (3, 0, 1)]);
    let barriers = script.report().costs.barriers;
    assert_eq!(
        (&barriers[0].last_wave_counts[..], barriers[0].last_wave_cycles.valu),
        (&[0, 1][..], 20)
    );
}
