//! How one input stands for several things. The seed writer includes this file too.

use wavesight_sqtt::Class::{self, *};
use wavesight_sqtt::{Line, Pc};

/// Stands between the files of a capture.
pub const SEPARATOR: &[u8] = b"\n=====\n";

pub const RAW_FILES: &[&str] = &[
    "1_4000_shader_engine_0_1.att",
    "1_gfx942_code_object_id_1.out",
    "1_4000_shader_engine_1_1.att",
];

pub const UI_FILES: &[&str] = &[
    "filenames.json",
    "code.json",
    "occupancy.json",
    "wave0.json",
    "wave1.json",
    "realtime.json",
    "se0_perfcounter.json",
    "shaderdata.json",
];

pub fn files(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(input);
    std::iter::from_fn(move || {
        let bytes = rest?;
        let end = bytes.windows(SEPARATOR.len()).position(|window| window == SEPARATOR);
        rest = end.map(|end| &bytes[end + SEPARATOR.len()..]);
        Some(&bytes[..end.unwrap_or(bytes.len())])
    })
}

/// A program of one byte for each word, which repeats through all addresses.
pub struct TinyProgram(pub [u8; Self::WORDS]);

const CLASSES: [Class; 19] = [
    Salu,
    Smem,
    Vmem,
    Flat,
    Lds,
    Valu,
    Bvh,
    Immediate,
    Branch,
    Barrier,
    BarrierWait,
    Message,
    EndProgram,
    Signal,
    RegisterWait,
    ScaledMatrix,
    WideMove,
    Silent,
    Unknown,
];

impl TinyProgram {
    pub const WORDS: usize = 32;
    const BRANCH: u8 = 0x80;

    pub fn line(&self, pc: Pc) -> Option<Line> {
        match self.0[(pc.address / 4) as usize % Self::WORDS] {
            byte @ Self::BRANCH.. => Some(Line::branch(i16::from(byte - Self::BRANCH) - 64)),
            byte => {
                Some(Line::new(4 + 4 * u32::from(byte / 64), *CLASSES.get(usize::from(byte % 32))?))
            }
        }
    }
}
