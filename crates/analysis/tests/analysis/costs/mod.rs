//! Loops, the ledger, waits, barriers and findings.

mod bounds;
mod cases;
mod causes;
mod compiled;
mod counters;
mod findings;
mod ledger;
mod long_waves;
mod loops;
mod real;
mod rules;
mod scene;
mod spills;
mod structure;
mod verdicts;
mod waits;
mod windows;

use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use wavesight_analysis::annotate::{self, Annotation};
use wavesight_analysis::{
    AnalysisOptions, Costs, DispatchReport, InstructionCost, Report, RunAnalysis,
};
use wavesight_capture::{Capture, Options, Selection};
use wavesight_model::{Scope, WaveChoice};
use wavesight_sqtt::Category;

use self::scene::*;

const LOAD: &str = "global_load_dword v0, v[2:3], off";
/// What a [`Script`] has as its `gfxip` to be of MI400, whose real one is 12.
const MI400: u8 = 125;
const READ: &str = "ds_read_b32 v1, v0";
const ADD: &str = "v_add_f32 v0, v1, v2";
/// A vector instruction that no lane executes, and that a trace shows as a no-op.
const SKIPPED: &str = "v_mov_b32 v9, v9";
const MULTIPLY: &str = "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]";

fn dispatches(path: &Path) -> Vec<DispatchReport> {
    let capture = Capture::open(&[path.into()], &Options::default()).unwrap();
    Report::of(&capture, &Selection::default(), usize::MAX).dispatches
}

fn analysis(path: &Path) -> (Capture, RunAnalysis) {
    let capture = Capture::open(&[path.into()], &Options::default()).unwrap();
    let (all, options) = Default::default();
    let analysis = RunAnalysis::of(&capture.runs()[0], &all, &options, &mut Default::default());
    (capture, analysis.unwrap())
}

/// What to annotate.
#[derive(Default)]
struct Asked {
    scope: Scope,
    timeline: bool,
}

fn annotation(path: &Path, asked: &Asked) -> Annotation {
    let ((capture, analysis), mut options) = (analysis(path), annotate::Options::default());
    options.timeline = asked.timeline;
    Annotation::of(&capture.runs()[0], &analysis, 0, &asked.scope, &options).unwrap()
}

fn within(cycles: RangeInclusive<u64>) -> Asked {
    let mut asked = Asked::default();
    asked.scope.cycles = Some(cycles);
    asked
}

fn shared(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(name)
}

/// The address of a [`Script`]'s line.
fn address(line: usize) -> u64 {
    0x100 + 4 * line as u64
}

fn row(costs: &Costs, line: usize) -> &InstructionCost {
    costs.hotspots.iter().find(|row| row.instruction.place.address == address(line)).unwrap()
}

/// A program and waves with chosen times, which are written as a `ui_output` folder.
struct Script {
    gfxip: u8,
    program: Vec<&'static str>,
    waves: Vec<Played>,
    /// If it has `occupancy.json`, the compute unit, begin and end of each wave that is not traced.
    untraced: Option<Vec<(u8, i64, i64)>>,
}

#[derive(Clone, Debug)]
struct Played {
    simd: u8,
    begin: i64,
    end: i64,
    steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    line: usize,
    time: i64,
    stall: i64,
    duration: i64,
}

