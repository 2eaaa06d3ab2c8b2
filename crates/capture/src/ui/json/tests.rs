//! A file reads the same as a stream and as a whole, and so does its damage.

use std::fs;

use serde_json::{Value, json};

use super::*;
use crate::ui_format::{Columns, InstructionRow, WaveFile};

fn as_whole(path: &Path) -> Result<Vec<Value>, String> {
    let file = read::<WaveFile>(path).map_err(|fault| fault.to_string())?;
    Ok(file.wave.instructions.into_iter().flatten().map(|Columns(row)| json!(row)).collect())
}

/// It also says how many rows the outline held.
fn as_stream(path: &Path, keep: bool) -> Result<(Vec<Value>, usize), String> {
    let mut list = LongList::<InstructionRow>::default();
    let file = read_outline::<WaveFile>(path, |keys, text| match keys {
        _ if keys == ["wave", "instructions"] => {
            LongList::skim(text, keep, |_| {}).map(|found| list = found)
        }
        _ if keys == ["wave", "timeline"] => Ok(()),
        _ => skip_rows(text),
    });
    let rest = file.map_err(|fault| fault.to_string())?.wave.instructions;
    let held = rest.iter().flatten().count();
    let (mut reader, mut rows) = (list.rows(path, rest), Vec::new());
    while reader.len() > 0 {
        reader.read(7, |row| rows.push(json!(row))).unwrap();
    }
    Ok((rows, held))
}

fn file(rows: i64) -> Value {
    let row = |index: i64| match index % 50 {
        1 => json!([-index, 6, 0, -4, 0]),
        2 => json!([index, 6, 0, 4, 9, "a \"],[\\ é", 1.5e3, {"b": [[]]}]),
        _ => json!([1000 * index, index % 12, 0, 4, index]),
    };
    let waits = json!([[1, [[2, 0]]], [3, [[4, 0], [5, 0]]]]);
    let instructions = Vec::from_iter((0..rows).map(row));
    json!({
        "name": "\"instructions\": [[",
        "other": {"instructions": [[1, 1, 1, 1, 1], [2, 2, 2, 2, 2]]},
        "wave": {"begin": 0, "end": 9, "instructions": instructions, "timeline": [[1, 2]], "waitcnt": waits},
    })
}

#[test]
fn every_way_of_saving_gives_the_same_rows_and_holds_few() {
    let (folder, file) = (tempfile::tempdir().unwrap(), file(4000));
    let (path, plain) = (folder.path().join("wave.json"), file.to_string());
    let wide = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(bytes))
    };
    let list = &file["wave"]["instructions"];
    for bytes in [
        plain.clone().into_bytes(),
        format!("\u{feff}{file:#}").replace('\n', "\r\n").into_bytes(),
        wide(&plain, u16::to_le_bytes),
        wide(&plain, u16::to_be_bytes),
        format!(r#"{{"w\u0061ve":{{"instructions":{list},"end":9,"begin":0}}}}"#).into_bytes(),
    ] {
        fs::write(&path, bytes).unwrap();
        let expected = as_whole(&path).unwrap();
        assert_eq!(expected.len(), 4000);
        for keep in [false, true] {
            assert!(as_stream(&path, keep).unwrap() == (expected.clone(), 1));
        }
    }
}

#[test]
fn damage_anywhere_gets_the_same_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wave.json");
    let mut errors = 0;
    let mut compare = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        let expected = as_whole(&path);
        assert_eq!(as_stream(&path, false).map(|(rows, _)| rows), expected);
        errors += usize::from(expected.is_err());
    };
    for (text, stride) in [(file(5).to_string(), 1), (format!("{:#}", file(3)), 9)] {
        let text = text.as_bytes();
        for at in 0..text.len() {
            compare(&text[..at]);
            let inserts = ["", ",", "]", "[", "\"", "0", "-", "\x0c", "2000000000000000000"];
            for insert in inserts.into_iter().skip(at % stride).step_by(stride) {
                compare(&[&text[..at], insert.as_bytes(), &text[at + 1..]].concat());
            }
        }
    }
    // Far from the start, and with more after it than an outline would hold.
    let text = file(30_000).to_string();
    for row in ["[3000000,300,0,4,0]", "[3000000,0]", "[3000000,0,0,4,0.5]", "\0\0"] {
        compare(text.replacen("[3000000,0,0,4,3000]", row, 1).as_bytes());
    }
    assert!(errors > 1000);
}
