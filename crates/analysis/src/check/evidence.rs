//! What the diagnostics are drawn from. It costs nothing per instruction of a sound wave.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use wavesight_capture::{Context, DispatchKey};
use wavesight_model::{Consumer, Ending, Event, InParts, Needs, WaveEnd, WaveStart};
use wavesight_sqtt::{
    self as sqtt, Category, CodeObjectId, Cycle, EventKind, Misfit, MisfitCause, Pc, Record,
    UnknownCode,
};

use super::WaveId;
use super::diagnostic::Affected;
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
    /// How many waves started, by compute unit and SIMD.
    pub simds: BTreeMap<(u8, u8), u64>,
    /// The waves on any compute unit that still run when the trace ends.
    unfinished: u64,
    pub cut: Affected,
    pub lossy: Affected,
    pub lost_data: bool,
    pub losses: u64,
    pub first_loss: Option<(Cycle, u64)>,
    /// The first wave that stops fitting code which it had already run through.
    pub first_lapse: Option<FirstMismatch>,
    /// The waves with an instruction of an unknown code, and the first such instruction.
    pub with_unknown_code: Affected,
    pub unknown_code: Option<UnknownCode>,
    pub has_counters: bool,
    /// Whether a kernel wrote markers or other values. Those of the trap handler do not count.
    pub has_shader_data: bool,
    launches: u32,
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
    fn of(end: &WaveEnd<'_>, trace: usize) -> Option<Self> {
        // The end of the trace explains an unfinished instruction.
        let misfit =
            end.misfit.filter(|one| end.has_ended || one.cause != MisfitCause::Unfinished)?;
        if end.unknown_code.is_some() && misfit.cause == MisfitCause::Unfinished {
            return None;
        }
        Some(Self {
            trace,
            wave: WaveId::of(&end.info),
            misfit,
            category: end.misfit_category,
            lapse: misfit.cause == MisfitCause::WrongKind && end.misfit_repeats,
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

    pub(super) fn launches(&self) -> u32 {
        self.traces.values().map(|trace| trace.launches).max().unwrap_or(0)
    }

    pub(super) fn trace(&self, index: usize) -> &TraceEvidence {
        static NOTHING: LazyLock<TraceEvidence> = LazyLock::new(TraceEvidence::default);
        self.traces.get(&index).unwrap_or(&NOTHING)
    }
}

impl InParts for Evidence {}

impl Consumer for Evidence {
    type Wave = DispatchKey;

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn begin(&mut self, start: &WaveStart, _: &Context<'_>) -> Option<DispatchKey> {
        Some(start.launch)
    }

    fn end(&mut self, launch: DispatchKey, end: &WaveEnd<'_>, context: &Context<'_>) {
        let (trace, wave) = (self.traces.entry(context.trace).or_default(), &end.info);
        trace.waves.add(wave.status);
        trace.instructions += wave.entries;
        trace.unplaced_instructions += end.unplaced_entries;
        self.entries.insert(launch.entry);
        self.has_already_running_waves |= launch.was_already_running();
        let home = launch.entry.code_object;
        let targets = end.stated_pcs.iter();
        self.targets
            .extend(targets.filter(|pc| home == CodeObjectId::NONE || pc.code_object != home));
        if !end.has_ended {
            trace.cut.add(wave);
        }
        if end.unknown_code.is_some() {
            trace.with_unknown_code.add(wave);
            trace.unknown_code = trace.unknown_code.into_iter().chain(end.unknown_code).min();
        }
        let first_misfit = FirstMismatch::of(end, context.trace);
        trace.first_lapse = earlier(trace.first_lapse, first_misfit.filter(|one| one.lapse));
        if end.lost_data {
            trace.lossy.add(wave);
        } else if wave.status != Status::NoInstructions {
            let misfitting = u64::from(first_misfit.is_some());
            let fitting = u64::from(first_misfit.is_none() && end.unknown_code.is_none());
            let seen = KernelEvidence { fitting, misfitting, first_misfit };
            self.kernels.entry(launch.entry).or_default().merge(seen);
        }
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        let trace = self.traces.entry(context.trace).or_default();
        match *event {
            Event::Start { wave, .. } => {
                *trace.simds.entry((wave.place.cu, wave.place.simd)).or_default() += 1;
                self.entries.insert(wave.launch.entry);
            }
            Event::End { ending: Ending::Cut, .. } => trace.unfinished += 1,
            Event::End { wave, .. } if wave.begin.is_none() => {
                trace.simds.entry((wave.place.cu, wave.place.simd)).or_default();
            }
            Event::Launch { .. } => trace.launches = trace.launches.saturating_add(1),
            Event::Other(Record::Event(&sqtt::Event {
                kind: EventKind::PacketLoss,
                time,
                offset,
                ..
            })) => {
                trace.losses += 1;
                trace.first_loss.get_or_insert((time, offset));
            }
            Event::Other(Record::Counters(_)) => trace.has_counters = true,
            Event::Other(Record::ShaderData(batch)) => {
                trace.has_shader_data |= batch.iter().any(|one| !one.privileged)
            }
            Event::Other(Record::DataLost) => trace.lost_data = true,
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
        self.unfinished.max(self.cut.count)
    }

    /// Only one of the two has seen the records that are not waves.
    fn merge(&mut self, other: Self) {
        self.waves += other.waves;
        self.instructions += other.instructions;
        self.unplaced_instructions += other.unplaced_instructions;
        self.cut.merge(other.cut);
        self.lossy.merge(other.lossy);
        self.with_unknown_code.merge(other.with_unknown_code);
        self.unknown_code = self.unknown_code.into_iter().chain(other.unknown_code).min();
        self.simds.extend(other.simds);
        self.unfinished += other.unfinished;
        self.lost_data |= other.lost_data;
        self.losses += other.losses;
        self.first_loss = self.first_loss.or(other.first_loss);
        self.first_lapse = earlier(self.first_lapse, other.first_lapse);
        self.has_counters |= other.has_counters;
        self.has_shader_data |= other.has_shader_data;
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
