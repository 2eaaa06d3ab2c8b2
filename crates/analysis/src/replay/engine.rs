//! Runs the waves of one compute unit through its shared resources.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use rustc_hash::FxHashMap;
use wavesight_isa::Hardware;

/// The limit of a wait that ignores a counter.
pub(super) const NO_LIMIT: u16 = u16::MAX;
/// A resource that is free within this many cycles is free now.
const ROUNDING: f64 = 1e-6;

/// How many of the oldest of so many `outstanding` requests a wait with this `limit` releases.
pub(super) fn released(outstanding: usize, limit: u16) -> usize {
    if limit == NO_LIMIT { 0 } else { outstanding.saturating_sub(limit.into()) }
}

/// What an instruction needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Need {
    /// Only time.
    Nothing,
    Valu,
    Matrix,
    Lds,
    Vmem,
    Smem,
    Wait,
    Barrier,
}

/// One execution, in cycles.
#[derive(Clone, Copy, Debug)]
pub(super) struct Op {
    pub need: Need,
    pub is_in_loop: bool,
    /// Whether it is a vector-memory load.
    pub is_load: bool,
    /// For a wait, the most requests that may stay outstanding: to vector memory, and to the others.
    pub limits: [u16; 2],
    /// The low half of its address.
    pub address: u32,
    /// When it issued in the recording. Of those that are ready at once, the earliest there goes first.
    pub recorded_at: u32,
    /// The idle time before it.
    pub gap: f32,
    /// The stall that no resource explains.
    pub own: f32,
    /// From its issue to its end.
    pub duration: f32,
    /// For how long it holds its queue or the matrix pipe.
    pub service: f32,
    /// From the end of that to its completion.
    pub latency: f32,
    /// The backlog above which its queue refuses it.
    pub depth: f32,
}

#[derive(Clone, Debug)]
pub(super) struct Wave {
    pub ops: Vec<Op>,
    pub simd: usize,
    /// The index of the first wave of its workgroup.
    pub workgroup: usize,
    /// It starts `launch_gap` after so many waves have ended, and after the wave before it has started.
    pub ends_before: usize,
    pub launch_gap: f64,
    /// From its last instruction to its end.
    pub tail: f64,
    /// Whether the window ends before it does, so that its end lets no other wave start.
    pub is_cut: bool,
}

#[derive(Default)]
struct Running {
    next: usize,
    barriers: usize,
    /// Whether its next instruction has had its own stall, and waits for a resource.
    is_queued: bool,
    /// When its requests complete, oldest first.
    outstanding: [VecDeque<f64>; 2],
}

struct Replay<'a> {
    waves: &'a [Wave],
    running: Vec<Running>,
    /// The bits of a time that is not negative have the order of its value.
    ready: BinaryHeap<Reverse<(u64, u32, usize)>>,
    launched_at: f64,
    ends: Vec<f64>,
    /// When each SIMD's VALU and matrix pipe are free, and the queues of vector memory and of LDS.
    valu: [f64; Hardware::SIMDS as usize],
    matrix: [f64; Hardware::SIMDS as usize],
    queues: [f64; 2],
    /// How many barriers each wave has, by workgroup.
    barriers: FxHashMap<usize, Vec<usize>>,
    /// The waves that are in the next barrier of each workgroup.
    arrived: FxHashMap<usize, Vec<usize>>,
}

/// When the last of `waves` ends, unless they wait for each other for ever.
///
/// Each step finishes an instruction, or follows one that another wave finished, so it always ends.
pub(super) fn run(waves: &[Wave]) -> Option<f64> {
    let mut barriers = FxHashMap::<_, Vec<_>>::default();
    for wave in waves {
        barriers
            .entry(wave.workgroup)
            .or_default()
            .push(wave.ops.iter().filter(|op| op.need == Need::Barrier).count());
    }
    let (running, ready, ends, arrived) = Default::default();
    let (valu, matrix, queues) = Default::default();
    let mut replay = Replay {
        waves,
        running,
        ready,
        launched_at: 0.0,
        ends,
        valu,
        matrix,
        queues,
        barriers,
        arrived,
    };
    let (mut ended, mut last) = (0, 0.0);
    replay.launch();
    while let Some(Reverse((bits, _, index))) = replay.ready.pop() {
        let now = f64::from_bits(bits);
        if let Some(op) = waves[index].ops.get(replay.running[index].next) {
            replay.step(index, op, now);
        } else {
            (ended, last) = (ended + 1, now);
            replay.ends.extend((!waves[index].is_cut).then_some(now));
            replay.launch();
        }
    }
    (ended == waves.len()).then_some(last)
}

