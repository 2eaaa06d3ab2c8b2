//! Waves that fit their program exactly.

use wavesight_sqtt::Category::{self, *};
use wavesight_sqtt::Generation::{self, Gfx9, Gfx11, Gfx12, Mi400};

use super::Case;
use crate::support::{RDNA, WAVE, entries};

/// The categories of which one entry fits the line `text`.
fn fitting(generation: Generation, text: &str) -> Vec<Category> {
    let all = [Smem, Salu, Vmem, Flat, Lds, Valu, Jump, Next, Immediate, Message, Bvh];
    let exists = |&category: &Category| category != Bvh || generation != Gfx9;
    let fits = |&category: &Category| {
        let case = Case::new(generation, &format!("{text}; s_code_end")).issue(&[category]);
        let stitched = case.stitch();
        stitched.misfit.is_none() && stitched.lines == "0"
    };
    all.into_iter().filter(exists).filter(fits).collect()
}

#[test]
fn each_line_takes_only_its_own_categories() {
    let cases: &[(&str, &[Category])] = &[
        ("s_add_u32", &[Salu]),
        ("s_cbranch_scc0 0", &[Jump, Next]),
        ("s_branch 0", &[Jump, Next]),
        ("s_nop 7", &[Immediate]),
        ("s_waitcnt vmcnt(0)", &[Immediate]),
        ("s_waitcnt_vscnt null, 0x0", &[Immediate]),
        ("s_waitcnt_vscnt s4, 0x0", &[Salu, Immediate]),
        ("s_barrier", &[Immediate, Message]),
        ("s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)", &[Message]),
        ("s_barrier_signal -1", &[Message]),
        ("s_endpgm", &[Message]),
        ("s_ttracedata", &[Immediate, Message]),
        ("s_wakeup", &[Immediate, Message]),
    ];
    for &generation in Generation::ALL {
        for &(text, expected) in cases {
            assert_eq!(fitting(generation, text), expected, "{generation}: {text}");
        }
    }
}

#[test]
fn from_gfx10_on_a_skipped_memory_or_vector_instruction_shows_as_immediate() {
    let cases: &[(&str, &[Category])] = &[
        ("s_load_b32", &[Smem]),
        ("s_memtime", &[Smem]),
        ("global_load_b32", &[Vmem, Flat]),
        ("flat_load_b32", &[Flat]),
        ("ds_load_b32", &[Lds]),
        ("v_add_f32", &[Valu]),
    ];
    for &(text, own) in cases {
        assert_eq!(fitting(Gfx9, text), own, "{text}");
        for generation in RDNA {
            assert_eq!(fitting(generation, text), [own, &[Immediate]].concat(), "{text}");
        }
    }
}

#[test]
fn the_ray_tracing_stack_changes_unit_with_gfx12() {
    assert_eq!(fitting(Gfx11, "ds_bvh_stack_rtn_b32"), [Lds, Immediate]);
    assert_eq!(fitting(Gfx12, "ds_bvh_stack_push4_pop1_rtn_b32"), [Immediate, Bvh]);
    assert_eq!(fitting(Gfx11, "image_bvh_intersect_ray"), [Immediate, Bvh]);
}

#[test]
fn the_entries_decide_each_branch() {
    let source = "top:; v_add; s_cbranch_execz skip; ds_read; skip:; s_cbranch_scc1 top; s_endpgm";
    for &generation in Generation::ALL {
        let case = Case::new(generation, source).issue(&[Valu, Jump, Jump, Valu, Next, Lds, Next]);
        assert_eq!(case.then(|it| it.end_program(WAVE)).exact_lines(), "0 1 3 0 1 2 3 4");
    }
}

#[test]
fn silent_lines_are_passed_over_even_at_an_anchor() {
    let source = "s_delay_alu; s_setpc_b64; s_nop; s_wait_alu; s_delay_alu; v_add; exp; v_add";
    let case = Case::new(Gfx12, source).jump_to(3).issue(&[Valu, Valu]);
    assert_eq!(case.exact_lines(), "1 5 7");
}

#[test]
fn a_call_and_its_return_follow_the_pcs_in_the_trace() {
    let source = "s_swappc_b64; ds_read; s_endpgm; v_add; s_setpc_b64";
    for &generation in Generation::ALL {
        let case = Case::new(generation, source).jump_to(3).issue(&[Valu]).jump_to(1).issue(&[Lds]);
        assert_eq!(case.exact_lines(), "0 3 4 1");
    }
}

#[test]
fn a_trap_has_no_pc_and_is_no_misfit() {
    for &generation in Generation::ALL {
        let case = Case::new(generation, "v_add; ds_read; s_load").issue(&[Valu, Context]);
        let case = case.then(|it| it.resume(WAVE)).new_pc(1).issue(&[Lds, Smem]);
        assert_eq!(case.exact_lines(), "0 - 1 2");
    }
}

#[test]
fn a_trap_at_an_anchor_does_not_use_it_up() {
    for &generation in Generation::ALL {
        let case = Case::new(generation, "v_add; ds_read").issue(&[Context]);
        let case = case.then(|it| it.resume(WAVE)).new_pc(0).issue(&[Valu, Lds]);
        assert_eq!(case.exact_lines(), "- 0 1");
    }
}

#[test]
fn a_gfx9_barrier_takes_a_second_entry_only_if_that_is_its_release() {
    let lines = |entries| Case::new(Gfx9, "s_barrier; v_add; s_nop").issue(entries).exact_lines();
    assert_eq!(lines(&[Message, Immediate, Valu, Immediate]), "0 0 1 2");
    assert_eq!(lines(&[Message, Valu]), "0 1");
    assert_eq!(lines(&[Immediate, Valu]), "0 1");
    assert_eq!(lines(&[Message]), "0");
}

#[test]
fn a_later_barrier_has_one_entry() {
    let case = Case::new(Gfx11, "s_barrier; s_nop").then(|it| it.barrier(WAVE)).issue(&[Immediate]);
    assert_eq!(case.exact_lines(), "0 1");
}

#[test]
fn a_scaled_multiplication_takes_the_free_tick_on_either_side() {
    let source = "v_add; v_mfma_scale_f32_16x16x128_f8f6f4; v_add";
    for (times, expected) in [
        ([8, 20, 32], "(8 VALU 0 4) (16 VALU 0 12) (32 VALU 0 4)"),
        ([8, 20, 24], "(8 VALU 0 4) (16 VALU 0 8) (24 VALU 0 4)"),
        ([8, 12, 20], "(8 VALU 0 4) (12 VALU 0 8) (20 VALU 0 4)"),
        ([8, 12, 16], "(8 VALU 0 4) (12 VALU 0 4) (16 VALU 0 4)"),
    ] {
        let mut case = Case::new(Gfx9, source);
        times.into_iter().for_each(|time| _ = case.trace.at(time).issue(WAVE, Valu));
        assert_eq!(entries(&case.stitch().wave), expected);
    }
}

#[test]
fn times_are_corrected_at_an_anchor_too() {
    let scaled = Case::new(Gfx9, "v_mfma_scale_f32_16x16x128_f8f6f4; v_add").issue(&[Valu, Valu]);
    assert_eq!(entries(&scaled.stitch().wave), "(4 VALU 0 12) (16 VALU 0 4)");
    for (generation, expected) in
        [(Gfx11, "(8 VALU 0 1)"), (Gfx12, "(8 VALU 0 2)"), (Mi400, "(8 VALU 0 2)")]
    {
        let wide = Case::new(generation, "v_mov_b64_e32").issue(&[Valu]);
        assert_eq!(entries(&wide.stitch().wave), expected);
    }
}
