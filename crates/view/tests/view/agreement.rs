//! The viewer's figures are those of `report` and `annotate`, on any capture.

use std::collections::BTreeMap;

use wavesight_analysis::Report;
use wavesight_analysis::annotate;
use wavesight_capture::Selection;
use wavesight_model::{Scope, WaveChoice};
use wavesight_query::Query;
use wavesight_sqtt::Generation;
use wavesight_synth::{CaptureFolder, Simulation, TiledLoop};

use super::timeline::{Step, all_steps};
use super::*;

const UNITS: [&str; 8] = ["matrix", "valu", "vmem", "lds", "salu", "smem", "branch", "message"];
const WAITS: [&str; 9] = [
    "vmem",
    "lds",
    "smem",
    "barrier",
    "other",
    "store_drain",
    "sleep",
    "translation",
    "unexplained",
];

fn annotate(capture: &Capture, choose: impl FnOnce(&mut Scope, &mut annotate::Options)) -> Value {
    let (mut scope, mut options) = Default::default();
    choose(&mut scope, &mut options);
    value(&Query::new(capture, scope).annotate(&options).unwrap().value)
}

/// What holds even without wave files. Gives the costliest dispatch's report.
pub fn check_totals(client: &Client, capture: &Capture) -> Value {
    let report = value(&Report::of(capture, &Selection::default(), 10));
    let listed = client.json("capture");
    assert_eq!(listed["health"], report["check"]);
    assert_eq!(list(&listed["dispatches"]).len(), list(&report["dispatches"]).len());
    for (index, expected) in list(&report["dispatches"]).iter().enumerate() {
        let overview = client.json(&format!("overview?dispatch={index}"));
        assert_eq!(overview["report"], *expected);
        let run = pick(&overview["recording"], &["path", "process"]);
        assert_eq!(run, pick(expected, &["path", "process"]));
        let names = ["dispatch", "waves"];
        assert_eq!(pick(&listed["dispatches"][index], &names), pick(expected, &names));
    }
    check_costs(client, "", &annotate(capture, |_, _| {}));
    report["dispatches"][number(&listed["costliest"]) as usize].clone()
}

pub fn check_all(capture: &'static Capture) {
    let client = &Client::new(capture);
    let report = check_totals(client, capture);
    let waves = annotate(capture, |_, options| options.list_waves = true)["waves"].take();
    check_waves(client, capture, list(&waves));
    check_limits(client, capture, list(&waves));
    let steps = all_steps(client, "wave");
    let is_measured = |step: &&Step| step.wave <= number(&report["measured_waves"]);
    check_split(&report, steps.iter().filter(is_measured));
    check_arrows(client, capture, &steps);
    if let Some(work) = report["matrix"]["work_cycles"].as_i64() {
        let by_unit = all_steps(client, "unit");
        let matrix = by_unit.iter().filter(is_measured).filter(|step| step.kind == 0);
        assert_eq!(matrix.map(|step| step.cycles).sum::<i64>(), work);
    }
    check_late_windows(client, capture, &steps);
    check_iterations(client, &report);
    check_gpu(client, &report);
}

fn check_costs(client: &Client, query: &str, expected: &Value) {
    let (code, costs) = (client.ask("code", ""), client.ask("costs", query));
    let totals = pick(&costs, &["waves", "total_cycles"]);
    assert_eq!(totals, pick(expected, &["measured_waves", "wave_cycles"]), "{query}");
    let column =
        |all: &Value, name| Value::from_iter(list(all).iter().map(|one| one[name].clone()));
    let rows = &expected["instructions"];
    assert_eq!(
        (&code["address"], &code["text"]),
        (&column(rows, "address"), &column(rows, "instruction"))
    );
    for name in ["hits", "cycles", "stall_cycles", "idle_cycles"] {
        assert_eq!(costs[name], column(rows, name), "{name} of {query}");
    }

    let at = |name: &str, index: &Value| code[name][number(index) as usize].clone();
    let figures =
        ["cycles", "hits", "waited_hits", "median_distance_cycles", "from_earlier_iteration"];
    let ours = list(&costs["links"]).iter().map(|link| {
        json!([
            at("address", &link["wait_row"]),
            at("address", &link["load_row"]),
            pick(link, &figures)
        ])
    });
    let theirs = list(rows).iter().flat_map(|row| {
        let links = list(&row["waits_for"]).iter();
        links.map(|link| json!([row["address"], link["address"], pick(link, &figures)]))
    });
    assert_eq!(Vec::from_iter(ours), Vec::from_iter(theirs), "{query}");

    let figures = ["line", "self_cycles", "inclusive_cycles"];
    let ours = list(&costs["lines"]).iter().map(|line| (at("files", &line["file"]), line));
    let theirs = list(&expected["files"])
        .iter()
        .flat_map(|file| list(&file["lines"]).iter().map(|line| (file["file"].clone(), line)));
    let [ours, theirs] = [Vec::from_iter(ours), Vec::from_iter(theirs)].map(|lines| {
        let costly = lines.into_iter().filter(|(_, line)| line["inclusive_cycles"] != 0);
        BTreeMap::from_iter(
            costly.map(|(file, line)| (format!("{file}:{}", line["line"]), pick(line, &figures))),
        )
    });
    assert_eq!(ours, theirs, "{query}");

    for name in ["function", "depth", "self_cycles", "inclusive_cycles"] {
        assert_eq!(column(&costs["calls"], name), column(&expected["calls"], name));
    }
    for call in list(&costs["calls"]) {
        let own =
            numbers(&call["rows"]).into_iter().map(|row| number(&costs["cycles"][row as usize]));
        assert_eq!(own.sum::<i64>(), call["self_cycles"]);
    }
}

