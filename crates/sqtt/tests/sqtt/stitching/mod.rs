//! Giving each traced instruction its place in the program.

mod barrier_waits;
mod recovery;
mod strict;

use wavesight_sqtt::{Category, Generation, MisfitCause, Pc, Wave};
use wavesight_synth::{Listing, Trace};

use crate::support::{WAVE, decode_with, object};

const LOAD_ADDRESS: u64 = 0x10_0000;

/// A program, and the trace of a wave that starts at its first line.
struct Case {
    listing: Listing,
    trace: Trace,
}

/// What became of a wave. Lines count from 0.
struct Stitched {
    wave: Wave,
    /// The line of each entry, or `-`.
    lines: String,
    /// The entry that did not fit, the line expected there, and why.
    misfit: Option<(usize, Option<usize>, MisfitCause)>,
}

impl Case {
    /// Semicolons separate the lines of `source`.
    fn new(generation: Generation, source: &str) -> Self {
        Self::in_trace(Trace::new(generation), source)
    }

    fn in_trace(mut trace: Trace, source: &str) -> Self {
        let listing = Listing::parse(trace.generation(), &source.replace(';', "\n")).unwrap();
        trace.enable_userdata().load(object(1, LOAD_ADDRESS, 0x10_0000));
        trace.program(LOAD_ADDRESS + Listing::START).start(WAVE);
        Self { listing, trace }
    }

    /// The wave issues these, 8 cycles apart.
    fn issue(mut self, categories: &[Category]) -> Self {
        categories.iter().for_each(|&category| _ = self.trace.after(8).issue(WAVE, category));
        self
    }

    fn then(mut self, write: impl FnOnce(&mut Trace) -> &mut Trace) -> Self {
        write(self.trace.after(8));
        self
    }

    /// The trace says that the wave goes on at `line`.
    fn new_pc(mut self, line: usize) -> Self {
        self.trace.new_pc(WAVE, LOAD_ADDRESS + self.listing.rows()[line].address);
        self
    }

    /// The wave issues an indirect jump to `line`.
    fn jump_to(self, line: usize) -> Self {
        self.then(|trace| trace.indirect_jump(WAVE)).new_pc(line)
    }

    fn stitch_all(mut self) -> Vec<Stitched> {
        let row = |pc: Pc| {
            let rows = self.listing.rows().iter();
            rows.enumerate().find(|(_, row)| pc.code_object.0 == 1 && row.address == pc.address)
        };
        let decoded = decode_with(&self.trace.finish(), &mut |pc| Some(row(pc)?.1.line));
        let name = |pc: Pc| if pc.is_null() { "-".into() } else { row(pc).unwrap().0.to_string() };
        let stitched = |wave: Wave| Stitched {
            lines: wave.instructions.iter().map(|it| name(it.pc)).collect::<Vec<_>>().join(" "),
            misfit: wave.misfit.map(|it| (it.index, row(it.pc).map(|row| row.0), it.cause)),
            wave,
        };
        decoded.waves.into_iter().map(stitched).collect()
    }

    fn stitch(self) -> Stitched {
        self.stitch_all().remove(0)
    }

    /// The lines of a wave that must fit exactly.
    #[track_caller]
    fn exact_lines(self) -> String {
        let generation = self.trace.generation();
        let Stitched { lines, misfit, .. } = self.stitch();
        assert_eq!(misfit, None, "{generation}: {lines}");
        lines
    }
}
