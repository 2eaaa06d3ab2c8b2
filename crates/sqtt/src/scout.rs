//! Reads ahead for long waves that have gone quiet, such as one that waits at a barrier for most of
//! the trace. Until it is known what such a wave is doing, no later time can settle.
//!
//! A copy of the machine runs on, and delivers only the next pieces of those waves. The machine
//! itself later makes the same pieces, and leaves them out.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use crate::machine::{Machine, ResidentWave};
use crate::outlet::{Outlet, TracedWave};
use crate::output::{Output, Scratch};
use crate::pieces::OPEN_ENTRIES;
use crate::{Cycle, Error, PieceRules, Program, Record};

/// For each wave, by the byte at which it began: how many of its next deliveries have been made.
#[derive(Debug, Default)]
pub(crate) struct Scouted(BTreeMap<u64, usize>);

impl Scouted {
    pub fn has(&self, wave: &ResidentWave) -> bool {
        self.0.contains_key(&wave.offset)
    }

    /// Whether the delivery that is due for the wave from byte `offset` has been made.
    pub fn take(&mut self, offset: u64) -> bool {
        let Some(count) = self.0.remove(&offset) else { return false };
        self.0.extend((count > 1).then_some((offset, count - 1)));
        true
    }
}

/// The outlet of the copy.
struct Scout<'a> {
    outlet: &'a mut dyn Outlet,
    scouted: &'a mut Scouted,
    /// How many more entries each quiet wave has to give.
    wanted: BTreeMap<u64, usize>,
    /// Whether the caller's sink wants no more.
    is_stopped: bool,
}

/// Delivers the next pieces of each wave whose oldest entry has waited for twice as long as makes a
/// wave long.
pub(crate) fn read_ahead(machine: &Machine<'_>, rules: &PieceRules, out: &mut Output<'_>) {
    let is_quiet = |wave: &ResidentWave| {
        let since = wave.waits_since.map(|byte| byte.saturating_add(rules.long_bytes as u64));
        since.is_some_and(|byte| rules.is_long(byte, machine.offset()))
            && !out.scratch.scouted.has(wave)
    };
    let entries = rules.evidence_entries.saturating_add(OPEN_ENTRIES);
    let quiet = machine.residents().into_iter().filter(is_quiet);
    let wanted = BTreeMap::from_iter(quiet.map(|wave| (wave.offset, entries)));
    if wanted.is_empty() || out.stopped {
        return;
    }
    let mut scout =
        Scout { outlet: out.outlet, scouted: &mut out.scratch.scouted, wanted, is_stopped: false };
    let mut ahead = Output {
        outlet: &mut scout,
        scratch: &mut Scratch::default(),
        scope: out.scope.clone(),
        prompt: true,
        timelines: out.timelines,
        pieces: out.pieces,
        stopped: false,
    };
    let mut copy = machine.scout();
    let ending = copy.run(usize::MAX, &(Cycle::MIN..Cycle::MAX), &mut ahead);
    if ending != Err(Error::Stopped) {
        // The machine itself will meet any damage too, and report it.
        _ = copy.finish(ending, &mut ahead);
    }
    let end = copy.offset() as u64;
    out.stopped = scout.is_stopped;
    out.send(Record::Scouted(&(end..end)));
}

impl Scout<'_> {
    fn note(&mut self, flow: ControlFlow<()>) -> ControlFlow<()> {
        self.is_stopped = flow.is_break();
        if self.wanted.is_empty() { ControlFlow::Break(()) } else { flow }
    }
}

impl Outlet for Scout<'_> {
    fn program(&mut self) -> &mut dyn Program {
        self.outlet.program()
    }

    fn record(&mut self, record: Record<'_>) -> ControlFlow<()> {
        let Record::Progress(progress) = record else { return ControlFlow::Continue(()) };
        let flow = self.outlet.record(Record::Scouted(&progress.bytes));
        self.note(flow)
    }

    fn wave(&mut self, traced: &mut TracedWave) -> ControlFlow<()> {
        let offset = traced.wave.offset;
        let Some(wanted) = self.wanted.remove(&offset) else { return ControlFlow::Continue(()) };
        let left = wanted.saturating_sub(traced.wave.instructions.len());
        self.wanted.extend((traced.is_running && left > 0).then_some((offset, left)));
        *self.scouted.0.entry(offset).or_default() += 1;
        let flow = self.outlet.wave(traced);
        self.note(flow)
    }
}
