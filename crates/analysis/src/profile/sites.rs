//! The executed instructions, each compiled once into a row that the hot loop indexes.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use wavesight_capture::Context;
use wavesight_sqtt::{Category, Generation, Pc};

use crate::Entry;
use crate::loops::Control;
use crate::pipe::{Step, is_matrix, matrix_cycles};
use crate::waits::{Effect, Memory, is_load};

/// What the hot loop has to do for an instruction, besides counting it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    Valu,
    /// It holds the matrix pipe for so many cycles.
    Matrix(u8),
    /// A matrix instruction whose cycles the trace gives.
    TimedMatrix,
    /// A matrix instruction whose cycles are not known.
    UnknownMatrix,
    /// A vector-memory load.
    Load,
    /// Any other instruction that can be waited for.
    Access,
    /// Followed by a site for each kind of [`Memory`] that it may turn out to wait for.
    Wait,
    /// `s_barrier_signal`: the wave arrives, but goes on.
    Signal,
    /// The wave stays until the barrier opens.
    Barrier,
}

/// An instruction in one guise: a PC with a category and an entry of the ledger.
///
/// Site n has two accounts: 2n for its own cycles, and 2n + 1 for the idle ones before it.
#[derive(Clone)]
pub(super) struct Site {
    pub pc: Pc,
    pub category: Category,
    pub entry: Entry,
    pub role: Role,
    pub control: Control,
    /// The site that followed it last time, which nearly always follows it again.
    pub next: u32,
    /// The first site with the same PC; 0 if there is no PC.
    pub node: u32,
    /// The next site with the same PC and another category, or 0.
    sibling: u32,
    pub effect: Effect,
    pub sums: Sums,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub hits: u64,
    pub cycles: u64,
    pub stalled: u64,
    pub idle: u64,
}

/// In the order of [`Memory`].
const WAIT_ENTRIES: [Entry; 3] = [Entry::VmemWait, Entry::LdsWait, Entry::SmemWait];

/// Site 0 stands before every wave, and its first account collects what belongs to no site.
pub(super) struct Sites {
    pub all: Vec<Site>,
    first_by_pc: FxHashMap<Pc, u32>,
}

/// The sites that the folds of one run have compiled, so that each is disassembled once.
#[derive(Clone, Default)]
pub(crate) struct Compiled(Arc<Mutex<FxHashMap<(Pc, Category), Site>>>);

impl Compiled {
    /// What the instruction at `pc` is for, and what it does to the counters.
    pub fn role(&self, pc: Pc, category: Category, context: &Context<'_>) -> (Role, Effect) {
        let site = self.site(pc, category, context);
        (site.role, site.effect)
    }

    pub(super) fn site(&self, pc: Pc, category: Category, context: &Context<'_>) -> Site {
        let sites = || self.0.lock().expect("nothing panics while holding the lock");
        if let Some(site) = sites().get(&(pc, category)) {
            return site.clone();
        }
        let site = Site::compile(pc, category, context);
        sites().insert((pc, category), site.clone());
        site
    }
}

impl Default for Sites {
    fn default() -> Self {
        // No instruction has an odd address, so none is taken for this site.
        let start = Site::new(Pc::raw(1), Category::Context);
        Self { all: vec![start], first_by_pc: FxHashMap::default() }
    }
}

impl Sites {
    pub fn accounts(&self) -> usize {
        2 * self.all.len()
    }

