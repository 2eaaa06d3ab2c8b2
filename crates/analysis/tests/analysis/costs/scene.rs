//! Whole kernels with chosen times, which are long enough to have a bound.

use wavesight_analysis::{Finding, Pattern, Tactic};

use super::*;

pub const WIDE_LOAD: &str = "global_load_dwordx4 v[8:11], v[2:3], off";
pub const STORE: &str = "global_store_dword v[2:3], v0, off";
pub const LOAD_WAIT: &str = "s_waitcnt vmcnt(0)";
pub const LDS_WAIT: &str = "s_waitcnt lgkmcnt(0)";
/// Each wave runs for at least this long, unless its scene says how often to repeat.
const LONG_CYCLES: i64 = 12_000;

/// An instruction, with the cycles before it, those of its stall, and those after its issue.
#[derive(Clone, Copy)]
pub struct Op(pub &'static str, pub [i64; 3]);

pub fn op(text: &'static str) -> Op {
    Op(text, [0, 0, 4])
}

pub fn stalled(text: &'static str, cycles: i64) -> Op {
    Op(text, [0, cycles, if text.starts_with("s_wait") || text == "s_barrier" { 0 } else { 4 }])
}

pub fn after_gap(cycles: i64, text: &'static str) -> Op {
    Op(text, [cycles, 0, 4])
}

/// Matrix instructions that keep the pipe busy for 16 cycles each.
pub fn multiplies(count: usize) -> Vec<Op> {
    vec![Op(MULTIPLY, [0, 0, 16]); count]
}

#[derive(Clone)]
pub struct Scene {
    pub gfxip: u8,
    pub before: Vec<Op>,
    pub body: Vec<Op>,
    pub after: Vec<Op>,
    /// Whether the body is a loop, or is written out that often.
    pub is_loop: bool,
    pub repeats: usize,
    /// The SIMD and the begin of each wave.
    pub waves: Vec<(u8, i64)>,
    /// How often those waves run, one set after another.
    pub rounds: i64,
    /// The compute unit, begin and end of each wave that is not traced. By default seven more
    /// compute units run what the traced one does.
    pub untraced: Option<Vec<(u8, i64, i64)>>,
}

fn cycles(ops: &[Op]) -> i64 {
    ops.iter().flat_map(|op| op.1).sum()
}

impl Scene {
    /// One wave that loops over `parts`.
    pub fn looping(parts: &[&[Op]]) -> Self {
        let body = [parts.concat(), vec![op("s_cbranch_scc1 0")]].concat();
        Self {
            gfxip: 9,
            before: vec![op("s_mov_b32 s0, 0")],
            after: vec![op("s_endpgm")],
            is_loop: true,
            repeats: (LONG_CYCLES / cycles(&body) + 1).max(12) as usize,
            body,
            waves: vec![(0, 0)],
            rounds: 1,
            untraced: None,
        }
    }

    /// One wave that runs `parts` again and again, without a loop.
    pub fn straight(parts: &[&[Op]]) -> Self {
        Self { is_loop: false, ..Self::looping(parts) }
    }

    /// Many rounds of waves that run `parts` once.
    pub fn many_waves(parts: &[&[Op]]) -> Self {
        let scene = Self::straight(parts);
        Self { rounds: scene.repeats as i64, repeats: 1, ..scene }
    }

    /// The life of each wave.
    pub fn life(&self) -> i64 {
        cycles(&self.before) + self.repeats as i64 * cycles(&self.body) + cycles(&self.after)
    }

    pub fn script(&self) -> Script {
        let (copies, passes) = if self.is_loop { (1, self.repeats) } else { (self.repeats, 1) };
        let ops = [self.before.clone(), self.body.repeat(copies), self.after.clone()].concat();
        let (start, end) = (self.before.len(), ops.len() - self.after.len());
        let lines = Vec::from_iter(
            (0..start).chain((0..passes).flat_map(|_| start..end)).chain(end..ops.len()),
        );
        let waves = (0..self.rounds).flat_map(|round| {
            self.waves.iter().map(move |&(simd, begin)| (simd, 100 + begin + round * self.life()))
        });
        let waves = waves.map(|(simd, begin)| {
            let mut end = begin;
            let steps = Vec::from_iter(lines.iter().map(|&line| {
                let [gap, stall, rest] = ops[line].1;
                end += gap + stall + rest;
                Step { line, time: end - stall - rest, stall, duration: stall + rest }
            }));
            Played { simd, begin, end, steps }
        });
        let waves = Vec::from_iter(waves);
        let alike =
            || (1..8).flat_map(|cu| waves.iter().map(move |it| (cu, it.begin, it.end))).collect();
        Script {
            untraced: Some(self.untraced.clone().unwrap_or_else(alike)),
            gfxip: self.gfxip,
            program: ops.iter().map(|op| op.0).collect(),
            waves,
        }
    }

    pub fn report(&self) -> DispatchReport {
        let report = self.script().report();
        rules::assert_kept(&report);
        report
    }

    /// The finding of this kind, which has to advise exactly these `tactics`.
    #[track_caller]
    pub fn finds(&self, kind: Pattern, tactics: &[Tactic]) -> Finding {
        let DispatchReport { bound, findings, .. } = self.report();
        let found = findings.iter().find(|one| one.kind == kind);
        assert_eq!(found.map(|one| &one.tactics[..]), Some(tactics), "{bound:#?} {findings:#?}");
        found.unwrap().clone()
    }

    /// Checks that it has no finding of this kind, although it has a bound.
    #[track_caller]
    pub fn lacks(&self, kind: Pattern) {
        let DispatchReport { bound, findings, .. } = self.report();
        assert!(!["short", "unknown"].contains(&bound.kind.name()), "{bound:#?}");
        assert!(findings.iter().all(|one| one.kind != kind), "{findings:#?}");
    }
}
