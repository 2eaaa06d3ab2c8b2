//! How long each matrix instruction holds the pipe, and how much arithmetic it does.

use wavesight_sqtt::Generation;

use super::opcodes::Action;
use super::pattern::matches;
use super::split;
use crate::Gpu;
use crate::gpu::{RDNA3, agreed, is_among};

/// The GPUs of each column of [`RATES`] and [`CYCLES`], by the start of their names.
const COLUMNS: [&[&str]; 6] =
    [&["gfx908"], &["gfx90a"], &["gfx94"], &["gfx950"], RDNA3, &["gfx120"]];

/// The peak operations of a compute unit in a cycle, by the input type with which a mnemonic ends;
/// 0 where a GPU lacks the type. The first row that fits counts.
#[rustfmt::skip]
const RATES: &[(&[&str], [u32; COLUMNS.len()])] = &[
    //                            908   90a   942    950    11    12
    (&["f64"],                  [   0,  256,  256,   128,    0,    0]),
    (&["xf32"],                 [   0,    0, 1024,     0,    0,    0]),
    (&["f32"],                  [ 256,  256,  256,   256,    0,    0]),
    (&["bf16", "bf16_1k"],      [ 512, 1024, 2048,  4096,  512, 1024]),
    (&["f16"],                  [1024, 1024, 2048,  4096,  512, 1024]),
    (&["fp8", "bf8"],           [   0,    0, 4096,  8192,    0, 2048]),
    (&["i8", "iu8"],            [1024, 1024, 4096,  8192,  512, 2048]),
    (&["f8f6f4"],               [   0,    0,    0, 16384,    0,    0]),
    (&["iu4"],                  [   0,    0,    0,     0, 1024, 4096]),
];

/// Cycles by opcode; 0 where a GPU lacks the opcode. From gfx12 on, a trace gives them.
#[rustfmt::skip]
const CYCLES: &[(&str, [u8; COLUMNS.len() - 1])] = &[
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
        // Nothing is published about gfx117x, and its opcodes have the names of RDNA 3's.
        if gpu.generation() == Generation::Gfx11
            && !gpu.models().all(|model| is_among(model, RDNA3))
            && !repeats_matrices(mnemonic, operands)
        {
            return Self::Unknown;
        }
        // The GPU ran the opcode, so it is one of the models that have it.
        let could_be = |names: &[&str]| gpu.models().any(|model| is_among(model, names));
        let known = COLUMNS.iter().zip(row).filter(|&(names, &n)| n > 0 && could_be(names));
        let wide = chooses_eight_bits(mnemonic, operands);
        agreed(known.map(|(_, cycles)| cycles << u8::from(wide))).map_or(Self::Unknown, Self::Fixed)
    }
}

impl Gpu {
    /// The most operations that a compute unit does in a cycle on the input type of the matrix
    /// instruction `text`. From gfx10 on, that is half of a WGP. A sparse instruction has twice the
    /// rate, and an old shape may be unable to reach it.
    ///
    /// It is `None` unless the rate is known and the same for every model that this GPU could be.
    pub fn matrix_rate(self, text: &str) -> Option<u32> {
        let (mnemonic, operands) = split(text);
        let Action::Matrix = Action::of(mnemonic) else { return None };
        let (_, row) = RATES.iter().find(|row| row.0.iter().any(|it| mnemonic.ends_with(it)))?;
        let of_model = |model| Some(row[COLUMNS.iter().position(|it| is_among(model, it))?]);
        let rate = agreed(self.models().map(of_model))?.filter(|&rate| rate > 0)?;
        let is_sparse = matches("v_{smfmac,swmmac}_*", mnemonic);
        Some(rate << u8::from(is_sparse) >> u8::from(chooses_eight_bits(mnemonic, operands)))
    }
}

/// Whether it is a matrix instruction whose inputs are repeated in each half of a wave, as on
/// RDNA 3 and 3.5. Later GPUs have the same mnemonics with fewer registers.
pub(crate) fn repeats_matrices(mnemonic: &str, operands: &str) -> bool {
    let registers = match mnemonic {
        _ if !(mnemonic.starts_with("v_wmma") && mnemonic.contains("_16x16x16_")) => return false,
        _ if mnemonic.ends_with("iu4") => 2,
        _ if mnemonic.ends_with("iu8") => 4,
        _ => 8,
    };
    let range =
        || operands.split(", ").nth(1)?.strip_prefix("v[")?.strip_suffix(']')?.split_once(':');
    let ends = range().and_then(|(first, last)| first.parse::<u64>().ok().zip(last.parse().ok()));
    ends.is_some_and(|(first, last): (u64, u64)| last.checked_sub(first) == Some(registers - 1))
}

/// Whether an instruction with a choice of formats has an input of eight bits, which takes twice as
/// long. Those are the formats 0 and 1, and LLVM does not print a format of 0.
fn chooses_eight_bits(mnemonic: &str, operands: &str) -> bool {
    let narrow = operands.split_whitespace().filter(|word| matches("{cbsz,blgp}:{2,3,4}", word));
    mnemonic.ends_with("f8f6f4") && narrow.count() < 2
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
