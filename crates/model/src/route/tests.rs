use std::collections::BTreeMap;
use std::path::Path;

use wavesight_capture::{Capture, Context, Options, Sources};
use wavesight_sqtt::{Cycle, Pc};

use super::*;
use crate::{Chunk, Execution, Needs, Reader, RunModel, Scope, WaveEnd, WaveStart};

/// All that the chunks of each wave say, in a form that has no index into a chunk.
#[derive(Default)]
struct Transcript(Vec<Vec<String>>);

impl Consumer for Transcript {
    /// Its lines, and the time up to which they account for its life.
    type Wave = (Vec<String>, Cycle);

    fn needs(&self) -> Needs {
        Needs::FREED | Needs::LOOP_EVENTS
    }

    fn begin(&mut self, start: &WaveStart, _: &Context<'_>) -> Option<Self::Wave> {
        Some((Vec::new(), start.begin))
    }

    fn chunk(&mut self, (lines, time): &mut Self::Wave, chunk: &Chunk<'_>) {
        let mut entry = chunk.first_entry;
        for (execution, entries, events) in chunk.steps() {
            let Execution { free, attempt, issue, end, .. } = *execution;
            assert!(free == *time && [free, attempt, issue, end].is_sorted(), "{execution:?}");
            *time = end;
            let pc: Pc = chunk.rows[execution.row.index()].pc;
            let release = execution.release(chunk.releases);
            let events = Vec::from_iter(events.iter().map(|event| (event.time, event.step)));
            let freed = Vec::from_iter(chunk.freed.iter().filter(|one| one.wait == entry));
            let execution = Execution { release: 0, ..*execution };
            lines.push(format!("{pc:?} {execution:?} {release:?} {events:?} {freed:?}"));
            entry += entries.len() as u64;
        }
    }

    fn end(&mut self, (lines, time): Self::Wave, end: &WaveEnd<'_>, _: &Context<'_>) {
        assert_eq!(end.tail, time..end.info.end);
        self.0.push(lines);
    }

    fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}

fn assert_chunks_change_nothing(path: &Path) {
    let capture = Capture::open(&[path.into()], &Options::default()).unwrap();
    let (run, scope) = (&capture.runs()[0], Scope::default());
    let first = Pass::first(run, &scope.dispatches);
    let read = first.in_order(Reader::default);
    let model =
        RunModel::new(run, &first, read.0, read.1, BTreeMap::new(), &mut Sources::default());
    let filter = model.filter(&scope).unwrap();
    let transcript = |chunk_entries| {
        Pass { chunk_entries, ..Pass::second(run, &filter) }.in_order(Transcript::default).0.0
    };
    let expected = transcript(CHUNK_ENTRIES);
    assert!(expected.iter().flatten().any(|line| line.contains("Freed")));
    for size in [1, 2, 7] {
        assert!(transcript(size) == expected, "chunks of {size} in {}", path.display());
    }
}

#[test]
fn executions_tile_a_wave_whatever_the_size_of_its_chunks() {
    assert_chunks_change_nothing(&wavesight_synth::example::directory());
}

#[test]
#[ignore = "needs ../shared"]
fn so_do_those_of_real_waves() {
    let captures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/captures");
    for name in
        ["gfx942-loads-01", "gfx1100-custom_lds_sync-9ec021", "gfx1200-r_2_8_16_4_4_16_4-5bc7f1"]
    {
        assert_chunks_change_nothing(&captures.join(name));
    }
}
