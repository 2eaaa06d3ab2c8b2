//! The routes and cases that `agreement` and `timeline` leave out.

use std::io::Read;

use super::*;

#[test]
fn the_listing_knows_its_loop_branch_and_inline_stacks() {
    let client = Client::new(example());
    let (code, report) = (client.ask("code", ""), &client.ask("overview", "")["report"]);
    let row_of = |instruction: &Value| {
        list(&code["address"]).iter().position(|at| *at == instruction["address"]).unwrap()
    };
    let main = &code["loops"][0];
    let (first, last) = (number(&main["first_row"]) as usize, number(&main["last_row"]) as usize);
    assert_eq!(
        (&main["report"], &code["address"][first]),
        (&report["loops"][0], &report["loops"][0]["header"])
    );
    assert_eq!(code["target"][last], main["header_row"]);
    let inside = (0..list(&code["loop"]).len()).filter(|&row| code["loop"][row] == 0);
    assert_eq!(Vec::from_iter(inside), Vec::from_iter(first..=last));
    assert_eq!(code["functions"], json!([{"row": 0, "name": "gemm"}]));
    assert_eq!(
        [row_of(&report["hotspots"][0]), last].map(|row| number(&code["kind"][row])),
        [8, 6]
    );

    let exposed = client.ask("costs", "measure=exposed");
    assert_eq!(exposed["total_cycles"], report["matrix"]["resident_cycles"]);
    for instruction in list(&report["hotspots"]) {
        let frame = |index: &Value| Some(&code["frames"][index.as_u64()? as usize]);
        let stack = std::iter::successors(frame(&code["frame"][row_of(instruction)]), |one| {
            frame(&one["caller"])
        });
        let stack = stack.map(|one| {
            let file = &code["files"][number(&one["file"]) as usize];
            json!({"file": file, "line": one["line"], "function": one["function"]})
        });
        assert_eq!(Value::from_iter(stack), instruction["source"]);
        assert_eq!(exposed["cycles"][row_of(instruction)], instruction["ledger_cycles"]);
    }
    let text = fs::read_to_string("../../examples/gemm/gemm.hip").unwrap();
    assert_eq!(
        pick(&client.ask("source", "file=0"), &["lines", "problem"]),
        json!([Vec::from_iter(text.lines()), null])
    );
}

#[test]
fn limits_that_hold_nothing_cost_nothing() {
    let costs = Client::new(example()).ask("costs", "from=-9&to=0&measure=exposed");
    assert_eq!(
        pick(&costs, &["measure", "waves", "total_cycles", "links", "calls"]),
        json!(["all", 0, 0, [], []])
    );
}

#[test]
fn occupancy_is_the_mean_of_the_waves() {
    let client = Client::new(example());
    let exact = client.ask("gpu", "width=100");
    let (from, cycles) = (number(&exact["from"]) - 5000, 45_000);
    let coarse = client.ask("gpu", format!("width=2&from={from}&to={}", from + 2 * cycles));
    for column in 0..2 {
        let (begin, end) = (from + column as i64 * cycles, from + (column as i64 + 1) * cycles);
        let means = Vec::from_iter(list(&exact["rows"]).iter().map(|row| {
            let lives =
                numbers(&row["waves"]["begin"]).into_iter().zip(numbers(&row["waves"]["end"]));
            lives.map(|life| (life.1.min(end) - life.0.max(begin)).max(0)).sum::<i64>() as f64
                / cycles as f64
        }));
        for (row, mean) in list(&coarse["rows"]).iter().zip(&means) {
            assert!((row["resident"][column].as_f64().unwrap() - mean).abs() < 0.051);
        }
        let per_simd = means.iter().sum::<f64>() / (4 * means.len()) as f64;
        assert!((coarse["occupancy"][column].as_f64().unwrap() - per_simd).abs() < 0.001);
    }
    let traced = json!({"engine": 0, "cu": 1, "traced": true, "lanes": 8, "offset": 0});
    assert_eq!(exact["units"][1], traced);
    assert_eq!(exact["units"][0]["traced"], false);
}

#[test]
fn counters_are_curves() {
    let (_folder, capture) = simulated("markers");
    let mut subject = Subject::new("capture", capture);
    subject.counter_names = vec!["SQ_BUSY_CU_CYCLES".into(), "SQ_ACTIVE_INST_LDS".into()];
    let gpu = Client::of(Viewer::new(subject)).ask("gpu", "from=1024&to=3584&width=5");
    let curves =
        list(&gpu["counters"]).iter().map(|one| pick(one, &["name", "is_utilisation", "values"]));
    let expected = json!([
        ["SQ_BUSY_CU_CYCLES", false, [16.0, 16.0, 16.0, 16.0, 0.0]],
        ["SQ_ACTIVE_INST_LDS", false, [1.5, 3.5, 5.5, 7.5, 0.0]],
        ["LDS", true, [0.188, 0.438, 0.688, 0.938, 0.0]],
    ]);
    assert_eq!(Value::from_iter(curves), expected);
    assert_eq!(Client::new(capture).ask("gpu", "width=1")["counters"][1]["name"], "counter 2");
}

