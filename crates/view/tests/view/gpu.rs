//! The figures of the GPU view, and those of the overview that go with them.

use super::*;

fn fractions(value: &Value) -> impl Iterator<Item = f64> {
    list(value).iter().map(|one| one.as_f64().unwrap())
}

#[test]
fn wave_states_add_up_to_the_time_split() {
    let (_folder, capture) = simulated("slow");
    let client = Client::new(capture);
    let (gpu, overview) = (client.ask("gpu", "width=4096"), client.ask("overview", ""));
    let report = &overview["report"];
    let column = (number(&gpu["to"]) - number(&gpu["from"])) as f64 / 512.0;
    for state in ["issuing", "stalled", "waiting", "idle"] {
        let expected: i64 = match &report["split_cycles"][state] {
            Value::Object(parts) => parts.values().map(number).sum(),
            cycles => number(cycles),
        };
        let drawn = column * fractions(&gpu["states"][state]).sum::<f64>();
        let share = (drawn - expected as f64).abs() / number(&report["wave_cycles"]) as f64;
        assert!(expected > 0 && share < 0.001, "{state}: {drawn} for {expected}");
    }
}

#[test]
fn without_the_code_object_the_findings_cannot_tell() {
    let parent = TempDir::new().unwrap();
    let (_, write) = captures::ALL.iter().find(|one| one.0 == "markers").unwrap();
    write(parent.path()).unwrap();
    for file in fs::read_dir(parent.path()).unwrap().map(|entry| entry.unwrap().path()) {
        if file.extension().is_some_and(|extension| extension == "out") {
            fs::remove_file(file).unwrap();
        }
    }
    let overview = Client::new(open(parent.path())).ask("overview", "");
    assert_eq!(overview["report"]["bound"]["kind"], "short");
    assert_eq!(
        pick(&overview["sheet"]["advice"]["heading"], &["title", "caption"]),
        json!(["Findings", "cannot tell, since instructions are not matched to code"])
    );
}

#[test]
fn a_cut_engine_neither_lowers_the_occupancy_nor_moves_the_others() {
    let (_folder, capture) = simulated("cut");
    let client = Client::new(capture);
    let gpu = client.ask("gpu", "width=50");
    let offsets = Vec::from_iter(list(&gpu["units"]).iter().map(|unit| number(&unit["offset"])));
    assert_eq!(offsets, [20_000, 0, -20_000]);
    assert_eq!(pick(&gpu, &["aligned", "guessed_engines"]), json!([true, [2]]));
    let [flaw] = list(&gpu["flaws"]) else { panic!("{}", gpu["flaws"]) };
    assert!(flaw["engine"] == 2 && number(&flaw["unknown_from"]).abs_diff(25_000) < 50, "{flaw}");
    assert!(fractions(&gpu["occupancy"]).skip(1).take(48).all(|waves| waves == 2.0), "{gpu}");
    assert_eq!(client.ask("overview", "")["report"]["occupancy"]["timeline"][5], 2.0);
    assert_eq!(Client::new(example()).ask("gpu", "width=1")["flaws"], json!([]));
}

#[test]
fn after_the_only_trace_is_cut_there_is_no_occupancy() {
    let (parent, _) = simulated("cut");
    for engine in [0, 1] {
        let name = format!("cut/100_4000_shader_engine_{engine}_1.att");
        fs::remove_file(parent.path().join(name)).unwrap();
    }
    let gpu = Client::new(open(parent.path())).ask("gpu", "width=42");
    assert_eq!([38, 41].map(|column| gpu["occupancy"][column].as_f64()), [Some(2.0), None]);
}

#[test]
fn on_one_engine_a_curve_reaches_the_peak_of_the_overview() {
    let (_folder, capture) = simulated("markers");
    let client = Client::new(capture);
    let peak = &client.ask("overview", "")["recording"]["counters"]["counters"][1]["peak"];
    let curve = &client.ask("gpu", "width=1000")["counters"][1]["values"];
    assert!(*peak == 8 && (fractions(curve).fold(0.0, f64::max) - 8.0).abs() < 1e-3, "{curve}");
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn on_many_engines_every_curve_comes_near_the_peak_of_the_overview() {
    let client = Client::new(open(super::real::data("captures/gfx950-gemm-counters")));
    let counters = &client.ask("overview", "")["recording"]["counters"];
    let figures = list(&counters["counters"]).iter().chain(list(&counters["utilisation"]));
    let curves = &client.ask("gpu", "width=1000")["counters"];
    assert_eq!(list(curves).len(), 15);
    for (figures, curve) in figures.zip(list(curves)) {
        let highest = fractions(&curve["values"]).fold(0.0, f64::max);
        let share = highest / figures["peak"].as_f64().unwrap();
        assert!((0.75..1.01).contains(&share), "{highest} for {figures}");
    }
}

#[test]
fn of_one_engine_the_summary_counts_the_waves_that_are_shown() {
    let (_folder, capture) = simulated("slow");
    let mut subject = Subject::new("slow", capture);
    subject.scope.engines = vec![0];
    let summary = &Client::of(Viewer::new(subject)).ask("gpu", "width=1")["summary"];
    let expected = "96 of 192 waves, on 2 compute units of 1 engine";
    assert!(summary.as_str().unwrap().starts_with(expected), "{summary}");
}
