//! What instructions do, and what GPUs have.

mod counters;
mod gpus;
mod matrix;
mod memory;
mod registers;

use serde_json::Value;
use wavesight_isa::{Amount, Control, Gpu, Semantics, Target};

fn gpu(name: &str) -> Gpu {
    Gpu::from_name(name).unwrap()
}

fn on(name: &str, text: &str) -> Semantics {
    Semantics::of(text, gpu(name))
}

/// The format and the mnemonic of each opcode in the disassembler's table for `target`.
fn opcodes(target: Target) -> Vec<(String, String)> {
    let path = format!("{}/tables/{}.json", env!("CARGO_MANIFEST_DIR"), target.table());
    let table: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let list = |value: &Value| value.as_array().unwrap().clone();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let column = list(&table["targets"]).iter().position(|name| name == target.llvm_cpu()).unwrap();
    let formats = list(&table["opcodes"]).into_iter().flat_map(|format| {
        let rows = list(&format[1]).into_iter();
        let rows = rows.filter(move |row| row[1].as_u64().unwrap() >> column & 1 == 1);
        rows.map(move |row| (text(&format[0]), text(&row[2])))
    });
    formats.collect()
}

#[test]
fn vector_arithmetic_counts_in_each_lane() {
    for (text, flops) in [
        ("v_add_f32_e32 v0, v1, v2", 1),
        ("v_add_u32_e32 v0, v1, v2", 0),
        ("v_mad_u32_u24 v0, v1, v2, v3", 0),
        ("v_max_f32_e32 v0, v1, v2", 0),
        ("v_fmac_f32_e32 v0, v1, v2", 2),
        ("v_mac_f32_e32 v0, v1, v2", 2),
        ("v_fma_mixlo_f16 v0, v1, v2, v3", 2),
        ("v_pk_fma_f32 v[0:1], v[2:3], v[4:5], v[6:7]", 4),
        ("v_dot4_i32_iu8 v0, v1, v2, v3", 8),
        ("v_dual_fmac_f32 v0, v1, v2 :: v_dual_mul_f32 v3, v4, v5", 3),
        ("v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v3, v4, v5", 1),
    ] {
        assert_eq!(on("gfx1100", text).flops, Amount::PerLane(flops), "{text}");
    }
}

#[test]
fn control_is_known_under_every_spelling() {
    for (texts, control) in [
        (&["s_swappc_b64", "s_swap_pc_i64", "s_call_b64", "s_call_i64"][..], Control::Call),
        (&["s_setpc_b64 s[30:31]", "s_set_pc_i64 s[30:31]"], Control::Indirect),
        (&["s_barrier", " s_barrier_wait 0xffff"], Control::Barrier),
        (&["s_barrier_signal -1", "s_barrier_signal_isfirst -1"], Control::BarrierSignal),
        (&["s_sleep 1", "s_sleep_var s0", "s_monitor_sleep 1"], Control::Sleep),
        (&["s_waitcnt vmcnt(0)", "s_wait_event 0x0", "s_wait_idle"], Control::Wait),
        (&["s_wait_xcnt 0x0"], Control::TranslationWait),
        (&["s_barrier_leave", "s_getpc_b64 s[0:1]", "", "é{*"], Control::Next),
    ] {
        for text in texts {
            assert_eq!([on("gfx1250", text).control, Control::of(text)], [control; 2], "{text}");
        }
    }
}
