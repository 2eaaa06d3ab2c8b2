//! The costs within a span of cycles.

use super::*;

#[test]
fn whatever_has_cycles_in_a_window_has_a_hit_there() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/gemm");
    let mut options = Asked::default();
    (options.timeline, options.scope.waves) = (true, vec![WaveChoice::Numbers(1..=1)]);
    let steps = annotation(&example, &options).timeline.unwrap().steps;
    let barriers = steps.iter().filter(|step| step.instruction == "s_barrier");
    let barrier = barriers.max_by_key(|step| step.cycles).unwrap();
    assert!(barrier.cycles > 20);
    // Its first 4 cycles are the arrival, which is an entry of its own.
    for (offset, cycles) in [(0, 2), (0, 12), (3, 12), (4, 12), (8, 12)] {
        let start = barrier.attempt_cycle as u64 + offset;
        options.scope.cycles = Some(start..=start + cycles - 1);
        let part = annotation(&example, &options);
        let rows = part.instructions.iter().filter(|row| row.executed && row.cycles > 0);
        let rows = rows.map(|row| (row.instruction.place, row.hits, row.cycles));
        assert_eq!(Vec::from_iter(rows), [(barrier.place, 1, cycles)], "{offset}");
        assert_eq!(part.timeline.unwrap().steps[0].place, barrier.place, "{offset}");
    }
}

#[test]
fn the_parts_of_a_wait_in_two_windows_add_up() {
    let script = Script::new(&[LOAD, "s_waitcnt vmcnt(0)"]).wave(0, 0, &[(0, 0, 4), (1, 0, 104)]);
    let waited = |cycles| script.annotate(&within(cycles)).instructions[1].waits_for[0].cycles;
    assert_eq!([waited(0..=49), waited(50..=199)], [42, 58]);
}

#[test]
#[ignore = "needs ../shared"]
fn no_real_execution_outlasts_its_window() {
    let part =
        annotation(&shared("data/captures/gfx950-mxfp4-m128-v0"), &within(146_206..=147_050));
    assert!(part.instructions.iter().all(|row| row.cycles <= 845 * row.hits));
    let barrier =
        part.instructions.iter().find(|row| row.instruction.place.address == 0x215c).unwrap();
    assert_eq!((barrier.hits, barrier.cycles / barrier.hits), (7, 673));
}
