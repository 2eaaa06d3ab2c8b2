//! The page as one file.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use wavesight_model::ScopeError;
use wavesight_view::html::{self, Error, Window};

use super::*;

fn element(page: &str, opening: &str) -> Value {
    let (_, rest) = page.split_once(opening).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

pub fn embedded(viewer: &Viewer<'_>, window: &Window) -> Value {
    element(&html::page(viewer, window).unwrap().text, "id=\"embedded\">")["sides"][0].take()
}

fn window(cycles: Option<std::ops::RangeInclusive<u64>>, engine: Option<u32>) -> Window {
    let mut window = Window::default();
    (window.cycles, window.engines) = (cycles, Vec::from_iter(engine));
    window
}

pub fn steps(embedded: &Value) -> usize {
    list(&embedded["timeline"]["wave"]["tracks"])
        .iter()
        .map(|one| list(&one["steps"]["row"]).len())
        .sum()
}

#[test]
fn it_holds_the_replies_of_the_server() {
    let (client, all) = (Client::new(example()), embedded(&viewer(example()), &Window::default()));
    assert_eq!(all["capture"], client.json("capture"));
    for route in ["overview", "durations", "code", "tracks"] {
        assert_eq!(all[route], client.ask(route, ""), "{route}");
    }
    assert_eq!(all["costs"]["exposed"], client.ask("costs", "measure=exposed"));
    assert_eq!(all["costs"]["all"], client.ask("costs", ""));
    let mut source = client.ask("source", "file=0");
    assert!(source["found_at"].take().is_string(), "only the server gives the local path");
    assert_eq!(all["source"], json!([source]));
    assert_eq!(all["typical"], client.ask("iteration", "which=typical"));
    assert_eq!(all["gpu"], client.ask("gpu", "width=2400"));
    for by in ["wave", "unit"] {
        let query =
            format!("by={by}&from={}&to={}&width=4096", all["tracks"]["from"], all["tracks"]["to"]);
        assert_eq!(all["timeline"][by], client.ask("timeline", query));
    }
}

#[test]
fn it_needs_no_other_file_and_a_name_cannot_end_its_script() {
    let (_folder, capture) = simulated("hostile");
    let page = html::page(&viewer(capture), &Window::default()).unwrap().text;
    assert_eq!(
        element(&page, "id=\"embedded\">")["sides"][0]["overview"]["report"]["kernel"],
        captures::HOSTILE_NAME
    );
    assert!(!page.contains("<img") && !page.contains("<!--"));
    for attribute in [" href=\"", " src=\""] {
        assert!(page.split(attribute).skip(1).all(|link| link.starts_with("data:")));
    }
    let modules = &element(&page, "type=\"importmap\">")["imports"];
    assert!(modules.as_object().unwrap().len() > 1);
    for (path, url) in modules.as_object().unwrap() {
        let source = STANDARD.decode(url.as_str().unwrap().split_once(',').unwrap().1).unwrap();
        for line in String::from_utf8(source).unwrap().lines() {
            let imports =
                line.starts_with("} from ") || (line.starts_with("import ") && line.ends_with(';'));
            assert!(
                !imports || modules.get(line.split('"').nth(1).unwrap()).is_some(),
                "{path}: {line}"
            );
        }
    }
}

#[test]
fn a_window_keeps_only_its_own_tracks_and_waves() {
    let (_folder, capture) = simulated("slow");
    let viewer = viewer(capture);
    let all = embedded(&viewer, &window(Some(2000..=2999), Some(1)));
    assert_eq!(pick(&all["tracks"], &["from", "to"]), json!([2000, 3000]));
    assert!(list(&all["tracks"]["wave"]).iter().all(|track| track["engine"] == 1));
    let mut kept = Vec::new();
    for (position, track) in list(&all["timeline"]["wave"]["tracks"]).iter().enumerate() {
        assert_eq!(track["waves"][0]["track"], position);
        kept.extend(list(&track["waves"]).iter().map(|wave| number(&wave["wave"])));
    }
    let linked = list(&all["gpu"]["rows"]).iter().flat_map(|row| list(&row["waves"]["wave"]));
    let mut linked = Vec::from_iter(linked.filter_map(Value::as_i64));
    [&mut kept, &mut linked].into_iter().for_each(|waves| waves.sort_unstable());
    assert!(!kept.is_empty() && kept == linked);

    let error = |window| html::page(&viewer, &window).unwrap_err();
    assert_eq!(
        error(window(None, Some(2))),
        ScopeError::NoSuchEngine { engine: 2, known: vec![0, 1] }.into()
    );
    assert!(matches!(
        error(window(Some(1 << 40..=u64::MAX), None)),
        Error::Scope(ScopeError::Empty { .. })
    ));
    let (_folder, empty) = simulated("empty");
    assert_eq!(
        html::page(&super::viewer(empty), &Window::default()).unwrap_err(),
        ScopeError::NoInstructions.into()
    );
}

#[test]
fn a_long_dispatch_is_cut_around_its_typical_iteration() {
    let folder = TempDir::new().unwrap();
    let kernel =
        wavesight_synth::TiledLoop { iterations: 600, workgroups: 1, ..Default::default() };
    assert!(kernel.write_capture(&folder.path().join("run")).unwrap().instructions > 100_000);
    let viewer = viewer(open(folder.path().join("run")));
    let usual = embedded(&viewer, &Window::default());
    assert!((29_900..=30_000).contains(&steps(&usual)) && usual["typical"].is_object());
    let refusal = html::page(&viewer, &window(Some(0..=u64::MAX), None));
    let Err(Error::TooLong { begin, last }) = refusal else { panic!("it was not refused") };
    let longest = embedded(&viewer, &window(Some(begin as u64..=last as u64), None));
    assert!((99_900..=100_000).contains(&steps(&longest)));
}

#[test]
fn it_says_what_it_leaves_out() {
    let (_folder, capture) = simulated("slow");
    let (viewer, client) = (viewer(capture), Client::new(capture));
    assert_eq!(embedded(&self::viewer(example()), &Window::default())["left_out"], "");
    let waves = number(&client.json("capture")["dispatches"][0]["waves"]);
    let half = waves / 2;
    let one_engine = embedded(&viewer, &window(Some(0..=u64::MAX), Some(1)));
    assert_eq!(
        one_engine["left_out"],
        format!("This file's timeline leaves out engine 0; waves 1–{half} ({half} of {waves}).")
    );
    let caption = one_engine["durations"]["caption"].as_str().unwrap();
    assert!(caption.starts_with(&format!("only {half} of {waves} waves; ")), "{caption}");
    let part = embedded(&viewer, &window(Some(2000..=2999), None))["left_out"].to_string();
    assert!(part.ends_with("the cycles before 2,000; the cycles from 3,000 on.\""), "{part}");
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn an_empty_window_is_refused_with_the_cycles_of_its_own_engine() {
    let capture = open("../../../shared/data/captures/gfx950-mxfp4-m128-v0");
    let (viewer, client) = (viewer(capture), Client::new(capture));
    let (tracks, count) = (client.ask("tracks", ""), &client.json("capture")["dispatches"][0]);
    let waves = (1..=number(&count["waves"])).map(|it| client.ask("wave", format!("wave={it}")));
    let waves = Vec::from_iter(waves);
    let spans = [0, 2].map(|engine| {
        let own = waves
            .iter()
            .filter(|it| tracks["wave"][number(&it["track"]) as usize]["engine"] == engine);
        let begin = own.clone().map(|wave| number(&wave["begin"])).min().unwrap();
        let end = own.map(|wave| number(&wave["end"])).max().unwrap();
        let refusal = html::page(&viewer, &window(Some(0..=9), Some(engine))).unwrap_err();
        assert_eq!(refusal, ScopeError::Empty { begin, end }.into());
        (begin, end)
    });
    assert_ne!(spans[0], spans[1]);
}
