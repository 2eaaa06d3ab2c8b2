//! Runs the user's program with our terminal, input and outputs, as if it had been started directly.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};
use std::{env, fmt};

use anyhow::Context;
use libc::{SIGABRT, SIGHUP, SIGINT, SIGTERM, c_int};
use signal_hook::low_level::{emulate_default_handler, signal_name};

use super::process_tree::{self, TICK};
use crate::signals::{self, Signal};

/// What `timeout` exits with.
const TIMED_OUT: u8 = 124;
/// A shell reports death by a signal as this plus its number.
const SIGNALLED: c_int = 128;

pub struct Program {
    time_limit: Option<Duration>,
    /// Standard input, which shares its position with the program's.
    input: Option<File>,
    /// Where each run starts to read it, if it is a regular file.
    input_start: Option<u64>,
}

/// Why a run of the program ends the recording.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    Exited(u8),
    Killed(c_int),
    /// The user sent this signal, and the program then ended without an error.
    Interrupted(c_int),
    TimedOut(Duration),
}

/// The executable file that `name` stands for in a command.
pub fn find(name: &Path) -> Option<PathBuf> {
    let is_executable = |path: &PathBuf| {
        path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
    };
    if name.as_os_str().as_encoded_bytes().contains(&b'/') {
        return Some(name.into()).filter(is_executable);
    }
    let folders = env::var_os("PATH").unwrap_or("/bin:/usr/bin".into());
    env::split_paths(&folders).map(|folder| folder.join(name)).find(is_executable)
}

impl Program {
    /// Fails if there is no program `name`, which `rocprofv3` would answer with a Python traceback.
    pub fn new(name: &OsStr, time_limit: Option<Duration>) -> anyhow::Result<Self> {
        find(name.as_ref()).with_context(|| {
            format!(
                "{}: there is no such executable file. No shell is involved, so write ./NAME for \
                 one in this folder, and `env NAME=VALUE PROGRAM` to set a variable",
                name.display()
            )
        })?;
        let input = io::stdin().as_fd().try_clone_to_owned().ok().map(File::from);
        let file = input.as_ref().filter(|input| input.metadata().is_ok_and(|it| it.is_file()));
        let input_start = file.and_then(|mut file| file.stream_position().ok());
        Ok(Self { time_limit, input, input_start })
    }

    pub fn reads_a_pipe(&self) -> bool {
        let metadata = self.input.as_ref().and_then(|input| input.metadata().ok());
        metadata.is_some_and(|it| it.file_type().is_fifo())
    }

    /// Runs `command`, which becomes the program. An end other than success is a [`Failure`].
    pub fn run(&self, mut command: Command) -> anyhow::Result<()> {
        if let Some((mut input, start)) = self.input.as_ref().zip(self.input_start) {
            input.seek(SeekFrom::Start(start)).context("cannot rewind standard input")?;
        }
        let mut interruption = None;
        let (ended, late) = signals::divert(|signals| {
            let mut child = command.spawn().context("cannot start rocprofv3")?;
            self.wait(&mut child, signals, &mut interruption)
        });
        let (status, interruption) = (ended?, interruption.or(late.first().map(|it| it.0)));
        let exited = status.code().filter(|&code| code != 0).map(|it| Failure::Exited(it as u8));
        let failure = exited.or(status.signal().map(Failure::Killed));
        failure.or(interruption.map(Failure::Interrupted)).map_or(Ok(()), |it| Err(it.into()))
    }

    fn wait(
        &self,
        child: &mut Child,
        signals: &Receiver<Signal>,
        interruption: &mut Option<c_int>,
    ) -> anyhow::Result<ExitStatus> {
        let start = Instant::now();
        loop {
            if let Some(status) = child.try_wait().context("cannot wait for the program")? {
                return Ok(status);
            }
            if let Some(limit) = self.time_limit.filter(|&limit| start.elapsed() > limit) {
                process_tree::end(child.id());
                return Err(Failure::TimedOut(limit).into());
            }
            if let Ok((signal, sender)) = signals.recv_timeout(TICK) {
                *interruption = Some(signal);
                // The terminal has sent Ctrl-C to the program too.
                if (signal, sender) != (SIGINT, libc::SI_KERNEL) {
                    process_tree::send(child.id(), signal);
                }
            }
        }
    }
}

impl Failure {
    /// The exit status that tells of it. A signal that asks for an end is raised again instead,
    /// since only that stops a shell's loop.
    pub fn pass_on(&self) -> u8 {
        match *self {
            Self::Exited(status) => status,
            Self::TimedOut(_) => TIMED_OUT,
            Self::Killed(signal) | Self::Interrupted(signal) => {
                if [SIGINT, SIGTERM, SIGHUP].contains(&signal) {
                    let _ = emulate_default_handler(signal);
                }
                (SIGNALLED + signal) as u8
            }
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |signal| signal_name(signal).map_or(format!("signal {signal}"), String::from);
        match *self {
            Self::Exited(status) => write!(f, "the program or rocprofv3 exited with {status}"),
            Self::Killed(SIGABRT) => f.write_str(
                "the program aborted. rocprofv3 does that too when it cannot trace or count, and \
                 then gives the cause above",
            ),
            Self::Killed(signal) => write!(f, "the program was ended by {}", name(signal)),
            Self::Interrupted(signal) => write!(f, "interrupted by {}", name(signal)),
            Self::TimedOut(limit) => {
                write!(f, "the program was ended after {} s, by --timeout", limit.as_secs_f64())
            }
        }
    }
}
