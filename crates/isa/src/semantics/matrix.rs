//! How long each matrix instruction holds the pipe, and how much arithmetic it does.

use wavesight_sqtt::Generation;

use super::pattern::matches;
use crate::Gpu;
use crate::gpu::{agreed, is_among};

/// The GPUs of each column of [`CYCLES`], by the start of their names.
const COLUMNS: [&[&str]; 5] = [&["gfx908"], &["gfx90a"], &["gfx94"], &["gfx950"], &["gfx11"]];

/// Cycles by opcode; 0 where a GPU lacks the opcode.
#[rustfmt::skip]
const CYCLES: &[(&str, [u8; COLUMNS.len()])] = &[
    //                                                   908  90a  942  950   11
    ("v_mfma_f32_4x4x{1f32,4f16,2bf16}",                [  8,   8,   0,   0,   0]),
    ("v_mfma_f32_16x16x{1f32,4f32,4f16,16f16}",         [ 32,  32,   0,   0,   0]),
    ("v_mfma_f32_16x16x{2bf16,8bf16}",                  [ 32,  32,   0,   0,   0]),
    ("v_mfma_f32_32x32x{1f32,2f32,4f16,8f16}",          [ 64,  64,   0,   0,   0]),
    ("v_mfma_f32_32x32x{2bf16,4bf16}",                  [ 64,  64,   0,   0,   0]),
    ("v_mfma_i32_4x4x4i8",                              [  8,   8,   0,   0,   0]),
    ("v_mfma_i32_16x16x{4,16}i8",                       [ 32,  32,   0,   0,   0]),
    ("v_mfma_i32_32x32x{4,8}i8",                        [ 64,  64,   0,   0,   0]),
    ("v_mfma_f32_4x4x4bf16_1k",                         [  0,   8,   0,   0,   0]),
    ("v_mfma_f32_16x16x{4,16}bf16_1k",                  [  0,  32,   0,   0,   0]),
    ("v_mfma_f32_32x32x{4,8}bf16_1k",                   [  0,  64,   0,   0,   0]),
    ("v_mfma_f64_4x4x4f64",                             [  0,  16,   0,   0,   0]),
    ("v_mfma_f64_16x16x4f64",                           [  0,  32,   0,   0,   0]),

    ("v_mfma_f32_16x16x8_xf32",                         [  0,   0,  16,   0,   0]),
    ("v_mfma_f32_32x32x4_xf32",                         [  0,   0,  32,   0,   0]),
    ("v_mfma_f32_4x4x{1_16b_f32,4_16b_f16,4_16b_bf16}", [  0,   0,   8,   8,   0]),
    ("v_mfma_f32_16x16x{1_4b_f32,4_4b_f16,4_4b_bf16}",  [  0,   0,  32,  32,   0]),
    ("v_mfma_f32_32x32x{1_2b_f32,4_2b_f16,4_2b_bf16}",  [  0,   0,  64,  64,   0]),
    ("v_mfma_f32_16x16x4_f32",                          [  0,   0,  32,  32,   0]),
    ("v_mfma_f32_32x32x2_f32",                          [  0,   0,  64,  64,   0]),
    ("v_mfma_f32_16x16x16_{f16,bf16}",                  [  0,   0,  16,  16,   0]),
    ("v_mfma_f32_32x32x8_{f16,bf16}",                   [  0,   0,  32,  32,   0]),
    ("v_mfma_f32_16x16x32_{fp8,bf8}_{fp8,bf8}",         [  0,   0,  16,  16,   0]),
    ("v_mfma_f32_32x32x16_{fp8,bf8}_{fp8,bf8}",         [  0,   0,  32,  32,   0]),
    ("v_mfma_i32_4x4x4_16b_i8",                         [  0,   0,   8,   8,   0]),
    ("v_mfma_i32_16x16x4_4b_i8",                        [  0,   0,  32,  32,   0]),
    ("v_mfma_i32_32x32x4_2b_i8",                        [  0,   0,  64,  64,   0]),
    ("v_mfma_i32_16x16x32_i8",                          [  0,   0,  16,  16,   0]),
    ("v_mfma_i32_32x32x16_i8",                          [  0,   0,  32,  32,   0]),
    ("v_mfma_f64_4x4x4_4b_f64",                         [  0,   0,  16,  16,   0]),
    ("v_mfma_f64_16x16x4_f64",                          [  0,   0,  32,  64,   0]),
    ("v_smfmac_f32_16x16x32_{f16,bf16}",                [  0,   0,  16,  16,   0]),
    ("v_smfmac_f32_32x32x16_{f16,bf16}",                [  0,   0,  32,  32,   0]),
    ("v_smfmac_f32_16x16x64_{fp8,bf8}_{fp8,bf8}",       [  0,   0,  16,  16,   0]),
    ("v_smfmac_f32_32x32x32_{fp8,bf8}_{fp8,bf8}",       [  0,   0,  32,  32,   0]),
    ("v_smfmac_i32_16x16x64_i8",                        [  0,   0,  16,  16,   0]),
    ("v_smfmac_i32_32x32x32_i8",                        [  0,   0,  32,  32,   0]),

    ("v_mfma_f32_16x16x32_{f16,bf16}",                  [  0,   0,   0,  16,   0]),
    ("v_mfma_f32_32x32x16_{f16,bf16}",                  [  0,   0,   0,  32,   0]),
    ("v_mfma_i32_16x16x64_i8",                          [  0,   0,   0,  16,   0]),
    ("v_mfma_i32_32x32x32_i8",                          [  0,   0,   0,  32,   0]),
    ("v_mfma_{,scale_}f32_16x16x128_f8f6f4",            [  0,   0,   0,  16,   0]),
    ("v_mfma_{,scale_}f32_32x32x64_f8f6f4",             [  0,   0,   0,  32,   0]),
    ("v_smfmac_f32_16x16x64_{f16,bf16}",                [  0,   0,   0,  16,   0]),
    ("v_smfmac_f32_32x32x32_{f16,bf16}",                [  0,   0,   0,  32,   0]),
    ("v_smfmac_f32_16x16x128_{fp8,bf8}_{fp8,bf8}",      [  0,   0,   0,  16,   0]),
    ("v_smfmac_f32_32x32x64_{fp8,bf8}_{fp8,bf8}",       [  0,   0,   0,  32,   0]),
    ("v_smfmac_i32_16x16x128_i8",                       [  0,   0,   0,  16,   0]),
    ("v_smfmac_i32_32x32x64_i8",                        [  0,   0,   0,  32,   0]),

    ("v_wmma_{f32,f16}_16x16x16_f16",                   [  0,   0,   0,   0,  32]),
    ("v_wmma_{f32,bf16}_16x16x16_bf16",                 [  0,   0,   0,   0,  32]),
    ("v_wmma_i32_16x16x16_iu8",                         [  0,   0,   0,   0,  32]),
    ("v_wmma_i32_16x16x16_iu4",                         [  0,   0,   0,   0,  16]),
];

