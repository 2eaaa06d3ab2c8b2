//! The executed instructions, each compiled once into a row that the hot loop indexes.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use wavesight_capture::Context;
use wavesight_isa::{self as isa, Operation, PipeCycles, Semantics};
use wavesight_sqtt::{Category, Pc};

use crate::Entry;
use crate::kind::Kind;
use crate::loops::Control;
use crate::pipe::Step;
use crate::waits::{Effect, Memory, semantics_at};

/// What the hot loop has to do for an instruction, besides counting it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Valu,
    Matrix(PipeCycles),
    /// A vector-memory load.
    Load,
    /// Any other instruction that can be waited for.
    Access,
    Wait,
    /// `s_endpgm`.
    End,
    /// `s_barrier_signal`: the wave arrives, but goes on.
    Signal,
    /// The wave stays until the barrier opens.
    Barrier,
}

/// One way in which an instruction executes: a PC with a category and a [`Kind`].
///
/// An instruction whose kind can turn out to be another is followed by a site for each such kind.
/// Site n has two accounts: 2n for its own cycles, and 2n + 1 for the idle ones before it.
#[derive(Clone)]
pub(super) struct Site {
    pub pc: Pc,
    pub category: Category,
    pub kind: Kind,
    /// That of `kind`.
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
    /// Behind a pointer, since the hot loop does not read it.
    pub semantics: Arc<Semantics>,
    pub sums: Sums,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub hits: u64,
    pub cycles: u64,
    pub stalled: u64,
    pub idle: u64,
}

/// Site 0 stands before every wave, and its first account collects what belongs to no site.
pub(super) struct Sites {
    pub all: Vec<Site>,
    first_by_pc: FxHashMap<Pc, u32>,
}

/// The sites that the folds of one run have compiled, so that each is disassembled once.
#[derive(Clone, Default)]
pub(crate) struct Compiled(Arc<Mutex<FxHashMap<(Pc, Category), Site>>>);

impl Compiled {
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
        let start = Site::unplaced(Pc::raw(1), Category::Context);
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
        let variant = |&kind: &Kind| Site { kind, entry: kind.entry(), ..site.clone() };
        self.all.push(site.clone());
        self.all.extend(site.variants().iter().map(variant));
        match first {
            Some(_) => self.all[last as usize].sibling = number,
            None => drop(self.first_by_pc.insert(pc, number)),
        }
        number
    }

    fn find_unplaced(&mut self, category: Category) -> u32 {
        self.find(Pc::NULL, category, || Site::unplaced(Pc::NULL, category))
    }

    /// Moves `cycles` of the wait at `pc` from vector memory, under which they were counted, to
    /// the `memory` that turned out to be their cause. The ledger's accounts stay as they are.
    pub fn move_to_cause(&mut self, pc: Pc, memory: Memory, mut cycles: u64) {
        let mut next = self.first_by_pc.get(&pc).map_or(0, |&first| first as usize);
        while next != 0 {
            let [from, to] = [Memory::Vector, memory]
                .map(|memory| next + self.all[next].offset_of(Kind::of_wait(Some(memory), 0)));
            let moved = cycles.min(self.all[from].sums.cycles);
            self.all[from].sums.cycles -= moved;
            self.all[to].sums.cycles += moved;
            cycles -= moved;
            next = self.all[next].sibling as usize;
        }
    }

    /// Adds the sums of `other`, and gives the number that each of its sites has here.
    pub fn merge(&mut self, other: &Self) -> Vec<u32> {
        let mut numbers = vec![0];
        for theirs in &other.all[1..] {
            let first = self.find(theirs.pc, theirs.category, || theirs.clone());
            let number = first + self.all[first as usize].offset_of(theirs.kind) as u32;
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
    fn new(pc: Pc, category: Category, semantics: Semantics) -> Self {
        let (effect, kind) = (
            Effect::of(&semantics),
            Kind::of(category, semantics.control, semantics.pipe_cycles.is_some()),
        );
        let loads = semantics.access.is_some_and(|access| access.operation == Operation::Load);
        let role = match (effect, semantics.pipe_cycles, semantics.control) {
            (Effect::Wait(_), ..) => Role::Wait,
            (Effect::End, ..) => Role::End,
            (Effect::Raise { memory: Memory::Vector, .. }, ..) if loads => Role::Load,
            (Effect::Raise { .. }, ..) => Role::Access,
            (_, Some(cycles), _) => Role::Matrix(cycles),
            (.., isa::Control::BarrierSignal) => Role::Signal,
            (.., isa::Control::Barrier) => Role::Barrier,
            _ if category == Category::Valu => Role::Valu,
            _ => Role::Plain,
        };
        Self {
            pc,
            category,
            kind,
            entry: kind.entry(),
            role,
            control: Control::Direct,
            next: 0,
            node: 0,
            sibling: 0,
            effect,
            semantics: Arc::new(semantics),
            sums: Sums::default(),
        }
    }

    /// What the category alone says.
    fn unplaced(pc: Pc, category: Category) -> Self {
        Self::new(pc, category, Semantics::default())
    }

    /// Reads the text of the instruction at `pc`.
    fn compile(pc: Pc, category: Category, context: &Context<'_>) -> Self {
        let semantics = semantics_at(pc, context);
        let control = Control::of(&semantics, pc, context.code);
        Self { control, ..Self::new(pc, category, semantics) }
    }

    pub fn is_matrix(&self) -> bool {
        matches!(self.role, Role::Matrix(_))
    }

    /// The kinds of the sites that follow it.
    #[inline(always)]
    fn variants(&self) -> &'static [Kind] {
        match (self.role, self.kind) {
            (Role::Wait, _) => &[Kind::VmemWait, Kind::LdsWait, Kind::SmemWait, Kind::Unexplained],
            (Role::End, _) => &[Kind::StoreDrain, Kind::Unexplained],
            (_, Kind::OtherWait) => &[Kind::Unexplained],
            _ => &[],
        }
    }

    /// How far after it the site lies that counts its executions of `kind`.
    #[inline(always)]
    pub fn offset_of(&self, kind: Kind) -> usize {
        self.variants().iter().position(|&variant| variant == kind).map_or(0, |index| index + 1)
    }
}
