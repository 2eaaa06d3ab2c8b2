//! Whole MI400 traces, byte for byte.

use crate::support::assert_records;

/// A trace of SIMD 2 of WGP 9, with fast transcendentals.
fn trace(tokens: &str) -> Vec<u8> {
    super::padded(&format!("91c2040000000010 {tokens}"))
}

#[test]
fn a_valu_token_names_one_of_the_recent_slots() {
    assert_records(
        &trace("2ca600002c260100 a2a00012b1005303 73e3c13003413005"),
        "start 9/2/1 at 1
         start 9/2/2 at 2
         end 9/2/1 at 14
         end 9/2/2 at 14
         wave 9/2/1 from 1 to 14
           (4 VALU 0 1) (7 VALU 0 1) (8 VALU 0 1) (9 MESSAGE 0 5)
           Idle 3, Exec 10
         wave 9/2/2 from 2 to 14
           (5 VALU 0 2) (12 VALU 0 1) (13 MESSAGE 0 1)
           Idle 3, Exec 9",
    );
}

#[test]
fn time_tokens_and_a_scaled_matrix_multiplication() {
    assert_records(
        &trace("4ea6c80c26000032 700b12200b8d030d 0312e00b413101"),
        "start 9/2/0 at 205
         end 9/2/0 at 225
         other VMEM of 9 at 223 for 3
         wave 9/2/0 from 205 to 225
           (208 VALU 0 9) (216 IMMED 0 1) (217 IMMED 5 6) (223 MESSAGE 0 2)
           Idle 3, Exec 8, Wait 7, Exec 2",
    );
}

#[test]
fn a_replay_withdraws_the_access_and_the_waits_after_it() {
    assert_records(
        &trace("2c2600003200009e 02f0028d0232f004 5401009e02f00214 0100413201"),
        "start 9/2/0 at 1
         end 9/2/0 at 38
         wave 9/2/0 from 1 to 38
           (4 SALU 0 1) (13 VMEM 21 22) (35 MESSAGE 0 3)
           Idle 3, Exec 9, Stall 21, Exec 4",
    );
}

#[test]
fn a_cluster_covers_the_starts_from_its_first_to_its_last() {
    assert_records(
        &trace("d100542c060000d1 24582c0a00002c0e 0000"),
        "TraceStallBegin at 3
         MonitorSample at 3
         start 1/2/0 at 2 cluster 5
         start 2/2/0 at 4 cluster 5
         start 3/2/0 at 5",
    );
}

#[test]
fn a_new_pc_has_more_than_48_bits() {
    assert_records(
        &trace("09800c0010000000 2c26000012500021 0203000000000004 120000c13001"),
        "start 9/2/0 at 1 pc 0:0x1000
         end 9/2/0 at 6 pc 0:0x1000
         wave 9/2/0 from 1 to 6
           (2 SALU 0 1) (5 SALU 0 1)
           Idle 1, Exec 4
           anchor 0 0:0x1000 anchor 1 0:0x1000000000000c",
    );
}
