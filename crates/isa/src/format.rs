//! Instruction formats: what the encoding says about an instruction, whatever its opcode.

use wavesight_sqtt::Generation::{self, Gfx9, Gfx10, Gfx11, Gfx12, Mi400};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Vopd,
    Vopd3,
    Vintrp,
    Vinterp,
    LdsDirect,
    Ds,
    Flat,
    Scratch,
    Global,
    Buffer,
    TypedBuffer,
    Image,
    Sample,
    Export,
    Unknown,
}

fn bits(word: u32, high: u32, low: u32) -> u32 {
    (word >> low) & ((2 << (high - low)) - 1)
}

impl Format {
    pub(crate) fn of(word: u32, generation: Generation) -> Self {
        let segment = |segment| match segment {
            0 => Self::Flat,
            1 => Self::Scratch,
            _ => Self::Global,
        };
        match (word >> 23, generation) {
            (0x000..=0x0f7, _) => Self::Vop2,
            (0x0f8..=0x0fb, _) => Self::Vopc,
            (0x0fc..=0x0ff, _) => Self::Vop1,
            (0x100..=0x15f, _) => Self::Sop2,
            (0x160..=0x17c, _) => Self::Sopk,
            (0x17d, _) => Self::Sop1,
            (0x17e, _) => Self::Sopc,
            (0x17f, _) => Self::Sopp,
            (0x1a7, Gfx9) => Self::Vop3p,
            _ => match (word >> 24, generation) {
                (0xc0..=0xc3, Gfx9) => Self::Smem,
                (0xc4..=0xc7, Gfx9) => Self::Export,
                (0xd0..=0xd3, Gfx9) => Self::Vop3,
                (0xd4..=0xd7, Gfx9) | (0xc8..=0xcb, Gfx10) => Self::Vintrp,
                (0xd8..=0xdb, _) => Self::Ds,
                (0xdc..=0xdf, Gfx9 | Gfx10) => segment(bits(word, 15, 14)),
                (0xdc..=0xdf, Gfx11) => segment(bits(word, 17, 16)),
                (0xe0..=0xe3, Gfx9 | Gfx10 | Gfx11) => Self::Buffer,
                (0xe8..=0xeb, Gfx9 | Gfx10 | Gfx11) => Self::TypedBuffer,
                (0xf0..=0xf3, Gfx9 | Gfx10 | Gfx11) => Self::Image,
                (_, Gfx9) => Self::Unknown,
                (0xcc, _) | (0xcd..=0xcf, Gfx10) => Self::Vop3p,
                (0xd4..=0xd7, _) => Self::Vop3,
                (0xf4..=0xf7, _) => Self::Smem,
                (0xf8..=0xfb, _) => Self::Export,
                (0xc8..=0xcb, _) => Self::Vopd,
                (0xcd, _) => Self::Vinterp,
                (0xce, _) => Self::LdsDirect,
                (_, Gfx10 | Gfx11) => Self::Unknown,
                (0xc4..=0xc7, _) => Self::Buffer,
                (0xcf, Mi400) => Self::Vopd3,
                (0xd0..=0xd3, _) => Self::Image,
                (0xe4..=0xe7, _) => Self::Sample,
                (0xec..=0xef, _) => segment(bits(word, 25, 24)),
                _ => Self::Unknown,
            },
        }
    }

