//! A span of time divided into the columns of a screen.

use std::ops::Range;

use wavesight_sqtt::Cycle;

/// A span of time divided into the columns of a screen.
#[derive(Clone)]
pub struct Columns {
    /// The span.
    pub span: Range<Cycle>,
    /// How many columns there are.
    pub width: usize,
    /// The length of a column.
    pub cycles: f64,
    per_cycle: f64,
}

impl Columns {
    /// Neither `span` nor `width` may be empty.
    pub fn new(span: Range<Cycle>, width: usize) -> Self {
        let cycles = span.end.abs_diff(span.start) as f64 / width as f64;
        Self { span, width, cycles, per_cycle: 1.0 / cycles }
    }

    /// Where `time` lies, in columns.
    #[inline]
    pub fn position(&self, time: Cycle) -> f64 {
        time.saturating_sub(self.span.start) as f64 * self.per_cycle
    }

    /// The first whole cycle that is not before the start of `column`.
    pub fn start_of(&self, column: usize) -> Cycle {
        let length = u128::from(self.span.end.abs_diff(self.span.start));
        let offset = (length * column as u128).div_ceil(self.width as u128);
        self.span.start.saturating_add_unsigned(offset.try_into().unwrap_or(u64::MAX))
    }

    /// Whether one column holds all of `time`.
    #[inline]
    pub fn hold_in_one(&self, time: &Range<Cycle>) -> bool {
        let begin = self.position(time.start);
        begin >= 0.0 && self.position(time.end) <= (begin as usize + 1) as f64
    }

    /// Calls `cover` with each column that `time` reaches, and the fraction of it that it covers.
    #[inline]
    pub fn spread(&self, time: Range<Cycle>, mut cover: impl FnMut(usize, f32)) {
        let mut begin = self.position(time.start).max(0.0);
        let end = self.position(time.end).min(self.width as f64);
        while begin < end {
            let column = begin as usize;
            let next = end.min((column + 1) as f64);
            cover(column, (next - begin) as f32);
            begin = next;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_is_shared_among_columns_and_clipped_to_the_span() {
        let (columns, mut covered) = (Columns::new(-8..24, 4), Vec::new());
        columns.spread(-2..Cycle::MAX, |column, fraction| covered.push((column, fraction)));
        assert_eq!(covered, [(0, 0.25), (1, 1.0), (2, 1.0), (3, 1.0)]);
        assert!(columns.hold_in_one(&(0..8)) && !columns.hold_in_one(&(0..9)));
        assert_eq!([0, 1, 3].map(|column| Columns::new(5..15, 3).start_of(column)), [5, 9, 15]);
    }
}
