//! Hidden latency and unit utilisation, against a model that holds every cycle of a trace at once.

use std::collections::BTreeMap;
use std::path::Path;

use wavesight_analysis::{AnalysisOptions, Report};
use wavesight_capture::{Capture, Context, Fold, Options};
use wavesight_sqtt::{Category, Instruction, OtherSimd, Record, Wave};
use wavesight_synth::TiledLoop;

#[derive(Default)]
struct Everything {
    /// By trace, compute unit and SIMD.
    waves: BTreeMap<(usize, u8, u8), Vec<Wave>>,
    neighbours: Vec<(usize, OtherSimd)>,
}

impl Fold for Everything {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        let simd = (context.trace, wave.place.cu, wave.place.simd);
        self.waves.entry(simd).or_default().push(wave.clone());
    }

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        if let Record::OtherSimd(batch) = record {
            self.neighbours.extend(batch.iter().map(|&one| (context.trace, one)));
        }
    }

    fn merge(&mut self, other: Self) {
        other
            .waves
            .into_iter()
            .for_each(|(simd, all)| self.waves.entry(simd).or_default().extend(all));
        self.neighbours.extend(other.neighbours);
    }
}

const MATRIX: u8 = 1;
const VECTOR: u8 = 2;
const MEMORY: u8 = 4;
const SCALAR: u8 = 8;

/// The hidden idle, stall and issue cycles.
fn model(capture: &Capture) -> [u64; 3] {
    let run = &capture.runs()[0];
    let mut is_matrix = BTreeMap::new();
    let mut pipe = |one: &Instruction| match one.category {
        Category::Valu => {
            let read = || {
                run.code()
                    .text(one.pc)
                    .is_some_and(|text| text.contains("mfma") || text.contains("wmma"))
            };
            if *is_matrix.entry(one.pc).or_insert_with(read) { MATRIX } else { VECTOR }
        }
        Category::Vmem | Category::Flat | Category::Lds => MEMORY,
        Category::Salu | Category::Smem => SCALAR,
        _ => 0,
    };
    let issue = |one: &Instruction| one.time + i64::from(one.stall());
    let Everything { waves, neighbours } = run.fold(Everything::default).fold;
    let mut hidden = [0; 3];
    for (&(trace, ..), waves) in &waves {
        let all = || waves.iter().flat_map(|wave| &wave.instructions);
        let Some(end) = all().map(|one| one.end().max(issue(one)) as usize).max() else { continue };
        let mut arrivals = vec![[0; 4]; end + 1];
        for one in all() {
            let (start, length) = (issue(one) as usize, (one.end() - issue(one)).max(0));
            match pipe(one) {
                0 => {}
                MATRIX => {
                    arrivals[start][0] += length;
                    arrivals[start][1] += length * 3 / 4;
                }
                pipe => arrivals[start][pipe.ilog2() as usize] += length,
            }
        }
        for (_, one) in neighbours.iter().filter(|one| one.0 == trace && one.1.time < end as i64) {
            arrivals[one.time as usize][2] += i64::from(one.cycles);
        }
        let mut backlog = [0; 4];
        let busy = Vec::from_iter(arrivals.iter().map(|arriving| {
            (0..4).fold(0, |pipes, pipe| {
                backlog[pipe] = (backlog[pipe] - 1).max(0) + arriving[pipe];
                pipes | u8::from(backlog[pipe] > 0) << pipe
            })
        }));
        for wave in waves {
            let mut free = wave.begin;
            for one in &wave.instructions {
                let stretches = [free..one.time, one.time..issue(one), issue(one)..one.end()];
                let full = |pipes: u8| {
                    stretches.clone().map(|cycles| {
                        cycles.filter(|&at| busy[at as usize] & pipes != 0).count() as u64
                    })
                };
                let part = |pipes| [full(pipes)[0], full(pipes)[1], 0];
                let candidates = match pipe(one) {
                    MATRIX => [part(VECTOR), part(MATRIX)],
                    VECTOR => [part(VECTOR), full(MATRIX)],
                    MEMORY => [full(MATRIX | VECTOR), part(MEMORY)],
                    SCALAR => [full(MATRIX | VECTOR | MEMORY), part(SCALAR)],
                    _ => [full(u8::MAX); 2],
                };
                let best =
                    candidates.into_iter().max_by_key(|three| three.iter().sum::<u64>()).unwrap();
                hidden = std::array::from_fn(|phase| hidden[phase] + best[phase]);
                free = one.end();
            }
        }
    }
    hidden
}

/// Whether there was anything to compare.
fn agrees(path: &Path, hidden_latency: Option<bool>) -> bool {
    let capture = Capture::open(&[path.into()], &Options::default()).unwrap();
    let mut options = AnalysisOptions::default();
    options.hidden_latency = hidden_latency;
    let report = Report::within(&capture, &Default::default(), &options, 0).0;
    let [dispatch] = &report.dispatches[..] else { return false };
    let Some(units) = &dispatch.units else { return false };
    let hidden = [units.hidden_cycles.idle, units.hidden_cycles.stall, units.hidden_cycles.issue];
    assert_eq!(hidden, model(&capture), "{path:?}");
    hidden != [0; 3]
}

#[test]
fn a_trace_that_is_settled_piece_by_piece_agrees_with_the_model() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    TiledLoop { workgroups: 64, ..TiledLoop::default() }.write_capture(&path).unwrap();
    assert!(agrees(&path, Some(true)));
    assert!(!agrees(&path, None), "gfx9 has it only on request");
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn real_rdna_traces_agree_with_the_model() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/captures");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let compared = paths.filter(|path| agrees(path, None)).count();
    assert!(compared >= 40, "{compared}");
}
