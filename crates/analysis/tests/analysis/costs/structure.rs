//! Classes of waves, early exits, rounds and the main loop.

use super::*;

/// Waves that run these stretches of a kernel with 300 instructions, of which the last are `bulk`.
fn paths(bulk: &'static str, paths: &[std::ops::Range<usize>]) -> DispatchReport {
    let program = [&[ADD; 200][..], &[bulk; 100]].concat();
    let lines = paths.iter().map(|path| Vec::from_iter(path.clone()));
    let enter = |lines: Vec<usize>| {
        Vec::from_iter([0].into_iter().chain(lines.into_iter().filter(|&line| line > 0)))
    };
    lines.fold(Script::new(&program), |script, lines| script.path(&enter(lines))).report()
}

#[test]
fn waves_are_grouped_by_their_paths_and_the_costliest_class_gives_the_work() {
    let report = paths(MULTIPLY, &[0..12, 0..300, 0..12, 0..290, 0..12]);
    let classes = report
        .structure
        .wave_classes
        .iter()
        .map(|class| (class.waves, class.instructions_per_wave));
    assert_eq!(Vec::from_iter(classes), [(2, 295.0), (3, 12.0)]);
    assert_eq!(report.work.unwrap().matrix_flops_per_wave, 95.0 * 8192.0);
    assert_eq!(paths(MULTIPLY, &[0..100, 200..300]).structure.wave_classes.len(), 2);
}

#[test]
fn an_exit_is_early_only_if_no_wave_reaches_the_bulk() {
    let exit = paths(MULTIPLY, &[0..12, 0..17]).structure.early_exit.unwrap();
    assert_eq!(
        (exit.executed_instructions, exit.instructions, exit.matrix_instructions),
        (17, 300, 100)
    );
    assert_eq!(paths(MULTIPLY, &[0..12, 0..300]).structure.early_exit, None);
    // A wave that has stored something may have done its work in a small case of the kernel.
    assert_eq!(paths(STORE, &[190..205, 190..205]).structure.early_exit, None);
}

#[test]
fn a_round_is_the_nth_set_of_waves_on_each_unit() {
    let scene =
        Scene { waves: vec![(0, 0), (1, 0)], rounds: 2, ..Scene::looping(&[&multiplies(4)]) };
    let (life, others) = (scene.life(), vec![(1, 100, 1100), (1, 100, 3100)]);
    let structure = Scene { untraced: Some(others), ..scene }.report().structure;
    let rounds = structure
        .rounds
        .iter()
        .map(|round| (round.compute_units, round.waves, round.mean_wave_cycles.unwrap()));
    assert_eq!(
        Vec::from_iter(rounds),
        [(2, 4, (2 * life + 4000) as f64 / 4.0), (1, 2, life as f64)]
    );
    assert_eq!(structure.filling.unwrap().rounds, 1.5);
}

#[test]
fn a_loop_is_the_main_one_only_with_a_tenth_of_wave_time() {
    let is_main = |outside| {
        let scene = Scene {
            before: vec![stalled(ADD, outside)],
            repeats: 10,
            ..Scene::looping(&[&multiplies(6)])
        };
        scene.report().costs.loops[0].is_main
    };
    assert_eq!([is_main(8000), is_main(10_000)], [true, false]);
}
