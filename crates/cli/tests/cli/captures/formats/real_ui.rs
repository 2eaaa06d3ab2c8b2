//! `export --format ui` against the folders that AMD's tools wrote for real captures.

use std::collections::BTreeMap;

use super::*;
use crate::captures::real::{data, entries};

/// One capture, with AMD's folder and ours.
struct Pair {
    lab: Lab,
    capture: PathBuf,
    folders: [PathBuf; 2],
}

impl Pair {
    /// The captures whose folder is of the later form, which has its CSV file beside it.
    fn all() -> Vec<Self> {
        let files =
            entries(&data("captures")).into_iter().flat_map(|it| entries(it.to_str().unwrap()));
        let csv_files = files.filter(|file| file.extension().is_some_and(|it| it == "csv"));
        let all = Vec::from_iter(csv_files.map(|csv| {
            let (lab, capture) = (Lab::new(), csv.parent().unwrap().to_owned());
            let name = csv.file_stem().unwrap().to_str().unwrap().strip_prefix("stats_").unwrap();
            lab.export_as("ui", 0, &[capture.to_str().unwrap(), "-o", "out"]);
            Self { folders: [lab.path("out").join(name), capture.join(name)], lab, capture }
        }));
        assert_eq!(all.len(), 9);
        all
    }

    fn ours(&self, name: &str) -> Value {
        self.lab.json_file(self.folders[0].join(name))
    }

    /// Requires that `part` of the file `name` is the same in both folders.
    #[track_caller]
    fn assert_agree(&self, name: &str, part: impl Fn(Value) -> Value) {
        let [ours, theirs] =
            self.folders.each_ref().map(|it| part(self.lab.json_file(it.join(name))));
        assert!(!theirs.is_null());
        assert_same(&ours, &theirs, self.folders[1].join(name).to_str().unwrap());
    }
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn folders_agree_with_those_of_rocprofv3() {
    let mut counter_files = 0;
    for pair in Pair::all() {
        pair.assert_agree("code.json", |file| {
            // The decoder that wrote them timed barriers and the end of the program differently.
            let is_exempt = |row: &Value| row[0] == "s_barrier" || row[0] == "s_endpgm";
            let part = |row| &rows(row)[..if is_exempt(row) { 6 } else { 10 }];
            json!([Vec::from_iter(rows(&file["code"]).iter().map(part)), file["header"]])
        });
        pair.assert_agree("occupancy.json", |file| {
            let engines = file.as_object().unwrap().iter().filter(|it| it.0.parse::<u32>().is_ok());
            let columns = |list| Vec::from_iter(rows(list).iter().map(|row| &rows(row)[..6]));
            json!(BTreeMap::from_iter(engines.map(|(engine, list)| (engine, columns(list)))))
        });
        pair.assert_agree("filenames.json", |file| {
            let begins = listed_waves(&file).into_iter().map(|(_, entry)| &rows(entry)[..2]);
            json!([Vec::from_iter(begins), file["counter_names"], file["gfxip"], file["gfxv"]])
        });
        for path in entries(pair.folders[1].to_str().unwrap()) {
            let name = path.file_name().unwrap().to_str().unwrap();
            assert!(pair.folders[0].join(name).exists(), "{path:?}");
            if name.ends_with("_perfcounter.json") {
                assert_eq!(pair.lab.text(pair.folders[0].join(name)), pair.lab.text(&path));
                counter_files += 1;
            } else if name == "realtime.json" {
                pair.assert_agree(name, |mut file| file["SE0"].take());
            } else if name.contains("_wv") {
                pair.assert_agree(name, |mut file| file["wave"]["waitcnt"].take());
            }
        }
    }
    assert_eq!(counter_files, 32);
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn wave_files_equal_the_expected_records() {
    for pair in Pair::all() {
        let name = pair.capture.file_name().unwrap().to_str().unwrap();
        let records = data(&format!("expected/{name}/records.txt.xz"));
        let records = Command::new("xz").args(["-dc", &records]).output().unwrap().stdout;
        let (mut expected, mut engine) = (Vec::new(), 0);
        for line in std::str::from_utf8(&records).unwrap().lines() {
            if line.starts_with("file ") {
                engine = line.rsplit('_').nth(1).unwrap().parse().unwrap();
            } else if line.starts_with("wave ") {
                expected.push((engine, vec![line.to_owned()]));
            } else if line.starts_with(' ') {
                expected.last_mut().unwrap().1.push(line.into());
            }
        }
        // AMD's rule: a wave with no instructions and fewer than three states has no file.
        expected.retain(|(_, lines)| lines.len() > 3 || lines.iter().any(|it| it.contains("inst")));

        let (index, code) = (pair.ours("filenames.json"), pair.ours("code.json"));
        let mut written =
            Vec::from_iter(listed_waves(&index).into_iter().map(|(engine, entry)| {
                (engine, as_records(&pair.ours(entry[0].as_str().unwrap())["wave"], &code["code"]))
            }));
        expected.sort();
        written.sort();
        assert!(!expected.is_empty());
        assert_same(&json!(written), &json!(expected), name);
    }
}

fn as_records(wave: &Value, code: &Value) -> Vec<String> {
    let [cu, simd, slot, begin, end] = ["cu", "simd", "slot", "begin", "end"].map(|key| &wave[key]);
    let title = format!("wave cu={cu} simd={simd} slot={slot} contexts=0 begin={begin} end={end}");
    let instructions = rows(&wave["instructions"]).iter().map(|row| {
        let [time, category, stall, duration, line] = rows(row) else { panic!("{row}") };
        let listed = &code[number(line) as usize];
        let pc = format!("{}:{:x}", listed[4], number(&listed[5]));
        format!(" inst time={time} category={category} stall={stall} duration={duration} pc={pc}")
    });
    let states =
        rows(&wave["timeline"]).iter().map(|it| format!(" state {} duration={}", it[0], it[1]));
    [title].into_iter().chain(instructions).chain(states).collect()
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn real_captures_read_back_to_the_same_report() {
    let nine = Pair::all().into_iter().map(|pair| pair.capture);
    // Raw addresses, the other SIMD, and pipelines that share a name.
    let others = ["captures/gfx1100-r_2_8_16_4_4_16_4-c2a02a", "rgp"].map(|name| data(name).into());
    for capture in nine.chain(others) {
        let report = Lab::new().assert_reads_back(capture.to_str().unwrap(), &[]);
        assert!(number(&report["dispatches"][0]["instructions"]) > 0, "{capture:?}");
    }
}
