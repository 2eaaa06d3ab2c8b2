//! What the diagnostics are drawn from. It costs nothing per instruction of a sound wave.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use wavesight_capture::{Context, DispatchKey, Fold, Position};
use wavesight_sqtt::{
    Category, CodeObjectId, Cycle, Event, EventKind, Misfit, MisfitCause, Occupancy, Pc, Record,
    Wave,
};

use super::WaveId;
use super::diagnostic::Affected;
use crate::status::unplaced_instructions;
use crate::{Status, WaveCounts};

/// Gathers what is needed to [`judge`](Self::judge) a run.
#[derive(Default)]
pub struct Evidence {
    traces: BTreeMap<usize, TraceEvidence>,
    /// Where waves start, on any compute unit.
    pub(super) entries: BTreeSet<Pc>,
    /// Where traced waves jump to, unless an id shows that they stay in their code object.
    pub(super) targets: BTreeSet<Pc>,
    /// By where they start, the waves that have instructions and lost none.
    pub(super) kernels: BTreeMap<Pc, KernelEvidence>,
    /// Whether a traced wave was running before its trace began.
    pub(super) has_already_running_waves: bool,
}

#[derive(Default)]
pub(super) struct TraceEvidence {
    pub waves: WaveCounts,
    pub instructions: u64,
    pub unplaced_instructions: u64,
    /// By compute unit and SIMD.
    pub simds: BTreeMap<(u8, u8), Simd>,
    pub cut: Affected,
    pub lossy: Affected,
    pub lost_data: bool,
    pub losses: u64,
    pub first_loss: Option<(Cycle, u64)>,
    /// The first wave that stops fitting code which it had already run through.
    pub first_lapse: Option<FirstMismatch>,
    pub has_counters: bool,
    launches: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Simd {
    pub started: u64,
    /// One bit for each slot whose wave has not ended.
    pub running: u32,
}

#[derive(Default)]
pub(super) struct KernelEvidence {
    pub fitting: u64,
    pub misfitting: u64,
    pub first_misfit: Option<FirstMismatch>,
}

/// A wave that does not fit the program.
#[derive(Clone, Copy)]
pub(super) struct FirstMismatch {
    pub trace: usize,
    pub wave: WaveId,
    pub misfit: Misfit,
    pub category: Option<Category>,
    /// The wave had run that instruction before, so the trace is at fault and not the code.
    pub lapse: bool,
}

impl FirstMismatch {
    fn of(wave: &Wave, trace: usize) -> Option<Self> {
        // The end of the trace explains an unfinished instruction.
        let misfit =
            wave.misfit.filter(|one| wave.ended || one.cause != MisfitCause::Unfinished)?;
        let mut before = wave.instructions.iter().take(misfit.index);
        Some(Self {
            trace,
            wave: WaveId::of(wave),
            misfit,
            category: wave.instructions.get(misfit.index).map(|one| one.category),
            lapse: misfit.cause == MisfitCause::WrongKind && before.any(|one| one.pc == misfit.pc),
        })
    }
}

fn earlier(one: Option<FirstMismatch>, other: Option<FirstMismatch>) -> Option<FirstMismatch> {
    one.into_iter().chain(other).min_by_key(|one| (one.trace, one.misfit.offset, one.wave))
}

impl Evidence {
    /// Whether the run holds more than one dispatch.
    pub fn has_several_dispatches(&self) -> bool {
        self.launches() > 1 || self.entries.iter().filter(|entry| !entry.is_null()).count() > 1
    }

    /// Whether `key` needs a number of its own, since the run holds another dispatch.
    pub fn has_dispatch_besides(&self, key: DispatchKey) -> bool {
        let has_kernel = self.entries.iter().any(|entry| !entry.is_null());
        // Kernels whose launches the trace does not show cannot be numbered among themselves.
        let can_be_numbered = key.position != Position::Unknown || key.was_already_running();
        (self.has_several_dispatches() && can_be_numbered)
            || (self.has_already_running_waves && has_kernel)
    }

    pub(super) fn launches(&self) -> u32 {
        self.traces.values().map(|trace| trace.launches).max().unwrap_or(0)
    }

