//! The packed 16-bit operands of scalar control instructions.

use wavesight_sqtt::Generation::{self, Gfx9, Gfx10};

use super::Digits;
use super::number::bits;

/// A counter's name, its value, and the value that means "do not wait".
type Counter = (&'static str, u64, u64);

/// Lists the counters that are waited for, or all if none is.
fn counters(out: &mut String, counters: &[Counter]) {
    let waits = |&&(_, count, max): &&Counter| count != max;
    let waits_for_none = !counters.iter().any(|counter| waits(&counter));
    let shown = counters.iter().filter(|counter| waits_for_none || waits(counter));
    for (index, &(name, count, _)) in shown.enumerate() {
        if index > 0 {
            out.push(' ');
        }
        out.push_str(name);
        out.push('(');
        out.push_decimal(count);
        out.push(')');
    }
}

fn counter(name: &'static str, value: u64, low: u32, width: u32) -> Counter {
    (name, bits(value, low, width), (1 << width) - 1)
}

/// `s_waitcnt`
pub(super) fn wait_counts(out: &mut String, value: u64, generation: Generation) {
    let at = |name, low, width| counter(name, value, low, width);
    let split_vmcnt = ("vmcnt", bits(value, 0, 4) | bits(value, 14, 2) << 4, 63);
    let all = match generation {
        Gfx9 => [split_vmcnt, at("expcnt", 4, 3), at("lgkmcnt", 8, 4)],
        Gfx10 => [split_vmcnt, at("expcnt", 4, 3), at("lgkmcnt", 8, 6)],
        _ => [at("vmcnt", 10, 6), at("expcnt", 0, 3), at("lgkmcnt", 4, 6)],
    };
    counters(out, &all);
}

/// `s_waitcnt_depctr` and `s_wait_alu`
pub(super) fn dependencies(out: &mut String, value: u64, has_hold_count: bool) {
    let unassigned = if has_hold_count { 0x60 } else { 0xe0 };
    if value & unassigned != 0 {
        return out.push_hex(value);
    }
    let at = |name, low, width| counter(name, value, low, width);
    let all = [
        at("depctr_hold_cnt", 7, 1),
        at("depctr_sa_sdst", 0, 1),
        at("depctr_va_vdst", 12, 4),
        at("depctr_va_sdst", 9, 3),
        at("depctr_va_ssrc", 8, 1),
        at("depctr_va_vcc", 1, 1),
        at("depctr_vm_vsrc", 2, 3),
    ];
    counters(out, &all[usize::from(!has_hold_count)..]);
}

/// `s_delay_alu`
pub(super) fn delay(out: &mut String, value: u64) {
    const CAUSES: &[&str] = &[
        "VALU_DEP_1",
        "VALU_DEP_2",
        "VALU_DEP_3",
        "VALU_DEP_4",
        "TRANS32_DEP_1",
        "TRANS32_DEP_2",
        "TRANS32_DEP_3",
        "FMA_ACCUM_CYCLE_1",
        "SALU_CYCLE_1",
        "SALU_CYCLE_2",
        "SALU_CYCLE_3",
    ];
    const SKIPS: &[&str] = &["NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];
    let start = out.len();
    for (label, low, width, names) in
        [("instid0(", 0, 4, CAUSES), ("instskip(", 4, 3, SKIPS), ("instid1(", 7, 4, CAUSES)]
    {
        let Some(index) = bits(value, low, width).checked_sub(1) else { continue };
        if out.len() > start {
            out.push_str(" | ");
        }
        out.push_str(label);
        out.push_str(names.get(index as usize).unwrap_or(&"invalid"));
        out.push(')');
    }
    if out.len() == start {
        out.push('0');
    }
}

/// `s_getreg_b32` and `s_setreg_b32`. A whole register needs no range.
pub(super) fn bit_range(out: &mut String, value: u64) {
    match (bits(value, 6, 5), bits(value, 11, 5) + 1) {
        (0, 32) => out.push(')'),
        (low, width) => out.push_fmt(format_args!(", {low}, {width})")),
    }
}

/// `s_sendmsg`
pub(super) fn raw_message(out: &mut String, value: u64, generation: Generation) {
    let (id, operation, stream) = match generation {
        Gfx9 | Gfx10 => (bits(value, 0, 4), bits(value, 4, 3), bits(value, 8, 2)),
        _ => (bits(value, 0, 8), 0, 0),
    };
    if value == id | operation << 4 | stream << 8 {
        out.push_fmt(format_args!("sendmsg({id}, {operation}, {stream})"));
    } else {
        out.push_decimal(value);
    }
}

/// `s_set_gpr_idx_on` and `s_set_gpr_idx_mode`
pub(super) fn index_mode(out: &mut String, value: u64) {
    if value > 0xf {
        return out.push_hex(value);
    }
    let indexed: Vec<_> = set_flags(value, ["SRC0", "SRC1", "SRC2", "DST"]).collect();
    out.push_fmt(format_args!("gpr_idx({})", indexed.join(",")));
}

/// `s_version`
pub(super) fn version(out: &mut String, value: u64) {
    if bits(value, 8, 5) != 0 {
        return out.push_hex(value);
    }
    // The operators nest from the left.
    out.extend((1..(value >> 13).count_ones()).map(|_| '('));
    match bits(value, 0, 8) {
        0 => out.push_str("UC_VERSION_GFX7"),
        4 => out.push_str("UC_VERSION_GFX10"),
        6 => out.push_str("UC_VERSION_GFX11"),
        9 => out.push_str("UC_VERSION_GFX12"),
        code => out.push_decimal(code),
    }
    for (index, flag) in set_flags(value >> 13, ["W64", "W32", "MDP"]).enumerate() {
        let close = if index == 0 { "" } else { ")" };
        out.push_fmt(format_args!("{close}|UC_VERSION_{flag}_BIT"));
    }
}

fn set_flags<const N: usize>(value: u64, names: [&str; N]) -> impl Iterator<Item = &str> {
    (0..).zip(names).filter(move |&(bit, _)| bits(value, bit, 1) == 1).map(|(_, name)| name)
}
