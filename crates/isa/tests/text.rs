//! One instruction of each kind, with the text that LLVM 22 gives it.

use wavesight_isa::{Disassembler, Target};

fn text(disassembler: Disassembler, dwords: &[u32]) -> String {
    let code: Vec<u8> = dwords.iter().flat_map(|dword| dword.to_le_bytes()).collect();
    let mut text = String::new();
    assert_eq!(disassembler.write_text(&code, &mut text), Some(code.len() as u32), "{text}");
    text
}

fn on(target: &str) -> Disassembler {
    Disassembler::new(Target::from_name(target).unwrap())
}

#[track_caller]
fn check(target: &str, dwords: &[u32], expected: &str) {
    assert_eq!(text(on(target), dwords), expected);
}

#[test]
fn scalar_instructions() {
    check("gfx942", &[0xc00a0100, 0x00000010], "s_load_dwordx4 s[4:7], s[0:1], 0x10");
    check("gfx942", &[0xbf8c4071], "s_waitcnt vmcnt(17) lgkmcnt(0)");
    check("gfx942", &[0x86feff6a, 0x00012345], "s_and_b64 exec, vcc, 0x12345");
    check("gfx942", &[0xb8831a04], "s_getreg_b32 s3, hwreg(HW_REG_HW_ID, 8, 4)");
    check("gfx1030", &[0xbf900122], "s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)");
    check(
        "gfx1100",
        &[0xbf870491],
        "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)",
    );
    check("gfx1201", &[0xbf88ff9d], "s_wait_alu depctr_va_vcc(0)");
    check("gfx1201", &[0xf400a100, 0x12ffffe0], "s_load_b96 s[4:6], s[0:1], s9 offset:-0x20");
    check("gfx1250", &[0xbe8201fe, 0x3456789a, 0x00000012], "s_mov_b64 s[2:3], 0x123456789a");
}

#[test]
fn vector_instructions() {
    check(
        "gfx1250",
        &[0xcf804104, 0x0806050e, 0x0d001102],
        "v_dual_fma_f64 v[2:3], v[4:5], -v[6:7], v[8:9] :: v_dual_add_f32 v13, v14, v17",
    );
    check("gfx900", &[0xd1cb8101, 0x680de502], "v_fma_f32 v1, -|v2|, neg(1.0), s3 clamp mul:2");
    check(
        "gfx900",
        &[0x680206f9, 0x860a0502],
        "v_add_u32_sdwa v1, sext(v2), s3 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_2 src1_sel:DWORD",
    );
    check(
        "gfx90a",
        &[0x7e0202fa, 0xaf091302],
        "v_mov_b32_dpp v1, v2 row_shr:3 row_mask:0xa bank_mask:0xf bound_ctrl:1",
    );
    check("gfx1030", &[0x7e0202ea, 0x05397702], "v_mov_b32_dpp v1, v2 dpp8:[7,6,5,4,3,2,1,0] fi:1");
    check("gfx1030", &[0x5a020702, 0x40490fdb], "v_fmaak_f32 v1, v2, v3, 0x40490fdb");
    check("gfx1100", &[0x65030702], "v_add_f16_e32 v1.h, v2.l, v3.h");
    check(
        "gfx1100",
        &[0xc8d00602, 0x010400ff, 0x00001234],
        "v_dual_mul_f32 v1, s2, v3 :: v_dual_mov_b32 v4, 0x1234",
    );
    check(
        "gfx1201",
        &[0xcc0e4001, 0x2c0de102],
        "v_pk_fma_f16 v1, v2, 0.5, v3 op_sel_hi:[1,0,1] neg_lo:[1,0,0]",
    );
}

#[test]
fn matrix_instructions() {
    check(
        "gfx942",
        &[0xd3cc8900, 0x14022902],
        "v_mfma_f32_32x32x8_f16 a[0:15], v[2:3], a[20:21], a[0:15] cbsz:1 abid:1",
    );
    check(
        "gfx950",
        &[0xd3ac0000, 0x00020501, 0xd3ad8c04, 0x44122108],
        "v_mfma_scale_f32_16x16x128_f8f6f4 a[4:7], v[8:11], v[16:21], a[4:7], v1, v2 op_sel_hi:[0,0,0] cbsz:4 blgp:2",
    );
    check(
        "gfx1100",
        &[0xcc404000, 0x1c022108],
        "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]",
    );
    check(
        "gfx1250",
        &[0xcc332000, 0x04023108],
        "v_wmma_f32_16x16x128_f8f6f4 v[0:7], v[8:15], v[24:39], v[0:7] matrix_a_fmt:MATRIX_FMT_FP4",
    );
}

