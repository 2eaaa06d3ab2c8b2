//! The timeline's summaries, iterations and markers, against its own exact steps.

use wavesight_synth::TiledLoop;

use super::*;

pub struct Step {
    pub track: usize,
    pub wave: i64,
    /// -1 if it has none.
    pub row: i64,
    pub kind: usize,
    pub begin: i64,
    pub cycles: i64,
    pub stall: i64,
    /// The row and the issue of each.
    pub loads: Vec<(i64, i64)>,
}

/// Zooms in on every part of every track until it is exact.
pub fn all_steps(client: &Client, by: &str) -> Vec<Step> {
    let (tracks, mut all) = (client.ask("tracks", ""), Vec::new());
    for track in 0..list(&tracks[by]).len() {
        let mut spans = vec![(number(&tracks["from"]), number(&tracks["to"]) + 1)];
        while let Some((from, to)) = spans.pop() {
            let query = format!("by={by}&from={from}&to={to}&width=4096&first={track}&count=1");
            let reply = &client.ask("timeline", query)["tracks"][0];
            if reply["steps"].is_null() {
                spans.extend([(from.midpoint(to), to), (from, from.midpoint(to))]);
                continue;
            }
            let row = |row: &Value| row.as_i64().unwrap_or(-1);
            let column = |name: &str| Vec::from_iter(list(&reply["steps"][name]).iter().map(row));
            let [wave, rows, kind, begin, cycles, stall] =
                ["wave", "row", "kind", "begin", "cycles", "stall"].map(column);
            let mut loads = vec![Vec::new(); begin.len()];
            for arrow in list(&reply["arrows"]) {
                loads[number(&arrow["step"]) as usize]
                    .push((row(&arrow["load_row"]), number(&arrow["load_issue"])));
            }
            all.extend(loads.into_iter().enumerate().filter(|&(at, _)| begin[at] >= 0).map(
                |(at, loads)| Step {
                    track,
                    wave: wave[at],
                    row: rows[at],
                    kind: kind[at] as usize,
                    begin: from + begin[at],
                    cycles: cycles[at],
                    stall: stall[at],
                    loads,
                },
            ));
        }
    }
    all
}

/// Compares `percentages` with how much of each column, of `cycles` from `from` on, `times` cover.
#[track_caller]
fn assert_covers(percentages: &Value, from: i64, cycles: i64, times: &[(i64, i64)], error: f64) {
    for (shown, column) in numbers(percentages).into_iter().zip(0..) {
        let (begin, end) = (from + column * cycles, from + (column + 1) * cycles);
        let covered: i64 =
            times.iter().map(|time| (time.1.min(end) - time.0.max(begin)).max(0)).sum();
        let exact = f64::min(100.0 * covered as f64 / cycles as f64, 100.0);
        assert!((shown as f64 - exact).abs() <= error, "{shown} for {exact} in column {column}");
    }
}

