//! The one chunk in which a classic file has all its derived counters.

use std::path::Path;
use std::sync::Arc;

use super::fields::Fields;
use super::stored::{Group, Series, Stored};
use super::{DerivedSamples, DerivedUnit};
use crate::{Error, TraceBytes};

/// `None` if the chunk has no sample or no counter.
pub fn read(path: &Path, chunk: &TraceBytes) -> Option<Result<DerivedSamples, Error>> {
    let name = format!("the chunk of derived counters at byte {}", chunk.range.start);
    let fields = || Fields { path, chunk: &name, rest: chunk };
    let resolve = |stored: Stored| stored.resolve().map_err(|cause| fields().damaged(&cause));
    stored(fields()).and_then(resolve).transpose()
}

fn stored(mut chunk: Fields<'_>) -> Result<Stored, Error> {
    let [_, version, _, _, start, _, samples, groups, counters, components, interval] =
        Fields { ..chunk }.words()?;
    if let major @ 1.. = version >> 16 {
        let cause = format!("{} has version {major}; only 0 is known", chunk.chunk);
        return Err(Error::unsupported(chunk.path, cause));
    }
    chunk.allow(samples, counters.saturating_add(components), groups)?;
    chunk.part(start)?;
    let timestamps = chunk.timestamps(samples)?;

    let group = |_| {
        let (name, [.., members], mut rest) = record::<5>(&mut chunk)?;
        Ok(Group { name, members: rest.indexes(members)? })
    };
    let groups = (0..groups).map(group).collect::<Result<Vec<_>, Error>>()?;
    // Only the first byte of its field is the unit.
    let unit_of = |field: usize| DerivedUnit::from_number(field as u32 & 0xFF);
    let mut series = Vec::new();
    for _ in 0..counters {
        let (name, [.., count, unit], mut rest) = record::<6>(&mut chunk)?;
        // Components are numbered among themselves.
        let parts = rest.indexes(count)?.into_iter().map(|index| index.saturating_add(counters));
        let (unit, components) = (unit_of(unit), parts.collect());
        series.push(Series { name, unit, components, values: Arc::default() });
    }
    for _ in 0..components {
        let (name, [.., unit], _) = record::<5>(&mut chunk)?;
        let (unit, components) = (unit_of(unit), Vec::new());
        series.push(Series { name, unit, components, values: Arc::default() });
    }
    for one in &mut series {
        one.values = chunk.values(samples)?;
    }
    // A wrong count would shift the values of one counter into another's.
    if chunk.rest.len() >= size_of::<f64>() {
        return Err(chunk.damaged("is larger than what it holds"));
    }
    Ok(Stored { interval_cycles: interval as u32, timestamps, series, groups })
}

/// The next record's name, its first `WORDS` fields, and what follows its description.
fn record<'a, const WORDS: usize>(
    chunk: &mut Fields<'a>,
) -> Result<(String, [usize; WORDS], Fields<'a>), Error> {
    let [size, name_offset, name_length, description_length] = Fields { ..*chunk }.words()?;
    let mut record = chunk.part(size)?;
    let words = record.part(name_offset)?.words()?;
    let name = record.name(name_length)?;
    record.part(description_length)?;
    Ok((name, words, record))
}
