//! Whole traces, byte for byte.

use wavesight_sqtt::Error;

use super::trace;
use crate::support::{assert_records, try_decode};

#[test]
fn markers_counters_and_a_wave_from_before_the_trace() {
    let bytes = "828c42c300524f43
        828c42c304020000 828c42c300100000 828c42c304010000 828c42c300020000
        828c42c304000000 828c42c3aa000000 828c42c304000000 828c42c3ab000000
        468c 828c42c306410000 1eb4002c40086001 5000 1e7403844013c002";
    assert_records(
        &trace(bytes),
        "Load 42 to 0x1000 size 0x200 at 0 per-pipe
         Unload 42 at 0 per-pipe
         start 1/2/3 at 0
         end 1/2/3 at 0
         counters 0/1 at 4 [11, 22, 33, 44]
         counters 0/1 at 28 [0, 0, 0, 0]
         counters 0/1 at 28 [55, 66, 77, 88]
         counters 0/1 at 32 [0, 0, 0, 0]",
    );
}

#[test]
fn timestamps_correct_the_clock_at_their_reset() {
    let bytes = "9001 0020 43004000 1100e80300000000 5000 0020 4600 0100d20700000000";
    assert_records(&trace(bytes), "start 1/0/0 at 96 end 1/0/0 at 1096");
}

#[test]
fn a_second_reset_and_a_lone_timestamp_correct_nothing() {
    let bytes = "9001 0020 0100e80300000000 1020 43004000 9020 1100881300000000 4600";
    assert_records(&trace(bytes), "start 1/0/0 at 100 end 1/0/0 at 104");
}

#[test]
fn a_timestamp_that_is_cut_short_corrects_nothing() {
    assert_records(&trace("9001 0020 43004000 0100e803"), "start 1/0/0 at 100");
}

#[test]
fn a_stall_a_wait_and_the_final_message() {
    let bytes = "9001 03004000 5000 0d020000 0a28 5000 0d010000 5000 0d020000 2000 0a10
        8000 0d030000 5000 0d020000 0a78 0600";
    assert_records(
        &trace(bytes),
        "wave 0/0/0 from 100 to 224 threads 1
           (120 VALU 0 4) (140 VMEM 20 32) (172 IMMED 32 32) (220 MESSAGE 0 4)
           Idle 20, Exec 20, Stall 20, Exec 12, Wait 32, Exec 16, Exec 4
         start 0/0/0 at 100
         end 0/0/0 at 220",
    );
}

#[test]
fn a_barrier_is_a_message_and_a_wait() {
    let bytes = "9001 03004000 5000 0d020000 0a08 a000 0d020000 0a78 5000 0d030000 5000 0600";
    assert_records(
        &trace(bytes),
        "wave 0/0/0 from 100 to 204 threads 1
           (120 SALU 0 4) (160 MESSAGE 0 4) (164 IMMED 20 20)
           Idle 20, Exec 44, Wait 20, Exec 20
         start 0/0/0 at 100
         end 0/0/0 at 200",
    );
}

#[test]
fn a_replay_extends_its_access_and_an_issue_without_a_type_stays_unfinished() {
    let bytes = "9001 03004000 1000 0d020000 0a10 1000 0d020000 0a28 8000 0d020000 5000 0aa8
        5000 0d020000 5000 0600";
    assert_records(
        &trace(bytes),
        "wave 0/0/0 from 100 to 204 threads 1
           (104 VMEM 56 60) (108 VALU 0 4) (180 UNFINISHED 0 0)
           Idle 4, Exec 76, Exec 24
         start 0/0/0 at 100
         end 0/0/0 at 200",
    );
}

#[test]
fn a_context_switch_is_one_entry_and_hides_the_end_in_between() {
    let bytes = "9001 03004000 1000 0d020000 0a28 4000 00c0 5000 03008010 1000 0600 7002
        03008010 5000 0a38 1000 0d020000 0a08 4000 0600";
    assert_records(
        &trace(bytes),
        "SaveContext at 120
         wave 0/0/0 from 100 to 344 threads 1 contexts 1
           (104 VALU 0 4) (140 CONTEXT 0 184) (324 SALU 0 4)
           Idle 4, Exec 220, Exec 20
           anchor 2 0:0x0
         start 0/0/0 at 100
         end 0/0/0 at 340",
    );
}

#[test]
fn an_eleventh_slot_is_damage_and_earlier_waves_stand() {
    let decoded = try_decode(&trace("03004000 0600 03280000 03004000 0600"), &mut |_| None);
    assert!(matches!(decoded.error, Some(Error::InvalidToken { offset: 14, slot: 10, .. })));
    assert_eq!(decoded.waves.len(), 1);
}

#[test]
fn the_second_shader_array_is_never_the_target() {
    assert_records(&trace("23004000 3600"), "start 0/0/0 at 0 end 0/0/0 at 4");
}
