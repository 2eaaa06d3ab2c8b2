//! Places a kernel's workgroups on compute units, and gives each wave its turn.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use wavesight_sqtt::{Cycle, Generation, Place};

use super::recorder::Recorder;
use super::wave::{Phase, Wave};
use super::{Engine, Kernel, TrueWave};
use crate::Error;

const SIMDS: usize = 4;
const SLOTS: usize = 16;
/// gfx9 numbers the workgroups of a compute unit with three bits.
const WORKGROUPS_PER_CU: usize = 8;
const BUFFER_BYTES: usize = 32 << 10;

#[derive(Clone, Debug, Default)]
pub(super) struct Workgroup {
    /// Waves that have not ended; 0 if this place is free.
    pub live: u32,
    /// Waves that have reached the present barrier.
    pub arrived: u32,
    /// Barriers that all waves have reached, and when the latest lets them go.
    pub barriers: u64,
    pub release: Cycle,
    pub parked: Vec<Place>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct ComputeUnit {
    pub groups: [Workgroup; WORKGROUPS_PER_CU],
    /// When each unit is free again, by SIMD. Shared units count as SIMD 0's.
    pub free_at: [[Cycle; 6]; SIMDS],
    used_slots: [u16; SIMDS],
}

pub(super) struct Dispatch<'a, 'e> {
    pub engine: &'a mut Engine<'e>,
    pub kernel: &'a Kernel,
    pub units: Vec<ComputeUnit>,
    index: u32,
    /// By place. A wave is taken out during its turn.
    waves: Vec<Option<Box<Wave>>>,
    /// Time, then order of arrival, so that no wave starves.
    turns: BinaryHeap<Reverse<(Cycle, u64, Place)>>,
    turns_given: u64,
    launched: u32,
    next_start: Cycle,
}

impl<'a, 'e> Dispatch<'a, 'e> {
    pub fn new(engine: &'a mut Engine<'e>, kernel: &'a Kernel, index: u32) -> Self {
        let count = usize::from(engine.simulation.machine.compute_units);
        Self {
            engine,
            kernel,
            units: vec![ComputeUnit::default(); count],
            index,
            waves: (0..count * SIMDS * SLOTS).map(|_| None).collect(),
            turns: BinaryHeap::new(),
            turns_given: 0,
            launched: 0,
            next_start: 0,
        }
    }

    pub fn run(mut self) -> Result<(), Error> {
        self.launch()?;
        while let Some(Reverse((time, _, place))) = self.turns.pop() {
            self.engine.trace.at(time);
            let mut wave = self.waves[index_of(place)].take().expect("a turn has its wave");
            if wave.phase == Phase::Ending {
                self.retire(*wave)?;
            } else {
                self.take_turn(&mut wave)?;
                self.waves[index_of(place)] = Some(wave);
            }
            if self.engine.trace.buffered_bytes() >= BUFFER_BYTES {
                self.engine.trace.restate_clock().drain_to(self.engine.out)?;
            }
        }
        match self.waves.iter().flatten().next() {
            Some(wave) => Err(Error::Deadlock { address: self.row(wave).address }),
            None if self.launched < self.kernel.workgroups => {
                Err(Error::TooLarge { entry: self.kernel.entry })
            }
            None => Ok(()),
        }
    }

    /// Gives the wave at `place` its next turn at `time`, or as soon after as the clock ticks.
    pub fn schedule(&mut self, place: Place, time: Cycle) {
        let gfx9 = self.engine.trace.generation() == Generation::Gfx9;
        let time = if gfx9 { (time + 3) & !3 } else { time };
        self.turns_given += 1;
        self.turns.push(Reverse((time, self.turns_given, place)));
    }

