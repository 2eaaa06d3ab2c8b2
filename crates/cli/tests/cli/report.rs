//! What `report` shows of the example.

use std::process::Command;

use serde_json::Value;

fn report(arguments: &[&str], variables: &[(&str, &str)]) -> String {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/gemm");
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavesight"));
    command.args(["report", example]).args(arguments).env_clear().envs(variables.iter().copied());
    let output = command.output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_screen_is_bounded_and_leads_to_the_late_load() {
    let screen = report(&[], &[]);
    let parts = [
        "The capture is sound",
        "Kernel time",
        "Bound: memory latency",
        "Work:",
        "1. Loads are not issued far enough ahead",
        "waves per SIMD",
        "Where wave time goes",
        "Main loop",
        "Matrix pipe",
        "Costliest source lines",
        "└ global_load_dwordx4",
    ];
    let places = parts.map(|part| screen.find(part).unwrap_or_else(|| panic!("{part}\n{screen}")));
    assert!(places.is_sorted() && screen.lines().count() <= 100, "{screen}");
    assert_eq!(screen.lines().find(|line| line.chars().count() > 100 || line.ends_with(' ')), None);
    let lines = |top| report(&["--top", top], &[]).lines().count();
    assert!(lines("0") < lines("1") && lines("1") < lines("20"));
}

#[test]
fn colour_is_only_for_those_who_want_it() {
    let coloured = |variables| report(&[], variables).contains('\x1b');
    assert!(coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!coloured(&[]) && !coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn the_json_has_loops_and_a_ledger_that_adds_up() {
    let json: Value = serde_json::from_str(&report(&["--json", "--top", "1"], &[])).unwrap();
    let (gemm, number) = (&json["dispatches"][0], |value: &Value| value.as_u64().unwrap());
    let (main, matrix) = (&gemm["loops"][0], &gemm["matrix"]);
    let period = ["median", "p95"].map(|name| main["period_cycles"][name].as_f64().unwrap());
    assert!(period.is_sorted() && main["header"].is_u64() && number(&main["iterations"]) > 8);
    let idle: u64 = matrix["idle_cycles"].as_object().unwrap().values().map(number).sum();
    assert_eq!(number(&matrix["busy_cycles"]) + idle, number(&matrix["resident_cycles"]));
    assert_eq!(
        (gemm["waits"].as_array().unwrap().len(), &gemm["waits_truncated"]),
        (1, &true.into())
    );
}

#[test]
fn findings_show_the_figure_that_ranks_them() {
    let json: Value = serde_json::from_str(&report(&["--json"], &[])).unwrap();
    let (gemm, screen) = (&json["dispatches"][0], report(&[], &[]));
    let resident = gemm["matrix"]["resident_cycles"].as_f64().unwrap();
    let [first, rest @ ..] = &gemm["findings"].as_array().unwrap()[..] else { panic!("{screen}") };
    let gain = 100.0 * first["estimated_gain"].as_f64().unwrap();
    assert!(screen.contains(&format!(" {gain:.0}% predicted gain")), "{screen}");
    let findings = rest.iter();
    let stakes = findings.map(|one| 100.0 * one["stake_cycles"].as_f64().unwrap() / resident);
    let shown =
        screen.lines().filter_map(|line| line.split_once("% at stake")?.0.rsplit(' ').next());
    let shown = Vec::from_iter(shown.map(|figure| figure.parse::<f64>().unwrap()));
    assert_eq!(shown, Vec::from_iter(stakes.map(f64::round)));
    assert!(!shown.is_empty() && shown.iter().rev().is_sorted(), "{screen}");
}

#[test]
fn the_summary_is_the_answer_alone() {
    let (text, json) = (report(&["--summary"], &[]), report(&["--summary", "--json"], &[]));
    assert!(
        report(&[], &[]).starts_with(&text)
            && text.contains("1. Loads")
            && !text.contains("Main loop")
    );
    assert!(text.len() <= 4000 && json.len() <= 4000, "{text}{json}");
    let [brief, full] =
        [json, report(&["--json"], &[])].map(|text| serde_json::from_str::<Value>(&text).unwrap());
    assert_eq!(
        (&brief["schema_version"], &brief["sound"]),
        (&full["schema_version"], &full["check"]["sound"])
    );
    for path in ["time/cycles", "bound/kind", "findings/0/advice", "findings/0/tactics"] {
        let [brief, full] =
            [&brief, &full].map(|json| json.pointer(&format!("/dispatches/0/{path}")).unwrap());
        assert_eq!(brief, full);
    }
}
