//! Cuts a wave into chunks, interprets those, and applies the scope to them.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wavesight_capture::Context;
use wavesight_sqtt::{Cycle, Pc, Wave};

use super::Pass;
use crate::interpret::{Cursor, Interpreter, Iterations, LOOKAHEAD, Output};
use crate::{Chunk, DispatchFilter, Execution, LoopEvent, Needs, WaveStart, cycles_between};

/// The interpreters of one thread by entry point, with the buffers that they reuse.
#[derive(Default)]
pub(super) struct Feed {
    interpreters: FxHashMap<Pc, Interpreter>,
    cursor: Cursor,
    iterations: Iterations,
    output: Output,
    loop_events: Vec<LoopEvent>,
    clipped: Vec<Execution>,
}

impl Feed {
    /// Gives `take` the chunks of `wave`, and returns the part of its tail that lies in the scope.
    #[inline]
    pub fn wave(
        &mut self,
        wave: &Wave,
        (start, filter, needs): (&WaveStart, Option<&DispatchFilter<'_>>, Needs),
        pass: &Pass<'_>,
        context: &Context<'_>,
        mut take: impl FnMut(&Chunk<'_>),
    ) -> Range<Cycle> {
        let is_whole = start.in_scope && filter.is_none_or(DispatchFilter::takes_whole_waves);
        let is_wanted = start.in_scope || start.is_neighbour || needs.includes(Needs::EVERY_WAVE);
        let mut entries = &wave.instructions[..];
        let blank = Chunk {
            entries,
            first_entry: 0,
            is_whole,
            all: &[],
            in_scope: &[],
            releases: &[],
            freed: &[],
            loop_events: &[],
            rows: &[],
        };
        if !is_wanted || (is_whole && !needs.includes(Needs::EXECUTIONS)) {
            if is_wanted {
                take(&blank);
            }
            return 0..0;
        }

        let Self { interpreters, cursor, iterations, output, loop_events, clipped } = self;
        let interpreter = interpreters
            .entry(wave.entry)
            .or_insert_with(|| Interpreter::new(pass.tables.of_kernel(wave.entry)));
        let follows_loops = filter.filter(|it| {
            start.in_scope && (it.iterations.is_some() || needs.includes(Needs::LOOP_EVENTS))
        });
        let (window, wanted) = filter.map_or((Cycle::MIN..Cycle::MAX, None), |it| {
            (it.window.clone(), it.iterations.as_ref())
        });
        let is_inside = |iterations: &Iterations| {
            start.in_scope && wanted.is_none_or(|(id, numbers)| iterations.is_in(*id, numbers))
        };
        cursor.reset(wave.begin, wave.end);
        follows_loops.inspect(|filter| iterations.reset(&filter.dispatch.program));
        output.freed =
            needs.includes(Needs::FREED).then(|| output.freed.take().unwrap_or_default());
        while !entries.is_empty() {
            let count = if entries.len() <= pass.chunk_entries + LOOKAHEAD {
                entries.len()
            } else {
                pass.chunk_entries
            };
            let first_entry = cursor.entry;
            let taken = interpreter.interpret(cursor, (entries, count), output, context);
            loop_events.clear();
            clipped.clear();
            if follows_loops.is_some() || !is_whole {
                for (position, execution) in output.executions.iter_mut().enumerate() {
                    if let Some(filter) = follows_loops {
                        let emit =
                            |time, step| loop_events.push(LoopEvent { position, time, step });
                        iterations.step(
                            execution,
                            &interpreter.rows[execution.row.index()],
                            &filter.dispatch.program,
                            emit,
                        );
                    }
                    if !is_whole {
                        let part = execution.clipped(&window).filter(|_| is_inside(iterations));
                        execution.is_hit = part.is_some_and(|part| part.is_hit);
                        clipped.extend(part);
                    }
                }
            }
            take(&Chunk {
                entries: &entries[..taken],
                first_entry,
                all: &output.executions,
                in_scope: if is_whole { &output.executions } else { clipped },
                releases: &output.releases,
                freed: output.freed.as_deref().unwrap_or_default(),
                loop_events,
                rows: &interpreter.rows,
                ..blank
            });
            entries = &entries[taken..];
        }
        let end = wave.begin.saturating_add_unsigned(cycles_between(wave.begin, wave.end));
        let clip = |time: Cycle| time.clamp(window.start, window.end);
        if is_inside(iterations) { clip(cursor.free)..clip(end) } else { 0..0 }
    }
}