    /// How many workgroups fit on a compute unit at once.
    fn capacity(&self) -> usize {
        let (machine, needs) = (&self.engine.simulation.machine, &self.kernel.resources);
        let by_registers = machine.vgprs / needs.vgprs.max(1).next_multiple_of(8);
        let waves = SIMDS as u32 * by_registers.min(machine.waves_per_simd).min(SLOTS as u32);
        let by_lds = machine.lds_bytes / needs.lds_bytes.max(1).next_multiple_of(machine.lds_unit);
        (by_lds.min(waves / self.kernel.waves_per_workgroup()) as usize).min(WORKGROUPS_PER_CU)
    }

    /// Fills the free places with workgroups, going round the compute units.
    fn launch(&mut self) -> Result<(), Error> {
        let entry = self.index_of(self.kernel.entry)?;
        for group in 0..self.capacity() {
            for cu in 0..self.units.len() {
                if self.launched < self.kernel.workgroups && self.units[cu].groups[group].live == 0
                {
                    let live = self.kernel.waves_per_workgroup();
                    self.units[cu].groups[group] = Workgroup { live, ..Workgroup::default() };
                    (0..live).for_each(|member| self.launch_wave(cu, group, member, entry));
                    self.launched += 1;
                }
            }
        }
        Ok(())
    }

    fn launch_wave(&mut self, cu: usize, group: usize, member: u32, row: usize) {
        let machine = &self.engine.simulation.machine;
        let simds = (0..).zip(&mut self.units[cu].used_slots);
        let (simd, used) = simds.min_by_key(|(_, used)| used.count_ones()).expect("four SIMDs");
        let place = Place { cu: cu as u8, simd, slot: used.trailing_ones() as u8 };
        *used |= 1 << place.slot;

        let traces_simd = simd == 0 || self.engine.trace.generation() == Generation::Gfx9;
        let (dispatch, workgroup) = (self.index, self.launched);
        let truth = TrueWave { place, dispatch, workgroup, ..TrueWave::default() };
        let recorder = (place.cu == machine.target_cu && traces_simd)
            .then(|| Recorder::new(truth, self.engine.truth.is_some()));
        self.waves[index_of(place)] = Some(Box::new(Wave {
            place,
            group,
            member,
            phase: Phase::Starting,
            row,
            executed: 0,
            arrivals: 0,
            return_addresses: Vec::new(),
            visits: BTreeMap::new(),
            outstanding: Vec::new(),
            recorder,
        }));
        self.next_start = self.next_start.max(self.engine.trace.now()) + machine.launch_latency;
        self.schedule(place, self.next_start);
    }

    fn retire(&mut self, mut wave: Wave) -> Result<(), Error> {
        let pc = self.pc(&wave);
        let engine = &mut *self.engine;
        if let Some(mut recorder) = wave.recorder.take() {
            recorder.end(&mut engine.trace, pc);
            engine.totals.waves += 1;
            engine.totals.instructions += recorder.entries;
            if let Some(truth) = &mut engine.truth {
                truth.push(recorder.wave);
            }
        } else {
            engine.trace.end(wave.place);
        }
        let Place { cu, simd, slot } = wave.place;
        self.units[usize::from(cu)].used_slots[usize::from(simd)] &= !(1 << slot);
        self.workgroup(&wave).live -= 1;
        self.release_if_complete(&wave);
        self.launch()
    }

    pub fn workgroup(&mut self, wave: &Wave) -> &mut Workgroup {
        &mut self.units[usize::from(wave.place.cu)].groups[wave.group]
    }

    /// Opens the barrier of `wave`'s workgroup if every live wave has reached it.
    pub fn release_if_complete(&mut self, wave: &Wave) {
        let release = self.engine.trace.now() + self.engine.simulation.machine.barrier_latency;
        let group = self.workgroup(wave);
        if group.arrived > 0 && group.arrived >= group.live {
            (group.arrived, group.barriers, group.release) = (0, group.barriers + 1, release);
            for place in std::mem::take(&mut group.parked) {
                self.schedule(place, release);
            }
        }
    }
}

fn index_of(place: Place) -> usize {
    (usize::from(place.cu) * SIMDS + usize::from(place.simd)) * SLOTS + usize::from(place.slot)
}
