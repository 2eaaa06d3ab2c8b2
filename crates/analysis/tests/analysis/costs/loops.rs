//! Loops, their periods, and the phases around them.

use super::*;

/// The header's line, its iterations, the number and mean of its periods, and its depth.
fn loops(costs: &Costs) -> Vec<(usize, u64, u64, f64, u32)> {
    let rows = costs.loops.iter().map(|it| {
        let line = (it.header - address(0)) as usize / 4;
        (line, it.iterations, it.period_cycles.count, it.period_cycles.mean, it.depth)
    });
    rows.collect()
}

#[test]
fn an_inner_period_does_not_span_the_outer_loop() {
    let costs =
        Script::new(&[ADD; 6]).path(&[0, 1, 2, 3, 2, 3, 4, 1, 2, 3, 2, 3, 4, 5]).report().costs;
    assert_eq!(loops(&costs), [(1, 2, 1, 24.0, 0), (2, 4, 2, 8.0, 1)]);
    assert_eq!(costs.loops[1].parent, Some(address(1)));
    assert_eq!(row(&costs, 3).loop_header, Some(address(2)));
    let typical = costs.loops[1].typical_iteration;
    assert_eq!((typical.begin_cycle, typical.end_cycle), (108, 116));
}

#[test]
fn a_loop_that_is_entered_at_its_bottom_has_its_header_there() {
    let costs = Script::new(&[ADD; 5]).path(&[0, 3, 1, 2, 3, 1, 2, 3, 4]).report().costs;
    assert_eq!(loops(&costs), [(3, 3, 2, 12.0, 0)]);
}

#[test]
fn one_instruction_can_be_a_loop() {
    let costs = Script::new(&[ADD; 3]).path(&[0, 1, 1, 1, 2]).report().costs;
    assert_eq!(loops(&costs), [(1, 3, 2, 4.0, 0)]);
}

#[test]
fn a_jump_backwards_or_a_cycle_with_two_entries_is_no_loop() {
    assert_eq!(loops(&Script::new(&[ADD; 4]).path(&[0, 2, 1, 3]).report().costs), []);
    let script = Script::new(&[ADD; 4]).path(&[0, 1, 2, 1, 2, 3]).path(&[0, 2, 1, 2, 3]);
    assert_eq!(loops(&script.report().costs), []);
}

#[test]
fn phases_lie_before_between_and_after_loops() {
    let costs = Script::new(&[ADD; 8]).path(&[0, 1, 1, 2, 3, 4, 4, 4, 5, 6, 7]).report().costs;
    let phases = costs.phase_cycles;
    assert_eq!([phases.before, phases.inside, phases.between, phases.after], [4, 20, 8, 12]);
}

const CALL: &str = "s_swappc_b64 s[30:31], s[0:1]";
const RETURN: &str = "s_setpc_b64 s[30:31]";

#[test]
fn a_function_that_is_called_twice_is_no_loop() {
    let script = Script::new(&[CALL, CALL, ADD, ADD, RETURN]).path(&[0, 3, 4, 1, 3, 4, 2]);
    assert_eq!(loops(&script.report().costs), []);
}

#[test]
fn a_loop_includes_the_functions_that_it_calls() {
    let script = Script::new(&[ADD, CALL, ADD, ADD, ADD, RETURN]);
    let costs = script.path(&[0, 1, 4, 5, 2, 1, 4, 5, 2, 3]).report().costs;
    assert_eq!(loops(&costs), [(1, 2, 1, 16.0, 0)]);
    assert_eq!((costs.loops[0].cycles, costs.phase_cycles.inside), (32, 32));
}