fn check_waves(client: &Client, capture: &Capture, waves: &[Value]) {
    let tracks = client.ask("tracks", "");
    for expected in waves.iter().step_by(waves.len().div_ceil(16)) {
        let wave = client.ask("wave", format!("wave={}", expected["number"]));
        let times = pick(expected, &["begin_cycle", "end_cycle", "instructions"]);
        assert_eq!(pick(&wave, &["begin", "end", "instructions"]), times);
        let (track, place) = (number(&wave["track"]) as usize, ["engine", "cu", "simd", "slot"]);
        assert_eq!(pick(&tracks["wave"][track], &place), pick(expected, &place));
    }
    let slots = list(&tracks["wave"]);
    assert!(slots.windows(2).all(|pair| pair[0] != pair[1]), "a slot has two tracks");

    let durations = client.ask("durations", "");
    let mut counts = vec![0; list(&durations["counts"]).len()];
    for wave in waves {
        let life = number(&wave["end_cycle"]) - number(&wave["begin_cycle"]);
        counts[((life - number(&durations["first_cycles"])) / number(&durations["bin_cycles"]))
            as usize] += 1;
    }
    assert_eq!(numbers(&durations["counts"]), counts);
    for (name, choice) in [("median", WaveChoice::Median), ("slowest", WaveChoice::Slowest)] {
        let chosen = annotate(capture, |scope, _| scope.waves = vec![choice]);
        assert_eq!(durations[name]["wave"], chosen["only_wave"]["number"]);
        check_costs(client, &format!("wave={}", durations[name]["wave"]), &chosen);
    }
}

fn check_limits(client: &Client, capture: &Capture, waves: &[Value]) {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..3 {
        let wave = &waves[random.usize(..waves.len())];
        let life = number(&wave["begin_cycle"]) as u64..number(&wave["end_cycle"]) as u64;
        let from = random.u64(life.clone());
        let to = from + 1 + (random.u64(..life.end) >> random.u32(..8));
        let expected = annotate(capture, |scope, _| scope.cycles = Some(from..=to - 1));
        check_costs(client, &format!("from={from}&to={to}"), &expected);
    }
}

/// Windows that begin in the middle of the longest step of each kind of wait.
fn check_late_windows(client: &Client, capture: &Capture, steps: &[Step]) {
    for kind in UNITS.len()..UNITS.len() + WAITS.len() {
        let first_wave = steps.iter().filter(|step| step.wave == 1 && step.kind == kind);
        let Some(step) = first_wave.max_by_key(|step| step.cycles) else { continue };
        let (from, to) =
            ((step.begin + step.cycles / 2) as u64, (step.begin + step.cycles) as u64 + 1);
        let expected = annotate(capture, |scope, _| scope.cycles = Some(from..=to - 1));
        check_costs(client, &format!("from={from}&to={to}"), &expected);
        for row in list(&expected["instructions"]) {
            assert!(number(&row["cycles"]) <= number(&row["hits"]) * (to - from) as i64, "{row}");
        }
    }
}

fn check_split<'a>(report: &Value, steps: impl Iterator<Item = &'a Step>) {
    let (mut cycles, mut stalls) = ([0; 17], [0; 17]);
    for step in steps {
        cycles[step.kind] += step.cycles - step.stall;
        stalls[step.kind] += step.stall;
    }
    let split = &report["split_cycles"];
    // The step of a store drain includes the issue of its `s_endpgm`, which is a message.
    let (message, drain) = (7, 13);
    let issue = cycles[drain] - number(&split["waiting"]["store_drain"]);
    assert!(issue >= 0 && issue <= 8 * number(&report["measured_waves"]), "{issue}");
    (cycles[message], cycles[drain]) = (cycles[message] + issue, cycles[drain] - issue);
    assert_eq!(json!(cycles[..8]), pick(&split["issuing"], &UNITS));
    assert_eq!(json!(stalls[..8]), pick(&split["stalled"], &UNITS));
    assert_eq!(json!(cycles[8..]), pick(&split["waiting"], &WAITS));
}

