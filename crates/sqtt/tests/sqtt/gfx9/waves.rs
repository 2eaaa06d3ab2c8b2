//! How `ISSUE` and `INST` tokens become one wave's entries.

use wavesight_sqtt::{Anchor, Category, Cycle, Generation, Wave};
use wavesight_synth::gfx9::{Status, Token, kind};
use wavesight_synth::{Trace, place};

use crate::support::{WAVE, decode, entries, object, pc, timeline};

const ISSUE: Token = Token::Issue { simd: 0, slots: first_slot(Status::Issued) };
const STALL: Token = Token::Issue { simd: 0, slots: first_slot(Status::Stalled) };
const IMMEDIATE: Token = Token::Issue { simd: 0, slots: first_slot(Status::Immediate) };

const fn first_slot(status: Status) -> [Status; 10] {
    let mut slots = [Status::Nothing; 10];
    slots[0] = status;
    slots
}

fn inst(kind: u8) -> Token {
    Token::Inst { simd: 0, slot: 0, kind }
}

/// A wave that begins at time 0, at offset 100 of code object 1.
fn started() -> Trace {
    let mut trace = Trace::new(Generation::Gfx9);
    trace.enable_userdata().load(object(1, 0x1000 - 100, 0x1000)).program(0x1000).start(WAVE);
    trace
}

fn continued(trace: &mut Trace, tokens: &[(Cycle, Token)]) -> Wave {
    for &(time, token) in tokens {
        trace.at(time).put_gfx9(token);
    }
    decode(&trace.finish()).wave()
}

fn wave(tokens: &[(Cycle, Token)]) -> Wave {
    continued(&mut started(), tokens)
}

#[test]
fn a_wave_starts_with_an_anchor_at_its_entry() {
    let wave = wave(&[]);
    assert_eq!(wave.anchors, [Anchor { index: 0, pc: pc(1, 100) }]);
    assert_eq!((wave.entry, wave.ended, wave.end), (pc(1, 100), false, 0));
}

#[test]
fn an_immediate_owns_the_time_since_the_entry_before_and_takes_no_type() {
    let wave = wave(&[(0, ISSUE), (0, inst(kind::VALU)), (100, IMMEDIATE), (104, inst(kind::LDS))]);
    assert_eq!(entries(&wave), "(0 VALU 0 4) (4 IMMED 100 100)");
}

#[test]
fn a_stall_is_no_issue() {
    assert_eq!(entries(&wave(&[(100, STALL), (104, inst(kind::VALU))])), "");
}

#[test]
fn an_issue_is_unfinished_until_its_type_arrives() {
    assert_eq!(entries(&wave(&[(100, ISSUE)])), "(100 UNFINISHED 0 0)");
}

#[test]
fn a_wait_begins_where_an_instruction_of_a_reserved_type_ends() {
    let wave = wave(&[(100, ISSUE), (104, inst(27)), (120, IMMEDIATE)]);
    assert_eq!(entries(&wave), "(100 UNFINISHED 0 8) (108 IMMED 16 16)");
    assert_eq!(wave.unknown_code.map(|one| one.code), Some(27));
    assert!(!wave.fits(wavesight_sqtt::Generation::Gfx9, &mut crate::support::agreement::any_line));
}

#[test]
fn each_type_has_its_category_and_its_delay_in_reaching_the_trace() {
    for (kinds, expected) in [
        (&[0, 16][..], "(100 SMEM 0 4)"),
        (&[1, 17], "(100 SALU 0 4)"),
        (&[5, 18, 28], "(100 VALU 0 4)"),
        (&[6], "(100 LDS 0 4)"),
        (&[12], "(100 JUMP 0 4)"),
        (&[13], "(100 NEXT 0 4)"),
        (&[15], "(100 MESSAGE 0 4)"),
        (&[2, 3], "(100 VMEM 0 8)"),
        (&[4, 14], "(100 FLAT 0 8)"),
        (&[7], "(100 SALU 0 8)"),
        (&[29], "(100 CONTEXT 0 8)"),
        (&[8, 9, 10, 11, 19, 20, 21, 22, 23, 24, 25], ""),
        (&[26, 27, 30, 31], "(100 UNFINISHED 0 8)"),
    ] {
        for &kind in kinds {
            assert_eq!(entries(&wave(&[(100, ISSUE), (104, inst(kind))])), expected, "{kind}");
        }
    }
}