    pub(super) fn trace(&self, index: usize) -> &TraceEvidence {
        static NOTHING: LazyLock<TraceEvidence> = LazyLock::new(TraceEvidence::default);
        self.traces.get(&index).unwrap_or(&NOTHING)
    }
}

impl Fold for Evidence {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        let trace = self.traces.entry(context.trace).or_default();
        let status = Status::of(wave);
        trace.waves.add(status);
        trace.instructions += wave.instructions.len() as u64;
        trace.unplaced_instructions += unplaced_instructions(wave);
        self.entries.insert(wave.entry);
        self.has_already_running_waves |=
            DispatchKey::of_launch(wave.dispatch, wave.entry).was_already_running();
        let home = wave.entry.code_object;
        let targets = wave.anchors.iter().map(|anchor| anchor.pc);
        self.targets
            .extend(targets.filter(|pc| home == CodeObjectId::NONE || pc.code_object != home));
        if !wave.ended {
            trace.cut.add(wave);
        }
        let first_misfit = FirstMismatch::of(wave, context.trace);
        trace.first_lapse = earlier(trace.first_lapse, first_misfit.filter(|one| one.lapse));
        if wave.lost_data {
            trace.lossy.add(wave);
        } else if status != Status::NoInstructions {
            let misfitting = u64::from(first_misfit.is_some());
            let seen = KernelEvidence { fitting: 1 - misfitting, misfitting, first_misfit };
            self.kernels.entry(wave.entry).or_default().merge(seen);
        }
    }

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        let trace = self.traces.entry(context.trace).or_default();
        match record {
            Record::Occupancy(batch) => {
                batch.iter().for_each(|one| trace.occupancy(one));
                self.entries.extend(batch.iter().filter(|one| one.start).map(|one| one.pc));
            }
            Record::Event(&Event { kind: EventKind::PacketLoss, time, offset, .. }) => {
                trace.losses += 1;
                trace.first_loss.get_or_insert((time, offset));
            }
            Record::Counters(_) => trace.has_counters = true,
            Record::DataLost => trace.lost_data = true,
            Record::Dispatch(_) => trace.launches = trace.launches.saturating_add(1),
            _ => {}
        }
    }

    fn merge(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.has_already_running_waves |= other.has_already_running_waves;
        self.targets.extend(other.targets);
        for (index, trace) in other.traces {
            self.traces.entry(index).or_default().merge(trace);
        }
        for (entry, kernel) in other.kernels {
            self.kernels.entry(entry).or_default().merge(kernel);
        }
    }
}

impl TraceEvidence {
    /// The waves on any compute unit whose end the trace lacks.
    pub fn running(&self) -> u64 {
        let slots = self.simds.values().map(|simd| u64::from(simd.running.count_ones()));
        slots.sum::<u64>().max(self.cut.count)
    }

    fn occupancy(&mut self, record: &Occupancy) {
        let simd = self.simds.entry((record.place.cu, record.place.simd)).or_default();
        let slot = 1 << (record.place.slot % 32);
        simd.started += u64::from(record.start);
        simd.running = if record.start { simd.running | slot } else { simd.running & !slot };
    }

    /// Only one of the two has seen the records that are not waves.
    fn merge(&mut self, other: Self) {
        self.waves += other.waves;
        self.instructions += other.instructions;
        self.unplaced_instructions += other.unplaced_instructions;
        self.cut.merge(other.cut);
        self.lossy.merge(other.lossy);
        self.simds.extend(other.simds);
        self.lost_data |= other.lost_data;
        self.losses += other.losses;
        self.first_loss = self.first_loss.or(other.first_loss);
        self.first_lapse = earlier(self.first_lapse, other.first_lapse);
        self.has_counters |= other.has_counters;
        self.launches += other.launches;
    }
}

impl KernelEvidence {
    fn merge(&mut self, other: Self) {
        self.fitting += other.fitting;
        self.misfitting += other.misfitting;
        self.first_misfit = earlier(self.first_misfit, other.first_misfit);
    }
}
