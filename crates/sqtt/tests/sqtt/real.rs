//! The ways to decode agree on traces from real GPUs.

use std::fs;
use std::path::Path;

use crate::support::agreement::{
    any_line, assert_parts_make_the_whole, assert_vectors_change_nothing,
};

fn each_trace(mut check: impl FnMut(&[u8])) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/captures");
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = entries(&root).filter(|path| path.is_dir()).flat_map(|folder| entries(&folder));
    let traces: Vec<_> = files.filter(|path| path.extension() == Some("att".as_ref())).collect();
    assert!(!traces.is_empty(), "no traces in {}", root.display());
    for path in traces {
        println!("{}", path.display());
        check(&fs::read(path).unwrap());
    }
}

#[test]
#[ignore = "needs real captures in ../shared"]
fn vector_instructions_change_no_real_trace() {
    each_trace(|trace| assert_vectors_change_nothing(trace, &mut any_line));
}

#[test]
#[ignore = "needs real captures in ../shared"]
fn parts_make_the_whole_of_real_traces() {
    let mut divided = 0;
    each_trace(|trace| {
        for share in [8, 100] {
            let division = assert_parts_make_the_whole(trace, trace.len() / share, &mut any_line);
            divided += usize::from(division.parts > 1);
        }
    });
    assert!(divided > 0);
}
