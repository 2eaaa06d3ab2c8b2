//! Sets of registers, and their names as LLVM prints them.

use std::fmt;
use std::ops::Range;

/// The name and the size of each kind of register.
#[rustfmt::skip]
const BANKS: [(&str, u32); 8] = [
    ("v", 1024), ("a", 256), ("s", 106), ("ttmp", 16), ("vcc", 2), ("exec", 2), ("m0", 1), ("scc", 1),
];

/// The distance between banks. It leaves a gap, so that no run spans two of them.
const STRIDE: u32 = 4096;

/// The banks from the SGPRs to `m0`.
const SCALAR: Range<u32> = 2 * STRIDE..7 * STRIDE;

/// Some of a wave's registers. It prints as LLVM would write them, such as `v2, s[6:7], vcc`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet {
    /// Runs of 16-bit halves, in order, of which no two touch.
    runs: Vec<Range<u32>>,
}

impl RegisterSet {
    /// Whether it has no register.
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// Whether it has an SGPR, a `ttmp` register, `vcc`, `exec` or `m0`. `scc` does not count.
    pub fn has_scalar(&self) -> bool {
        self.runs.iter().any(|run| SCALAR.contains(&run.start))
    }

    /// The registers that are in both sets.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        let shared = self.runs.iter().flat_map(|ours| {
            other.runs.iter().map(|theirs| ours.start.max(theirs.start)..ours.end.min(theirs.end))
        });
        Self { runs: shared.filter(|run| !run.is_empty()).collect() }
    }

    /// The registers that are in either set.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        Self::from_runs([&self.runs[..], &other.runs].concat())
    }

    /// The registers called `names`. A name that is not a register's is left out.
    pub(super) fn named<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self::from_runs(names.into_iter().filter_map(run_called).collect())
    }

    /// The first half of each run of registers.
    pub(super) fn first_half(mut self) -> Self {
        self.runs.iter_mut().for_each(|run| run.end -= (run.end - run.start) / 4 * 2);
        self
    }

    fn from_runs(mut runs: Vec<Range<u32>>) -> Self {
        runs.sort_unstable_by_key(|run| run.start);
        runs.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        Self { runs }
    }
}

fn run_called(name: &str) -> Option<Range<u32>> {
    let name = name.strip_prefix("src_").map_or(name, |flag| flag.trim_end_matches('z'));
    BANKS.iter().zip(0..).find_map(|(&(bank, size), index)| {
        let rest = name.strip_prefix(bank)?;
        let (rest, halves) = match rest.split_once('.') {
            None => (rest, 0..2),
            Some((rest, "l")) if bank == "v" => (rest, 0..1),
            Some((rest, "h")) if bank == "v" => (rest, 1..2),
            Some(_) => return None,
        };
        let (first, last) = match (size, rest) {
            (..=2, "") => (0, size - 1),
            (2, "_lo") => (0, 0),
            (2, "_hi") => (1, 1),
            (..=2, _) => return None,
            _ => {
                let rest = rest.trim_matches(['[', ']']);
                let (first, last) = rest.split_once(':').unwrap_or((rest, rest));
                (first.parse().ok()?, last.parse().ok()?)
            }
        };
        let base = index * STRIDE;
        (first <= last && last < size)
            .then(|| base + 2 * first + halves.start..base + 2 * last + halves.end)
    })
}

impl fmt::Display for RegisterSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = Vec::new();
        for run in &self.runs {
            let (bank, size) = BANKS[(run.start / STRIDE) as usize];
            let (start, end) = (run.start % STRIDE, run.end % STRIDE);
            let first = start.div_ceil(2);
            names.extend((start % 2 == 1).then(|| format!("{bank}{}.h", start / 2)));
            names.extend(match (size, end / 2 - first) {
                (_, 0) => None,
                (2, 1) => Some(format!("{bank}_{}", if first == 0 { "lo" } else { "hi" })),
                (..=2, _) => Some(bank.to_owned()),
                (_, 1) => Some(format!("{bank}{first}")),
                _ => Some(format!("{bank}[{first}:{}]", end / 2 - 1)),
            });
            names.extend((end % 2 == 1).then(|| format!("{bank}{}.l", end / 2)));
        }
        f.pad(&names.join(", "))
    }
}
