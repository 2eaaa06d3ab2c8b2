//! Finds the service times and latencies with which the shared resources reproduce a recording.

use std::collections::VecDeque;

use wavesight_isa::{Control, Hardware, Operation, Semantics, Unit, WaitCounter};
use wavesight_model::{Execution, LoopId, Memory, Program, WaveState, median};
use wavesight_sqtt::Cycle;

use super::engine::{NO_LIMIT, Need, Op, Wave, released};
use super::window::Recorded;
use crate::barriers::move_together;
use crate::bound::{LONGEST_TURN_CYCLES, least_cache_cycles, least_lds_cycles};

/// The cycles of an issue slot. A longer stall at LDS is back-pressure.
const SLOT_CYCLES: f64 = 4.0;
/// The gap after a taken branch, usually 16 cycles, is recorded as the stall of a wait that follows it.
/// Such a wait has blocked only if it stalls for longer than this.
const JUMP_CYCLES: f64 = 32.0;
/// A wave of gfx9 has so many lanes.
const LANES: u32 = 64;
/// The waves of a workgroup are among so many that begin one after another.
const WORKGROUP_REACH: usize = 40;

/// One compute unit, calibrated but for its queue to vector memory.
pub(super) struct Calibrated {
    waves: Vec<Wave>,
    /// The requests to vector memory, in the order of their issue.
    requests: Vec<Request>,
    /// The cycles that the recording took.
    pub recorded_cycles: f64,
    /// The edited loop's share of its waves' time. It is above 0.
    pub loop_share: f64,
}

/// One execution that goes to a queue or a pipe. Its times count from the window's start.
#[derive(Clone, Copy)]
struct Request {
    wave: usize,
    index: usize,
    issue: f64,
    stall: f64,
    /// The least cycles for which it holds that resource.
    least: f64,
    /// By when it is known to be complete: the end of the wait that releases it, or of its wave.
    upper: f64,
    /// Whether it is the cause of that wait, so that it completed just then.
    is_exact: bool,
}

fn op_of(execution: &Execution, semantics: &Semantics, is_in_loop: bool, address: u64) -> Op {
    let is_counted = semantics.raises.is_some();
    let need = match execution.state {
        WaveState::Valu => Need::Valu,
        WaveState::Matrix => Need::Matrix,
        WaveState::Barrier => Need::Barrier,
        _ if semantics.control == Control::Wait => Need::Wait,
        // A memory instruction that no lane executes still raises its counter.
        _ if is_counted && semantics.unit == Unit::Vmem => Need::Vmem,
        _ if is_counted && semantics.unit == Unit::Lds => Need::Lds,
        _ if is_counted => Need::Smem,
        _ => Need::Nothing,
    };
    let mut limits = [NO_LIMIT; 2];
    for (counter, limit) in semantics.waits.iter().filter(|it| it.0 != WaitCounter::Export) {
        limits[usize::from(counter != WaitCounter::Load)] = limit.into();
    }
    Op {
        need,
        is_in_loop,
        is_load: need == Need::Vmem
            && semantics.access.is_some_and(|it| it.operation == Operation::Load),
        limits,
        address: address as u32,
        recorded_at: 0,
        gap: execution.idle_cycles() as f32,
        own: (execution.issue - execution.attempt) as f32,
        duration: (execution.end - execution.issue) as f32,
        service: 0.0,
        latency: 0.0,
        depth: f32::INFINITY,
    }
}

