//! Numbers in a `ui_output` folder that would overflow the analyses are reported as damage.

use std::fs;
use std::path::Path;

use wavesight_capture::{Capture, Context, Fold, Options};
use wavesight_sqtt::Wave;

/// Each file with `N` in the place of one number.
const CASES: [(&str, &str); 8] = [
    ("wave.json", r#"{"wave": {"begin": N, "end": 9}}"#),
    ("wave.json", r#"{"wave": {"begin": 0, "end": 9, "instructions": [[-N, 6, 0, 4, 0]]}}"#),
    ("occupancy.json", r#"{"0": [[N, 0, 0, 0, 1, 0]]}"#),
    ("occupancy.json", r#"{"events": {"0": [{"kind": "dispatch", "time": N}]}}"#),
    ("realtime.json", r#"{"SE0": [[N, 1]]}"#),
    ("se0_perfcounter.json", r#"{"data": [[N, 1, 1, 1, 1, 0, 0]]}"#),
    ("data.json", r#"{"records": [[N, 1, 0, 0, 0, 0]]}"#),
    ("code.json", r#"{"code": [["s_nop 0", 0, 0, "", 1, 0, 0, N, 0, 0]]}"#),
];

const INDEX: &str = r#"{
    "gfxip": 9,
    "wave_filenames": {"0": {"0": {"0": {"0": ["wave.json", 0, 9]}}}},
    "shaderdata_filenames": {"0": [["data.json", 0, 9]]}
}"#;

struct Nothing;

impl Fold for Nothing {
    fn wave(&mut self, _: &Wave, _: &Context<'_>) {}
    fn merge(&mut self, _: Self) {}
}

fn faults(folder: &Path) -> Vec<String> {
    let capture = Capture::open(&[folder.into()], &Options::default()).unwrap();
    let traces = capture.runs().iter().flat_map(|run| run.fold(|| Nothing).traces);
    let faults = traces.flat_map(|trace| trace.faults).chain(capture.faults().iter().cloned());
    faults.map(|fault| fault.to_string()).collect()
}

#[test]
fn a_number_beyond_the_limit_is_named_with_its_file() {
    for (index, (name, text)) in CASES.into_iter().enumerate() {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("ui_numbers/{index}/ui"));
        fs::create_dir_all(&folder).unwrap();
        let write = |name, text: &str| fs::write(folder.join(name), text).unwrap();
        write("filenames.json", INDEX);
        write("code.json", "{}");

        write(name, &text.replace('N', &(1_i64 << 60).to_string()));
        assert_eq!(faults(&folder), [""; 0], "{text}");
        write(name, &text.replace('N', &i64::MAX.to_string()));
        let found = faults(&folder);
        let is_named = |fault: &String| fault.contains(name) && fault.contains("2^60");
        assert!(found.iter().any(is_named), "{text}: {found:?}");
    }
}
