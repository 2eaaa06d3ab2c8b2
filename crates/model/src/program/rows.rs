//! The instructions of a kernel, each disassembled once and numbered when a wave first meets it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use wavesight_capture::{Code, Sources};
use wavesight_isa::{Control, Gpu, Operation, PipeCycles, Semantics};
use wavesight_sqtt::{Category, Generation, Pc};

use crate::interpret::{Effect, lane_bytes};
use crate::{Address, InstructionRef, WaveState};

/// Numbers an instruction within its kernel and run, densely, so that it can index a table.
///
/// The numbers depend on the timing of threads, so no result may be ordered by them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId(pub(crate) u32);

impl RowId {
    /// Stands for every trace entry that has no PC.
    pub const UNPLACED: Self = Self(0);

    /// Its number.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What the loops over executions have to know of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Behaviour {
    /// Where it is.
    pub pc: Pc,
    /// How it passes control on, or holds up its wave.
    pub control: Control,
    /// For a matrix instruction, for how long it holds the pipe.
    pub pipe_cycles: Option<PipeCycles>,
    /// For a memory instruction, the bytes that it requests in each lane, or 0 if that is unknown.
    pub lane_bytes: u8,
    /// Whether it is a store to any memory.
    pub is_store: bool,
    size: u8,
    /// The state for each category that the trace can give it.
    pub(crate) states: [WaveState; 16],
    pub(crate) effect: Effect,
    /// Whether it has no effect, and is not a barrier.
    pub(crate) is_plain: bool,
    /// The row that followed it last time, which nearly always follows it again.
    pub(crate) next: RowId,
}

impl Behaviour {
    fn new(pc: Pc, size: u8, semantics: &Semantics) -> Self {
        let Semantics { control, pipe_cycles, .. } = *semantics;
        let states = std::array::from_fn(|number| {
            let category = Category::from_number(number as u8).unwrap_or(Category::Unfinished);
            WaveState::of(category, control, pipe_cycles.is_some())
        });
        let (effect, next) = (Effect::of(semantics), RowId::UNPLACED);
        let is_plain = effect == Effect::None && control != Control::Barrier;
        let lane_bytes = lane_bytes(semantics);
        let is_store = semantics.access.is_some_and(|access| access.operation == Operation::Store);
        Self {
            pc,
            control,
            pipe_cycles,
            lane_bytes,
            is_store,
            size,
            states,
            effect,
            is_plain,
            next,
        }
    }

    /// The PC of the instruction after it, to which a call returns.
    pub(crate) fn following_pc(&self) -> Pc {
        Pc { address: self.pc.address.wrapping_add(self.size.into()), ..self.pc }
    }
}

/// The rows of one kernel, which all threads and all of its dispatches in a run share.
pub(crate) struct RowTable(Mutex<NumberedRows>);

struct NumberedRows {
    all: Vec<Compiled>,
    by_pc: FxHashMap<Pc, RowId>,
}

struct Compiled {
    behaviour: Behaviour,
    semantics: Semantics,
    /// The text moves into `described`, since source lines are looked up only when the pass is
    /// over.
    text: String,
    described: Option<Arc<InstructionRef>>,
}

impl Default for RowTable {
    fn default() -> Self {
        let semantics = Semantics::default();
        let behaviour = Behaviour::new(Pc::NULL, 0, &semantics);
        let all = vec![Compiled { behaviour, semantics, text: String::new(), described: None }];
        Self(Mutex::new(NumberedRows {
            all,
            by_pc: FxHashMap::from_iter([(Pc::NULL, RowId::UNPLACED)]),
        }))
    }
}

impl RowTable {
    fn lock(&self) -> MutexGuard<'_, NumberedRows> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn find_or_add(&self, pc: Pc, code: &Code, generation: Generation) -> RowId {
        if let Some(&id) = self.lock().by_pc.get(&pc) {
            return id;
        }
        let text = code.text(pc).unwrap_or_default();
        let semantics = Semantics::of(&text, Gpu::new(generation, code.target_name(pc).as_deref()));
        let is_call = semantics.control == Control::Call;
        let size = is_call.then(|| code.line(pc)).flatten().map_or(4, |line| line.size as u8);
        let behaviour = Behaviour::new(pc, size, &semantics);
        let NumberedRows { all, by_pc } = &mut *self.lock();
        *by_pc.entry(pc).or_insert_with(|| {
            all.push(Compiled { behaviour, semantics, text, described: None });
            RowId(all.len() as u32 - 1)
        })
    }

    /// Appends to `copy`, which holds the first rows, the rest of them.
    pub fn copy_new_rows(&self, copy: &mut Vec<Behaviour>) {
        copy.extend(self.lock().all[copy.len()..].iter().map(|row| row.behaviour));
    }

    /// The PC of each row.
    pub fn pcs(&self) -> Vec<Pc> {
        self.lock().all.iter().map(|row| row.behaviour.pc).collect()
    }

    pub fn describe<'a>(
        &self,
        id: RowId,
        code: &'a Code,
        sources: &mut Sources<'a>,
    ) -> (Arc<InstructionRef>, Semantics) {
        let Compiled { behaviour: Behaviour { pc, .. }, semantics, text, described } =
            &mut self.lock().all[id.index()];
        let described = described.get_or_insert_with(|| {
            let text = std::mem::take(text);
            let source = sources.frames(code, *pc);
            Arc::new(InstructionRef { pc: *pc, place: Address::of(*pc, code), text, source })
        });
        (Arc::clone(described), *semantics)
    }
}

/// The tables of the kernels of one run, by entry point.
#[derive(Default)]
pub(crate) struct RowTables(Mutex<FxHashMap<Pc, Arc<RowTable>>>);

impl RowTables {
    pub fn of_kernel(&self, entry: Pc) -> Arc<RowTable> {
        Arc::clone(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(entry).or_default())
    }
}
