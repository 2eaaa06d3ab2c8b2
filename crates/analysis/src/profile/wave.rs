//! The one pass over a wave's instructions.

use wavesight_capture::Context;
use wavesight_isa::PipeCycles;
use wavesight_sqtt::{Category, Instruction, Wave};

use super::sites::{Role, Site};
use super::tally::Tally;
use crate::Entry;
use crate::kind::Kind;
use crate::pipe::{Arrival, Step, Track, Unit};
use crate::split::{self, Owned};
use crate::waits::{Burst, Drain, Released, Wait};
use crate::workgroups::Member;

impl Tally {
    pub fn add(&mut self, wave: &Wave, context: &Context<'_>) {
        let life = split::life(wave.begin, wave.end);
        let mut track = Track::new(wave, life);
        let mut position = self.flow.begin(wave, context.engine);
        let (mut burst, mut signal) = (Burst::default(), None);
        let (mut previous, mut counted, mut free) = (0, 0, 0);
        let issue_slot = split::issue_slot(context.generation);
        self.issue_slot = issue_slot;
        self.outstanding.clear();

        let steps = wave.instructions.iter().zip(split::ownership(wave));
        for (index, (instruction, mut owned)) in steps.enumerate() {
            let mut number = self.sites.all[previous].next as usize;
            let expected = &self.sites.all[number];
            if expected.pc != instruction.pc || expected.category != instruction.category {
                number = self.turn(previous, instruction, context);
            }
            previous = number;
            let site = &self.sites.all[number];
            let is_release = site.role == Role::Barrier && is_release(&wave.instructions[..=index]);
            let mut last_attempt = None;
            if !is_release && site.node != 0 {
                last_attempt =
                    self.flow.step(&mut position, site.node, site.control, free, owned.start);
            }
            // From its issue to its end, whether or not it owns all of that.
            let execution = || i64::from(instruction.duration) - i64::from(instruction.stall());
            let mut occupy = |unit: Unit, lead: u8, cycles: i64| {
                let cycles = (cycles - i64::from(lead)).max(0) as u64;
                let issue =
                    (owned.start + u64::from(instruction.stall()) + u64::from(lead)).min(life);
                track.occupy(unit, issue, cycles);
                self.work[unit as usize] = self.work[unit as usize].saturating_add(cycles);
            };
            if site.kind.is_unexplained(instruction.category, owned.cycles) {
                number = previous + site.offset_of(Kind::Unexplained);
            }
            match site.role {
                Role::Plain => {}
                Role::Valu if self.has_matrix => {}
                Role::Valu => occupy(Unit::Valu, 0, execution()),
                Role::Matrix(PipeCycles::Fixed(cycles)) => occupy(Unit::Matrix, 0, cycles.into()),
                Role::Matrix(PipeCycles::TracedAfter(lead)) => {
                    occupy(Unit::Matrix, lead, execution())
                }
                Role::Matrix(_) => {}
                Role::Load | Role::Access => {
                    if site.role == Role::Load {
                        self.pressure.add(
                            burst.join(index),
                            self.outstanding.loads(),
                            owned.stalled,
                        );
                    }
                    self.outstanding.execute(index, &site.effect, |_| {});
                }
                Role::Wait => {
                    let wait = Wait {
                        wave: &wave.instructions,
                        index,
                        last_attempt: last_attempt.map(|since| track.at(since)),
                        cycles: owned.cycles.saturating_sub(issue_slot),
                    };
                    let released = Released::by(index, &site.effect, &mut self.outstanding);
                    self.blame.charge(&wait, &released);
                    number =
                        previous + site.offset_of(Kind::of_wait(released.memory(), wait.cycles));
                }
                Role::End => {
                    if let Some(drain) = Drain::of(wave, index, (free, owned), &self.outstanding) {
                        let draining = previous + site.offset_of(Kind::StoreDrain);
                        self.sites.all[draining].sums.cycles += drain.cycles;
                        track.steps.push(Step::new(free, Entry::StoreDrain, 2 * draining as u32));
                        free += drain.cycles;
                        let cycles = drain.owned.cycles - drain.cycles;
                        (number, owned) = (previous, Owned { start: free, cycles, stalled: 0 });
                    }
                }
                Role::Signal => signal = Some(owned.start),
                Role::Barrier => {
                    let release = owned.start + owned.cycles;
                    if let Some(arrival) = track.arrivals.last_mut().filter(|_| is_release) {
                        arrival.release = release;
                        owned = Owned { start: free, cycles: release - free, ..owned };
                    } else {
                        let time = signal.take().unwrap_or(owned.start);
                        track.arrivals.push(Arrival { time, release, account: 2 * site.node });
                    }
                }
            }
            let Site { sums, entry, .. } = &mut self.sites.all[number];
            sums.hits += u64::from(!is_release);
            sums.cycles += owned.cycles;
            sums.stalled += owned.stalled;
            counted = number as u32;
            if owned.start > free {
                sums.idle += owned.start - free;
                track.steps.push(Step::new(free, Entry::Nothing, 2 * counted + 1));
            }
            track.steps.push(Step::new(owned.start, *entry, 2 * counted));
            free = owned.start + owned.cycles;
        }

        self.sites.all[counted as usize].sums.idle += life - free;
        track.steps.extend([Step::new(free, Entry::Nothing, 2 * counted + 1), Step::end(life)]);
        self.traces.entry(context.trace).or_default().tracks.push(track);
        self.waves.push(Member {
            engine: context.engine,
            cu: wave.place.cu,
            workgroup: wave.workgroup,
            begin: wave.begin,
            life,
            laps: self.flow.end(life),
        });
    }

    /// The site of an instruction that is not the one that followed `previous` last time.
    #[cold]
    fn turn(&mut self, previous: usize, instruction: &Instruction, context: &Context<'_>) -> usize {
        let Instruction { pc, category, .. } = *instruction;
        let number = self.sites.find(pc, category, || self.compiled.site(pc, category, context));
        let site = &self.sites.all[number as usize];
        self.has_matrix |= site.is_matrix();
        self.flow.define(site.node, site.pc);
        self.sites.all[previous].next = number;
        number as usize
    }
}

/// A gfx9 barrier has two entries. Whether `executed` ends with the second.
fn is_release(executed: &[Instruction]) -> bool {
    matches!(executed, [.., arrival, release] if arrival.pc == release.pc
        && (arrival.category, release.category) == (Category::Message, Category::Immediate))
}
