//! gfx12's `s_barrier_wait`, which leaves an entry in some waves and none in others.

use wavesight_sqtt::Category::{Immediate, Lds, Message, Valu};
use wavesight_sqtt::Generation::Gfx12;
use wavesight_synth::{Trace, rdna};

use super::Case;
use crate::support::{WAVE, entries, timeline};

const SOURCE: &str = "s_barrier_signal -1; s_barrier_wait -1; s_wait_dscnt 0x0; ds_load_b32";

fn case(source: &str) -> Case {
    let header = rdna::Header { no_barrier_wait: true, ..Default::default() };
    Case::in_trace(Trace::rdna(Gfx12, header), source)
}

#[test]
fn a_wait_with_an_entry_gets_no_second_one() {
    let stitched = case(SOURCE).issue(&[Message, Immediate, Immediate, Lds]).stitch();
    assert_eq!((&*stitched.lines, stitched.misfit), ("0 1 2 3", None));
    assert_eq!(
        entries(&stitched.wave),
        "(8 MESSAGE 0 1) (9 IMMED 7 8) (17 IMMED 7 8) (32 LDS 0 1)"
    );
}

#[test]
fn a_mute_wait_gets_the_gap_before_the_next_entry() {
    let stitched =
        case("s_barrier_signal -1; s_barrier_wait -1; v_add").issue(&[Message, Valu]).stitch();
    assert_eq!((&*stitched.lines, stitched.misfit), ("0 1 2", None));
    assert_eq!(entries(&stitched.wave), "(8 MESSAGE 0 1) (9 IMMED 0 7) (16 VALU 0 1)");
    assert_eq!(timeline(&stitched.wave), "Idle 8, Exec 1, Wait 7, Exec 0");
}

#[test]
fn a_mute_wait_takes_a_cycle_from_a_wait_behind_it() {
    let stitched = case(SOURCE).issue(&[Message, Immediate, Lds]).stitch();
    assert_eq!((&*stitched.lines, stitched.misfit), ("0 1 2 3", None));
    assert_eq!(
        entries(&stitched.wave),
        "(8 MESSAGE 0 1) (9 IMMED 0 1) (10 IMMED 7 7) (24 LDS 0 1)"
    );
}

#[test]
fn a_mute_wait_behind_a_long_instruction_has_no_negative_length() {
    let case = case("v_wmma_f32_16x16x16_f16; s_barrier_wait -1; v_add");
    let stitched = case.then(|it| it.issue_matrix(WAVE, 32)).issue(&[Valu]).stitch();
    assert_eq!(stitched.lines, "0 1 2");
    assert_eq!(stitched.wave.instructions[1].duration, 0);
}

#[test]
fn the_reading_can_be_decided_far_behind_the_wait() {
    let source = format!("s_barrier_signal -1; s_barrier_wait -1; {}s_add", "s_nop; ".repeat(2000));
    for immediates in [2000, 2001] {
        let case = case(&source).issue(&[Message]).issue(&vec![Immediate; immediates]);
        let stitched = case.issue(&[wavesight_sqtt::Category::Salu]).stitch();
        assert_eq!((stitched.wave.instructions.len(), stitched.misfit), (2003, None));
        assert!(stitched.lines.ends_with(" 2001 2002"));
    }
}

#[test]
fn each_wave_is_read_on_its_own() {
    let (mute, reported) = (&[Message, Immediate, Lds][..], &[Message, Immediate, Immediate, Lds]);
    let mut case = case(&format!("{SOURCE}; s_endpgm"));
    for entries in [mute, reported, mute] {
        case = case.issue(entries).then(|it| it.end(WAVE).start(WAVE));
    }
    for stitched in &case.stitch_all()[..3] {
        assert_eq!((&*stitched.lines, stitched.misfit), ("0 1 2 3 4", None));
    }
}

#[test]
fn without_the_header_flag_a_missing_wait_is_a_misfit() {
    let case = Case::new(Gfx12, "s_barrier_signal -1; s_barrier_wait -1; v_add");
    let stitched = case.issue(&[Message, Valu]).stitch();
    assert_eq!(stitched.wave.instructions.len(), 2);
    assert_eq!(stitched.misfit.map(|(entry, line, _)| (entry, line)), Some((1, Some(1))));
}

#[test]
fn trying_both_readings_keeps_the_byte_at_which_a_loss_shows() {
    let offset = |case: Case| {
        let case = case.then(Trace::lose_packets).then(|trace| trace.trap(WAVE));
        case.stitch().wave.misfit.unwrap().offset
    };
    let with_one_reading = offset(Case::new(Gfx12, SOURCE));
    assert_ne!(with_one_reading, 0);
    assert_eq!(offset(case(SOURCE)), with_one_reading);
}
