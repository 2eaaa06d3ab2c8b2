//! `occupancy.json`: the starts and ends of waves, the launches and the events.

use std::collections::BTreeMap;
use std::io;

use serde_json::{Value, json};
use wavesight_capture::Code;
use wavesight_sqtt::{Dispatch, Event, EventKind, Occupancy, Place, Record};

use super::VERSION;
use super::engine::Engine;
use super::json::{self, Deferred};
use super::listing::Listing;
use crate::Error;
use crate::outputs::Folder;
use crate::spill::Spill;

const FIELDS: [&str; 11] = [
    "time",
    "cu",
    "simd",
    "wave_id",
    "start",
    "kernel_id",
    "me_id",
    "pipe_id",
    "is_ext",
    "workgroup_id",
    "cluster_id",
];
/// Only a damaged trace has more events in one cycle.
const MAX_HELD_EVENTS: usize = 1024;

/// One engine's part of the file.
pub(super) struct Activity<'a> {
    rows: Deferred<'a>,
    events: Deferred<'a>,
    /// The events of the latest cycle, which a launch in that cycle goes before.
    held: Vec<Event>,
}

impl<'a> Activity<'a> {
    pub fn new(spill: &'a Spill<'a>) -> Self {
        let list = || Deferred::new(spill.stream());
        Self { rows: list(), events: list(), held: Vec::new() }
    }

    pub fn add(&mut self, record: Record<'_>, listing: &Listing, code: &Code) -> io::Result<()> {
        let time = match record {
            Record::Occupancy(batch) => {
                return batch.iter().try_for_each(|one| self.rows.push(&row(one, listing)));
            }
            Record::Dispatch(launch) => launch.time,
            Record::Event(event) => event.time,
            _ => return Ok(()),
        };
        if self.held.last().is_some_and(|held| held.time != time)
            || self.held.len() >= MAX_HELD_EVENTS
        {
            self.close()?;
        }
        match record {
            Record::Dispatch(launch) => self.events.push(&dispatch(launch, listing, code))?,
            Record::Event(event) => self.held.push(*event),
            _ => {}
        }
        Ok(())
    }

    pub fn close(&mut self) -> io::Result<()> {
        self.held.drain(..).try_for_each(|one| self.events.push(&event(&one)))
    }
}

fn row(record: &Occupancy, listing: &Listing) -> impl serde::Serialize {
    let Occupancy { time, place: Place { cu, simd, slot }, me, pipe, cluster, .. } = *record;
    let (start, kernel) = (u8::from(record.start), listing.kernel_id(record.pc));
    let (has_workgroup, workgroup) = record.workgroup.map_or((0, 0), |number| (1, number));
    (time, cu, simd, slot, start, kernel, me, pipe, has_workgroup, workgroup, cluster)
}

fn dispatch(launch: &Dispatch, listing: &Listing, code: &Code) -> Value {
    let (entry, kernel) = (launch.entry, listing.kernel_id(launch.entry));
    let mut object = json!({
        "byte_offset": launch.offset,
        "dispatch_pkt_addr": launch.packet_address,
        "entry_point": {"address": entry.address, "code_object_id": entry.code_object.0},
        "flags": launch.flags(),
        "kernel_id": kernel,
        "kernel_name": listing.kernels[kernel].1,
        "kind": "dispatch",
        "me_id": launch.me,
        "pipe_id": launch.pipe,
        "sgprs": launch.sgprs,
        "thread_dim_x": launch.workgroup_size[0],
        "thread_dim_y": launch.workgroup_size[1],
        "thread_dim_z": launch.workgroup_size[2],
        "time": launch.time,
        "user_sgprs": launch.user_sgprs,
        "vgprs": launch.vgprs,
    });
    if let Some(bytes) = code.stated_lds_bytes(launch) {
        object["lds_size"] = bytes.into();
    }
    object
}

fn event(event: &Event) -> Value {
    let (r#type, payload) = event.type_and_payload();
    let mut object = json!({
        "byte_offset": event.offset,
        "flags": event.flags(),
        "kind": "event",
        "me_id": event.me,
        "payload": payload,
        "pipe_id": event.pipe,
        "time": event.time,
        "type": r#type,
    });
    if let EventKind::CodeObjectLoad { id, .. } | EventKind::CodeObjectUnload { id, .. } =
        event.kind
    {
        object["code_object_id"] = id.0.into();
    }
    object
}

pub(super) fn write(
    folder: &Folder<'_>,
    listing: &Listing,
    engines: &[Engine<'_>],
) -> Result<(), Error> {
    let names = listing.kernels.iter().enumerate().map(|(id, (_, name))| (id.to_string(), name));
    let activities = || engines.iter().map(|engine| (engine.number, &engine.activity));
    folder.stage("occupancy.json", |out| {
        out.write_all(b"{")?;
        json::by_engine(out, "", activities().map(|(engine, it)| (engine, &it.rows)), ",")?;
        write!(out, r#""dispatches":{},"events":"#, json!(BTreeMap::from_iter(names)))?;
        let has_events = activities().any(|(_, activity)| !activity.events.is_empty());
        out.write_all(if has_events { b"{" } else { b"null" })?;
        json::by_engine(out, "", activities().map(|(engine, it)| (engine, &it.events)), "}")?;
        write!(out, r#","occupancy_fields":{},"version":"{VERSION}"}}"#, json!(FIELDS))
    })
}
