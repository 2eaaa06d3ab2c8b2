//! Reads class and branch target from an instruction's text, for callers without machine code.

use crate::{Class, Generation, Line};

/// Mnemonic prefixes; the first match decides.
const CLASSES: &[(Class, &[&str])] = &[
    (Class::Valu, &["v_"]),
    (Class::Silent, &["s_delay", "s_wait_alu", "s_wait_dep", "s_set_vgpr", "buffer_nop", "exp"]),
    (Class::Branch, &["s_branch", "s_cbranch"]),
    (Class::BarrierWait, &["s_barrier_wait"]),
    (Class::Message, &["s_barrier_", "s_sendmsg"]),
    (Class::Barrier, &["s_barrier"]),
    (Class::EndProgram, &["s_endpgm"]),
    (Class::Signal, &["s_ttrace", "s_wakeup"]),
    (Class::RegisterWait, REGISTER_WAITS),
    (Class::Salu, &["s_setprio_inc"]),
    (
        Class::Immediate,
        &[
            "s_wait",
            "s_nop",
            "s_clause",
            "s_sleep",
            "s_setprio",
            "s_decperf",
            "s_incperf",
            "s_icache_inv",
            "s_inst_prefetch",
            "s_monitor",
            "s_set_inst",
            "s_sethalt",
            "s_setkill",
            "s_setvskip",
            "s_trap",
            "s_version",
        ],
    ),
    (
        Class::Smem,
        &[
            "s_load",
            "s_store",
            "s_buffer",
            "s_atc",
            "s_atomic",
            "s_dcache",
            "s_get_waveid_in_workgroup",
            "s_gl1_inv",
            "s_memtime",
            "s_memrealtime",
            "s_prefetch",
            "s_scratch",
        ],
    ),
    (Class::Salu, &["s_"]),
    (Class::Lds, &["ds_", "lds_"]),
    // The hardware reports every vector prefetch with one code, which is that of vector memory.
    (Class::Vmem, &["flat_prefetch"]),
    (Class::Flat, &["flat_"]),
    (Class::Bvh, &["image_bvh"]),
    (
        Class::Vmem,
        &["buffer_", "global_", "scratch_", "image_", "tbuffer_", "tensor_", "cluster_", "dds_"],
    ),
];

const REGISTER_WAITS: &[&str] =
    &["s_waitcnt_vmcnt", "s_waitcnt_vscnt", "s_waitcnt_expcnt", "s_waitcnt_lgkmcnt"];

impl Class {
    /// The class of the instruction that LLVM names `mnemonic`.
    ///
    /// Waits that take a register give [`Class::RegisterWait`], whichever register it is.
    pub fn of_mnemonic(mnemonic: &str, generation: Generation) -> Self {
        let has = |prefix: &&str| mnemonic.starts_with(prefix);
        match generation {
            Generation::Gfx9 if has(&"v_mfma_scale_") => Self::ScaledMatrix,
            Generation::Gfx12 | Generation::Mi400 if has(&"v_mov_b64") => Self::WideMove,
            Generation::Gfx12 | Generation::Mi400 if has(&"ds_bvh") => Self::Bvh,
            _ => CLASSES
                .iter()
                .find(|(_, prefixes)| prefixes.iter().any(has))
                .map_or(Self::Unknown, |&(class, _)| class),
        }
    }
}

impl Line {
    /// The line that a disassembler prints as `text`. Surrounding space and comments are ignored.
    ///
    /// A branch to a label gets no target, which matters only if it is taken.
    pub fn from_text(text: &str, size: u32, generation: Generation) -> Self {
        let code = text.split([';', '/', '\0']).next().unwrap_or_default().trim();
        let (mnemonic, operands) = code.split_once(char::is_whitespace).unwrap_or((code, ""));
        match Class::of_mnemonic(mnemonic, generation) {
            Class::Branch => match branch_operand(operands) {
                Some(words) => Self { size, ..Self::branch(words) },
                None => Self::new(size, Class::Branch),
            },
            Class::RegisterWait if operands.trim_start().starts_with("null") => {
                Self::new(size, Class::Immediate)
            }
            class => Self::new(size, class),
        }
    }
}

/// The last operand as a 16-bit field, which disassemblers print signed or unsigned.
fn branch_operand(operands: &str) -> Option<i16> {
    let operand = operands.rsplit([' ', '\t', ',']).next()?;
    let (sign, digits) = operand.strip_prefix('-').map_or((1, operand), |digits| (-1, digits));
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => u16::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    Some((magnitude.ok()? as i16).wrapping_mul(sign))
}