#[test]
fn a_saved_wave_takes_no_issue() {
    let wave = continued(started().request_save().save(WAVE), &[(100, ISSUE)]);
    assert_eq!(entries(&wave), "(0 CONTEXT 0 4)");
}

#[test]
fn a_saved_wave_takes_no_type() {
    let mut trace = started();
    trace.at(100).put_gfx9(ISSUE).request_save().save(WAVE);
    let wave = continued(&mut trace, &[(104, inst(kind::SALU))]);
    assert_eq!(entries(&wave), "(100 UNFINISHED 0 0) (100 CONTEXT 0 4)");
}

#[test]
fn a_trap_lasts_until_the_write_to_the_pc() {
    let trap = [(100, ISSUE), (104, inst(kind::TRAP)), (200, ISSUE), (204, inst(kind::WRITE_PC))];
    assert_eq!(entries(&wave(&trap[..3])), "(100 CONTEXT 0 8)");
    assert_eq!(entries(&wave(&trap)), "(100 CONTEXT 0 108)");
    let running_again = wave(&[&trap[..], &[(208, ISSUE)]].concat());
    assert_eq!(entries(&running_again), "(100 CONTEXT 0 108) (208 UNFINISHED 0 0)");
    assert!(running_again.trapped);
}

#[test]
fn a_stalled_instruction_begins_at_its_first_attempt() {
    let wave = wave(&[(52, STALL), (100, ISSUE), (200, inst(kind::VALU))]);
    assert_eq!(entries(&wave), "(52 VALU 48 148)");
    assert_eq!(timeline(&wave), "Idle 52, Stall 48");
}

#[test]
fn a_replay_straight_after_its_access_leaves_no_mark() {
    let replay = inst(kind::REPLAY_SMEM_READ);
    let wave = wave(&[(100, ISSUE), (104, inst(kind::SMEM_READ)), (200, ISSUE), (300, replay)]);
    assert_eq!(entries(&wave), "(100 SMEM 0 4)");
}

#[test]
fn dropping_an_entry_leaves_the_next_pending_one_its_type() {
    let dropped = inst(kind::EXPORT_REQUEST);
    let wave = wave(&[(100, ISSUE), (104, ISSUE), (104, dropped), (104, inst(kind::LDS))]);
    assert_eq!(entries(&wave), "(104 LDS 0 4)");
}

#[test]
fn a_long_instruction_is_trimmed_at_the_next_issue() {
    let types = [(120, inst(kind::VMEM_READ)), (120, inst(kind::VALU))];
    let wave = wave(&[(100, ISSUE), (108, ISSUE), types[0], types[1]]);
    assert_eq!(entries(&wave), "(100 VMEM 0 8) (108 VALU 0 16)");
}

#[test]
fn one_issue_token_serves_every_slot_of_its_simd() {
    let mut trace = Trace::new(Generation::Gfx9);
    trace.start(place(0, 2, 0)).start(place(0, 2, 9)).start(place(0, 3, 9));
    trace.at(8).put_gfx9(Token::Issue { simd: 2, slots: [Status::Immediate; 10] });
    let found: Vec<_> = decode(&trace.finish()).waves.iter().map(entries).collect();
    assert_eq!(found, ["(8 IMMED 4 4)", "(8 IMMED 4 4)", ""]);
}

#[test]
fn a_type_for_an_empty_slot_begins_a_wave_whose_start_was_missed() {
    let mut trace = Trace::new(Generation::Gfx9);
    trace.at(40).issue(WAVE, Category::Salu).at(60).issue(WAVE, Category::Lds);
    let decoded = decode(&trace.finish());
    assert_eq!(decoded.occupancy, []);
    let wave = decoded.wave();
    assert_eq!((wave.begin, wave.end, &*entries(&wave)), (40, 68, "(60 LDS 0 4)"));
}

#[test]
fn a_stall_too_long_for_its_field_wraps_but_keeps_its_true_end() {
    let issue = (1 << 25) + 8;
    let wave = wave(&[(0, STALL), (issue, ISSUE), (issue, inst(kind::LDS))]);
    assert_eq!(wave.instructions[0].stall(), 8);
    assert_eq!(wave.instructions[0].end(), issue + 4);
}
