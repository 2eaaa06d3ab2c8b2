//! The registers that instructions read and write.

use wavesight_isa::Registers;

/// Each line has an instruction, what it writes and what it reads.
const CASES: &str = "\
v_fma_f32 v0, -v1, -|v3|, neg(s4) clamp # v0 # v1, v3, s4
v_add_f16_e64 v1.h, |v2.l|, v3.h op_sel:[0,1,1] # v1.h # v2.l, v3.h
v_add_u32_sdwa v0, sext(v2), v4 dst_sel:BYTE_0 dst_unused:UNUSED_PRESERVE # v0 # v0, v2, v4
v_mov_b32_dpp v0, v2 quad_perm:[0,1,2,3] row_mask:0xf # v0 # v0, v2
v_mov_b32_e32 v0 /*v256*/, v1 /*v513*/ # v256 # v513
v_mov_b32_e32 v0, ttmp7 // v3, v4 # v0 # ttmp7
v_addc_co_u32_e32 v1, vcc, 0, v3, vcc # v1, vcc # v3, vcc
v_add_co_u32 v1, null, s0, v3 # v1 # v3, s0
v_mad_u64_u32 v[0:1], s[2:3], v4, s6, 0 # v[0:1], s[2:3] # v4, s6
v_div_scale_f32 v0, vcc_lo, v1, v1, 1.0 # v0, vcc_lo # v1
v_div_fmas_f32 v0, v1, v2, v3 # v0 # v[1:3], vcc
v_permlane32_swap_b32_e32 v0, v2 # v0, v2 # v0, v2
v_dot2c_f32_f16_e32 v0, v2, v4 # v0 # v0, v2, v4
v_writelane_b32 v0, s1, m0 # v0 # v0, s1, m0
v_cmpx_eq_u32_e32 vcc, v0, v2 # vcc, exec # v0, v2
v_cmpx_eq_u32_e64 s0, v2 # exec # v2, s0
v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[4:5], 0 # a[0:3] # v[0:1], v[4:5]
v_smfmac_f32_16x16x32_f16 a[0:3], v[0:1], v[4:7], v9 # a[0:3] # v[0:1], v[4:7], v9, a[0:3]
v_dual_fmac_f32 v0, v2, s0 :: v_dual_cndmask_b32 v5, 0, v7 # v0, v5 # v0, v2, v7, s0, vcc_lo
v_dual_mov_b32 v0, 0 :: v_dual_cndmask_b32 v5, 0, v7, s2 # v0, v5 # v7, s2
v_movrels_b32_e32 v0, v1 # # m0
s_mul_i32 s0, s1, src_scc # s0 # s1, scc
s_add_f32 s0, s1, s2 # s0 # s[1:2]
s_addk_i32 s0, 0x10 # s0, scc # s0
s_cselect_b64 vcc, -1, 0 # vcc # scc
s_cmp_lt_i32 s0, vcc_hi # scc # s0, vcc_hi
s_and_not1_saveexec_b32 s0, s2 # s0, exec, scc # s2, exec
s_cbranch_vccnz 12 # # vcc
s_setpc_b64 s[30:31] # # s[30:31]
s_waitcnt_vscnt s1, 0x0 # # s1
s_load_dwordx2 s[6:7], s[0:1], 0x0 # s[6:7] # s[0:1]
ds_write2_b32 v0, v2, a1 offset1:1 # # v0, v2, a1
ds_add_u32 v0, v2 # # v0, v2
ds_add_rtn_u32 v4, v0, v2 # v4 # v0, v2
ds_read_u16_d16_hi v4, v0 # v4 # v0, v4
global_atomic_add v0, v2, s[0:1] sc1 # # v0, v2, s[0:1]
global_atomic_add v4, v0, v2, s[0:1] sc0 # v4 # v0, v2, s[0:1]
buffer_atomic_cmpswap v[0:1], off, s[0:3], 0 glc # v0 # v[0:1], s[0:3]
buffer_load_dwordx4 v1, s[0:3], 0 offen lds # # v1, s[0:3], m0
global_load_async_to_lds_b32 v1, v[4:5], off # # v1, v[4:5]
image_load v0, [v2, v4], s[0:7] dmask:0x1 a16 # v0 # v2, v4, s[0:7]
exp mrt0 v0, off, v2, off done # # v0, v2
; v_mov_b32 v0, v1 # #
a_label v0, v1 # #";

#[test]
fn operands_are_read_or_written() {
    for case in CASES.lines() {
        let parts = Vec::from_iter(case.split('#').map(str::trim));
        let Registers { reads, writes } = Registers::of(parts[0]);
        assert_eq!([writes.to_string(), reads.to_string()], parts[1..], "{}", parts[0]);
    }
}

#[test]
fn sets_meet_and_join() {
    let set = |names: &str| Registers::of(&format!("ds_write_b32 {names}")).reads;
    let (one, other) = (set("v[0:3], v5.l, vcc"), set("v[2:4], v5.h, vcc_lo, scc"));
    assert_eq!(one.intersection(&other).to_string(), "v[2:3], vcc_lo");
    assert_eq!(one.union(&other), set("v[0:5], vcc, scc"));
    assert_eq!(set("v0.h, v1, v2.l").to_string(), "v0.h, v1, v2.l");
    assert!(set("v1.l, a1").intersection(&set("v1.h, s1")).is_empty());
    let scalar = ["s0", "ttmp0", "vcc_hi", "exec", "m0", "scc", "v0", "a0"];
    let scalar = scalar.map(|name| set(name).has_scalar());
    assert_eq!(scalar, [true, true, true, true, true, false, false, false]);
}

#[test]
fn any_text_gives_sets_that_read_back_as_they_print() {
    let mut random = fastrand::Rng::with_seed(1);
    let cases = Vec::from_iter(CASES.lines());
    let pieces = "[ ] ( ) : :: , . .l .h | - /* é 0 9 1023 4294967295 v s a vcc m0 _lo src_ \u{a0}";
    let pieces = Vec::from_iter(pieces.split(' '));
    for _ in 0..20_000 {
        let mut text = random.choice(&cases).unwrap().replace('#', ",");
        for _ in 0..random.usize(..6) {
            let starts = Vec::from_iter(text.char_indices().map(|(at, _)| at));
            let mut ends = [0; 2].map(|_| random.choice(&starts).map_or(0, |&at| at));
            ends.sort_unstable();
            text.replace_range(ends[0]..ends[random.usize(..2)], random.choice(&pieces).unwrap());
        }
        let Registers { reads, writes } = Registers::of(&text);
        for set in [reads.intersection(&writes), reads.union(&writes), writes] {
            assert_eq!(Registers::of(&format!("ds_write_b32 {set}")).reads, set, "{text}");
        }
    }
}
