//! The program's arguments, input, output, status and signals, and finding `rocprofv3`.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;

use super::*;

#[test]
fn every_run_gets_the_same_arguments_and_input_and_keeps_its_outputs() {
    let bench = Bench::new(&format!(
        "printf '[%s]' \"$@\" \"$(cat)\" \"$ROCPROF_KERNEL_RENAME\"; echo; echo aside >&2; {PLAIN}"
    ));
    bench.rig.write("input", "data");
    let mut command = bench.command(&[]);
    command.args(["a b", "$(touch hit); *", "--", "--kernel", ""]);
    command.env("ROCPROF_KERNEL_RENAME", "1").env("ROCPROF_OUTPUT_FORMAT", "json");
    command.stdin(fs::File::open(bench.rig.path("input")).unwrap());
    let Printed { out, err } = finish(0, &mut command);
    assert!(
        out.starts_with(&"[a b][$(touch hit); *][--][--kernel][][data][]\n".repeat(2)),
        "{out}"
    );
    assert_eq!(err.matches("aside\n").count(), 2);
    assert!(!err.contains("pipe"));
    assert_mentions(finish(0, command.stdin(Stdio::piped())).err, &["input is a pipe"]);
}

#[test]
fn a_program_that_fails_gives_its_status_and_keeps_what_was_traced() {
    let bench = Bench::new(&format!("{PLAIN}; exit 42"));
    assert_mentions(bench.record(42, &[]).err, &["exited with 42"]);
    assert_eq!((bench.runs().len(), bench.names(".").len()), (1, 0));

    bench.program(&format!("{PLAIN}; if tracing; then exit 43; fi"));
    let err = bench.record(43, &[]).err;
    let [kept] = &bench.names(".")[..] else { panic!("{err}") };
    assert_mentions(err, &["there is no recording", kept]);
    bench.lab.run(0, &["check", kept]);
}

#[test]
fn a_program_that_hangs_is_ended_with_its_children() {
    // Reading the output ends only when the child, which ignores SIGTERM, has gone too.
    let bench = Bench::new("(trap '' TERM; sleep 60; echo survived) & wait");
    let Printed { out, err } = bench.record(124, &["--timeout", "0.3"]);
    assert_mentions(err, &["after 0.3 s"]);
    assert_eq!((out.as_str(), bench.names(".").len()), ("", 0));
}

/// Sends `signal` while the program is traced: to Wavesight, or like a terminal to all of its group.
/// Gives the exit code or the fatal signal, and what the program printed after it.
fn interrupt(on_signal: &str, signal: &str, to_group: bool) -> (Option<i32>, Option<i32>, String) {
    let bench = Bench::new(&format!(
        "{PLAIN}; tracing || exit 0; {on_signal}
         echo ready; for _ in $(seq 1200); do sleep 0.05; done"
    ));
    let mut command = bench.command(&["--counters"]);
    command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
    // SAFETY: `signal` may be called between fork and exec. A shell's `&` leaves SIGINT ignored.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        })
    };
    let mut child = command.spawn().unwrap();
    let (mut out, mut printed) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    out.read_line(&mut String::new()).unwrap();
    let kill = format!("kill -{signal} {}{}", if to_group { "-" } else { "" }, child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    out.read_to_string(&mut printed).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_mentions(String::from_utf8_lossy(&output.stderr), &["the traces so far are in"]);
    assert_eq!(bench.runs().len(), 2);
    (output.status.code(), output.status.signal(), printed)
}

#[test]
fn a_signal_reaches_the_program_and_no_further_run_starts() {
    assert_eq!(interrupt("", "INT", true), (None, Some(libc::SIGINT), "".into()));
    let tidy = |status| format!("trap 'echo tidied; exit {status}' TERM");
    assert_eq!(interrupt(&tidy(9), "TERM", false), (Some(9), None, "tidied\n".into()));
    assert_eq!(interrupt(&tidy(0), "TERM", false), (None, Some(libc::SIGTERM), "tidied\n".into()));
}

#[test]
fn what_is_missing_or_too_old_is_explained_before_anything_runs() {
    let bench = Bench::new(PLAIN);
    let err = finish(1, bench.command(&[]).env("RELEASE", "6.4")).err;
    assert_mentions(err, &["does not mention --att.", "ROCm 7.0 or later"]);
    let err = finish(1, &mut bench.bare_command(&["--", "N=1", "sh"])).err;
    assert_mentions(err, &["N=1: there is no such executable", "env NAME=VALUE"]);

    let mut command = bench.bare_command(&["--", "/bin/sh", "-c", "exit 5"]);
    command.env("PATH", bench.rig.path("tmp")).env("ROCM_PATH", &bench.rig.root);
    assert_mentions(finish(1, &mut command).err, &["neither on the PATH nor in", "ROCm 7.0"]);
    assert_eq!((bench.runs().len(), bench.names(".").len()), (0, 0));
    finish(5, command.env("ROCM_PATH", STAND_IN));
}

#[test]
fn a_dry_run_prints_the_commands_of_a_real_one() {
    let bench = Bench::new("launch KERNEL 1 72 5000 2");
    let command = |options: &[&str]| {
        let mut command = bench.command(&[options, &["--launch", "2"]].concat());
        finish(0, command.arg("it's; $x")).out
    };
    assert_eq!(command(&["--dry-run", "--counters"]).matches("--pmc COUNTERS").count(), 2);
    let printed = command(&["--dry-run"]);
    assert_eq!((bench.runs().len(), bench.names(".").len()), (0, 0));

    command(&[]);
    let runs = bench.runs();
    let work = runs[0].split_once("-d ").unwrap().1.split_once("/list").unwrap().0;
    let lines = printed.lines().filter_map(|line| line.strip_prefix("rocprofv3 "));
    let planned = lines.map(|line| shlex::split(line).unwrap().join(" ").replace("WORK", work));
    assert_eq!(Vec::from_iter(planned), runs);
}
