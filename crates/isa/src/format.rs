//! Instruction formats: how the top bits of an instruction say where its opcode is.

use serde::Deserialize;
use wavesight_sqtt::Generation::{self, Gfx9, Gfx10, Gfx11, Gfx12, Mi400};

use crate::word::{Field, Word};

/// A format of AMD's instruction set manuals. Each has its own opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
pub enum Format {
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
    /// Two VOP3P words that act as one: a load of scales, and the matrix multiplication they scale.
    Scaled,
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

impl Format {
    pub const COUNT: usize = Self::Unknown as usize + 1;

    #[inline]
    pub fn of(word: &Word, generation: Generation) -> Self {
        let get = |low, width| word.get(Field::new(low, width));
        let segment =
            |low| [Self::Flat, Self::Scratch, Self::Global, Self::Unknown][get(low, 2) as usize];
        match (get(23, 9), generation) {
            (0x000..=0x0f7, _) => Self::Vop2,
            (0x0f8..=0x0fb, _) => Self::Vopc,
            (0x0fc..=0x0ff, _) => Self::Vop1,
            (0x100..=0x15f, _) => Self::Sop2,
            (0x160..=0x17c, _) => Self::Sopk,
            (0x17d, _) => Self::Sop1,
            (0x17e, _) => Self::Sopc,
            (0x17f, _) => Self::Sopp,
            (0x1a7, Gfx9) => match (get(16, 16), get(80, 16)) {
                (0xd3ac, 0xd3ad | 0xd3ae) => Self::Scaled,
                _ => Self::Vop3p,
            },
            _ => match (get(24, 8), generation) {
                (0xc0..=0xc3, Gfx9) => Self::Smem,
                (0xc4..=0xc7, Gfx9) => Self::Export,
                (0xd0..=0xd3, Gfx9) => Self::Vop3,
                (0xd4..=0xd7, Gfx9) | (0xc8..=0xcb, Gfx10) => Self::Vintrp,
                (0xd8..=0xdb, _) => Self::Ds,
                (0xdc..=0xdf, Gfx9 | Gfx10) => segment(14),
                (0xdc..=0xdf, Gfx11) => segment(16),
                (0xe0..=0xe3, Gfx9 | Gfx10 | Gfx11) => Self::Buffer,
                (0xe8..=0xeb, Gfx9 | Gfx10 | Gfx11) => Self::TypedBuffer,
                (0xf0..=0xf3, Gfx9 | Gfx10 | Gfx11) => Self::Image,
                (_, Gfx9) => Self::Unknown,
                (0xcc, Mi400) => match (get(16, 16), get(88, 8)) {
                    (0xcc35 | 0xcc3a, 0xcc) => Self::Scaled,
                    _ => Self::Vop3p,
                },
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
                (0xec..=0xef, _) => segment(24),
                _ => Self::Unknown,
            },
        }
    }

    /// Where the opcode is, low part first.
    #[inline]
    pub fn opcode_fields(self, generation: Generation) -> &'static [Field] {
        macro_rules! fields {
            ($(($low:expr, $width:expr)),*) => { const { &[$(Field::new($low, $width)),*] } };
        }
        match (self, generation) {
            (Self::Export | Self::Unknown, _) => &[],
            (Self::Sop1, _) => fields![(8, 8)],
            (Self::Sop2, _) => fields![(23, 7)],
            (Self::Sopk, _) => fields![(23, 5)],
            (Self::Vop3p, Gfx12 | Mi400) => fields![(16, 8)],
            (Self::Sopc | Self::Sopp | Self::Vop3p | Self::Vinterp, _) => fields![(16, 7)],
            (Self::Smem, Gfx12 | Mi400) => fields![(13, 6)],
            (Self::Vop1, _) => fields![(9, 8)],
            (Self::Vop2, _) => fields![(25, 6)],
            (Self::Vopc, _) | (Self::Ds, Gfx9) => fields![(17, 8)],
            (Self::Vop3, _) => fields![(16, 10)],
            (Self::Scaled, _) => fields![(80, 8), (16, 4)],
            (Self::Vopd, _) => fields![(17, 9)],
            (Self::Vopd3, _) => fields![(12, 12)],
            (Self::Vintrp, _) => fields![(16, 2)],
            (Self::LdsDirect, _) => fields![(20, 2)],
            (Self::Smem | Self::Ds, _) => fields![(18, 8)],
            (Self::TypedBuffer, Gfx10) => fields![(16, 3), (53, 1)],
            (Self::TypedBuffer, _) => fields![(15, 4)],
            (Self::Image, Gfx9 | Gfx10) => fields![(18, 7), (0, 1)],
            (Self::Buffer | Self::Image, Gfx10 | Gfx11) => fields![(18, 8)],
            (_, Gfx9 | Gfx10 | Gfx11) => fields![(18, 7)],
            _ => fields![(14, 8)],
        }
    }

    /// What to call an opcode that the tables lack. It starts as the format's mnemonics do.
    pub(crate) fn unknown_mnemonic(self, generation: Generation) -> &'static str {
        match self {
            Self::Sop1 | Self::Sop2 | Self::Sopc | Self::Sopk | Self::Sopp => "s_unknown",
            Self::Smem => "s_load_unknown",
            Self::Vop1 | Self::Vop2 | Self::Vopc | Self::Vop3 | Self::Vop3p => "v_unknown",
            Self::Vopd | Self::Vopd3 | Self::Vintrp | Self::Vinterp => "v_unknown",
            Self::Scaled if generation == Gfx9 => "v_mfma_scale_unknown",
            Self::Scaled => "v_unknown",
            Self::Ds | Self::LdsDirect => "ds_unknown",
            Self::Flat => "flat_unknown",
            Self::Scratch => "scratch_unknown",
            Self::Global => "global_unknown",
            Self::Buffer | Self::TypedBuffer => "buffer_unknown",
            Self::Image | Self::Sample => "image_unknown",
            Self::Export => "exp_unknown",
            Self::Unknown => "unknown",
        }
    }
}
