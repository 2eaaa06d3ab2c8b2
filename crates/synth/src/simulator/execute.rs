//! One turn of one wave.

use wavesight_sqtt::{Category, Cycle, Generation, Pc};

use super::Branch;
use super::dispatch::Dispatch;
use super::wave::{Phase, Wave};
use crate::listing::{Counter, ListingRow, Op, Unit};
use crate::{Error, rdna};

/// The result of a wave's attempt to execute its next instruction.
enum TurnResult {
    /// The same instruction is tried again at this time.
    Retry(Cycle),
    /// The wave sleeps until its barrier opens.
    Parked,
    /// The instruction took this many cycles, and the one behind it is next.
    Done(Cycle),
    /// The instruction was a jump to this address.
    Jumped(u64),
}

impl<'a> Dispatch<'a, '_> {
    pub fn row(&self, wave: &Wave) -> &'a ListingRow {
        &self.kernel.listing.rows()[wave.row]
    }

    pub fn pc(&self, wave: &Wave) -> Pc {
        self.engine.simulation.pc(self.kernel, self.row(wave).address)
    }

    pub fn index_of(&self, address: u64) -> Result<usize, Error> {
        self.kernel.listing.index_of(address).ok_or(Error::NoCode { address })
    }

    pub fn take_turn(&mut self, wave: &mut Wave) -> Result<(), Error> {
        let (now, row, simulation) = (self.now(), self.row(wave), self.engine.simulation);
        let (address, cycles) = match self.execute(wave)? {
            TurnResult::Retry(time) => {
                self.schedule(wave.place, time);
                return Ok(());
            }
            TurnResult::Parked => return Ok(()),
            TurnResult::Done(cycles) => (row.address + u64::from(row.line.size), cycles),
            TurnResult::Jumped(target) => (target, self.slot() + simulation.machine.branch_latency),
        };
        wave.executed += 1;
        if wave.executed > simulation.instruction_limit {
            return Err(Error::Runaway { address, limit: simulation.instruction_limit });
        }
        wave.row = match self.kernel.listing.rows().get(wave.row + 1) {
            Some(next) if next.address == address => wave.row + 1,
            _ => self.index_of(address)?,
        };
        self.schedule(wave.place, now + cycles);
        Ok(())
    }

    fn now(&self) -> Cycle {
        self.engine.trace.now()
    }

    /// The cycles of the shortest instruction.
    fn slot(&self) -> Cycle {
        self.engine.trace.cycles(Category::Salu)
    }

    fn execute(&mut self, wave: &mut Wave) -> Result<TurnResult, Error> {
        let (now, row) = (self.now(), self.row(wave));
        if wave.phase == Phase::Starting {
            self.engine.trace.start_in_group(wave.place, wave.group as u8);
            wave.recorder.iter_mut().for_each(|recorder| recorder.wave.begin = now);
            wave.phase = Phase::Running;
            return Ok(TurnResult::Retry(now + self.engine.simulation.machine.launch_latency));
        }
        let unsupported = || Error::Unsupported { address: row.address, text: row.text.clone() };
        Ok(match row.op {
            Op::Issue { unit, category, weight, counter } => {
                self.use_unit(wave, unit, category, weight, counter)
            }
            Op::Wait(ref limits) => {
                match limits.iter().map(|&(counters, most)| wave.drained(counters, most)).max() {
                    Some(time) if time > now => TurnResult::Retry(time),
                    _ => self.complete_wait(wave),
                }
            }
            Op::Branch { conditional } => self.branch(wave, conditional),
            Op::Call(target) => {
                wave.return_addresses.push(row.address + u64::from(row.line.size));
                self.indirect_jump(wave, target)
            }
            Op::Return => {
                let target = wave.return_addresses.pop().ok_or_else(unsupported)?;
                self.indirect_jump(wave, target)
            }
            Op::Barrier | Op::BarrierWait => self.barrier(wave),
            Op::BarrierSignal => {
                self.arrive(wave);
                TurnResult::Done(self.issue(wave, Category::Message))
            }
            Op::End => {
                wave.phase = Phase::Ending;
                TurnResult::Retry(now + self.slot())
            }
            Op::Silent => TurnResult::Done(0),
            Op::Unsupported => return Err(unsupported()),
        })
    }

    /// Traces an ordinary instruction, and gives its cycles.
    fn issue(&mut self, wave: &mut Wave, category: Category) -> Cycle {
        let (now, pc, cycles) = (self.now(), self.pc(wave), self.engine.trace.cycles(category));
        if let Some(recorder) = &mut wave.recorder {
            self.engine.trace.issue(wave.place, category);
            recorder.issued(now, pc, category, cycles);
        }
        cycles
    }

    fn use_unit(
        &mut self,
        wave: &mut Wave,
        unit: Unit,
        category: Category,
        weight: Cycle,
        counter: Option<Counter>,
    ) -> TurnResult {
        let (now, machine) = (self.now(), &self.engine.simulation.machine);
        let (simd, held, latency) = match unit {
            Unit::Scalar | Unit::Vector => (wave.place.simd, self.slot(), 0),
            Unit::Matrix => (wave.place.simd, weight, 0),
            Unit::Smem => (0, self.slot(), machine.smem_latency),
            Unit::Vmem => (0, weight * machine.vmem_cycles, machine.vmem_latency),
            Unit::Lds => (0, weight * machine.lds_cycles, machine.lds_latency),
        };
        let free_at = &mut self.units[usize::from(wave.place.cu)].free_at;
        let free_at = &mut free_at[usize::from(simd)][unit as usize];
        if *free_at > now {
            wave.recorder.iter_mut().for_each(|recorder| recorder.stall(&mut self.engine.trace));
            return TurnResult::Retry(*free_at);
        }
        *free_at = now + held;
        if let Some(counter) = counter {
            let jitter =
                self.engine.random.below(latency as u64 * machine.jitter_percent / 100 + 1);
            wave.access(counter, now, now + latency + jitter as Cycle);
        }
        match unit {
            Unit::Matrix => return TurnResult::Done(self.issue_matrix(wave, weight)),
            Unit::Lds => self.report_neighbour(wave),
            _ => {}
        }
        TurnResult::Done(self.issue(wave, category))
    }

    fn issue_matrix(&mut self, wave: &mut Wave, cycles: Cycle) -> Cycle {
        let (now, pc) = (self.now(), self.pc(wave));
        let reported = self.engine.trace.matrix_cycles(cycles);
        if let Some(recorder) = &mut wave.recorder {
            self.engine.trace.issue_matrix(wave.place, cycles);
            recorder.issued(now, pc, Category::Valu, reported);
        }
        reported
    }

    /// From gfx11 on, the trace shows LDS accesses of the SIMD next to the traced one.
    fn report_neighbour(&mut self, wave: &Wave) {
        let neighbour = (self.engine.simulation.machine.target_cu, 1);
        let trace = &mut self.engine.trace;
        if trace.generation() >= Generation::Gfx11 && (wave.place.cu, wave.place.simd) == neighbour
        {
            trace.put_rdna(rdna::Token::Inst { slot: 0, code: rdna::code::OTHER_SIMD_LDS });
        }
    }

    fn complete_wait(&mut self, wave: &mut Wave) -> TurnResult {
        let pc = self.pc(wave);
        if let Some(recorder) = &mut wave.recorder {
            recorder.waited(self.engine.trace.immediate(wave.place), pc);
        }
        TurnResult::Done(self.slot())
    }

    fn branch(&mut self, wave: &mut Wave, conditional: bool) -> TurnResult {
        let row = self.row(wave);
        let displacement = row.line.displacement.expect("listings refuse a branch with no target");
        let rule = match self.kernel.branches.get(&row.address) {
            _ if !conditional => Branch::Always,
            Some(&rule) => rule,
            None if displacement <= 0 => Branch::Loop(self.kernel.iterations),
            None => Branch::Never,
        };
        if wave.takes(rule, &mut self.engine.random) {
            self.issue(wave, Category::Jump);
            TurnResult::Jumped(row.address.wrapping_add_signed(displacement.into()))
        } else {
            TurnResult::Done(self.issue(wave, Category::Next))
        }
    }

    fn indirect_jump(&mut self, wave: &mut Wave, target: u64) -> TurnResult {
        let (now, pc, cycles) = (self.now(), self.pc(wave), self.slot());
        if let Some(recorder) = &mut wave.recorder {
            let address = self.kernel.load_address + target;
            self.engine.trace.indirect_jump(wave.place).new_pc(wave.place, address);
            recorder.issued(now, pc, Category::Salu, cycles);
        }
        TurnResult::Jumped(target)
    }

    fn arrive(&mut self, wave: &mut Wave) {
        wave.arrivals += 1;
        self.workgroup(wave).arrived += 1;
        self.release_if_complete(wave);
    }

    /// `s_barrier` arrives and then waits; `s_barrier_wait` only waits.
    fn barrier(&mut self, wave: &mut Wave) -> TurnResult {
        let (now, pc, generation) = (self.now(), self.pc(wave), self.engine.trace.generation());
        let whole = self.row(wave).op == Op::Barrier;
        if whole && wave.phase == Phase::Running {
            wave.phase = Phase::InBarrier;
            wave.recorder.iter_mut().for_each(|it| it.reach_barrier(&mut self.engine.trace, pc));
            self.arrive(wave);
            return TurnResult::Retry(now + self.slot());
        }
        let group = self.workgroup(wave);
        if group.barriers < wave.arrivals {
            group.parked.push(wave.place);
            return TurnResult::Parked;
        }
        if group.release > now {
            return TurnResult::Retry(group.release);
        }
        wave.phase = Phase::Running;
        let mute = generation == Generation::Gfx12 && self.engine.simulation.mute_barrier_waits;
        match &mut wave.recorder {
            _ if generation == Generation::Gfx9 => return self.complete_wait(wave),
            Some(recorder) if !whole && mute => recorder.mute_wait(pc),
            Some(recorder) if !whole => recorder.reach_barrier(&mut self.engine.trace, pc),
            _ => {}
        }
        TurnResult::Done(self.slot())
    }
}