impl Calibrated {
    /// `recorded` is in the order of begins. The edits are to act on the loop `edited`.
    pub fn of(recorded: &[Recorded], program: &Program, edited: LoopId, lds_rate: u32) -> Self {
        let origin = recorded[0].info.begin;
        let at = |time: Cycle| time.abs_diff(origin) as f64;
        let mut waves = launches(recorded);
        let (mut queues, mut pipes) = (
            [Vec::new(), Vec::new()],
            [(); 2].map(|()| vec![Vec::new(); Hardware::SIMDS as usize]),
        );
        let mut loop_cycles = 1;
        for (number, (wave, source)) in waves.iter_mut().zip(recorded).enumerate() {
            // For each counter, the outstanding executions with their places in `queues`.
            let mut outstanding = [VecDeque::<(usize, Option<usize>)>::new(), VecDeque::new()];
            let mut follows_branch = false;
            for (index, (execution, cause)) in source.executions.iter().enumerate() {
                let row = program.row(execution.row);
                let semantics = row.map(|row| row.semantics).unwrap_or_default();
                let mut op = op_of(
                    execution,
                    &semantics,
                    row.is_some_and(|row| row.loops.contains(&edited)),
                    row.map_or(0, |row| row.instruction.place.address),
                );
                let (issue, stall, upper) =
                    (at(execution.issue), f64::from(op.own), at(source.end));
                op.recorded_at = issue as u32;
                let request = |least| Request {
                    wave: number,
                    index,
                    issue,
                    stall,
                    least,
                    upper,
                    is_exact: false,
                };
                let bytes = || {
                    semantics.access.and_then(|it| it.bytes.of_wave(LANES)).unwrap_or(0) as u32
                        / LANES
                };
                match op.need {
                    Need::Valu => pipes[0][wave.simd].push(request(op.duration.into())),
                    Need::Matrix => pipes[1][wave.simd].push(request(execution.work_cycles.into())),
                    Need::Vmem | Need::Lds => {
                        let (queue, is_store) = (
                            usize::from(op.need == Need::Lds),
                            semantics.access.is_some_and(|it| it.operation == Operation::Store),
                        );
                        outstanding[queue].push_back((index, Some(queues[queue].len())));
                        queues[queue].push(request(if queue == 0 {
                            least_cache_cycles(bytes(), LANES)
                        } else {
                            least_lds_cycles(bytes(), is_store, LANES, lds_rate)
                        }));
                    }
                    Need::Smem => outstanding[1].push_back((index, None)),
                    Need::Wait => {
                        let cause = cause.filter(|_| !follows_branch || stall > JUMP_CYCLES);
                        for (queue, (pending, limit)) in
                            outstanding.iter_mut().zip(op.limits).enumerate()
                        {
                            let freed = released(pending.len(), limit);
                            let is_cause = cause
                                .is_some_and(|memory| (memory == Memory::Vector) == (queue == 0));
                            for (nth, (earlier, place)) in pending.drain(..freed).enumerate() {
                                let is_exact = is_cause && nth + 1 == freed;
                                match place.map(|place| &mut queues[queue][place]) {
                                    Some(request) => {
                                        (request.upper, request.is_exact) = (issue, is_exact)
                                    }
                                    None if is_exact => {
                                        wave.ops[earlier].latency =
                                            (issue - at(source.executions[earlier].0.issue)) as f32
                                    }
                                    None => {}
                                }
                                op.own =
                                    if is_exact { op.own.min(SLOT_CYCLES as f32) } else { op.own };
                            }
                        }
                    }
                    Need::Nothing | Need::Barrier => {}
                }
                loop_cycles += u64::from(op.is_in_loop) * execution.end.abs_diff(execution.free);
                wave.ops.push(op);
                follows_branch = semantics.control == Control::Branch;
            }
        }
        queues
            .iter_mut()
            .chain(pipes.iter_mut().flatten())
            .for_each(|all| all.sort_by(|a, b| a.issue.total_cmp(&b.issue)));
        pipes[0].iter().for_each(|requests| valu(&mut waves, requests));
        pipes[1].iter().for_each(|requests| matrix(&mut waves, requests));
        barriers(&mut waves, recorded);
        let [requests, lds] = queues;
        queue(&mut waves, &lds, &vec![1.0; lds.len()], SLOT_CYCLES);
        Self {
            waves,
            requests,
            loop_share: loop_cycles as f64
                / recorded
                    .iter()
                    .map(|wave| wave.end.abs_diff(wave.info.begin))
                    .sum::<u64>()
                    .max(loop_cycles) as f64,
            recorded_cycles: recorded.iter().map(|wave| at(wave.end)).fold(0.0, f64::max),
        }
    }

    /// Its waves, if `overlap` cycles of a miss are latency and all the rest holds up other requests.
    pub fn waves(&self, overlap: f64) -> Vec<Wave> {
        let mut waves = self.waves.clone();
        queue(
            &mut waves,
            &self.requests,
            &slowdowns(&self.requests, overlap),
            LONGEST_TURN_CYCLES as f64,
        );
        waves
    }
}

/// The waves without their instructions.
fn launches(recorded: &[Recorded]) -> Vec<Wave> {
    let mut ends = Vec::from_iter(recorded.iter().filter(|wave| !wave.is_cut).map(|wave| wave.end));
    ends.sort_unstable();
    let waves = recorded.iter().enumerate().map(|(index, wave)| {
        let (begin, previous) = (wave.info.begin, recorded[index.saturating_sub(1)].info.begin);
        // A wave without cycles would otherwise wait for its own end.
        let ends_before = ends.partition_point(|&end| end <= begin).min(index);
        let since = ends_before.checked_sub(1).map_or(previous, |last| previous.max(ends[last]));
        Wave {
            ops: Vec::with_capacity(wave.executions.len()),
            simd: usize::from(wave.info.place.simd) % Hardware::SIMDS as usize,
            workgroup: index,
            ends_before,
            launch_gap: begin.abs_diff(since) as f64,
            tail: wave.end.abs_diff(wave.executions.last().map_or(begin, |last| last.0.end)) as f64,
            is_cut: wave.is_cut,
        }
    });
    waves.collect()
}

fn op<'a>(waves: &'a mut [Wave], request: &Request) -> &'a mut Op {
    &mut waves[request.wave].ops[request.index]
}

/// A VALU instruction keeps the part of its stall in which the VALU was free.
fn valu(waves: &mut [Wave], requests: &[Request]) {
    for [before, request] in requests.array_windows() {
        op(waves, request).own =
            (request.issue - before.issue - before.least).clamp(0.0, request.stall) as f32;
    }
}

