//! The parent's side: starts the child, and starts another after a crash.

use std::ffi::OsString;
use std::io::{self, BufReader, ErrorKind};
use std::path::PathBuf;
use std::process::{self, ChildStdin, ChildStdout, Command, Stdio};

use super::protocol::{Reply, Request, nonsense};
use super::{ExternalError, Library, names};

#[derive(Debug)]
pub(super) struct Child {
    library: Library,
    program: PathBuf,
    arguments: Vec<OsString>,
    /// `None` after a crash, until it is needed again.
    process: Option<Process>,
}

pub(super) struct Answer {
    pub gpu: String,
    /// Sizes and texts. If they cover less than was asked for, the next word was rejected.
    pub instructions: Vec<(u32, String)>,
}

impl Child {
    pub fn start(
        library: Library,
        program: PathBuf,
        arguments: Vec<OsString>,
    ) -> Result<Self, ExternalError> {
        let mut child = Self { library, program, arguments, process: None };
        child.process = Some(child.spawn()?);
        Ok(child)
    }

    fn spawn(&self) -> Result<Process, ExternalError> {
        let mut command = Command::new(&self.program);
        // The libraries complain of each bad word on standard error.
        command.args(&self.arguments).stderr(Stdio::null());
        let mut process = Process::spawn(command).map_err(|cause| self.failure(cause))?;
        let cause = match process.reply().map_err(|cause| self.failure(cause))? {
            Some(Reply::Ready(file)) => {
                process.file = file;
                return Ok(process);
            }
            Some(Reply::Refused(cause)) => cause,
            Some(Reply::Instruction(..)) => return Err(self.failure(nonsense())),
            None => "it crashed while loading".to_owned(),
        };
        Err(ExternalError::Load { library: self.library, cause })
    }

    pub fn run(&mut self, request: &Request) -> Result<Answer, ExternalError> {
        let mut process = self.process.take().map_or_else(|| self.spawn(), Ok)?;
        let answer = process.run(request).map_err(|cause| self.failure(cause))?;
        let answer = answer.ok_or_else(|| {
            let id = request.gpu.machine_id;
            let name = Some(&*request.gpu.name).filter(|name| !name.is_empty());
            let name = name.or_else(|| names::of_machine(id));
            let gpu = name.map_or_else(|| format!("GPU machine id {id:#04x}"), str::to_owned);
            ExternalError::UnknownGpu { library: self.library, file: process.file.clone(), gpu }
        });
        self.process = process.alive.then_some(process);
        answer
    }

    fn failure(&self, cause: io::Error) -> ExternalError {
        ExternalError::Process { library: self.library, cause: cause.to_string() }
    }
}

#[derive(Debug)]
struct Process {
    handle: process::Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// The library that it loaded.
    file: String,
    alive: bool,
}

impl Process {
    fn spawn(mut command: Command) -> io::Result<Self> {
        let mut handle = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = handle.stdin.take().zip(handle.stdout.take()).ok_or_else(nonsense)?;
        Ok(Self { handle, input, output: BufReader::new(output), file: String::new(), alive: true })
    }

    /// `None` if the library does not know the GPU.
    fn run(&mut self, request: &Request) -> io::Result<Option<Answer>> {
        request.write(&mut self.input)?;
        let gpu = match self.reply()? {
            Some(Reply::Ready(gpu)) => gpu,
            Some(Reply::Refused(_)) | None => return Ok(None),
            Some(Reply::Instruction(..)) => return Err(nonsense()),
        };
        let mut instructions = Vec::new();
        let mut covered = 0;
        while covered < request.length as usize {
            match self.reply()? {
                Some(Reply::Instruction(size, text))
                    if covered + usize::from(size) <= request.code.len() =>
                {
                    covered += usize::from(size);
                    instructions.push((size.into(), text));
                }
                Some(Reply::Refused(_)) | None => break,
                Some(_) => return Err(nonsense()),
            }
        }
        Ok(Some(Answer { gpu, instructions }))
    }

    /// `None` if the process has ended.
    fn reply(&mut self) -> io::Result<Option<Reply>> {
        match Reply::read(&mut self.output) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                self.alive = false;
                Ok(None)
            }
            reply => reply.map(Some),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if the process is already gone.
        let _ = self.handle.kill();
        let _ = self.handle.wait();
    }
}
