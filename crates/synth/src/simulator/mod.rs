//! Runs kernels on a simple model of a shader engine.
//!
//! Each wave follows the program's control flow. It stalls while another instruction holds the
//! unit that it needs, and waits for its memory accesses and at barriers. No value is computed.

mod dispatch;
mod execute;
mod kernel;
mod machine;
mod recorder;
mod wave;

use std::io::Write;

use dispatch::Dispatch;
pub use kernel::{Branch, Kernel};
pub use machine::Machine;
pub use recorder::TrueWave;
use wavesight_sqtt::{CodeObjectId, Cycle, Generation, Pc, Program};

use crate::random::Random;
use crate::{CodeObjectLoad, Error, Trace, gfx9, rdna};

const REALTIME_KHZ: u32 = 100_000;
const REALTIME_ORIGIN: u64 = 0x2_0000_0000;
const CYCLES_BETWEEN_DISPATCHES: Cycle = 400;

/// Kernels that run one after another in one trace.
#[derive(Clone, Debug)]
pub struct Simulation {
    /// The dispatches. All listings must be of one generation.
    pub kernels: Vec<Kernel>,
    /// The hardware.
    pub machine: Machine,
    /// Whether the trace names its code objects. Otherwise all PCs are raw GPU addresses.
    pub markers: bool,
    /// gfx12: whether `s_barrier_wait` leaves no token.
    pub mute_barrier_waits: bool,
    /// Chooses the random latencies and branches.
    pub seed: u64,
    /// A wave that executes more instructions than this is an error.
    pub instruction_limit: u64,
}

/// One shader engine's trace, with what really happened.
#[derive(Clone, Debug)]
pub struct SimulatedTrace {
    /// The bytes of the `.att` file.
    pub trace: Vec<u8>,
    /// The traced waves, in the order in which they began.
    pub waves: Vec<TrueWave>,
}

/// What a streamed trace holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Traced waves.
    pub waves: u64,
    /// Their trace entries.
    pub instructions: u64,
}

/// What outlasts a dispatch.
struct Engine<'a> {
    simulation: &'a Simulation,
    trace: Trace,
    out: &'a mut dyn Write,
    random: Random,
    totals: Totals,
    /// `None` if the truth is not wanted, so that memory stays bounded.
    truth: Option<Vec<TrueWave>>,
}

impl Simulation {
    /// One dispatch of `kernel` on the usual machine of its generation.
    pub fn new(kernel: Kernel) -> Self {
        Self {
            machine: Machine::of(kernel.listing.generation()),
            kernels: vec![kernel],
            markers: true,
            mute_barrier_waits: false,
            seed: 0,
            instruction_limit: 20_000_000,
        }
    }

    /// The generation of its trace.
    pub fn generation(&self) -> Generation {
        self.kernels[0].listing.generation()
    }

    /// Simulates shader engine `engine`. Engines differ only in their random numbers.
    pub fn run(&self, engine: u8) -> Result<SimulatedTrace, Error> {
        let mut trace = Vec::new();
        let mut waves = self.simulate(engine, &mut trace, Some(Vec::new()))?.1;
        waves.sort_by_key(|wave| wave.begin);
        Ok(SimulatedTrace { trace, waves })
    }

    /// Writes the same trace as [`Self::run`] to `out`, in constant memory.
    pub fn stream(&self, engine: u8, out: &mut dyn Write) -> Result<Totals, Error> {
        Ok(self.simulate(engine, out, None)?.0)
    }

    /// The kernels' instructions, for a decoder.
    pub fn program(&self) -> impl Program {
        |pc: Pc| {
            self.kernels.iter().find_map(|kernel| {
                let origin = self.pc(kernel, 0);
                let row = kernel.listing.row(pc.address.checked_sub(origin.address)?)?;
                (pc.code_object == origin.code_object).then_some(row.line)
            })
        }
    }

    /// The PC that a decoder reports for an ELF address of `kernel`.
    fn pc(&self, kernel: &Kernel, address: u64) -> Pc {
        if self.markers {
            Pc::new(CodeObjectId(kernel.code_object), address)
        } else {
            Pc::raw(kernel.load_address + address)
        }
    }

    fn simulate(
        &self,
        number: u8,
        out: &mut dyn Write,
        truth: Option<Vec<TrueWave>>,
    ) -> Result<(Totals, Vec<TrueWave>), Error> {
        let random = Random(self.seed.rotate_left(8) ^ u64::from(number));
        let (trace, totals) = (self.preamble(number), Totals::default());
        let mut engine = Engine { simulation: self, trace, out, random, totals, truth };
        for (index, kernel) in (0..).zip(&self.kernels) {
            let trace = engine.trace.after(CYCLES_BETWEEN_DISPATCHES);
            trace.program(kernel.load_address + kernel.entry);
            trace.resources(&kernel.resources, self.machine.lds_unit).dispatch();
            Dispatch::new(&mut engine, kernel, index).run()?;
            let tick = self.machine.cycles_per_realtime_tick;
            let trace = engine.trace.after(tick).partial_flush();
            trace.realtime(REALTIME_ORIGIN + (trace.now() / tick) as u64);
        }
        engine.out.write_all(&engine.trace.finish())?;
        Ok((engine.totals, engine.truth.unwrap_or_default()))
    }

    /// What the profiler writes before the first dispatch.
    fn preamble(&self, engine: u8) -> Trace {
        let cu = self.machine.target_cu;
        let mut trace = match self.generation() {
            Generation::Gfx9 => {
                Trace::gfx9(gfx9::Header { target_cu: cu, engine, ..Default::default() })
            }
            generation => {
                let header = rdna::Header { cu, no_barrier_wait: true, ..Default::default() };
                Trace::rdna(generation, header)
            }
        };
        trace.restate_clock().enable_userdata().realtime_khz(REALTIME_KHZ);
        trace.realtime(REALTIME_ORIGIN);
        if self.markers {
            for kernel in &self.kernels {
                let (id, address) = (kernel.code_object, kernel.load_address);
                let size = kernel.listing.end().next_multiple_of(0x1000);
                trace.load(CodeObjectLoad { id, address, size, before_trace: true });
            }
        }
        trace
    }
}
