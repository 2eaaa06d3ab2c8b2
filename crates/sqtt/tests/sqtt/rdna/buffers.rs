//! Whole traces of gfx10, gfx11 and gfx12, byte for byte.

use super::padded;
use crate::support::{assert_records, decode, hex};

#[test]
fn gfx10_stall_wait_and_double_precision() {
    assert_records(
        &padded("1121093000000000 68ac69c0004223d0 1f54080052a3b118 22c3533f19"),
        "start 130/1/3 at 11 me 1 pipe 2
         end 130/1/3 at 39
         wave 130/1/3 from 11 to 39 me 1 pipe 2
           (15 SMEM 0 1) (16 IMMED 6 7) (23 VALU 6 14) (30 VALU 0 1) (32 FLAT 0 1) (33 MESSAGE 0 6)
           Idle 4, Exec 1, Wait 7, Stall 6, Exec 10",
    );
}

#[test]
fn gfx10_ready_overtakes_an_instruction_of_its_own_cycle() {
    assert_records(
        &padded("9100001000000000 2c00000052004011 00b001350000"),
        "start 0/0/0 at 1
         end 0/0/0 at 10
         wave 0/0/0 from 1 to 10
           (5 SALU 1 2) (9 VALU 0 1)
           Idle 4, Stall 1, Exec 4",
    );
}

#[test]
fn gfx10_barrier_lasts_until_the_next_token() {
    assert_records(
        &padded("9100001000000000 2c00000042002005 26f8340100135007 00"),
        "start 0/0/0 at 1
         end 0/0/0 at 35
         wave 0/0/0 from 1 to 35
           (5 SALU 0 1) (6 MESSAGE 4 22) (29 VALU 3 4) (33 MESSAGE 0 2)
           Idle 4, Exec 1, Wait 23, Stall 3, Exec 3",
    );
}

#[test]
fn gfx10_timestamps_loss_and_shader_data() {
    let bytes = "9100001000000000 0140e80300000000 0180d12f01000000 01c0050000000000
        51960346aff4eedb ea6d030042";
    assert_records(
        &padded(bytes),
        "PacketLoss at 1300
         CacheRinse at 1300
         realtime 77777 at 1000
         data 133/3/9 at 1302 0xdeadbeef
         data 0/0/0 at 1303 0x42 immediate
         DataLost",
    );
}

#[test]
fn gfx10_call_trap_and_return() {
    let bytes = "9100001000000000 09800c0010000000 2c00000022a02002 0021000008000000
        0012c020030042a0 1e12108000000000 3005350000";
    assert_records(
        &padded(bytes),
        "start 0/0/0 at 1 pc 0:0x1000
         end 0/0/0 at 17 pc 0:0x1000
         wave 0/0/0 from 1 to 17
           (3 SALU 0 1) (5 SALU 0 1) (6 CONTEXT 0 8) (16 VALU 0 1)
           Idle 2, Exec 14
           anchor 0 0:0x1000 anchor 1 0:0x2000 anchor 3 0:0x2004",
    );
}

#[test]
fn gfx10_ends_without_starts_and_a_start_without_an_end() {
    assert_records(
        &padded("9100001000000000 75085005202c0000 00222005"),
        "start 0/0/4 at 0
         start 1/0/0 at 0
         end 1/0/0 at 3
         end 0/0/4 at 5
         start 0/0/0 at 6
         wave 0/0/0 from 6 to 13 incomplete
           (8 LDS 0 1)
           Idle 2",
    );
}

#[test]
fn gfx11_execution_tokens_other_simd_and_double_precision() {
    assert_records(
        &padded("9101006000000000 2c00000022e0e123 01b62f0180020000 00150000"),
        "start 0/0/0 at 1
         end 0/0/0 at 49
         other VMEM of 0 at 7 for 2
         wave 0/0/0 from 1 to 49
           (3 VALU 0 32) (35 MESSAGE 0 14)
           Idle 2, Exec 46",
    );
}

#[test]
fn gfx11_context_save_and_restore() {
    assert_records(
        &padded("9101006000000000 2c00000013c00600 40b800a82c000088 42a0be00350000"),
        "start 0/0/0 at 1
         end 0/0/0 at 6
         start 0/0/0 at 22
         end 0/0/0 at 28
         wave 0/0/0 from 1 to 28 contexts 2
           (3 VALU 0 1) (6 CONTEXT 0 21) (27 VALU 0 1)
           Idle 2, Exec 25
           anchor 2 0:0x0",
    );
}

#[test]
fn gfx11_launch_after_a_loss_ends_the_wave_that_held_the_place() {
    assert_records(
        &padded("9101006000000000 2c04000001410600 00002c0400004500 b000"),
        "PacketLoss at 104
         start 1/0/0 at 1
         end 1/0/0 at 101
         start 1/0/0 at 102
         DataLost",
    );
}

#[test]
fn gfx11_real_time_token_that_is_cut_short_is_ignored() {
    let bytes = hex("9101006000000000 0102000100506868 6868686868686868 6868686801620001");
    assert_records(&bytes, "realtime 21474840576 at 0");
}

#[test]
fn gfx12_long_starts_and_derated_cycles() {
    let bytes = padded("1102006002000000 3c001000123c2400 0013551a30491300 20018d350000");
    assert_records(
        &bytes,
        "start 0/0/0 at 1 pipe 1 workgroup 9
         start 9/0/0 at 2
         end 0/0/0 at 9
         wave 0/0/0 from 1 to 9 pipe 1 workgroup 9
           (5 VALU 0 64) (6 VALU 2 18)
           Idle 4, Exec 1, Stall 2, Exec 1",
    );
    let workgroups: Vec<_> = decode(&bytes).occupancy.iter().map(|it| it.workgroup).collect();
    assert_eq!(workgroups, [Some(9), None, None]);
}

#[test]
fn gfx12_events_dispatch_and_merged_real_time() {
    let bytes = "1102006002000000 61ca1df180190000 0000008140060000 0000008190060000
        000000c620c14101 91000000000000";
    assert_records(
        &padded(bytes),
        "PartialFlush at 2 me 1 pipe 3 per-pipe bottom
         dispatch at 3 me 1 pipe 2
         PacketLoss at 0
         realtime 102 at 3
         data 9/0/0 at 4 0x7 immediate privileged
         DataLost",
    );
}