#[test]
fn memory_instructions() {
    check(
        "gfx942",
        &[0xde549ff8, 0x02840001],
        "global_load_dwordx2 a[2:3], v1, s[4:5] offset:-8 sc1",
    );
    check("gfx942", &[0xdd098000, 0x007f0402], "global_atomic_add v0, v[2:3], v4, off sc0");
    check("gfx942", &[0xdd088000, 0x007f0402], "global_atomic_add v[2:3], v4, off");
    check("gfx950", &[0xe05d1000, 0x02010001], "buffer_load_dwordx4 v1, s[4:7], s2 offen lds");
    check("gfx950", &[0xd86e4404, 0x00000002], "ds_read2_b32 v[0:1], v2 offset0:4 offset1:68");
    check("gfx900", &[0xd87a401f, 0x01000002], "ds_swizzle_b32 v1, v2 offset:swizzle(SWAP,16)");
    check(
        "gfx1030",
        &[0xf080070a, 0x00220007, 0x00000003],
        "image_sample  v[0:2], [v7, v3], s[8:15], s[4:7] dmask:0x7 dim:SQ_RSRC_IMG_2D",
    );
    check(
        "gfx1201",
        &[0xee07407c, 0x021c0000, 0x00100000],
        "global_store_b128 v[0:1], v[4:7], off offset:4096 th:TH_STORE_NT scope:SCOPE_SYS",
    );
    check("gfx1250", &[0xd0710001, 0x7c000000, 0x7c7c0400], "tensor_load_to_lds s[0:3], s[4:11]");
}

#[test]
fn wave64_widens_lane_masks() {
    let (compare, select) = ([0xd4120002, 0x00020501], [0x02000501]);
    check("gfx1100", &compare, "v_cmp_eq_f32_e64 s2, v1, v2");
    check("gfx1100", &select, "v_cndmask_b32_e32 v0, v1, v2, vcc_lo");
    let wave64 = on("gfx1100").with_wave64(true);
    assert_eq!(text(wave64, &compare), "v_cmp_eq_f32_e64 s[2:3], v1, v2");
    assert_eq!(text(wave64, &select), "v_cndmask_b32_e32 v0, v1, v2, vcc");
}

#[test]
fn opcodes_belong_to_their_targets() {
    check("gfx1150", &[0xa0000201], "s_add_f32 s0, s1, s2");
    check("gfx1100", &[0xa0000201], "s_unknown 0xa0000201");
    check("gfx940", &[0x7e007102], "v_mov_b64_e32 v[0:1], v[2:3]");
}

#[test]
fn a_misaligned_scalar_pair_gets_a_remark() {
    check(
        "gfx942",
        &[0xbe800103],
        "s_mov_b64 s[0:1], s[2:3] ; Warning: SGPR_64: scalar reg isn't aligned 3",
    );
}

/// Hardware runs these, and LLVM rejects them.
#[test]
fn unused_fields_are_ignored() {
    check("gfx1100", &[0xd8340000, 0x20403000], "ds_store_b32 v0, v48");
    check(
        "gfx1250",
        &[0xcc350000, 0x00020501, 0xcc330020, 0x04822100],
        "v_wmma_scale_f32_16x16x128_f8f6f4 v[32:39], v[0:15], v[16:31], v[32:39], v1, v2",
    );
}

/// LLVM prints the constant as the inline constant with that code, 0.
#[test]
fn a_small_multiply_add_constant_keeps_its_value() {
    check("gfx1030", &[0x5a020702, 0x80], "v_fmaak_f32 v1, v2, v3, 0x80");
}

/// LLVM reads this lane control as the code of a literal, and so four bytes too many.
#[test]
fn a_lane_control_is_no_source() {
    check(
        "gfx1201",
        &[0xcc210000, 0x040e04fa, 0xff00ff01],
        "v_fma_mixlo_f16_e64_dpp v0, v1, v2, v3 quad_perm:[3,3,3,3] row_mask:0xf bank_mask:0xf",
    );
}

#[test]
fn meaningless_values_say_so() {
    check("gfx942", &[0x7e0002d1], "v_mov_b32_e32 v0, invalid(209)");
    check(
        "gfx942",
        &[0x7e0002fa, 0xff010001],
        "v_mov_b32_dpp v0, v1 invalid row_mask:0xf bank_mask:0xf",
    );
}
