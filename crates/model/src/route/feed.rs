//! Cuts a wave into chunks, interprets those, and applies the scope to them.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wavesight_capture::Context;
use wavesight_sqtt::{Cycle, Instruction, Pc, Wave};

use super::Pass;
use crate::interpret::{Cursor, Interpreter, Iterations, LOOKAHEAD, Output};
use crate::{Chunk, DispatchFilter, Execution, LoopEvent, Needs, WaveStart};

/// The interpreters of one thread by entry point, with the buffers that they reuse.
#[derive(Default)]
pub(super) struct Feed {
    interpreters: FxHashMap<Pc, Interpreter>,
    /// Those of waves that have ended.
    spare: Vec<(Cursor, Iterations)>,
    output: Output,
    loop_events: Vec<LoopEvent>,
    clipped: Vec<Execution>,
}

/// What a pass takes of one wave, and how far it has come.
pub(super) struct Reading<'a> {
    filter: Option<&'a DispatchFilter<'a>>,
    in_scope: bool,
    /// Whether the scope takes all of it.
    is_whole: bool,
    is_wanted: bool,
    is_interpreted: bool,
    follows_loops: bool,
    wants_freed: bool,
    cursor: Cursor,
    iterations: Iterations,
    /// The last entries of its latest piece, which wait for those that follow them.
    carried: Vec<Instruction>,
}

impl Reading<'_> {
    /// The time up to which its executions have been handed on.
    pub fn read_until(&self) -> Cycle {
        if self.is_interpreted { self.cursor.free } else { Cycle::MAX }
    }

    fn window(&self) -> Range<Cycle> {
        self.filter.map_or(Cycle::MIN..Cycle::MAX, |filter| filter.window.clone())
    }

    /// Whether it is in an iteration that the scope takes.
    #[inline]
    fn is_inside(&self) -> bool {
        let wanted = self.filter.and_then(|filter| filter.iterations.as_ref());
        self.in_scope && wanted.is_none_or(|(id, numbers)| self.iterations.is_in(*id, numbers))
    }
}

impl Feed {
    pub fn begin<'a>(
        &mut self,
        start: &WaveStart,
        filter: Option<&'a DispatchFilter<'a>>,
        needs: Needs,
    ) -> Reading<'a> {
        let is_whole = start.in_scope && filter.is_none_or(DispatchFilter::takes_whole_waves);
        let is_wanted = start.in_scope || start.is_neighbour || needs.includes(Needs::EVERY_WAVE);
        let follows_loops = filter.filter(|it| {
            start.in_scope && (it.iterations.is_some() || needs.includes(Needs::LOOP_EVENTS))
        });
        let (mut cursor, mut iterations) = self.spare.pop().unwrap_or_default();
        cursor.reset(start.begin);
        follows_loops.inspect(|filter| iterations.reset(&filter.dispatch.program));
        Reading {
            filter,
            in_scope: start.in_scope,
            is_whole,
            is_wanted,
            is_interpreted: is_wanted && (!is_whole || needs.includes(Needs::EXECUTIONS)),
            follows_loops: follows_loops.is_some(),
            wants_freed: needs.includes(Needs::FREED),
            cursor,
            iterations,
            carried: Vec::new(),
        }
    }

    /// Gives `take` the chunks of the next `piece` of a wave.
    #[inline]
    pub fn piece(
        &mut self,
        wave: &mut Reading<'_>,
        (piece, is_last): (&Wave, bool),
        pass: &Pass<'_>,
        context: &Context<'_>,
        mut take: impl FnMut(&Chunk<'_>),
    ) {
        let mut entries = &piece.instructions[..];
        if !wave.is_interpreted {
            if wave.is_wanted {
                take(&Chunk::of_entries(entries, piece.earlier_instructions as u64));
            }
            return;
        }
        let new = || Interpreter::new(pass.tables.of_kernel(piece.entry));
        self.interpreters.entry(piece.entry).or_insert_with(new);
        // A `ui_output` folder tells the end from the first piece on.
        if is_last || piece.ended {
            wave.cursor.end_at(piece.begin, piece.end);
        }
        let mut joined = std::mem::take(&mut wave.carried);
        if !joined.is_empty() {
            let carried = joined.len();
            joined.extend(entries.iter().take(LOOKAHEAD + 1));
            entries = if entries.len() > LOOKAHEAD {
                let chunk = self.interpret(wave, piece.entry, (&joined, carried), context);
                take(&chunk);
                &entries[chunk.entries.len() - carried..]
            } else {
                &joined
            };
        }
        while entries.len() > if is_last { 0 } else { LOOKAHEAD } {
            let count = match entries.len() <= pass.chunk_entries + LOOKAHEAD {
                true if is_last => entries.len(),
                true => entries.len() - LOOKAHEAD,
                false => pass.chunk_entries,
            };
            let chunk = self.interpret(wave, piece.entry, (entries, count), context);
            take(&chunk);
            entries = &entries[chunk.entries.len()..];
        }
        wave.carried = entries.to_vec();
    }

    /// Makes a chunk of about the first `count` of `entries`, of a wave of `kernel`.
    fn interpret<'a>(
        &'a mut self,
        wave: &mut Reading<'_>,
        kernel: Pc,
        (entries, count): (&'a [Instruction], usize),
        context: &Context<'_>,
    ) -> Chunk<'a> {
        let Self { interpreters, output, loop_events, clipped, .. } = self;
        let interpreter = interpreters.get_mut(&kernel).expect("each piece adds its interpreter");
        output.freed = wave.wants_freed.then(|| output.freed.take().unwrap_or_default());
        let (first_entry, is_whole, window) = (wave.cursor.entry, wave.is_whole, wave.window());
        let taken = interpreter.interpret(&mut wave.cursor, (entries, count), output, context);
        let program = wave.filter.filter(|_| wave.follows_loops).map(|it| &it.dispatch.program);
        loop_events.clear();
        clipped.clear();
        if program.is_some() || !is_whole {
            for (position, execution) in output.executions.iter_mut().enumerate() {
                if let Some(program) = program {
                    let emit = |time, step| loop_events.push(LoopEvent { position, time, step });
                    let row = &interpreter.rows[execution.row.index()];
                    wave.iterations.step(execution, row, program, emit);
                }
                if !is_whole {
                    let part = execution.clipped(&window).filter(|_| wave.is_inside());
                    execution.is_hit = part.is_some_and(|part| part.is_hit);
                    clipped.extend(part);
                }
            }
        }
        Chunk {
            entries: &entries[..taken],
            first_entry,
            is_whole,
            all: &output.executions,
            in_scope: if is_whole { &output.executions } else { clipped },
            releases: &output.releases,
            freed: output.freed.as_deref().unwrap_or_default(),
            loop_events,
            rows: &interpreter.rows,
        }
    }

    /// Ends a wave after its last piece, and returns the part of its tail that lies in the scope.
    pub fn end(&mut self, wave: Reading<'_>) -> Range<Cycle> {
        let window = wave.window();
        let clip = |time: Cycle| time.clamp(window.start, window.end);
        let has_tail = wave.is_interpreted && wave.is_inside();
        let tail = if has_tail { clip(wave.cursor.free)..clip(wave.cursor.limit) } else { 0..0 };
        self.spare.push((wave.cursor, wave.iterations));
        tail
    }
}
