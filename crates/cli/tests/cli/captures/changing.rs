//! A capture that changes while it is open gives an error that names the file.

use std::io::Read;
use std::process::Stdio;
use std::sync::Once;

use wavesight_analysis::check::{self, Kind};
use wavesight_capture::{Capture, Context, Error, Fold, Options};
use wavesight_sqtt::Wave;

use super::rgp::rgp_file;
use super::ui::{Form, UI, record_decoded};
use super::*;

/// Emptied, deleted, replaced, and written again in place.
const CHANGES: [fn(&Path); 4] = [
    |path| fs::write(path, "").unwrap(),
    |path| fs::remove_file(path).unwrap(),
    |path| {
        fs::write(path.with_extension("new"), [fs::read(path).unwrap(), vec![b' ']].concat())
            .unwrap();
        fs::rename(path.with_extension("new"), path).unwrap();
    },
    |path| {
        let bytes = Vec::from_iter(fs::read(path).unwrap().into_iter().rev());
        fs::write(path, [&bytes[..], &bytes].concat()).unwrap();
    },
];

fn open(lab: &Lab, path: &str) -> Capture {
    Capture::open(&[lab.path(path)], &Options::default()).unwrap()
}

/// Calls its function when it gets the first wave.
struct AtFirstWave<'a>(&'a Once, &'a (dyn Fn() + Sync));

impl Fold for AtFirstWave<'_> {
    fn wave(&mut self, _: &Wave, _: &Context<'_>) {
        self.0.call_once(self.1);
    }

    fn merge(&mut self, _: Self) {}
}

/// Captures of every kind, each with one of the files that it depends on.
fn for_each_file(test: impl Fn(&Capture, &Path)) {
    let decoded = format!("tree/{UI}");
    for (folder, name) in [
        ("tree/host", TRACE),
        ("tree/host", OBJECT),
        (&decoded, "code.json"),
        ("rgp", "frame.rgp"),
        ("shared/ui", "occupancy.json"),
        ("shared/ui", "_wv1.json"),
    ] {
        let lab = Lab::new();
        record_decoded(&lab, Form::Rocm7);
        match folder {
            "rgp" => lab.write("rgp/frame.rgp", rgp_file(true).0),
            "shared/ui" => lab.rename(&decoded, folder),
            _ => {}
        }
        let mut paths = fs::read_dir(lab.path(folder)).unwrap().map(|it| it.unwrap().path());
        let file = paths.find(|path| path.to_string_lossy().ends_with(name)).unwrap();
        test(&open(&lab, folder), &file);
    }
}

#[track_caller]
fn assert_blames(capture: &Capture, file: &Path) {
    let error = capture.watch().require_unchanged().unwrap_err();
    assert!(matches!(&error, Error::Changed { path, .. } if path == file), "{error}");
    let (health, _) = check::run(capture, &Default::default(), false).unwrap();
    assert!(
        !health.sound && health.findings.len() == 1 && health.findings[0].kind == Kind::Changed
    );
}

#[test]
fn a_change_before_or_during_a_pass_is_an_error() {
    for (change, is_during) in CHANGES.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        for_each_file(|capture, file| {
            capture.watch().require_unchanged().unwrap();
            let (once, change) = (Once::new(), || change(file));
            if !is_during {
                once.call_once(change);
            }
            capture.runs()[0].fold(|| AtFirstWave(&once, &change));
            assert_blames(capture, file);
        });
    }
}

#[test]
#[cfg(unix)]
fn permissions_and_links_are_no_change_but_a_file_of_the_same_size_and_time_is() {
    use std::os::unix::fs::PermissionsExt;
    for_each_file(|capture, file| {
        // The system's time stamps advance in ticks of a few milliseconds.
        std::thread::sleep(std::time::Duration::from_millis(20));
        fs::set_permissions(file, fs::Permissions::from_mode(0o444)).unwrap();
        fs::hard_link(file, file.with_extension("link")).unwrap();
        capture.watch().require_unchanged().unwrap();
        assert!(check::run(capture, &Default::default(), false).unwrap().0.sound);

        let (before, new) = (fs::metadata(file).unwrap(), file.with_extension("new"));
        let other = fs::File::create(&new).unwrap();
        other.set_len(before.len()).unwrap();
        other.set_modified(before.modified().unwrap()).unwrap();
        fs::rename(new, file).unwrap();
        assert_blames(capture, file);
    });
}

#[test]
fn the_lost_pages_of_a_shortened_trace_read_as_zeros() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    lab.edit(TRACE, |trace| trace.resize(1 << 20, 0xFF));
    let capture = open(&lab, "");
    let bytes = capture.runs()[0].traces()[0].bytes().unwrap();
    capture.watch().require_unchanged_so_far().unwrap();
    lab.write(TRACE, "");
    assert!(bytes.iter().rev().all(|&byte| byte == 0));
    drop(bytes);
    assert_mentions(capture.watch().require_unchanged_so_far().unwrap_err(), &[TRACE, "shorter"]);
}

#[test]
fn a_log_that_ends_in_out_may_go_on_growing() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    lab.rename(OBJECT, "kernel.hsaco");
    lab.write("slurm-7.out", "step 1\n");
    let capture = open(&lab, "");
    let is_sound = || check::run(&capture, &Default::default(), false).unwrap().0.sound;
    assert!(is_sound());
    lab.write("slurm-7.out", "step 1\nstep 2\n");
    assert!(is_sound());
}

#[test]
#[cfg(unix)]
fn a_command_whose_file_is_emptied_under_it_fails_and_names_it() {
    for (command, file) in [("tokens", TRACE), ("disasm", OBJECT)] {
        let lab = Lab::new();
        lab.record("", &TiledLoop { multiplies: 4000, iterations: 1, ..kernel("gemm") });
        let mut command = lab.command(&[command, file]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // Its output is far more than a pipe holds, so it waits here with the file mapped.
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        lab.write(file, "");
        let output = child.wait_with_output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{complaint}");
        assert_mentions(complaint, &[file, "changed while it was open"]);
    }
}
