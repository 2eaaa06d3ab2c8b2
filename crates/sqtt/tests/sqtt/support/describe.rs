//! Records and tokens as short text. Fields that are 0 or false are left out.

use wavesight_sqtt::{EventKind, Instruction, Occupancy, Pc, Place, Record, Token, Wave};

/// Each entry as (time, category, stall, duration).
pub fn entries(wave: &Wave) -> String {
    let entry = |it: &Instruction| {
        format!("({} {} {} {})", it.time, it.category.name(), it.stall(), it.duration)
    };
    join(wave.instructions.iter().map(entry), " ")
}

pub fn timeline(wave: &Wave) -> String {
    join(wave.timeline.iter().map(|span| format!("{:?} {}", span.state, span.duration)), ", ")
}

/// A token's name and time, and its fields that are not 0.
pub fn token(it: &Token) -> String {
    let fields = it.fields().filter(|field| field.1 != 0);
    let fields = fields.map(|(name, value)| match value {
        ..1000 => format!(" {name}={value}"),
        _ => format!(" {name}={value:#x}"),
    });
    format!("{} at {}{}", it.name, it.time, join(fields, ""))
}

pub(super) fn record(record: Record<'_>, lines: &mut Vec<String>) {
    match record {
        Record::Wave(it) => lines.push(wave(it)),
        Record::Occupancy(batch) => lines.extend(batch.iter().map(occupancy)),
        Record::Counters(batch) => lines.extend(
            batch
                .iter()
                .map(|it| format!("counters {}/{} at {} {:?}", it.cu, it.bank, it.time, it.values)),
        ),
        Record::ShaderData(batch) => lines.extend(batch.iter().map(|it| {
            let flags = flags(&[("immediate", it.immediate), ("privileged", it.privileged)]);
            format!("data {} at {} {:#x}{flags}", place(it.place), it.time, it.value)
        })),
        Record::Realtime(batch) => lines.extend(
            batch.iter().map(|it| format!("realtime {} at {}", it.realtime_clock, it.shader_clock)),
        ),
        Record::OtherSimd(batch) => lines.extend(batch.iter().map(|it| {
            format!("other {} of {} at {} for {}", it.category.name(), it.cu, it.time, it.cycles)
        })),
        Record::Event(it) => {
            let kind = match it.kind {
                EventKind::CodeObjectLoad { id, address, size, .. } => {
                    format!("Load {id} to {address:#x} size {size:#x}")
                }
                EventKind::CodeObjectUnload { id, .. } => format!("Unload {id}"),
                kind => format!("{kind:?}"),
            };
            let queue = numbers(&[("me", it.me), ("pipe", it.pipe)]);
            let flags = flags(&[("per-pipe", it.per_pipe), ("bottom", it.bottom_of_pipe)]);
            lines.push(format!("{kind} at {}{queue}{flags}", it.time));
        }
        Record::Dispatch(it) => {
            let queue = numbers(&[("me", it.me), ("pipe", it.pipe)]);
            lines.push(format!("dispatch at {}{queue}{}", it.time, location(it.entry)));
        }
        Record::RealtimeFrequency(hz) => lines.push(format!("{hz} Hz")),
        other => lines.push(format!("{other:?}")),
    }
}

fn wave(it: &Wave) -> String {
    let numbers = numbers(&[
        ("me", it.me),
        ("pipe", it.pipe),
        ("workgroup", it.workgroup),
        ("threads", it.threads),
        ("cluster", it.cluster),
        ("contexts", it.contexts),
    ]);
    let flags = flags(&[("incomplete", !it.ended)]);
    let anchors = it.anchors.iter().map(|anchor| format!("anchor {} {}", anchor.index, anchor.pc));
    let head = format!("wave {} from {} to {}{numbers}{flags}", place(it.place), it.begin, it.end);
    [head, entries(it), timeline(it), join(anchors, " ")].join("\n  ")
}

fn occupancy(it: &Occupancy) -> String {
    let verb = if it.start { "start" } else { "end" };
    let workgroup = it.workgroup.unwrap_or(0);
    let numbers =
        [("me", it.me), ("pipe", it.pipe), ("workgroup", workgroup), ("cluster", it.cluster)];
    format!(
        "{verb} {} at {}{}{}",
        place(it.place),
        it.time,
        self::numbers(&numbers),
        location(it.pc)
    )
}

fn place(Place { cu, simd, slot }: Place) -> String {
    format!("{cu}/{simd}/{slot}")
}

fn location(pc: Pc) -> String {
    if pc.is_null() { String::new() } else { format!(" pc {pc}") }
}

fn numbers(all: &[(&str, u8)]) -> String {
    join(all.iter().filter(|it| it.1 != 0).map(|(name, value)| format!(" {name} {value}")), "")
}

fn flags(all: &[(&str, bool)]) -> String {
    join(all.iter().filter(|it| it.1).map(|(name, _)| format!(" {name}")), "")
}

fn join(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.collect::<Vec<_>>().join(separator)
}
