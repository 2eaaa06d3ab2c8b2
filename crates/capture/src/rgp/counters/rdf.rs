//! The chunks in which an RDF file has its derived counters: one for each counter and group.

use std::collections::BTreeMap;

use super::fields::Fields;
use super::stored::{Group, Series, Stored};
use super::{DerivedSamples, DerivedUnit};
use crate::Error;
use crate::rgp::rdf::container::{Chunk, Container, Kind};

const SESSION: Kind = Kind { name: "SpmSession", versions: 2..=2 };
const SUMMARY: Kind = Kind { name: "DerivedSpmSes", versions: 1..=1 };
const COUNTER: Kind = Kind { name: "DerivedSpmCtr", versions: 1..=1 };
const GROUP: Kind = Kind { name: "DerivedSpmGroup", versions: 1..=1 };

/// The counters of the GPU with the PCI id `gpu`; `None` if there are none.
pub fn read(file: &Container<'_>, gpu: u32) -> Option<Result<DerivedSamples, Error>> {
    file.chunks(&COUNTER).chain(file.chunks(&SUMMARY)).next()?;
    let damaged = |cause| Error::damaged(file.path, format!("a DerivedSpm chunk {cause}"));
    stored(file, gpu).and_then(|stored| stored.resolve().map_err(damaged)).transpose()
}

fn stored(file: &Container<'_>, gpu: u32) -> Result<Stored, Error> {
    // AMD's tool writes 0 for the GPU in every derived chunk, so only the session names it.
    let session = only(file, &SESSION)?;
    let [owner, _, interval, samples] = fields(&session, &session.header()?).words()?;
    if owner != gpu as usize {
        let cause = format!("{} is of another GPU than the traces", session.label);
        return Err(Error::unsupported(file.path, cause));
    }
    let summary = only(file, &SUMMARY)?;
    let data = summary.data()?;
    let [_, counters, groups] = fields(&summary, &data).words()?;
    fields(&summary, &data).allow(samples, counters, groups)?;
    let timestamps = fields(&session, &session.data()?).timestamps(samples)?;

    let series = numbered(file, &COUNTER, counters, |mut header, mut data| {
        let [components, unit, name_length, description_length] = header.words()?;
        let (values, components) = (data.values(samples)?, data.indexes(components)?);
        let name = data.name(name_length)?;
        if data.rest.len() != description_length {
            return Err(data.damaged(&format!("does not hold {samples} samples")));
        }
        Ok(Series { name, unit: DerivedUnit::from_number(unit as u32), components, values })
    })?;
    let groups = numbered(file, &GROUP, groups, |mut header, mut data| {
        let [members, name_length] = header.words()?;
        Ok(Group { members: data.indexes(members)?, name: data.name(name_length)? })
    })?;
    Ok(Stored { interval_cycles: interval as u32, timestamps, series, groups })
}

fn fields<'a>(chunk: &'a Chunk<'_>, rest: &'a [u8]) -> Fields<'a> {
    Fields { path: chunk.path(), chunk: &chunk.label, rest }
}

fn only<'a>(file: &'a Container<'_>, kind: &'a Kind) -> Result<Chunk<'a>, Error> {
    let (mut all, name) = (file.chunks(kind), kind.name);
    match (all.next(), all.next()) {
        (Some(only), None) => Ok(only),
        (None, _) => {
            Err(Error::damaged(file.path, format!("it has counters, but no {name} chunk")))
        }
        _ => {
            let cause = format!("it has several {name} chunks, so its counters may be of any GPU");
            Err(Error::unsupported(file.path, cause))
        }
    }
}

/// What `read` makes of the rest of the header and of the data of each chunk of `kind`, in the
/// order of their numbers, which must count up to `count`.
fn numbered<T>(
    file: &Container<'_>,
    kind: &Kind,
    count: usize,
    read: impl Fn(Fields<'_>, Fields<'_>) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    let mut all = BTreeMap::new();
    for chunk in file.chunks(kind) {
        let header = chunk.header()?;
        let mut header = fields(&chunk, &header);
        let [_, number] = header.words()?;
        if number >= count || all.contains_key(&number) {
            return Err(header.damaged(&format!("has a wrong number, {number}")));
        }
        all.insert(number, read(header, fields(&chunk, &chunk.data()?))?);
    }
    if all.len() < count {
        let cause = format!("it has only {} of its {count} {} chunks", all.len(), kind.name);
        return Err(Error::damaged(file.path, cause));
    }
    Ok(all.into_values().collect())
}
