//! `occupancy.json`: the starts and ends of waves, the launches and the events.

use std::collections::BTreeMap;
use std::io;

use serde_json::{Value, json};
use wavesight_capture::Code;
use wavesight_capture::ui_format::{
    self as format, DispatchEvent, EVENTS_KEY, EntryPoint, KERNEL_NAMES_KEY, OCCUPANCY_FILE,
    OccupancyRow, QueueEvent, Time, VERSION,
};
use wavesight_sqtt::{Dispatch, Event, EventKind, Record};

use super::engine::Engine;
use super::json::{self, Deferred};
use super::listing::Listing;
use crate::Error;
use crate::outputs::Folder;
use crate::spill::Spill;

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
                let mut rows = batch
                    .iter()
                    .map(|one| OccupancyRow::new(one, listing.kernel_id(one.pc) as i64));
                return rows.try_for_each(|row| self.rows.push(&row));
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

fn dispatch(launch: &Dispatch, listing: &Listing, code: &Code) -> Value {
    let (entry, kernel) = (launch.entry, listing.kernel_id(launch.entry));
    let [thread_dim_x, thread_dim_y, thread_dim_z] = launch.workgroup_size;
    json!(format::Event::Dispatch(DispatchEvent {
        byte_offset: launch.offset,
        dispatch_pkt_addr: launch.packet_address,
        entry_point: Some(EntryPoint {
            address: entry.address,
            code_object_id: entry.code_object.0
        }),
        flags: launch.flags(),
        kernel_id: kernel as u64,
        kernel_name: listing.kernels[kernel].1.clone(),
        lds_size: code.stated_lds_bytes(launch),
        me_id: launch.me,
        pipe_id: launch.pipe,
        sgprs: launch.sgprs,
        thread_dim_x,
        thread_dim_y,
        thread_dim_z,
        time: Time(launch.time),
        user_sgprs: launch.user_sgprs,
        vgprs: launch.vgprs,
    }))
}

fn event(event: &Event) -> Value {
    let (r#type, payload) = event.type_and_payload();
    let code_object_id = match event.kind {
        EventKind::CodeObjectLoad { id, .. } | EventKind::CodeObjectUnload { id, .. } => Some(id.0),
        _ => None,
    };
    json!(format::Event::Event(QueueEvent {
        byte_offset: event.offset,
        code_object_id,
        flags: event.flags(),
        me_id: event.me,
        payload,
        pipe_id: event.pipe,
        time: Time(event.time),
        r#type: r#type.into(),
    }))
}

pub(super) fn write(
    folder: &Folder<'_>,
    listing: &Listing,
    engines: &[Engine<'_>],
) -> Result<(), Error> {
    let names = listing.kernels.iter().enumerate().map(|(id, (_, name))| (id.to_string(), name));
    let activities = || engines.iter().map(|engine| (engine.number, &engine.activity));
    folder.stage(OCCUPANCY_FILE, |out| {
        out.write_all(b"{")?;
        json::by_engine(out, "", activities().map(|(engine, it)| (engine, &it.rows)), ",")?;
        let names = json!(BTreeMap::from_iter(names));
        write!(out, r#""{KERNEL_NAMES_KEY}":{names},"{EVENTS_KEY}":"#)?;
        let has_events = activities().any(|(_, activity)| !activity.events.is_empty());
        out.write_all(if has_events { b"{" } else { b"null" })?;
        json::by_engine(out, "", activities().map(|(engine, it)| (engine, &it.events)), "}")?;
        write!(
            out,
            r#","occupancy_fields":{},"version":"{VERSION}"}}"#,
            json!(OccupancyRow::COLUMNS)
        )
    })
}
