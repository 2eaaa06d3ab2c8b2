//! Values without a marker table, and dispatches without instructions.

use wavesight_model::{Scope, WaveChoice};
use wavesight_synth::place;
use wavesight_view::html::{self, Error, Window};

use super::exporting::embedded;
use super::*;

/// The `fields` of each item of the list `name`, for each track of `timeline`.
fn of_tracks(timeline: &Value, name: &str, fields: &[&str]) -> Value {
    let items =
        |track: &Value| Value::from_iter(list(&track[name]).iter().map(|it| pick(it, fields)));
    list(&timeline["tracks"]).iter().map(items).collect()
}

fn values(timeline: &Value) -> Value {
    of_tracks(timeline, "values", &["cycle", "value", "more"])
}

#[test]
fn each_slot_has_its_values_with_or_without_instructions() {
    for (name, has_detail) in [("values", true), ("no-detail", false)] {
        let (_folder, capture) = simulated(name);
        let client = Client::new(capture);
        let tracks = client.ask("tracks", "");
        let slots = list(&tracks["wave"]).iter().map(|it| pick(it, &["cu", "has_instructions"]));
        assert_eq!(Value::from_iter(slots), json!([[0, has_detail], [2, false]]));

        let screen = client.ask("timeline", "by=wave&from=1000&to=3000&width=1000");
        let expected = json!([[[1400, 6, 0], [2400, 1, 0]], [[1600, 10, 0], [2600, 1, 0]]]);
        assert_eq!(values(&screen), expected);
        assert_eq!(of_tracks(&screen, "untraced", &["begin", "end"])[1], json!([[1000, 3000]]));
        assert_eq!(list(&screen["tracks"][0]["untraced"]).is_empty(), has_detail);
        let dense = client.ask("timeline", "by=wave&from=1000&to=3000&width=4&first=1");
        assert_eq!(values(&dense), json!([[[1600, 10, 1]]]));

        let exported = |window: &Window| embedded(&viewer(capture), window);
        assert_eq!(values(&exported(&Window::default())["timeline"]["wave"]), expected);
        let mut window = Window::default();
        window.cycles = Some(1500..=2499);
        let part = exported(&window);
        assert_eq!(values(&part["timeline"]["wave"]), json!([[[2400, 1, 0]], [[1600, 10, 0]]]));
        assert!(part["left_out"].as_str().unwrap().contains("the cycles before 1,500"));
    }
}

#[test]
fn naming_a_wave_leaves_out_the_values_of_the_others() {
    let (_folder, capture) = simulated("values");
    let mut scope = Scope::default();
    scope.waves = vec![WaveChoice::Numbers(1..=1)];
    let page = embedded(&viewer(capture), &scope);
    assert_eq!(values(&page["timeline"]["wave"]), json!([[[1400, 6, 0], [2400, 1, 0]]]));
}

#[test]
fn markers_stay_markers_without_instructions() {
    let (_folder, capture) = simulated("no-detail-markers");
    let timeline = &embedded(&viewer(capture), &Window::default())["timeline"]["wave"];
    let markers = of_tracks(timeline, "markers", &["name", "begin", "end"]);
    assert_eq!(markers, json!([[["tile", 1400, 2400]], [["load", 1600, 2600]]]));
    assert_eq!(values(timeline), json!([[], []]));
}

#[test]
fn a_page_without_instructions_or_shader_data_has_the_occupancy() {
    let (_folder, capture) = simulated("occupancy");
    let page = embedded(&viewer(capture), &Window::default());
    assert_eq!(page["gpu"]["rows"][1]["waves"]["begin"], json!([1000]));
    assert_eq!(page["tracks"]["wave"], json!([]));
}

#[test]
fn a_page_holds_a_bounded_number_of_values() {
    let folder = TempDir::new().unwrap();
    let written = captures::scripted(&folder.path().join("run"), 1, "", |trace| {
        let wave = place(0, 0, 0);
        trace.at(1000).start(wave);
        (0..110_000).for_each(|value| _ = trace.after(4).shader_data(wave, value));
        trace.after(4).end(wave);
    });
    written.unwrap();
    let viewer = viewer(open(folder.path().join("run")));
    let page = embedded(&viewer, &Window::default());
    assert!(
        (29_900..=30_000).contains(&list(&page["timeline"]["wave"]["tracks"][0]["values"]).len())
    );
    assert!(page["left_out"].as_str().unwrap().contains("of 110,000 values of shader data"));
    let mut all = Window::default();
    all.cycles = Some(0..=u64::MAX);
    assert!(matches!(html::page(&viewer, &all), Err(Error::TooLong { .. })));
}
