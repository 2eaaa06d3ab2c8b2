//! Appends numbers to a string, several times as fast as `write!` does.

use std::fmt::{Arguments, Write};

pub(super) trait Digits {
    fn push_decimal(&mut self, value: u64);
    fn push_signed(&mut self, value: i64);
    /// Appends `value` in hexadecimal, with `0x` in front.
    fn push_hex(&mut self, value: u64);
    /// Appends formatted text. This is slow, and meant for rare operands.
    fn push_fmt(&mut self, arguments: Arguments<'_>);
}

impl Digits for String {
    #[inline]
    fn push_decimal(&mut self, value: u64) {
        let digit = |value: u64| char::from(b'0' + (value % 10) as u8);
        if value >= 1000 {
            self.push_decimal(value / 1000);
        }
        if value >= 100 {
            self.push(digit(value / 100));
        }
        if value >= 10 {
            self.push(digit(value / 10));
        }
        self.push(digit(value));
    }

    fn push_signed(&mut self, value: i64) {
        if value < 0 {
            self.push('-');
        }
        self.push_decimal(value.unsigned_abs());
    }

    fn push_hex(&mut self, value: u64) {
        self.push_str("0x");
        for place in (0..=(value | 1).ilog2() / 4).rev() {
            self.push(char::from(b"0123456789abcdef"[(value >> (4 * place)) as usize % 16]));
        }
    }

    fn push_fmt(&mut self, arguments: Arguments<'_>) {
        // Writing to a string cannot fail.
        _ = self.write_fmt(arguments);
    }
}
