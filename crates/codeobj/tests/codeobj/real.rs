//! Code objects from real programs and captures.

use std::fs;
use std::path::{Path, PathBuf};

use wavesight_codeobj::{CodeObject, Container};

fn files(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let wanted =
        |path: &PathBuf| path.extension().is_some_and(|it| extensions.iter().any(|e| it == *e));
    paths
        .flat_map(|path| if path.is_dir() { files(&path, extensions) } else { vec![path] })
        .filter(wanted)
        .collect()
}

fn data() -> PathBuf {
    crate::workspace().join("../shared/data")
}

#[test]
#[ignore = "needs ../shared"]
fn every_code_object_opens_cleanly_and_its_descriptors_agree_with_its_metadata() {
    let paths = files(&data(), &["out", "co", "hsaco", "o"]);
    assert!(paths.len() > 200, "{}", paths.len());
    for path in paths {
        for object in Container::open(&path).unwrap().objects().map(Result::unwrap) {
            let name = object.name();
            assert!(object.target().is_ok() && !object.functions().is_empty(), "{name}");
            let described = object.bytes().windows(4).any(|it| it == b".kd\0");
            assert_eq!(!object.kernels().is_empty(), described, "{name}");
            for kernel in object.kernels() {
                assert!(object.code_at(kernel.entry).is_some(), "{name}");
                // Only compilers write a true count; assembly tends to claim every register.
                if object
                    .section(".comment")
                    .is_some_and(|it| it.windows(5).any(|it| it == b"clang"))
                {
                    assert!(kernel.resources.vgprs <= kernel.resources.allocated_vgprs, "{name}");
                }
                assert_eq!(
                    object.symbolizer().frames(kernel.entry).last().unwrap().function.as_deref(),
                    Some(&*kernel.demangled()),
                    "{name}"
                );
            }
            assert_eq!(object.warnings(), []);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn mesas_pipelines_have_a_hash_and_a_compute_shader() {
    let paths = files(&data().join("rgp"), &["rgp"]);
    assert_eq!(paths.len(), 5);
    for path in paths {
        let file = fs::read(&path).unwrap();
        let start = file.windows(4).position(|magic| magic == b"\x7fELF").unwrap();
        let object = CodeObject::from_bytes("pipeline", file[start..].to_vec()).unwrap();
        let shader = &object.kernels()[0];
        assert_eq!((&*object.target_name(), &*shader.name), ("gfx1100", "_amdgpu_cs_main"));
        assert!(shader.resources.wave_size.is_some() && shader.resources.vgprs.is_some());
        assert!(object.pipeline_hash().is_some());
        assert_eq!(object.warnings(), []);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_source_column_is_the_one_in_amds_csv() {
    let capture = data().join("captures/gfx950-mxfp4-bn128-v0");
    let object = CodeObject::open(&files(&capture, &["out"])[0]).unwrap();
    let symbolizer = object.symbolizer();
    let csv = fs::read_to_string(&files(&capture, &["csv"])[0]).unwrap();
    let mut compared = 0;
    for row in csv.lines().skip(2) {
        let address = row.split(',').nth(1).unwrap().parse().unwrap();
        let ours = symbolizer.source_column(address);
        // The release that wrote this file had no inline chains and no line 0, joined the rows
        // at one address with spaces, and carried the last line on through the padding.
        let own_line = ours.split(" -> ").next().unwrap();
        if object.function_at(address).is_some() && !own_line.ends_with(":?") {
            assert_eq!(row.trim_end_matches('"').rsplit([',', ' ', '"']).next(), Some(own_line));
            compared += 1;
        }
    }
    assert!(compared > 500, "{compared}");
}
