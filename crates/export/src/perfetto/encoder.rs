//! Writes one shader engine as packets.

use std::io::{self, Write};

use wavesight_capture::{Code, Context, SourceFrame};
use wavesight_model::PcTable;
use wavesight_sqtt::{Category, Cycle, Pc};

use super::canvas::{ExecutionSlice, Label, Track};
use super::proto::{self, Annotation, Event, Value};
use super::sequence::{Sequence, Table};
use super::tracks::{ROOT, Tracks};
use crate::spill::Stream;

pub(super) struct Encoder<'a> {
    code: &'a Code,
    sequence: Sequence<'a>,
    tracks: Tracks<'a>,
    /// The event of each instruction that was drawn, as far as its executions agree.
    instructions: PcTable<Vec<(Category, Event)>>,
}

impl<'a> Encoder<'a> {
    pub fn new(
        context: &Context<'_>,
        code: &'a Code,
        counters: &'a [String],
        stream: Stream<'a>,
    ) -> Self {
        Self {
            code,
            sequence: Sequence::new(ROOT + 1 + context.trace as u32, stream),
            tracks: Tracks::new(context, counters),
            instructions: PcTable::default(),
        }
    }

    pub fn copy_to(self, out: &mut dyn Write) -> io::Result<()> {
        self.sequence.copy_to(out)
    }

    fn send(&mut self, track: Track, time: Cycle, kind: i32, event: Event) -> Event {
        let track = self.tracks.id(track, &mut self.sequence);
        self.sequence.event(time, Event { track, kind, ..event })
    }

    fn describe(&mut self, label: &Label<'_>) -> Event {
        let mut event = Builder { sequence: &mut self.sequence, event: Event::default() };
        match label {
            Label::Wave { dispatch, number, status } => {
                let name = number.map_or("wave".into(), |number| format!("wave {number}"));
                event.name("wave", name).text("kernel", &dispatch.kernel);
                event.text("dispatch", &dispatch.number).text("status", &status.to_string());
            }
            Label::Iteration { of, number } => {
                let header = of.header.place.address;
                event.name("loop", format!("iteration {number} of loop {header:#x}"));
                event.value("header", Value::Address(header)).source(&of.statement.source);
                event.value("iteration", Value::Number(*number));
            }
            Label::Marker { name, source } => {
                event.shared_name("marker", name).text("source", source.as_deref().unwrap_or(""));
            }
            &Label::Value { value, wave_begin, wave_number } => {
                event.name("shader_data", format!("{value:#x}"));
                event.value("value", Value::Number(value.into()));
                if let Some(begin) = wave_begin {
                    event.value("wave_begin", Value::Number(begin.max(0) as u64));
                }
                if let Some(number) = wave_number {
                    event.value("wave", Value::Number(number));
                }
            }
            Label::Launch(launch) => {
                let [x, y, z] = launch.workgroup_size;
                event.shared_name("launch", &self.code.kernel_name(launch.entry));
                event.text("workgroup_size", &format!("{x} × {y} × {z}"));
                if let Some(bytes) = self.code.launched_lds_bytes(launch) {
                    event.value("lds_bytes", Value::Number(bytes.into()));
                }
            }
            Label::PacketLoss => drop(event.shared_name("loss", "packet loss")),
        }
        event.event
    }

    /// The last annotation is the stall.
    #[cold]
    fn describe_instruction(&mut self, slice: &ExecutionSlice<'_>) -> Event {
        let mut event = Builder { sequence: &mut self.sequence, event: Event::default() };
        let category = slice.category.name();
        match slice.instruction {
            Some(instruction) => {
                event.shared_name(category, &instruction.text).source(&instruction.source);
                event.value("code_object", Value::Number(instruction.place.code_object));
                event.value("pc", Value::Address(instruction.place.address));
            }
            None => drop(event.shared_name(category, &format!("({category})"))),
        }
        event.value("stall_cycles", Value::Number(0));
        event.event
    }

    pub fn begin(&mut self, track: Track, time: Cycle, label: &Label<'_>) {
        let event = self.describe(label);
        self.send(track, time, proto::SLICE_BEGIN, event);
    }

    pub fn end(&mut self, track: Track, time: Cycle) {
        self.send(track, time, proto::SLICE_END, Event::default());
    }

    pub fn instant(&mut self, track: Track, time: Cycle, label: &Label<'_>) {
        let event = self.describe(label);
        self.send(track, time, proto::INSTANT, event);
    }

    pub fn execution(&mut self, track: Track, slice: &ExecutionSlice<'_>) {
        let pc = slice.instruction.map_or(Pc::NULL, |it| it.pc);
        let category = slice.category;
        let known = self.instructions.at(pc);
        let mut event = match known.iter().position(|(of, _)| *of == category) {
            Some(index) => known.swap_remove(index).1,
            None => self.describe_instruction(slice),
        };
        if let Some(stall) = event.annotations.last_mut() {
            stall.value = Some(Value::Number(slice.stall_cycles));
        }
        slice.flows_out.clone_into(&mut event.flows_out);
        slice.flows_in.clone_into(&mut event.flows_in);
        let event = self.send(track, slice.cycles.start, proto::SLICE_BEGIN, event);
        self.instructions.at(pc).push((category, event));
        self.end(track, slice.cycles.end);
    }

    pub fn value(&mut self, track: Track, time: Cycle, value: i64) {
        let event = Event { counter_value: Some(value), ..Event::default() };
        self.send(track, time, proto::COUNTER, event);
    }
}

struct Builder<'s, 'a> {
    sequence: &'s mut Sequence<'a>,
    event: Event,
}

impl Builder<'_, '_> {
    /// A name that few events have, and that is so not worth remembering.
    fn name(&mut self, category: &str, name: String) -> &mut Self {
        self.event.category = self.sequence.intern(Table::Categories, category);
        self.event.name = name;
        self
    }

    fn shared_name(&mut self, category: &str, name: &str) -> &mut Self {
        self.event.interned_name = self.sequence.intern(Table::EventNames, name);
        self.name(category, String::new())
    }

    fn value(&mut self, name: &str, value: Value) -> &mut Self {
        let interned_name = self.sequence.intern(Table::AnnotationNames, name);
        self.event.annotations.push(Annotation { interned_name, value: Some(value) });
        self
    }

    fn text(&mut self, name: &str, text: &str) -> &mut Self {
        if text.is_empty() {
            return self;
        }
        let id = self.sequence.intern(Table::Texts, text);
        self.value(name, Value::InternedText(id))
    }

    fn source(&mut self, frames: &[SourceFrame]) -> &mut Self {
        let frames = frames.iter().map(|frame| format!("{}:{}", frame.file, frame.line));
        self.text("source", &Vec::from_iter(frames).join(" -> "))
    }
}
