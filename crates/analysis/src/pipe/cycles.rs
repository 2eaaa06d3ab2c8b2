//! How long each matrix instruction holds the pipe, on the GPUs whose traces do not say.

/// The GPUs of each column of [`CYCLES`], by the start of their names.
const COLUMNS: [&[&str]; 5] =
    [&["gfx908"], &["gfx90a"], &["gfx94", "gfx9-4"], &["gfx950"], &["gfx11"]];

/// Cycles by opcode; 0 where a GPU lacks the opcode. `{a,b}` stands for either spelling.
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

/// Whether the instruction that LLVM prints as `text` is a matrix multiplication.
pub(crate) fn is_matrix(text: &str) -> bool {
    ["v_mfma", "v_smfmac", "v_wmma", "v_swmmac"].iter().any(|prefix| text.starts_with(prefix))
        && !text.contains("_ld_scale")
}

/// The cycles for which the instruction `text` holds the pipe of `target`.
///
/// A listing does not name its GPU. Without one, all the GPUs that have the opcode must agree.
pub(crate) fn matrix_cycles(text: &str, target: Option<&str>) -> Option<u8> {
    let mut words = text.split_whitespace();
    let opcode = words.next()?;
    let (_, row) = CYCLES.iter().find(|(pattern, _)| matches(pattern, opcode))?;
    let applies = |names: &[&str]| target.is_none_or(|it| names.iter().any(|n| it.starts_with(n)));
    let mut known = COLUMNS.iter().zip(row).filter(|&(names, &n)| n > 0 && applies(names));
    let cycles = *known.next()?.1;
    // Formats 0 and 1 have eight bits and take twice as long. LLVM does not print a format of 0.
    let narrow = |word: &&str| matches!(word.split_once(':'), Some(("cbsz" | "blgp", format)) if !matches!(format, "0" | "1"));
    let wide = opcode.ends_with("f8f6f4") && words.filter(narrow).count() < 2;
    known.all(|(_, &other)| other == cycles).then_some(cycles << u8::from(wide))
}

fn matches(pattern: &str, opcode: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('{') else { return pattern == opcode };
    let (Some(opcode), Some((choices, tail))) = (opcode.strip_prefix(head), rest.split_once('}'))
    else {
        return false;
    };
    choices.split(',').filter_map(|one| opcode.strip_prefix(one)).any(|rest| matches(tail, rest))
}

#[cfg(test)]
mod tests;
