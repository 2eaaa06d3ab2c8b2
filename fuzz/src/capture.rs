//! Puts an input on disk, and asks of it what the commands do.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs, process};

use wavesight_analysis::{Report, check};
use wavesight_capture::{Capture, Options, Selection};

/// Writes `files` into this process's folder, and opens it.
pub fn open<'a>(names: &[&str], mut files: impl Iterator<Item = &'a [u8]>) -> Option<Capture> {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        // With one thread, an input always takes the same path.
        rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
        // A capture's parent is searched too, so that must be ours as well.
        let folder = env::temp_dir().join(format!("wavesight-fuzz/{}/capture", process::id()));
        fs::create_dir_all(&folder).unwrap();
        folder
    });
    for name in names {
        match files.next() {
            Some(bytes) => fs::write(FOLDER.join(name), bytes).unwrap(),
            None => _ = fs::remove_file(FOLDER.join(name)),
        }
    }
    Capture::open(std::slice::from_ref(&FOLDER), &Options::default()).ok()
}

/// Checking and reporting end, agree, and call nothing sound that has lost instructions.
pub fn assert_damage_is_reported<'a>(names: &[&str], files: impl Iterator<Item = &'a [u8]>) {
    let Some(capture) = open(names, files) else { return };
    let all = Selection::default();
    let (health, waves) =
        check::run(&capture, &Default::default(), true).expect("the scope is whole");
    assert_eq!(waves.iter().map(|wave| wave.instructions).sum::<u64>(), health.instructions);
    assert!(
        !health.sound || (health.unplaced_instructions == 0 && health.traces > 0),
        "{health:?}"
    );
    assert_eq!(Report::of(&capture, &all, 5).check.sound, health.sound);
}
