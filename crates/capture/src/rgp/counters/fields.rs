//! Reads the fields of a counter chunk one after another. Nothing there is aligned.

use std::path::Path;
use std::sync::Arc;

use crate::Error;

/// Counters, components or groups in a file, and indexes in one list. Drivers write about 33.
const MAX_ITEMS: usize = 1024;
/// The samples times the counters and components.
const MAX_VALUES: usize = 1 << 25;
const MAX_NAME_BYTES: usize = 256;

pub(super) struct Fields<'a> {
    pub path: &'a Path,
    /// What messages call the chunk.
    pub chunk: &'a str,
    pub rest: &'a [u8],
}

impl<'a> Fields<'a> {
    pub fn damaged(&self, cause: &str) -> Error {
        Error::damaged(self.path, format!("{} {cause}", self.chunk))
    }

    fn at_most(&self, limit: usize, count: usize, things: &str) -> Result<usize, Error> {
        let cause = || format!("{} claims {count} {things}; the limit is {limit}", self.chunk);
        if count <= limit { Ok(count) } else { Err(Error::unsupported(self.path, cause())) }
    }

    /// Fails if so many `samples` of so many `series` in so many `groups` are beyond the limits.
    pub fn allow(&self, samples: usize, series: usize, groups: usize) -> Result<(), Error> {
        self.at_most(MAX_ITEMS, series, "counters and components")?;
        self.at_most(MAX_ITEMS, groups, "groups")?;
        self.at_most(MAX_VALUES, samples.saturating_mul(series.max(1)), "values").map(drop)
    }

    /// The next `count` bytes.
    pub fn part(&mut self, count: usize) -> Result<Self, Error> {
        let split = self.rest.split_at_checked(count);
        let (part, rest) = split.ok_or_else(|| self.damaged("is too small for what it holds"))?;
        self.rest = rest;
        Ok(Self { rest: part, ..*self })
    }

    fn list<const BYTES: usize>(&mut self, count: usize) -> Result<&'a [[u8; BYTES]], Error> {
        Ok(self.part(count.saturating_mul(BYTES))?.rest.as_chunks().0)
    }

    pub fn words<const COUNT: usize>(&mut self) -> Result<[usize; COUNT], Error> {
        let words = self.list(COUNT)?;
        Ok(std::array::from_fn(|index| u32::from_le_bytes(words[index]) as usize))
    }

    pub fn indexes(&mut self, count: usize) -> Result<Vec<usize>, Error> {
        let words = self.list(self.at_most(MAX_ITEMS, count, "members of one list")?)?;
        Ok(words.iter().map(|&word| u32::from_le_bytes(word) as usize).collect())
    }

    pub fn timestamps(&mut self, count: usize) -> Result<Vec<u64>, Error> {
        let all = Vec::from_iter(self.list(count)?.iter().copied().map(u64::from_le_bytes));
        match all.windows(2).position(|two| two[1] < two[0]) {
            Some(last) => Err(self.damaged(&format!("goes back in time after sample {last}"))),
            None => Ok(all),
        }
    }

    pub fn values(&mut self, count: usize) -> Result<Arc<[f64]>, Error> {
        Ok(self.list(count)?.iter().copied().map(f64::from_le_bytes).collect())
    }

    pub fn name(&mut self, length: usize) -> Result<String, Error> {
        let bytes = self.part(self.at_most(MAX_NAME_BYTES, length, "bytes for a name")?)?.rest;
        Ok(String::from_utf8_lossy(bytes).trim_end_matches('\0').into())
    }
}
