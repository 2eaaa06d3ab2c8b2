//! A row group of the table of instructions.

use std::fs::File;

use parquet::errors::Result as Written;
use parquet::file::writer::SerializedRowGroupWriter;
use parquet::schema::types::SchemaDescriptor;
use wavesight_sqtt::Category;

use super::column::{Column, Room};
use crate::tables::schema::Instructions;

/// The most rows in a page. Their columns still fit the processor's caches.
pub const PAGE_ROWS: usize = 1 << 14;

pub struct InstructionGroup {
    capture: String,
    columns: Vec<Column>,
    room: Room,
}

impl InstructionGroup {
    pub fn new(schema: &SchemaDescriptor, capture: &str) -> Self {
        let columns = schema.columns().iter().cloned().map(Column::new).collect();
        Self { capture: capture.into(), columns, room: Room::new() }
    }

    /// Adds a page to each column.
    pub fn add(&mut self, run_id: i64, rows: &Instructions) -> Written<()> {
        let (room, mut columns) = (&mut self.room, self.columns.iter_mut());
        let mut next = || columns.next().expect("the schema has each of these columns");
        next().add_constant(0, rows.step.len(), room)?;
        next().add_constant(run_id, rows.step.len(), room)?;
        next().add_indexes(&rows.dispatch_id, room)?;
        next().add_differences(&rows.wave, room)?;
        next().add_differences(&rows.step, room)?;
        next().add_indexes(&rows.code_object, room)?;
        next().add_indexes(&rows.address, room)?;
        next().add_indexes(&rows.category, room)?;
        next().add_differences(&rows.begin_cycle, room)?;
        next().add_indexes(&rows.latency_cycles, room)?;
        next().add_indexes(&rows.stall_cycles, room)?;
        next().add_indexes(&rows.idle_cycles, room)?;
        next().add_indexes(&rows.owned_cycles, room)?;
        next().add_indexes(&rows.loop_header, room)?;
        next().add_differences(&rows.iteration, room)
    }

    /// Whether another page could overflow a dictionary.
    pub fn is_full(&self) -> bool {
        self.columns.iter().any(|column| column.dictionary_room() < PAGE_ROWS)
    }

    pub fn append_to(mut self, group: &mut SerializedRowGroupWriter<'_, File>) -> Written<()> {
        // The two columns of strings are the first, and that of the categories.
        self.columns.into_iter().enumerate().try_for_each(|(index, column)| {
            let text = |number| match index {
                0 => self.capture.as_str(),
                _ => Category::from_number(number as u8).map_or("", Category::name),
            };
            column.append_to(group, text, &mut self.room)
        })
    }
}
