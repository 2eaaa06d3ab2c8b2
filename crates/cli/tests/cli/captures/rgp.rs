//! Radeon GPU Profiler files, put together from simulated traces.

use md5::{Digest, Md5};
use wavesight_synth::rgp::{chunk, file_header};

use super::*;

/// A file as tinygrad writes it, with `gemm` traced on engine 3 and an object that is not run.
pub fn rgp_file(true_hashes: bool) -> (Vec<u8>, Totals) {
    let (elf, launch) = kernel("gemm").build().unwrap();
    let base = launch.load_address;
    let run = Simulation { markers: false, ..Simulation::new(launch) }.run(3).unwrap();
    let instructions = run.waves.iter().map(|wave| wave.instructions.len() as u64).sum();
    let (mut objects, mut events) = (Vec::new(), Vec::new());
    // The first was at the same address, and is unloaded before the second is loaded.
    let twin = elf_of(&TiledLoop { name: "twin".into(), ..kernel("gemm") });
    for (time, mut elf, kinds) in [(1, twin, &[0, 1][..]), (5, elf.to_bytes(), &[0])] {
        elf.resize(elf.len().next_multiple_of(4), 0);
        let digest = u64::from_le_bytes(Md5::digest(&elf)[..8].try_into().unwrap());
        let hash = if true_hashes { digest } else { time };
        for &kind in kinds {
            events.extend([kind, base, hash, hash, time + kind].map(u64::to_le_bytes).concat());
        }
        objects.extend((elf.len() as u32).to_le_bytes());
        objects.extend(elf);
    }
    let mut file = file_header();
    file.extend(chunk(77, 0, &[1, 2, 3], &[]));
    file.extend(chunk(9, 0, &[0, 0, 0, 2], &objects));
    file.extend(chunk(10, 0, &[0, 0, 40, 3], &events));
    file.extend(chunk(1, 0, &[3, 6, 0, 0], &[]));
    // gfx9 streams have no header here.
    let stream = &run.trace[8..];
    file.extend(chunk(2, 0, &[file.len() as u32 + 24, stream.len() as u32], stream));
    (file, Totals { waves: run.waves.len() as u64, instructions })
}

#[test]
fn load_events_place_the_code() {
    let lab = Lab::new();
    let (file, totals) = rgp_file(true);
    lab.write("frame.rgp", &file);
    lab.write("renamed.bin", &file);
    for path in [".", "frame.rgp", "renamed.bin"] {
        assert_eq!(lab.dispatches(&[path]), [whole("gemm", totals)]);
    }
    assert!(!lab.run(0, &["check", "."]).out.contains("taken to be"));
    assert_eq!(lab.json(0, &["check", ".", "--waves"])["waves"][0]["engine"], 3);
    lab.export(0, &[".", "-o", "out"]);
    assert_eq!(hits(&lab.text("out/stats_frame.csv")), totals.instructions);
    assert_mentions(lab.run(0, &["tokens", "frame.rgp"]).out, &["WAVE_START"]);
}

#[test]
fn unknown_hashes_are_paired_in_order_with_a_note() {
    let lab = Lab::new();
    let (file, totals) = rgp_file(false);
    lab.write("frame.rgp", file);
    assert_eq!(lab.dispatches(&["."]), [whole("gemm", totals)]);
    assert_mentions(lab.run(0, &["check", "."]).out, &["taken to be the code at 0x7f0000100000"]);
}

#[test]
fn a_truncated_file_keeps_what_came_before() {
    let lab = Lab::new();
    let (file, totals) = rgp_file(true);
    let length = file.len() - 2000;
    lab.write("frame.rgp", &file[..length]);
    let problems = lab.problems(&["."]);
    assert_mentions(
        &problems[0],
        &["frame.rgp", &format!("ends at byte {length}, inside the chunk")],
    );
    assert!((1..totals.instructions).contains(&lab.dispatches(&["."])[0].2));
}