    /// The site of `pc` in `category`. If there is none, `compile` makes it.
    pub fn find(&mut self, pc: Pc, category: Category, compile: impl FnOnce() -> Site) -> u32 {
        let first = self.first_by_pc.get(&pc).copied();
        let (mut last, mut next) = (0, first.unwrap_or(0));
        while next != 0 {
            if self.all[next as usize].category == category {
                return next;
            }
            (last, next) = (next, self.all[next as usize].sibling);
        }
        // Half a million sites fit. Any more count as unplaced.
        if self.accounts() + 64 > Step::ACCOUNTS as usize && !pc.is_null() {
            return self.find_unplaced(category);
        }
        let number = self.all.len() as u32;
        let node = if pc.is_null() { 0 } else { first.unwrap_or(number) };
        let site = Site { node, next: 0, sibling: 0, sums: Sums::default(), ..compile() };
        let guises = if site.role == Role::Wait { &WAIT_ENTRIES[..] } else { &[] };
        self.all.push(site.clone());
        self.all.extend(guises.iter().map(|&entry| Site { entry, ..site.clone() }));
        match first {
            Some(_) => self.all[last as usize].sibling = number,
            None => drop(self.first_by_pc.insert(pc, number)),
        }
        number
    }

    fn find_unplaced(&mut self, category: Category) -> u32 {
        self.find(Pc::NULL, category, || Site::new(Pc::NULL, category))
    }

    /// Adds the sums of `other`, and gives the number that each of its sites has here.
    pub fn merge(&mut self, other: &Self) -> Vec<u32> {
        let mut numbers = vec![0];
        for theirs in &other.all[1..] {
            let first = self.find(theirs.pc, theirs.category, || theirs.clone());
            let guise = WAIT_ENTRIES.iter().position(|&entry| entry == theirs.entry);
            let guise = guise.filter(|_| self.all[first as usize].role == Role::Wait);
            let number = first + guise.map_or(0, |guise| guise as u32 + 1);
            let ours = &mut self.all[number as usize].sums;
            ours.hits += theirs.sums.hits;
            ours.cycles += theirs.sums.cycles;
            ours.stalled += theirs.sums.stalled;
            ours.idle += theirs.sums.idle;
            numbers.push(number);
        }
        numbers
    }
}

impl Site {
    /// What the category alone says.
    fn new(pc: Pc, category: Category) -> Self {
        let entry = match category {
            Category::Vmem | Category::Flat | Category::Bvh => Entry::VmemIssue,
            Category::Lds => Entry::LdsIssue,
            Category::Valu => Entry::Valu,
            Category::Salu | Category::Smem | Category::Jump | Category::Next => Entry::Scalar,
            _ => Entry::Other,
        };
        Self {
            pc,
            category,
            entry,
            role: if category == Category::Valu { Role::Valu } else { Role::Plain },
            control: Control::Direct,
            next: 0,
            node: 0,
            sibling: 0,
            effect: Effect::None,
            sums: Sums::default(),
        }
    }

    /// Reads the text of the instruction at `pc`.
    fn compile(pc: Pc, category: Category, context: &Context<'_>) -> Self {
        let Context { code, generation, .. } = *context;
        let mut site = Self::new(pc, category);
        let Some(text) = code.text(pc) else { return site };
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
        site.effect = Effect::of(&text, generation);
        site.role = match site.effect {
            Effect::Wait { .. } => Role::Wait,
            Effect::InOrder { memory: Memory::Vector, .. } | Effect::Flat(_) if is_load(&text) => {
                Role::Load
            }
            Effect::None if is_matrix(&text) && generation >= Generation::Gfx12 => {
                Role::TimedMatrix
            }
            Effect::None if is_matrix(&text) => {
                let target = code.target_name(pc);
                matrix_cycles(&text, target.as_deref()).map_or(Role::UnknownMatrix, Role::Matrix)
            }
            Effect::None if starts(&["s_barrier_signal"]) => Role::Signal,
            Effect::None if starts(&["s_barrier_wait"]) || text.trim() == "s_barrier" => {
                Role::Barrier
            }
            Effect::None => site.role,
            _ => Role::Access,
        };
        match site.role {
            Role::Signal | Role::Barrier => site.entry = Entry::Barrier,
            Role::Wait => site.entry = Entry::Other,
            _ => site.control = Control::of(&text, pc, code),
        }
        site
    }

    pub fn is_matrix(&self) -> bool {
        matches!(self.role, Role::Matrix(_) | Role::TimedMatrix | Role::UnknownMatrix)
    }
}