/// A matrix instruction holds the pipe until the next at most, and loses a stall that the pipe explains.
fn matrix(waves: &mut [Wave], requests: &[Request]) {
    requests.iter().for_each(|request| op(waves, request).service = request.least as f32);
    for [before, request] in requests.array_windows() {
        if before.issue + before.least >= request.issue {
            op(waves, request).own = 0.0;
            op(waves, before).service = (request.issue - before.issue) as f32;
        }
    }
}

/// Finds the workgroups. A barrier keeps the delay from the last arrival to its end.
fn barriers(waves: &mut [Wave], recorded: &[Recorded]) {
    let stays = Vec::from_iter(recorded.iter().map(|wave| {
        let all = wave
            .executions
            .iter()
            .map(|it| it.0)
            .enumerate()
            .filter(|it| it.1.state == WaveState::Barrier);
        Vec::from_iter(all.map(|(index, execution)| (index, (execution.attempt, execution.end))))
    }));
    let mut last_arrivals = vec![Vec::new(); waves.len()];
    for (index, own) in stays.iter().enumerate().filter(|(_, own)| !own.is_empty()) {
        let is_together = |&first: &usize| {
            let times = |of: usize| stays[of].iter().map(|stay| stay.1);
            waves[first].workgroup == first
                && recorded[first].workgroup == recorded[index].workgroup
                && !stays[first].is_empty()
                && move_together(times(first), times(index))
        };
        let first =
            (index.saturating_sub(WORKGROUP_REACH)..index).find(is_together).unwrap_or(index);
        waves[index].workgroup = first;
        let last = &mut last_arrivals[first];
        last.resize(last.len().max(own.len()), Cycle::MIN);
        last.iter_mut().zip(own).for_each(|(last, &(_, (arrival, _)))| *last = arrival.max(*last));
    }
    for (wave, own) in waves.iter_mut().zip(&stays) {
        for (&(index, (_, end)), &last) in own.iter().zip(&last_arrivals[wave.workgroup]) {
            (wave.ops[index].own, wave.ops[index].duration) =
                (end.saturating_sub(last).max(0) as f32, 0.0);
        }
    }
}

/// For each request to vector memory, how many times its least cycles it holds the queue.
///
/// Requests complete in order, so each is due by the earliest bound of any later one. Those with
/// one deadline get the slowest common rate that meets it.
fn slowdowns(requests: &[Request], overlap: f64) -> Vec<f64> {
    let mut due = Vec::from_iter(requests.iter().map(|request| (request.upper, request)));
    (1..due.len()).rev().for_each(|index| due[index - 1].0 = due[index - 1].0.min(due[index].0));
    let (mut runs, mut done) = (Vec::new(), f64::NEG_INFINITY);
    for run in due.chunk_by(|one, next| one.0 == next.0) {
        // Each request's earliest start, with the least cycles from there to the run's end.
        let rests = run.iter().rev().scan(0.0, |rest, (_, request)| {
            *rest += request.least;
            Some((request.issue.max(done), *rest))
        });
        let rests = Vec::from_iter(rests);
        let factor = rests
            .iter()
            .map(|(start, rest)| (run[0].0 - overlap - start) / rest)
            .fold(f64::INFINITY, f64::min)
            .max(1.0);
        done = rests.iter().map(|(start, rest)| start + factor * rest).fold(done, f64::max);
        runs.push((run.len(), factor, rests[run.len() - 1].1, run[run.len() - 1].1.is_exact));
    }
    // A run that ends in no cause may have been done long before its deadline.
    let exact = || runs.iter().filter(|run| run.3);
    let usual = (exact().map(|run| run.1 * run.2).sum::<f64>()
        / exact().map(|run| run.2).sum::<f64>())
    .max(1.0);
    let each = runs.iter().flat_map(|&(count, factor, _, is_exact)| {
        std::iter::repeat_n(if is_exact { factor } else { factor.min(usual) }, count)
    });
    each.collect()
}

/// Gives the `requests` of one queue their service, latency and depth. A stall above
/// `longest_turn` is back-pressure.
fn queue(waves: &mut [Wave], requests: &[Request], slowdowns: &[f64], longest_turn: f64) {
    let mut done = 0.0_f64;
    let served = Vec::from_iter(requests.iter().zip(slowdowns).map(|(request, factor)| {
        let backlog = done - request.issue;
        done = done.max(request.issue) + factor * request.least;
        (
            request,
            factor * request.least,
            (request.upper - done).max(0.0),
            backlog,
            request.stall > longest_turn && backlog >= 0.0,
        )
    }));
    let usual_latency =
        median(served.iter().filter(|it| it.0.is_exact).map(|it| it.2)).unwrap_or(0.0);
    let usual_depth =
        median(served.iter().filter(|it| it.4).map(|it| it.3)).unwrap_or(f64::INFINITY);
    for (request, service, latency, backlog, is_held) in served {
        let op = op(waves, request);
        op.service = service as f32;
        op.latency = if request.is_exact { latency } else { latency.min(usual_latency) } as f32;
        (op.depth, op.own) = if is_held {
            (backlog as f32, 0.0)
        } else {
            (backlog.max(usual_depth) as f32, request.stall as f32)
        };
    }
}