fn check_arrows(client: &Client, capture: &Capture, steps: &[Step]) {
    let code = client.ask("code", "");
    let address = |row: i64| &code["address"][row as usize];
    let ours = steps.iter().filter(|step| step.wave == 1).map(|step| {
        let loads = step.loads.iter().map(|&(row, issue)| json!([address(row), issue]));
        json!([address(step.row), step.begin, step.cycles, Value::from_iter(loads)])
    });
    let expected = annotate(capture, |scope, options| {
        (options.timeline, scope.waves) = (true, vec![WaveChoice::Numbers(1..=1)]);
    });
    let theirs = Vec::from_iter(list(&expected["timeline"]["steps"]).iter().map(|step| {
        let loads =
            list(&step["waits_for"]).iter().map(|load| pick(load, &["address", "issue_cycle"]));
        json!([step["address"], step["attempt_cycle"], step["cycles"], Value::from_iter(loads)])
    }));
    assert_eq!(Vec::from_iter(ours.take(theirs.len())), theirs);
}

fn check_iterations(client: &Client, report: &Value) {
    for (index, of) in list(&report["loops"]).iter().enumerate() {
        let typical = client.ask("iteration", format!("which=typical&loop={index}"));
        let times = pick(&of["typical_iteration"], &["begin_cycle", "end_cycle"]);
        assert_eq!(pick(&typical, &["begin", "end"]), times);
        let from = |one: &Value| format!("loop={index}&wave={}&at={}", one["wave"], one["begin"]);
        let next = client.ask("iteration", format!("which=next&{}", from(&typical)));
        assert_eq!(
            pick(&next, &["begin", "number"]),
            json!([typical["end"], number(&typical["number"]) + 1])
        );
        assert_eq!(client.ask("iteration", format!("which=previous&{}", from(&next))), typical);
    }
}

fn check_gpu(client: &Client, report: &Value) {
    let (mut launched, mut traced) = (0, Vec::new());
    for first in (0..list(&client.ask("gpu", "width=1&count=0")["units"]).len()).step_by(64) {
        for row in list(&client.ask("gpu", format!("width=4096&first={first}&count=64"))["rows"]) {
            launched += list(&row["waves"]["wave"]).len();
            traced.extend(list(&row["waves"]["wave"]).iter().filter_map(Value::as_i64));
        }
    }
    traced.sort_unstable();
    assert_eq!(launched, report["launched_waves"]);
    assert_eq!(traced, Vec::from_iter(1..=number(&report["waves"])));
}

#[test]
fn on_the_example() {
    check_all(example());
}

#[test]
fn on_two_engines_whose_slots_are_used_again() {
    check_all(simulated("slow").1);
}

#[test]
fn on_waves_that_end_with_stores() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("run");
    TiledLoop { iterations: 2, epilogue_stores: 8, ..TiledLoop::default() }
        .write_capture(&path)
        .unwrap();
    let capture = open(&path);
    let split = &Client::new(capture).ask("overview", "")["report"]["split_cycles"];
    assert!(number(&split["waiting"]["store_drain"]) > 0, "{split}");
    check_all(capture);
}

#[test]
fn on_several_runs() {
    let (_folder, capture) = simulated("several");
    assert_eq!(Client::new(capture).dispatch, "dispatch=1");
    check_all(capture);
}

#[test]
fn on_one_trace_with_two_dispatches_that_is_cut_short() {
    let parent = TempDir::new().unwrap();
    let folder = CaptureFolder::new(parent.path().join("run"));
    let tiles = TiledLoop { iterations: 3, workgroups: 48, ..TiledLoop::default() };
    let (elf, kernel) = tiles.build().unwrap();
    folder.code_object(TiledLoop::target(), 1, &elf.to_bytes()).unwrap();
    let mut simulation = Simulation::new(kernel.clone());
    simulation.kernels.insert(0, wavesight_synth::Kernel { workgroups: 4, ..kernel });
    let trace = simulation.run(0).unwrap().trace;
    assert_eq!(simulation.generation(), Generation::Gfx9);
    fs::write(folder.trace_path(0, 1), &trace[..trace.len() * 9 / 10]).unwrap();
    let capture = open(&folder.directory);
    let statuses = &Client::new(capture).ask("overview", "")["report"]["waves_by_status"];
    assert!(number(&statuses["cut"]) > 0 && number(&statuses["complete"]) > 0, "{statuses}");
    check_all(capture);
}