#[test]
fn two_captures_are_compared_as_by_diff() {
    let ((_a, before), (_b, after)) = (simulated("slow"), simulated("fast"));
    let client = Client::of(Viewer::comparing(Subject::new("A", before), Subject::new("B", after)));
    let ([a, b], reply) = (
        [before, after].map(|capture| wavesight_query::Query::new(capture, Default::default())),
        client.json("diff"),
    );
    assert_eq!(reply["diff"], value(&a.compare(&b, 20).0));
    assert_eq!(reply["pairs"], json!([{"a": [0], "b": [0]}]));
    assert_eq!(
        client.json("status"),
        json!({"paths": ["A", "B"], "labels": ["A", "B"], "work": null})
    );

    let alignment = client.json("alignment?pair=0");
    for side in ["a", "b"] {
        let costs = client.ask("costs", format!("side={side}"));
        let cycles = list(&alignment[format!("{side}_cycles_per_wave")]);
        let mut rows = Vec::new();
        for (row, shown) in
            list(&alignment[side]).iter().zip(cycles).filter(|pair| !pair.0.is_null())
        {
            let total = shown.as_f64().unwrap() * number(&costs["waves"]) as f64;
            assert_eq!(total.round() as i64, costs["cycles"][number(row) as usize]);
            rows.push(number(row));
        }
        assert!(side == "b" || rows.is_sorted());
        rows.sort_unstable();
        assert_eq!(rows, Vec::from_iter(0..list(&costs["cycles"]).len() as i64));
    }
    assert!(list(&alignment["a"]).contains(&Value::Null), "B has two more loads");
}

#[test]
fn an_empty_capture_says_why() {
    let (_folder, capture) = simulated("empty");
    let reply = Client::of(viewer(capture)).json("capture");
    assert_eq!(pick(&reply, &["dispatches", "costliest"]), json!([[], null]));
    assert_eq!(reply["health"]["findings"][0]["kind"], "no_waves");
}

#[test]
fn without_wave_files_there_are_costs_and_no_tracks() {
    let (_folder, capture) = naming_sources(&["k.hip"]);
    let client = Client::new(capture);
    agreement::check_totals(&client, capture);
    assert_eq!(pick(&client.ask("tracks", ""), &["wave", "unit"]), json!([[], []]));
    assert_eq!(client.ask("timeline", "by=unit&from=0&to=9&width=9")["tracks"], json!([]));
    assert_eq!(client.ask("durations", "")["counts"], json!([]));
    assert_eq!(client.ask("iteration", "which=typical"), Value::Null);
    assert_eq!(client.ask("occurrence", "which=next&row=0"), Value::Null);
    assert_eq!(client.ask("gpu", "width=9")["rows"][0]["waves"]["end"], json!([900]));
}

#[test]
fn a_long_reply_is_compressed_for_those_who_take_it() {
    let client = Client::new(example());
    let start = format!("GET /{}/api/code?dispatch=0", client.token);
    let packed = client.send(&start, "Host: localhost\r\nAccept-Encoding: br, gzip\r\n");
    assert!(packed.head.contains("content-encoding: gzip"));
    let mut text = String::new();
    flate2::read::GzDecoder::new(&packed.body[..]).read_to_string(&mut text).unwrap();
    assert_eq!(text, client.get("api/code?dispatch=0").text());
}

#[test]
fn derived_counters_are_placed_by_the_nearest_real_time_records() {
    let (_folder, capture) = simulated("derived");
    let client = Client::new(capture);
    let curves = |query| {
        let gpu = client.ask("gpu", query);
        Value::from_iter(list(&gpu["counters"]).iter().map(|it| pick(it, &["name", "values"])))
    };
    let expected = json!([
        ["L0 cache hit", [90.0, 20.0, 0.0]],
        ["L2 cache hit", [99.0, 0.0, 0.0]],
        ["Fetch size", [4096.0, 1024.0, 0.0]],
        ["Write size", [128.0, 256.0, 512.0]],
        [captures::HOSTILE_NAME, [1.0, 1.0, 1.0]],
    ]);
    assert_eq!(curves("from=2000&to=8000&width=3"), expected);
    // A column of two samples has their hits over their requests, and not the mean of 90 and 20.
    assert_eq!(curves("from=2000&to=6000&width=1")[0][1], json!([37.5]));
}
