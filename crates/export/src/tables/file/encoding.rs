//! Two of Parquet's encodings, as `Encodings.md` of its specification defines them.

use std::ops::Range;

use crate::spill::{push_signed, push_unsigned};

/// Runs are looked for in groups of so many values, which must be a multiple of 8.
pub const GROUP: usize = 64;
/// The differences in a block, and in each of its miniblocks.
const BLOCK: usize = 256;
const MINIBLOCK: usize = 64;

/// Whether all `values` are equal. Past the first check, it has no branch and so is vectorised.
#[inline]
pub fn is_uniform<T: Copy + PartialEq>(values: &[T]) -> bool {
    values.first() == values.last()
        && values.iter().fold(true, |all, &one| all & (one == values[0]))
}

/// Appends `count` times `value` in the encoding `RLE`, for values of at most 16 bits.
pub fn push_run(bytes: &mut Vec<u8>, value: u16, count: usize, width: u8) {
    push_unsigned(bytes, (count as u64) << 1);
    bytes.extend(&value.to_le_bytes()[..width.div_ceil(8).into()]);
}

/// Appends `values` in the encoding `RLE`, which mixes runs with packed values of `width` bits.
pub fn push_hybrid(bytes: &mut Vec<u8>, values: &[u16], width: u8) {
    let mut run_of = |run: Option<u16>, range: Range<usize>| match (run, &values[range]) {
        (_, []) => {}
        (Some(value), run) => push_run(bytes, value, run.len(), width),
        (None, packed) => {
            let groups = packed.len().div_ceil(8);
            push_unsigned(bytes, (groups as u64) << 1 | 1);
            let end = bytes.len() + groups * usize::from(width);
            match width {
                8 => bytes.extend(packed.iter().map(|&value| value as u8)),
                16 => bytes.extend(packed.iter().flat_map(|value| value.to_le_bytes())),
                _ => pack(bytes, packed.iter().map(|&value| value.into()), width),
            }
            bytes.resize(end, 0);
        }
    };
    let (mut run, mut start) = (None, 0);
    for (group, at) in values.chunks(GROUP).zip((0..).step_by(GROUP)) {
        let own = is_uniform(group).then_some(group[0]);
        if own != run {
            run_of(run, start..at);
            (run, start) = (own, at);
        }
    }
    run_of(run, start..values.len());
}

/// Appends `width` bits of each value, lowest first, and zeros up to a multiple of 64 bits.
#[inline]
fn pack(bytes: &mut Vec<u8>, values: impl Iterator<Item = u64>, width: u8) {
    let (mut word, mut used, width) = (0_u64, 0, u32::from(width));
    for value in values {
        word |= value << used;
        used += width;
        if used >= 64 {
            bytes.extend(word.to_le_bytes());
            used -= 64;
            word = value.unbounded_shr(width - used);
        }
    }
    if used > 0 {
        bytes.extend(word.to_le_bytes());
    }
}

/// Appends `values` in the encoding `DELTA_BINARY_PACKED`. Differences wrap around at `bits`.
#[inline]
pub fn push_differences<T: Copy>(
    bytes: &mut Vec<u8>,
    values: &[T],
    number: impl Fn(T) -> i64,
    bits: u32,
) {
    for count in [BLOCK, BLOCK / MINIBLOCK, values.len()] {
        push_unsigned(bytes, count as u64);
    }
    push_signed(bytes, values.first().map_or(0, |&first| number(first)));
    let mut differences = [0; BLOCK];
    for start in (1..values.len()).step_by(BLOCK) {
        let block = &values[start..values.len().min(start + BLOCK)];
        let differences = &mut differences[..block.len()];
        for ((difference, &one), &before) in
            differences.iter_mut().zip(block).zip(&values[start - 1..])
        {
            let wide = number(one).wrapping_sub(number(before));
            *difference = if bits == 32 { (wide as i32).into() } else { wide };
        }
        push_block(bytes, differences);
    }
}

fn push_block(bytes: &mut Vec<u8>, differences: &[i64]) {
    let first = differences[0];
    let is_even = differences.iter().fold(0, |all, one| all | (one ^ first)) == 0;
    let least = if is_even { first } else { differences.iter().copied().fold(first, i64::min) };
    push_signed(bytes, least);
    let widths = bytes.len();
    bytes.extend([0; BLOCK / MINIBLOCK]);
    if is_even {
        return;
    }
    for (index, miniblock) in differences.chunks(MINIBLOCK).enumerate() {
        let excess = || miniblock.iter().map(|one| one.wrapping_sub(least) as u64);
        let width = (u64::BITS - excess().fold(0, |all, one| all | one).leading_zeros()) as u8;
        let end = bytes.len() + MINIBLOCK / 8 * usize::from(width);
        bytes[widths + index] = width;
        pack(bytes, excess(), width);
        bytes.resize(end, 0);
    }
}
