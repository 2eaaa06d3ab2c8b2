//! The finding about spills, on GPUs with and without `scratch_*` instructions.

use wavesight_analysis::Pattern;

use super::*;

/// Whether a wave that runs two instructions and waits long for the second is told that it spills.
fn spills(gfxip: u8, first: &'static str, second: &'static str) -> bool {
    let body = [op(first), op(second), stalled(LOAD_WAIT, 400), op(ADD)];
    let findings = Scene { gfxip, ..Scene::looping(&[&body]) }.report().findings;
    findings.iter().any(|finding| finding.kind == Pattern::Spills)
}

const SPILL: &str = "buffer_store_dword v1, off, s[8:11], 0 offset:4";
const RELOAD: &str = "buffer_load_dword v2, off, s[8:11], 0 offset:4";

#[test]
fn a_slot_that_is_stored_and_loaded_again_is_a_spill() {
    assert!(spills(9, SPILL, RELOAD));
    assert!(spills(10, SPILL, RELOAD));
    assert!(spills(11, "scratch_store_b32 off, v1, off", "scratch_load_b32 v2, off, off"));
}

#[test]
fn other_buffer_accesses_are_not() {
    assert!(!spills(11, SPILL, RELOAD));
    assert!(!spills(9, RELOAD, SPILL));
    assert!(!spills(9, SPILL, "buffer_load_dword v2, off, s[4:7], 0 offset:4"));
    assert!(!spills(9, SPILL, "buffer_load_dword v2, v0, s[8:11], 0 offen offset:4"));
}
