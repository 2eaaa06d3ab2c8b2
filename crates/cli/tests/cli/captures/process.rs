//! How the program behaves towards a terminal, a pipe and a signal.

use std::io::Read;
use std::process::Stdio;

use super::*;

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let lab = Lab::new();
    lab.record("", &TiledLoop::default());
    let mut command = lab.command(&["tokens", TRACE]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn colour_is_off_in_a_pipe_and_under_no_color() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    let coloured = |variables: &[&str]| {
        let mut command = lab.command(&["check", "."]);
        command.env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")));
        command.output().unwrap().stdout.contains(&0x1b)
    };
    assert!(!coloured(&[]));
    assert!(coloured(&["CLICOLOR_FORCE"]));
    assert!(!coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn findings_fit_100_columns() {
    let lab = Lab::new();
    lab.record("", &kernel(&format!("gemm<{}>", "Tile<256, 128>, ".repeat(12))));
    lab.edit(TRACE, |trace| trace.truncate(trace.len() / 2));
    let printed = lab.run(0, &["report", "."]).out;
    assert_mentions(&printed, &["cut short"]);
    assert_eq!(printed.lines().find(|line| line.chars().count() > 100), None);
}

#[test]
#[cfg(unix)]
fn an_interrupted_export_leaves_nothing() {
    use std::os::unix::process::ExitStatusExt;
    let lab = Lab::new();
    lab.record("", &TiledLoop::default());
    // Far more work than it can finish between its first output and the signal.
    for dispatch in 2..3000 {
        fs::hard_link(
            lab.path(TRACE),
            lab.path(format!("100_4000_shader_engine_0_{dispatch}.att")),
        )
        .unwrap();
    }
    for format in ["stats-csv", "ui", "perfetto"] {
        let arguments = ["export", ".", "--format", format, "-o=out", "-j1"];
        let mut child = lab.command(&arguments).spawn().unwrap();
        while !lab.path("out").exists() {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::yield_now();
        }
        let kill = format!("kill -TERM {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
        assert!(!lab.path("out").exists(), "{format}");
    }
}