impl Replay<'_> {
    fn launch(&mut self) {
        while let Some(wave) =
            self.waves.get(self.running.len()).filter(|it| it.ends_before <= self.ends.len())
        {
            let freed = wave.ends_before.checked_sub(1).map_or(0.0, |index| self.ends[index]);
            self.launched_at = self.launched_at.max(freed) + wave.launch_gap;
            self.running.push(Running::default());
            self.schedule(self.running.len() - 1, self.launched_at);
        }
    }

    /// Has a wave that is free from `time` on go to the next instruction that involves another wave.
    fn schedule(&mut self, index: usize, mut time: f64) {
        let (wave, state) = (&self.waves[index], &mut self.running[index]);
        let due = loop {
            let Some(op) = wave.ops.get(state.next) else { break time + wave.tail };
            time += f64::from(op.gap);
            let after_own = time + f64::from(op.own);
            time = match op.need {
                Need::Nothing => after_own,
                Need::Smem => {
                    state.outstanding[1].push_back(after_own + f64::from(op.latency));
                    after_own
                }
                Need::Wait => state.outstanding.iter_mut().zip(op.limits).fold(
                    after_own,
                    |end, (requests, limit)| {
                        let freed = released(requests.len(), limit);
                        requests.drain(..freed).fold(end, f64::max)
                    },
                ),
                _ => break time,
            } + f64::from(op.duration);
            state.next += 1;
        };
        let recorded_at = wave.ops.get(state.next).map_or(0, |op| op.recorded_at);
        self.ready.push(Reverse((due.to_bits(), recorded_at, index)));
    }

    fn finish(&mut self, index: usize, op: &Op, issue: f64) {
        self.running[index].next += 1;
        self.schedule(index, issue + f64::from(op.duration));
    }

    fn step(&mut self, index: usize, op: &Op, now: f64) {
        let (simd, state) = (self.waves[index].simd, &mut self.running[index]);
        if op.need == Need::Barrier {
            return self.arrive(index, now);
        }
        if op.need == Need::Valu {
            let start = now.max(self.valu[simd]);
            self.valu[simd] = start + f64::from(op.duration);
            return self.finish(index, op, start + f64::from(op.own));
        }
        // A resource is taken at the issue, and never reserved at the attempt.
        let queue = usize::from(op.need == Need::Lds);
        let (free, depth) = match op.need {
            Need::Matrix => (&mut self.matrix[simd], 0.0),
            _ => (&mut self.queues[queue], op.depth),
        };
        let own = if state.is_queued { 0.0 } else { op.own };
        let issue = (now + f64::from(own)).max(*free - f64::from(depth));
        state.is_queued = issue > now + ROUNDING;
        if state.is_queued {
            return self.ready.push(Reverse((issue.to_bits(), op.recorded_at, index)));
        }
        *free = free.max(now) + f64::from(op.service);
        if op.need != Need::Matrix {
            state.outstanding[queue].push_back(*free + f64::from(op.latency));
        }
        self.finish(index, op, now);
    }

    /// The nth barrier of a workgroup opens when all its waves that have so many are in it.
    fn arrive(&mut self, index: usize, now: f64) {
        let (workgroup, passed) = (self.waves[index].workgroup, self.running[index].barriers);
        let expected = self.barriers[&workgroup].iter().filter(|&&count| count > passed).count();
        let arrived = self.arrived.entry(workgroup).or_default();
        arrived.push(index);
        if arrived.len() == expected {
            for wave in std::mem::take(arrived) {
                let op = &self.waves[wave].ops[self.running[wave].next];
                self.running[wave].barriers += 1;
                self.finish(wave, op, now + f64::from(op.own));
            }
        }
    }
}
