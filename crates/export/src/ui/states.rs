//! `wstates<n>.json`: how many waves of all engines are in each state, over time.
//!
//! There are about as many changes as instructions, so they are sorted on disk.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::Range;

use wavesight_capture::ui_format::StateRow;
use wavesight_sqtt::Cycle;

use super::engine::Engine;
use super::json::{Deferred, List};
use crate::Error;
use crate::outputs::Folder;
use crate::spill::Spill;

const STATES: usize = 5;
/// How many changes of one state an engine sorts in memory.
const BATCH: usize = 1 << 17;
/// The buffers of a merge share this, down to the least that is worth a read.
const MERGE_BYTES: usize = 8 << 20;
const LEAST_BUFFER_BYTES: usize = 512;

/// At this time, so many more waves are in the state.
type Change = (Cycle, i32);

/// The changes of one engine, by state.
#[derive(Default)]
pub(super) struct Changes([Batches; STATES]);

#[derive(Default)]
struct Batches {
    unsorted: Vec<Change>,
    stored: Vec<Stored>,
}

/// The time of a batch's first change, and where the batch lies.
type Stored = (Cycle, Range<u64>);

impl Changes {
    pub fn add(
        &mut self,
        begin: Cycle,
        timeline: impl Iterator<Item = StateRow>,
        spill: &Spill<'_>,
    ) -> io::Result<()> {
        let mut time = begin;
        for span in timeline {
            let (batches, begin) = (&mut self.0[usize::from(span.state)], time);
            time = time.saturating_add(span.duration.into());
            batches.unsorted.extend([(begin, 1), (time, -1)]);
            if batches.unsorted.len() >= BATCH {
                batches.store(spill)?;
            }
        }
        Ok(())
    }

    pub fn close(&mut self, spill: &Spill<'_>) -> io::Result<()> {
        for batches in self.0.iter_mut().filter(|batches| !batches.unsorted.is_empty()) {
            batches.store(spill)?;
            batches.unsorted.shrink_to_fit();
        }
        Ok(())
    }
}

impl Batches {
    fn store(&mut self, spill: &Spill<'_>) -> io::Result<()> {
        // The stable sort only has to merge the waves, each of which is in order.
        self.unsorted.sort_by_key(|&(time, _)| time);
        let mut bytes = Vec::new();
        for at_once in self.unsorted.chunk_by(|one, other| one.0 == other.0) {
            bytes.extend(at_once[0].0.to_le_bytes());
            bytes.extend(at_once.iter().map(|change| change.1).sum::<i32>().to_le_bytes());
        }
        self.stored.push((self.unsorted[0].0, spill.store(&bytes)?));
        self.unsorted.clear();
        Ok(())
    }
}

fn read_change(batch: &mut BufReader<impl Read>) -> io::Result<Option<Change>> {
    if batch.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let (mut time, mut more) = ([0; 8], [0; 4]);
    batch.read_exact(&mut time)?;
    batch.read_exact(&mut more)?;
    Ok(Some((Cycle::from_le_bytes(time), i32::from_le_bytes(more))))
}

pub(super) fn write(
    folder: &Folder<'_>,
    spill: &Spill<'_>,
    engines: &[Engine<'_>],
) -> Result<(), Error> {
    for state in 0..STATES {
        let stored = engines.iter().flat_map(|engine| engine.changes.0[state].stored.clone());
        let (stored, name) = (Vec::from_iter(stored), format!("wstates{state}.json"));
        if !stored.is_empty() {
            folder.stage(&name, |out| merge(out, &name, spill, stored))?;
        }
    }
    Ok(())
}

fn merge(
    out: &mut dyn Write,
    name: &str,
    spill: &Spill<'_>,
    mut stored: Vec<Stored>,
) -> io::Result<()> {
    let buffer = (MERGE_BYTES / stored.len()).clamp(LEAST_BUFFER_BYTES, 1 << 16);
    stored.sort_by_key(|&(first, _)| first);
    // A batch has a buffer only while the merge is within its time.
    let (mut unread, mut batches) = (stored.into_iter().peekable(), Vec::new());
    let (mut next, mut spent) = (BinaryHeap::<Reverse<(Change, usize)>>::new(), Vec::new());

    write!(out, r#"{{"name":"{name}","state":"#)?;
    let (mut counts, mut times) = (List::default(), Deferred::new(spill.stream()));
    let mut waves = 0_i64;
    loop {
        let firsts =
            [next.peek().map(|Reverse(((time, _), _))| *time), unread.peek().map(|it| it.0)];
        let Some(time) = firsts.into_iter().flatten().min() else { break };
        while let Some((_, at)) = unread.next_if(|&(first, _)| first == time) {
            let batch = BufReader::with_capacity(buffer, spill.reader(at));
            let index = spent.pop().unwrap_or(batches.len());
            if index < batches.len() {
                batches[index] = batch
            } else {
                batches.push(batch)
            }
            next.push(Reverse(((time, 0), index)));
        }
        while let Some(mut first) = next.peek_mut().filter(|first| first.0.0.0 == time) {
            let Reverse(((_, more), index)) = *first;
            waves += i64::from(more);
            match read_change(&mut batches[index])? {
                Some(change) => *first = Reverse((change, index)),
                None => spent.push(PeekMut::pop(first).0.1),
            }
        }
        counts.value(out, &waves)?;
        times.push(&time)?;
    }
    counts.close(out)?;
    out.write_all(br#","time":"#)?;
    times.write(out)?;
    out.write_all(b"}")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use wavesight_sqtt::State;

    use super::*;

    #[test]
    fn batches_merge_into_one_count_for_each_time() {
        let root = tempfile::tempdir().unwrap();
        let outputs = crate::Outputs::new(root.path(), false);
        let (spill, mut changes) = (Spill::new(&outputs), Changes::default());
        let mut steps = BTreeMap::<Cycle, i64>::new();
        // Each span of the first wave ends where the next begins, and the count stays the same.
        for (begin, busy, idle) in [(500, 4, 0), (0, 3, 2), (7, 1, 6)] {
            let span = |state: State, duration| (state as u8, duration);
            let timeline = [span(State::Exec, busy), span(State::Idle, idle)].repeat(BATCH / 3);
            let timeline =
                timeline.into_iter().map(|(state, duration)| StateRow { state, duration });
            changes.add(begin, timeline, &spill).unwrap();
            for time in (begin..).step_by((busy + idle) as usize).take(BATCH / 3) {
                *steps.entry(time).or_default() += 1;
                *steps.entry(time + Cycle::from(busy)).or_default() -= 1;
            }
        }
        changes.close(&spill).unwrap();
        let (stored, mut file) = (changes.0[State::Exec as usize].stored.clone(), Vec::new());
        assert!(stored.len() > 1);
        merge(&mut file, "name", &spill, stored).unwrap();

        let counts = Vec::from_iter(steps.values().scan(0, |count, step| {
            *count += step;
            Some(*count)
        }));
        let times = Vec::from_iter(steps.keys());
        let expected = serde_json::json!({"name": "name", "state": counts, "time": times});
        assert!(file == expected.to_string().as_bytes());
    }
}