impl Script {
    fn new(program: &[&'static str]) -> Self {
        Self { gfxip: 9, program: program.into(), waves: Vec::new(), untraced: None }
    }

    /// Adds a wave that runs each (line, stall, duration) straight after the one before.
    fn wave(mut self, simd: u8, begin: i64, steps: &[(usize, i64, i64)]) -> Self {
        let mut end = begin;
        let steps = Vec::from_iter(steps.iter().map(|&(line, stall, duration)| {
            end += duration;
            Step { line, time: end - duration, stall, duration }
        }));
        self.waves.push(Played { simd, begin, end, steps });
        self
    }

    /// Adds a wave that spends four cycles on each of `lines`.
    fn path(self, lines: &[usize]) -> Self {
        self.wave(0, 100, &Vec::from_iter(lines.iter().map(|&line| (line, 0, 4))))
    }

    fn category(&self, line: usize) -> Category {
        let kinds = [
            (SKIPPED, Category::Immediate),
            ("global_", Category::Vmem),
            ("buffer_", Category::Vmem),
            ("scratch_", Category::Vmem),
            ("s_endpgm", Category::Message),
            ("s_sleep", Category::Immediate),
            ("ds_", Category::Lds),
            ("v_", Category::Valu),
            ("s_load", Category::Smem),
            ("s_cbranch", Category::Jump),
            ("s_wait", Category::Immediate),
            ("s_nop", Category::Immediate),
            ("cluster_", Category::Vmem),
            ("s_barrier_signal", Category::Message),
            ("s_barrier", Category::Immediate),
        ];
        let kind = kinds.iter().find(|(prefix, _)| self.program[line].starts_with(prefix));
        kind.map_or(Category::Salu, |&(_, category)| category)
    }

    /// A temporary folder that holds it.
    fn write(&self) -> tempfile::TempDir {
        let parent = tempfile::tempdir().unwrap();
        let folder = parent.path().join("ui_output_agent_1_dispatch_1");
        fs::create_dir(&folder).unwrap();
        let write =
            |name: &str, value: Value| fs::write(folder.join(name), value.to_string()).unwrap();
        let lines = self.program.iter().enumerate();
        let code =
            lines.map(|(line, text)| json!([text, 0, line + 1, "", 1, address(line), 1, 0, 0, 0]));
        let function = json!(["; kernel", 0, 0, "", 1, address(0), 0, 0, 0, 0]);
        write("code.json", json!({"code": Vec::from_iter([function].into_iter().chain(code))}));
        let mut files = json!({});
        for (slot, Played { simd, begin, end, steps }) in self.waves.iter().enumerate() {
            let steps = Vec::from_iter(steps.iter().map(|it| {
                json!([it.time, self.category(it.line) as u8, it.stall, it.duration, it.line + 1])
            }));
            let name = format!("se0_sm{simd}_sl{slot}_wv0.json");
            let wave = json!({"begin": begin, "end": end, "simd": simd, "slot": slot, "instructions": steps});
            write(&name, json!({"wave": wave}));
            files["0"][simd.to_string()][slot.to_string()]["0"] = json!([name, begin, end]);
        }
        if let Some(untraced) = &self.untraced {
            let traced = self
                .waves
                .iter()
                .enumerate()
                .map(|(slot, it)| (0, it.simd, slot, it.begin, it.end));
            let others = untraced
                .iter()
                .enumerate()
                .map(|(slot, &(cu, begin, end))| (cu, 0, slot % 128, begin, end));
            let mut rows =
                Vec::from_iter(traced.chain(others).flat_map(|(cu, simd, slot, begin, end)| {
                    [(begin, 1), (end, 0)].map(|(time, start)| (time, start, cu, simd, slot))
                }));
            rows.sort_unstable();
            let rows = Vec::from_iter(
                rows.into_iter()
                    .map(|(time, start, cu, simd, slot)| json!([time, cu, simd, slot, start, 1])),
            );
            write(
                "occupancy.json",
                json!({"0": rows, "dispatches": {"0": "0 / 0x0", "1": "kernel"}}),
            );
        }
        let mut index = json!({"gfxip": self.gfxip.min(12), "wave_filenames": files});
        if self.gfxip == MI400 {
            index["wavesight"] = json!({"generation": "MI400"});
        }
        write("filenames.json", index);
        parent
    }

    fn annotate(&self, options: &Asked) -> Annotation {
        annotation(self.write().path(), options)
    }

    /// Its report without gains, since its times are chosen and follow from no hardware.
    fn report(&self) -> DispatchReport {
        let (folder, mut options) = (self.write(), AnalysisOptions::default());
        options.skips_replay = true;
        let capture = Capture::open(&[folder.path().into()], &Options::default()).unwrap();
        let (all, _) = Report::within(&capture, &Scope::default(), &options, usize::MAX);
        let [report] = all.dispatches.try_into().unwrap();
        assert_sums(&report.costs);
        let lives = self.waves.iter().map(|wave| (wave.end - wave.begin) as u64);
        assert_eq!(report.costs.wave_cycles, lives.sum::<u64>());
        report
    }

    fn analysis(&self) -> std::sync::Arc<wavesight_analysis::DispatchAnalysis> {
        analysis(self.write().path()).1.dispatches.remove(0)
    }
}

/// What holds for every dispatch.
#[track_caller]
fn assert_sums(costs: &Costs) {
    let life = costs.wave_cycles;
    let phases = costs.phase_cycles;
    assert_eq!(costs.split_cycles.total(), life);
    assert_eq!(phases.before + phases.inside + phases.between + phases.after, life);
    let Some(pipe) = costs.pipe() else { return assert_eq!(life, 0) };
    assert_eq!(pipe.wave_cycles.total(), life);
    assert_eq!(pipe.busy_cycles + pipe.idle_cycles.total(), pipe.resident_cycles);
    assert!(pipe.resident_cycles <= life && pipe.busy_cycles <= pipe.work_cycles);
}
