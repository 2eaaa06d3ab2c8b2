//! Operands that say which lane reads from which.

use super::Digits;
use super::number::bits;

pub(super) fn dpp8(out: &mut String, value: u64) {
    for lane in 0..8 {
        out.push(if lane == 0 { '[' } else { ',' });
        out.push_decimal(bits(value, 3 * lane, 3));
    }
    out.push(']');
}

/// The offset of `ds_swizzle_b32`.
pub(super) fn swizzle(out: &mut String, value: u64) {
    let part = |low, width| bits(value, low, width);
    match value {
        ..0x8000 => masked_swizzle(out, part(0, 5), part(5, 5), part(10, 5)),
        0x8000..0x8100 => {
            let [a, b, c, d] = [0, 2, 4, 6].map(|low| part(low, 2));
            out.push_fmt(format_args!("swizzle(QUAD_PERM,{a},{b},{c},{d})"));
        }
        0x8100..0xc000 => out.push_decimal(value),
        0xc000..0xe000 => {
            out.push_fmt(format_args!("swizzle(ROTATE,{},{})", part(10, 1), part(5, 5)))
        }
        0xe000.. => out.push_fmt(format_args!("swizzle(FFT,{})", part(0, 5))),
    }
}

/// Each lane reads lane `(own & and | or) ^ xor`. Common cases have names.
fn masked_swizzle(out: &mut String, and: u64, or: u64, xor: u64) {
    let group = 32 - and;
    match (group, or, xor) {
        (1, 0, _) if xor.is_power_of_two() => out.push_fmt(format_args!("swizzle(SWAP,{xor})")),
        (1, 0, 1..) if (xor + 1).is_power_of_two() => {
            out.push_fmt(format_args!("swizzle(REVERSE,{})", xor + 1));
        }
        (2.., _, 0) if group.is_power_of_two() && or < group => {
            out.push_fmt(format_args!("swizzle(BROADCAST,{group},{or})"));
        }
        _ => {
            out.push_str("swizzle(BITMASK_PERM,\"");
            for bit in (0..5).rev() {
                let follows_lane = bits(and & !or, bit, 1) == 1;
                let letters = if follows_lane { ['p', 'i'] } else { ['0', '1'] };
                out.push(letters[bits(or ^ xor, bit, 1) as usize]);
            }
            out.push_str("\")");
        }
    }
}