    pub(crate) fn size(self, [first, second]: [u32; 2], generation: Generation) -> u32 {
        let literal = |source| match source {
            255 => 4,
            254 if generation == Mi400 => 8,
            _ => 0,
        };
        let extension = |source| match (source, generation) {
            (250, _) | (249, Gfx9 | Gfx10) => 4,
            (233 | 234, Gfx10 | Gfx11 | Gfx12 | Mi400) => 4,
            _ => literal(source),
        };
        let scalar_literal = literal(bits(first, 7, 0)).max(literal(bits(first, 15, 8)));
        match (self, generation) {
            (Self::Sop2, Gfx11 | Gfx12 | Mi400) if matches!(bits(first, 29, 23), 0x45 | 0x46) => 8,
            (Self::Sopc, Gfx9) if bits(first, 22, 16) == 17 => 4 + literal(bits(first, 7, 0)),
            (Self::Sop2 | Self::Sopc, _) => 4 + scalar_literal,
            (Self::Sop1, Gfx11 | Gfx12 | Mi400) if matches!(bits(first, 15, 8), 0x4c | 0x4d) => 4,
            (Self::Sop1, _) => 4 + literal(bits(first, 7, 0)),
            (Self::Sopk, _) => match (bits(first, 27, 23), generation) {
                (20, Gfx9) | (21, Gfx10) | (19, Gfx11 | Gfx12 | Mi400) => 8,
                _ => 4,
            },
            (Self::Vop2, _) => match (bits(first, 30, 25), generation) {
                (0x17 | 0x18 | 0x24 | 0x25, Gfx9) | (0x20 | 0x21, Gfx10) => 8,
                (0x2c | 0x2d | 0x37 | 0x38, Gfx10 | Gfx11 | Gfx12 | Mi400) => 8,
                (0x23 | 0x24, Mi400) => 12,
                _ => 4 + extension(bits(first, 8, 0)),
            },
            (Self::Vop1 | Self::Vopc, _) => 4 + extension(bits(first, 8, 0)),
            (Self::Vop3p, Gfx9) if bits(first, 22, 16) == 0x2c => 16,
            (Self::Vop3p, Mi400) if matches!(bits(first, 23, 16), 0x35 | 0x3a) => 16,
            (Self::Vop3 | Self::Vop3p, Gfx9) => 8,
            (Self::Vop3 | Self::Vop3p, _) => {
                let sources = [bits(second, 8, 0), bits(second, 17, 9), bits(second, 26, 18)];
                let dpp = generation != Gfx10 && matches!(sources[0], 233 | 234 | 250);
                if dpp || sources.contains(&255) { 12 } else { 8 }
            }
            (Self::Vopd, _) => {
                let constant =
                    [bits(first, 25, 22), bits(first, 21, 17)].iter().any(|op| matches!(op, 1 | 2));
                if constant || bits(first, 8, 0) == 255 || bits(second, 8, 0) == 255 {
                    12
                } else {
                    8
                }
            }
            (Self::Sopp | Self::Vintrp | Self::LdsDirect | Self::Unknown, _) => 4,
            (Self::Image, Gfx10) => 8 + 4 * bits(first, 2, 1),
            (Self::Image, Gfx11) => 8 + 4 * bits(first, 0, 0),
            (Self::Smem | Self::Vinterp | Self::Ds | Self::Export, _)
            | (_, Gfx9 | Gfx10 | Gfx11) => 8,
            _ => 12,
        }
    }

    /// A stand-in for the mnemonic that gives its class.
    pub(crate) fn mnemonic(self, word: u32, generation: Generation) -> &'static str {
        match self {
            Self::Sopp => match (bits(word, 22, 16), generation) {
                (1 | 27 | 30, Gfx9 | Gfx10) => "s_endpgm",
                (2 | 4..=9 | 23..=26, Gfx9 | Gfx10) => "s_branch",
                (3 | 22 | 40, Gfx9 | Gfx10) => "s_ttracedata",
                (10, Gfx9 | Gfx10) | (61, Gfx11) => "s_barrier",
                (16 | 17, Gfx9 | Gfx10) => "s_sendmsg",
                (28 | 29 | 31 | 36 | 37, Gfx9 | Gfx10) => "s_unknown",
                (35, Gfx10) => "s_delay_alu",
                (_, Gfx9 | Gfx10) => "s_nop",
                (7 | 8, _) | (6, Mi400) => "s_delay_alu",
                (17 | 18 | 31 | 62, _) => "s_unknown",
                (20, _) => "s_barrier_wait",
                (21 | 54 | 55, _) => "s_sendmsg",
                (32..=42, _) => "s_branch",
                (48..=50, _) => "s_endpgm",
                (52 | 58 | 59, _) => "s_ttracedata",
                _ => "s_nop",
            },
            Self::Sopk => match (bits(word, 27, 23), generation) {
                (23..=26, Gfx10) | (24..=27, Gfx11)
                    if bits(word, 22, 16) == if generation == Gfx10 { 125 } else { 124 } =>
                {
                    "s_nop"
                }
                (23..=26, Gfx10) | (24..=27, Gfx11) => "s_waitcnt_vmcnt",
                (1, Gfx10 | Gfx11 | Gfx12 | Mi400) => "s_version",
                _ => "s_unknown",
            },
            Self::Sop1 => match (bits(word, 15, 8), generation) {
                (0x4c..=0x4f | 0x51 | 0x52, Gfx11 | Gfx12 | Mi400) => "s_sendmsg",
                (0x58, Gfx12 | Mi400) => "s_sleep",
                _ => "s_unknown",
            },
            Self::Sop2 | Self::Sopc => "s_unknown",
            Self::Smem => "s_load_unknown",
            Self::Vop3p if generation == Gfx9 && bits(word, 22, 16) == 0x2c => {
                "v_mfma_scale_unknown"
            }
            Self::Ds | Self::LdsDirect => "ds_unknown",
            Self::Flat => "flat_unknown",
            Self::Scratch => "scratch_unknown",
            Self::Global => "global_unknown",
            Self::Buffer | Self::TypedBuffer => "buffer_unknown",
            Self::Image | Self::Sample => "image_unknown",
            Self::Export => "exp_unknown",
            Self::Unknown => "unknown",
            _ => "v_unknown",
        }
    }
}
