//! Runs the commands of the tutorial, which must print what it shows.

use super::annotating::with_example;
use super::*;

const TUTORIAL: &str = include_str!("../../../../../docs/tutorial.md");
const FIXED: &str = "target/gemm-fixed";

/// Runs the commands that do, or do not, need the fixed capture, and says how many there are.
fn follow(lab: &Lab, with_fix: bool) -> usize {
    lab.rename("gemm", "examples/gemm");
    let tutorial = TUTORIAL.replace("\r\n", "\n");
    let blocks =
        tutorial.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let blocks = blocks.filter(|block| block.contains(FIXED) == with_fix);
    let run = |block: &str| {
        let (command, shown) = block.split_once('\n').unwrap();
        if command == format!("$ cargo run -p wavesight-synth --example gemm -- --prefetch {FIXED}")
        {
            wavesight_synth::example::write(&lab.path(FIXED), true).unwrap();
            return;
        }
        let (command, status) = command.split_once("  # exits with ").unwrap_or((command, "0"));
        let arguments = Vec::from_iter(command.strip_prefix("$ wavesight ").unwrap().split(' '));
        let Printed { out, err } = lab.run(status.parse().unwrap(), &arguments);
        let mut printed = out.lines().chain(err.lines());
        for line in shown.lines().filter(|&line| line != "…") {
            assert!(printed.any(|one| one == line), "`{command}` lacks `{line}`:\n{out}{err}");
        }
    };
    blocks.map(run).count()
}

#[test]
fn the_tutorial_finds_the_flaw() {
    assert!(follow(&with_example(), false) >= 4);
}

#[test]
#[ignore = "needs clang 22"]
fn the_tutorial_fixes_it() {
    assert!(follow(&with_example(), true) >= 3);
}
