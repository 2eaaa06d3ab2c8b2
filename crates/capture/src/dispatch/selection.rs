//! How the user names dispatches, and which ones a name stands for.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use wavesight_sqtt::Pc;

use super::{DispatchKey, Position};
use crate::{Code, Run};

/// A dispatch as the user names it, and as every command prints it.
///
/// | Name | Stands for |
/// |---|---|
/// | `20` | All of run 20 |
/// | `20.3` | The third launch in its traces |
/// | `20.33+` | The launches from the 33rd on, pooled by kernel |
/// | `20.0` | The waves that were already running when its traces began |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DispatchNumber {
    run: u64,
    part: Part,
}

/// Launches are counted from 0 here, and from 1 in names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    All,
    AlreadyRunning,
    Launch(u32),
    PooledFrom(u32),
}

impl FromStr for DispatchNumber {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let ordinal = |nth: &str| nth.parse::<u32>().ok()?.checked_sub(1);
        let parse = || {
            let (run, part) = match text.split_once('.') {
                None => (text, Part::All),
                Some((run, "0")) => (run, Part::AlreadyRunning),
                Some((run, nth)) => match nth.strip_suffix('+') {
                    Some(first) => (run, Part::PooledFrom(ordinal(first)?)),
                    None => (run, Part::Launch(ordinal(nth)?)),
                },
            };
            Some(Self { run: run.parse().ok()?, part })
        };
        let expected = "expected a number such as 20, 20.3 for its third launch, or 20.3+";
        parse().ok_or_else(|| expected.into())
    }
}

impl fmt::Display for DispatchNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.run)?;
        match self.part {
            Part::All => Ok(()),
            Part::AlreadyRunning => f.write_str(".0"),
            Part::Launch(ordinal) => write!(f, ".{}", u64::from(ordinal) + 1),
            Part::PooledFrom(ordinal) => write!(f, ".{}+", u64::from(ordinal) + 1),
        }
    }
}

/// The dispatches that the user wants. The default is all of them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Only kernels whose name, mangled or not, contains this.
    pub kernel: Option<String>,
    /// Only this dispatch.
    pub dispatch: Option<DispatchNumber>,
    /// Only the dispatch with this key in the run with this [first file](Run::first_file). Unlike a
    /// number, that tells processes apart.
    pub only: Option<(PathBuf, DispatchKey)>,
    /// Only these single launches, none of which is pooled, however late in its trace it is.
    pub launches: Option<BTreeSet<DispatchKey>>,
}

impl Selection {
    /// Whether `run` is worth decoding.
    pub fn may_include(&self, run: &Run) -> bool {
        self.dispatch.is_none_or(|dispatch| dispatch.run == run.number())
            && self.only.as_ref().is_none_or(|(file, _)| file == run.first_file())
    }

    /// Whether it takes every wave of the runs that it includes.
    pub fn takes_whole_runs(&self) -> bool {
        let names_launches = self.only.is_some() || self.launches.is_some();
        self.kernel.is_none() && self.part() == Part::All && !names_launches
    }

    /// Whether its number names something in a run that shows so many `launches`, and that may
    /// hold waves which were `already_running`.
    pub fn names_a_part_of(&self, launches: u32, already_running: bool) -> bool {
        match self.part() {
            Part::All => true,
            Part::AlreadyRunning => already_running,
            Part::Launch(ordinal) | Part::PooledFrom(ordinal) => ordinal < launches.max(1),
        }
    }

    fn part(&self) -> Part {
        self.dispatch.map_or(Part::All, |dispatch| dispatch.part)
    }

    /// The dispatch of the waves of launch number `ordinal` that start at `entry`, unless another
    /// number is wanted.
    pub fn key(&self, ordinal: Option<u32>, entry: Pc, code: &Code) -> Option<DispatchKey> {
        let launch = DispatchKey::of_launch(ordinal, entry);
        if let Some(launches) = &self.launches {
            return launches.contains(&launch).then_some(launch);
        }
        // A trace that shows no launch counts as holding the first.
        let nth = (!launch.was_already_running()).then_some(ordinal.unwrap_or(0));
        let is_wanted = match self.part() {
            Part::All => true,
            Part::AlreadyRunning => nth.is_none(),
            Part::Launch(wanted) => nth == Some(wanted),
            Part::PooledFrom(first) => nth >= Some(first),
        };
        let is_pooled =
            self.first_pooled(code).is_some_and(|first| ordinal.is_some_and(|it| it >= first));
        let key = if is_pooled { DispatchKey::new(Position::Pooled, entry) } else { launch };
        (is_wanted && self.only.as_ref().is_none_or(|(_, only)| *only == key)).then_some(key)
    }

    fn first_pooled(&self, code: &Code) -> Option<u32> {
        match self.part() {
            Part::All => Some(code.separate_dispatches()),
            Part::PooledFrom(first) => Some(first),
            Part::AlreadyRunning | Part::Launch(_) => None,
        }
    }

    /// What the user calls the dispatch `key` of `run`, which may hold `others`.
    pub fn label(&self, key: DispatchKey, run: &Run, others: bool) -> String {
        let part = match key.position {
            Position::At(ordinal) if others => Part::Launch(ordinal),
            Position::Pooled => Part::PooledFrom(self.first_pooled(run.code()).unwrap_or(0)),
            _ if others && key.was_already_running() => Part::AlreadyRunning,
            Position::Unknown if others => Part::Launch(0),
            _ => Part::All,
        };
        DispatchNumber { run: run.number(), part }.to_string()
    }

    /// Whether the kernel that starts at `entry` is wanted.
    pub fn includes_kernel(&self, entry: Pc, code: &Code) -> bool {
        self.kernel.as_deref().is_none_or(|wanted| {
            code.kernel_name(entry).contains(wanted)
                || code.function(entry).is_some_and(|function| function.symbol.contains(wanted))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::DispatchNumber;

    #[test]
    fn every_name_reads_back_as_it_prints() {
        for name in ["20", "20.0", "20.3", "20.33+"] {
            assert_eq!(name.parse::<DispatchNumber>().unwrap().to_string(), name);
        }
        for name in ["", "20.", "20+", "20.0+", "20.3++", "x"] {
            assert!(name.parse::<DispatchNumber>().is_err(), "{name}");
        }
    }
}