#[test]
fn a_summary_is_the_mean_of_the_steps_at_every_zoom() {
    let folder = TempDir::new().unwrap();
    let kernel =
        TiledLoop { iterations: 300, workgroups: 1, prefetch: false, ..TiledLoop::default() };
    kernel.write_capture(&folder.path().join("run")).unwrap();
    let client = &Client::new(open(folder.path().join("run")));
    let (by_wave, by_unit) = (all_steps(client, "wave"), all_steps(client, "unit"));
    let times = |all: &[Step], time: fn(&Step) -> Option<(i64, i64)>| {
        Vec::from_iter(all.iter().filter(|step| step.track == 0).filter_map(time))
    };
    let parts = [
        ("stalled", times(&by_wave, |step| Some((step.begin, step.begin + step.stall)))),
        (
            "issuing",
            times(&by_wave, |step| {
                (step.kind < 8).then_some((step.begin + step.stall, step.begin + step.cycles))
            }),
        ),
        (
            "waiting",
            times(&by_wave, |step| {
                (step.kind >= 8).then_some((step.begin, step.begin + step.cycles))
            }),
        ),
    ];
    let matrix = times(&by_unit, |step| Some((step.begin, step.begin + step.cycles)));
    // Cells much shorter than a column are shared between two without being read.
    for (cycles, error) in [(70, 1.5), (2_000, 1.5), (30_000, 3.0), (200_000, 3.0)] {
        let query = format!("from=-33&to={}&width=40&count=1", 40 * cycles - 33);
        let states = &client.ask("timeline", format!("by=wave&{query}"))["tracks"][0]["states"];
        parts
            .iter()
            .for_each(|(name, times)| assert_covers(&states[name], -33, cycles, times, error));
        let busy = &client.ask("timeline", format!("by=unit&{query}"))["tracks"][0]["busy"];
        assert_covers(busy, -33, cycles, &matrix, error);
        if cycles == 30_000 {
            let column = |name: &str| number(&states[name][2]);
            assert_eq!(
                ["issuing", "stalled", "waiting", "idle"].map(column).iter().sum::<i64>(),
                100
            );
            assert_eq!(["unit", "stall", "wait"].map(column), [0, 0, 8]);
        }
    }
}

#[test]
fn a_screen_of_unit_tracks_is_a_slice_of_all_of_them() {
    let client = Client::new(example());
    for span in ["from=0&to=80000", "from=5000&to=5040"] {
        let tracks = |screen| client.ask("timeline", format!("by=unit&{span}&width=64&{screen}"));
        let (all, some) = (tracks("first=0"), tracks("first=5&count=13"));
        assert_eq!(list(&some["tracks"]), &list(&all["tracks"])[5..18]);
        assert_eq!(list(&all["tracks"]).len(), list(&client.ask("tracks", "")["unit"]).len());
    }
}

#[test]
fn iterations_and_occurrences_follow_a_track_from_wave_to_wave() {
    let (_folder, capture) = simulated("slow");
    let client = &Client::new(capture);
    let header = number(&client.ask("code", "")["loops"][0]["header_row"]);
    let steps = all_steps(client, "wave");
    let headers = Vec::from_iter(steps.iter().filter(|step| step.track == 0 && step.row == header));
    let expected =
        headers.iter().zip((1..=12).cycle()).map(|(step, nth)| json!([step.wave, nth, step.begin]));
    let (expected, fields) = (Vec::from_iter(expected), ["wave", "number", "begin"]);
    assert!(expected.len() > 12);

    let mut from = format!("wave={}", headers[0].wave);
    for (step, expected) in headers.iter().zip(&expected) {
        let iteration = client.ask("iteration", format!("which=next&{from}"));
        assert_eq!(pick(&iteration, &fields), *expected);
        let within = |one: &&Step| one.wave == step.wave && one.begin < number(&iteration["end"]);
        assert_eq!(steps.iter().rfind(within).unwrap().kind, 6, "it ends with its branch");
        let found = client.ask("occurrence", format!("which=next&row={header}&{from}"));
        assert_eq!(
            pick(&found, &["begin", "cycles", "stall"]),
            json!([step.begin, step.cycles, step.stall])
        );
        from = format!("wave={}&at={}", step.wave, step.begin);
    }
    assert_eq!(client.ask("iteration", format!("which=next&{from}")), Value::Null);

    let (from, to) = (headers[2].begin + 1, headers[14].begin);
    let marked = client.ask("timeline", format!("by=wave&from={from}&to={to}&width=99&count=1"));
    let marked = list(&marked["tracks"][0]["iterations"]).iter().map(|one| pick(one, &fields));
    assert_eq!(Vec::from_iter(marked), expected[2..14]);

    let nearest =
        |query: String| client.ask("occurrence", format!("which=nearest&row={header}&{query}"));
    assert_eq!(nearest(format!("wave={}&at={to}", headers[0].wave))["begin"], headers[11].begin);
    assert_eq!(nearest(format!("at={to}"))["begin"], to);
}