/// How long a matrix instruction holds the pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PipeCycles {
    /// For this many cycles from its issue.
    Fixed(u8),
    /// From its issue to its end as the trace gives them, apart from this many cycles at the start,
    /// in which it loads its scales.
    TracedAfter(u8),
    /// The opcode is not in the table, or the models that the GPU could be differ.
    Unknown,
}

impl PipeCycles {
    pub(super) fn of(mnemonic: &str, operands: &str, gpu: Gpu) -> Self {
        if gpu.generation() >= Generation::Gfx12 {
            return Self::TracedAfter(matches("v_wmma_scale*", mnemonic).into());
        }
        let Some((_, row)) = CYCLES.iter().find(|(pattern, _)| matches(pattern, mnemonic)) else {
            return Self::Unknown;
        };
        // The GPU ran the opcode, so it is one of the models that have it.
        let could_be = |names: &[&str]| gpu.models().any(|model| is_among(model, names));
        let known = COLUMNS.iter().zip(row).filter(|&(names, &n)| n > 0 && could_be(names));
        // Formats 0 and 1 have eight bits and take twice as long. LLVM does not print a format of 0.
        let narrow =
            operands.split_whitespace().filter(|word| matches("{cbsz,blgp}:{2,3,4}", word));
        let wide = mnemonic.ends_with("f8f6f4") && narrow.count() < 2;
        agreed(known.map(|(_, cycles)| cycles << u8::from(wide))).map_or(Self::Unknown, Self::Fixed)
    }
}

/// 2 × M × N × K × blocks. The K of a sparse instruction is that of the dense matrix.
pub(super) fn flops(mnemonic: &str) -> Option<u32> {
    let words = || mnemonic.split('_');
    let (m, rest) = words().find_map(|word| word.split_once('x'))?;
    let (n, rest) = rest.split_once('x')?;
    // Before gfx942 the type follows K directly, and the blocks are not in the name.
    let k = rest.split(|letter: char| !letter.is_ascii_digit()).next()?;
    let [m, n, k] = [m, n, k].map(|digits| digits.parse::<u32>().ok());
    let (m, n, k) = (m?, n?, k?);
    let blocks = match words().find_map(|word| word.strip_suffix('b')?.parse().ok()) {
        Some(blocks) => blocks,
        None if mnemonic.ends_with("4x4x4f64") => 4,
        None if matches("{1f32,4f16,2bf16,4i8}", rest) || mnemonic.ends_with("x4bf16_1k") => {
            64_u32.checked_div(m)?
        }
        None => 1,
    };
    [m, n, k, blocks].into_iter().try_fold(2, u32::checked_mul)
}
