//! The fold behind a dispatch's report: the split of cycles, and the cost of each instruction.

use wavesight_capture::{Context, Fold};
use wavesight_sqtt::{Category, Generation, Pc, Record, Wave};

use crate::counters::{Effect, Memory, Outstanding, Released};
use crate::status::unplaced_instructions;
use crate::{PcTable, Split, Status, WaveCounts, split};

const MATRIX_MNEMONICS: &[&str] = &["v_mfma", "v_smfmac", "v_wmma", "v_swmmac"];

#[derive(Default)]
pub(crate) struct Profile {
    pub waves: WaveCounts,
    /// On any compute unit of the traced engines.
    pub launched_waves: u64,
    pub instructions: u64,
    pub unplaced_instructions: u64,
    pub generation: Option<Generation>,
    complete: Costs,
    /// When a long kernel fills the buffer no wave is complete, and these are all there is.
    incomplete: Costs,
}

#[derive(Default)]
pub(crate) struct Costs {
    pub waves: u64,
    pub split: Split,
    pub rows: PcTable<Row>,
}

#[derive(Default)]
pub(crate) struct Row {
    pub hits: u64,
    pub cycles: u64,
    pub stall_cycles: u64,
    facts: Option<Facts>,
}

/// What an instruction's text says, read once.
#[derive(Clone, Copy, Default)]
struct Facts {
    effect: Effect,
    is_matrix: bool,
    is_barrier: bool,
}

impl Facts {
    #[cold]
    fn at(pc: Pc, context: &Context<'_>) -> Self {
        context.code.text(pc).map_or_else(Self::default, |text| Self {
            effect: Effect::of(&text, context.generation),
            is_matrix: MATRIX_MNEMONICS.iter().any(|prefix| text.starts_with(prefix)),
            is_barrier: text.starts_with("s_barrier"),
        })
    }
}

impl Profile {
    /// The costs of the complete waves or, if there are none, of the others.
    pub fn costs(&self) -> &Costs {
        if self.complete.waves > 0 { &self.complete } else { &self.incomplete }
    }
}

impl Fold for Profile {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        let status = Status::of(wave);
        self.waves.add(status);
        self.instructions += wave.instructions.len() as u64;
        self.unplaced_instructions += unplaced_instructions(wave);
        self.generation = self.generation.max(Some(context.generation));
        match status {
            Status::NoInstructions => {}
            Status::Complete => self.complete.add(wave, context),
            _ => self.incomplete.add(wave, context),
        }
    }

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        if let Record::Occupancy(batch) = record {
            self.launched_waves += batch.iter().filter(|one| one.start).count() as u64;
            self.generation = self.generation.max(Some(context.generation));
        }
    }

    fn merge(&mut self, other: Self) {
        self.waves += other.waves;
        self.launched_waves += other.launched_waves;
        self.instructions += other.instructions;
        self.unplaced_instructions += other.unplaced_instructions;
        self.generation = self.generation.max(other.generation);
        self.complete.merge(&other.complete);
        self.incomplete.merge(&other.incomplete);
    }
}

impl Costs {
    fn add(&mut self, wave: &Wave, context: &Context<'_>) {
        let split = &mut self.split;
        let mut outstanding = Outstanding::default();
        let mut idle = split::life(wave.begin, wave.end);
        let mut previous = (Pc::NULL, Category::Context);
        let steps = wave.instructions.iter().zip(split::ownership(wave));
        for (index, (instruction, owned)) in steps.enumerate() {
            let (pc, category) = (instruction.pc, instruction.category);
            let row = self.rows.at(pc);
            let facts = row.facts.get_or_insert_with(|| Facts::at(pc, context));
            // A gfx9 barrier has an entry for the arrival and one for the release.
            let is_release = facts.is_barrier && previous == (pc, Category::Message);
            previous = (pc, category);
            row.hits += u64::from(!(is_release && category == Category::Immediate));
            row.cycles += owned.cycles;
            row.stall_cycles += owned.stalled;
            idle -= owned.cycles;

            let mut awaited = None;
            outstanding.execute(index, &facts.effect, |released| {
                let rank = |one: &Released| (one.memory == Memory::Vector, one.index);
                awaited = awaited.into_iter().chain([released]).max_by_key(rank);
            });
            if facts.is_barrier {
                split.waiting.barrier += owned.cycles;
            } else if let Some(Released { memory, .. }) = awaited {
                *match memory {
                    Memory::Vector => &mut split.waiting.vmem,
                    Memory::Lds => &mut split.waiting.lds,
                    Memory::Scalar => &mut split.waiting.smem,
                } += owned.cycles;
            } else if let Some(stalled) = split.stalled.of(category, facts.is_matrix)
                && let Some(issuing) = split.issuing.of(category, facts.is_matrix)
            {
                *stalled += owned.stalled;
                *issuing += owned.cycles - owned.stalled;
            } else {
                split.waiting.other += owned.cycles;
            }
        }
        split.idle += idle;
        self.waves += 1;
    }

    fn merge(&mut self, other: &Self) {
        self.waves += other.waves;
        self.split += other.split;
        self.rows.merge(&other.rows, |ours, theirs| {
            ours.hits += theirs.hits;
            ours.cycles += theirs.cycles;
            ours.stall_cycles += theirs.stall_cycles;
        });
    }
}