#[test]
fn markers_nest_and_thin_out() {
    let (_folder, capture) = simulated("markers");
    let client = Client::new(capture);
    let markers = |query: &str| {
        let reply = client.ask("timeline", format!("by=wave&{query}"));
        let all = list(&reply["tracks"][0]["markers"]).iter();
        Value::from_iter(all.map(|one| pick(one, &["name", "depth", "begin", "end"])))
    };
    let second =
        json!([["tile", 0, 1280, 1440], ["load", 1, 1320, 1360], ["<b>point</b>", 1, 1400, 1400]]);
    assert_eq!(markers("from=1300&to=1500&width=200"), second);
    assert_eq!(list(&markers("from=0&to=4000&width=4000")).len(), 24);
    assert_eq!(list(&markers("from=0&to=4000000&width=100")).len(), 2);
}

#[test]
fn the_longest_execution_is_that_within_the_limits() {
    let (_folder, capture) = simulated("nested");
    let client = Client::new(capture);
    let longest = |limits| {
        pick(
            &client.ask("costly", format!("which=longest&row=5&{limits}")),
            &["wave", "begin", "cycles"],
        )
    };
    assert_eq!(longest(""), json!([2, 2040, 1616]));
    assert_eq!(longest("wave=3"), json!([3, 2236, 816]));
    // Here the longest of all has only its last 56 cycles.
    assert_eq!(longest("from=3600&to=5000"), json!([4, 4036, 416]));
    assert_eq!(client.ask("costly", "which=longest&row=5&from=0&to=1100"), Value::Null);
    // Its waits take 1,616, 816, twice 416 and eight times 56 cycles, so the second passes half.
    assert_eq!(client.ask("costly", "which=usual&row=5")["cycles"], 816);
    assert_eq!(client.ask("costly", "which=usual&row=5&load=1"), Value::Null);
}

#[test]
fn a_sample_of_over_a_million_executions_reaches_the_costly_ones_at_the_end() {
    const WAVES: i64 = 11_000;
    const ADDS: usize = 100;
    let (folder, slot) = (TempDir::new().unwrap(), wavesight_synth::place(0, 0, 0));
    let play = |trace: &mut wavesight_synth::Trace| {
        for wave in 0..WAVES {
            let begin = 2000 + 1000 * wave;
            trace.at(begin).start(slot);
            // In the last hundred waves, the first instruction stalls.
            let stall = if wave >= WAVES - 100 { 400 } else { 0 };
            if stall > 0 {
                trace.at(begin + 8).stall(slot);
            }
            for add in 0..ADDS as i64 {
                trace.at(begin + 8 + stall + 4 * add).issue(slot, wavesight_sqtt::Category::Valu);
            }
            trace.at(begin + 900).end_program(slot);
        }
    };
    captures::scripted(folder.path(), ADDS, "", play).unwrap();
    let longest = Client::new(open(folder.path())).ask("costly", "which=longest&row=0");
    assert_eq!(longest["cycles"], 404, "{longest}");
    assert!(number(&longest["wave"]) > WAVES - 100);
}

#[test]
fn regions_have_the_cycles_of_the_report_and_follow_the_limits() {
    let (_folder, capture) = simulated("nested");
    let client = Client::new(capture);
    let figures = |regions: &Value| {
        let names = ["name", "depth", "inclusive_cycles", "self_cycles"];
        Value::from_iter(list(regions).iter().map(|one| pick(one, &names)))
    };
    let ours = |limits| figures(&client.ask("regions", limits)["regions"]);
    assert_eq!(ours(""), figures(&client.ask("overview", "")["recording"]["markers"]["regions"]));
    assert_eq!(
        ours("wave=2"),
        json!([["tile", 0, 2880, 96], ["drain", 1, 1704, 1704], ["compute", 1, 1080, 1080]])
    );
    assert_eq!(ours("from=1000&to=1100"), json!([["tile", 0, 92, 16], ["compute", 1, 76, 76]]));
}
