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
