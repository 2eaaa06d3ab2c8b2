//! What to do about a diagnostic: as data for a program, and in words for each front end.

use std::fmt;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_codeobj::shell_word;

/// How the user works with Wavesight, which decides how advice names an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrontEnd {
    /// The `wavesight` command, and the viewer that it starts.
    CommandLine,
    /// The Python package.
    Python,
}

/// What to do about a diagnostic. It displays in the words of the command line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Remedy {
    /// What to do about it. A second line is a command for a POSIX shell.
    #[serde(rename = "remedy")]
    command_line: String,
    #[serde(skip)]
    python: String,
    /// The parts of the remedy that a program can carry out. Each is an alternative to the others.
    pub actions: Vec<Action>,
}

/// A part of a remedy that a program can carry out.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Open the capture again with a code object.
    SupplyCodeObject {
        /// The id that the trace gives it, if it has one.
        id: Option<u64>,
        /// The GPU address at which to load it, if that is known.
        load_address: Option<u64>,
        /// The file, if a candidate is known.
        file: Option<String>,
    },
    /// Open the capture again with LLVM or comgr as the disassembler.
    UseDisassembler,
    /// Run a command that unpacks or fetches a file.
    RunCommand {
        /// The command, for a POSIX shell.
        command: String,
    },
    /// Record again with other settings.
    Record {
        /// The tool whose settings these are.
        recorder: Recorder,
        /// The settings to change, all together.
        settings: Vec<Setting>,
    },
}

/// A tool that records thread traces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Recorder {
    /// `rocprofv3`, whose settings are flags.
    Rocprofv3,
    /// Mesa's RADV, whose settings are environment variables.
    Mesa,
    /// tinygrad, whose settings are environment variables.
    Tinygrad,
}

/// A flag or an environment variable of a recorder.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Setting {
    /// Its name, such as `--att-target-cu` or `SQTT_BUFFER_SIZE`.
    pub name: &'static str,
    /// Its value as the recorder reads it. Null means that the setting is to be left out.
    pub value: Option<String>,
}

impl Remedy {
    /// A remedy with `actions`, which `words` describes for each front end.
    pub(super) fn new(actions: Vec<Action>, words: impl Fn(FrontEnd) -> String) -> Self {
        Self {
            command_line: words(FrontEnd::CommandLine),
            python: words(FrontEnd::Python),
            actions,
        }
    }

    /// A copy whose words start with the sentence `opening`.
    pub(super) fn after(&self, opening: &str) -> Self {
        Self::new(self.actions.clone(), |front| format!("{opening} {}", self.words(front)))
    }

    /// The remedy for a user of `front`.
    pub fn words(&self, front: FrontEnd) -> &str {
        match front {
            FrontEnd::CommandLine => &self.command_line,
            FrontEnd::Python => &self.python,
        }
    }
}

impl From<&str> for Remedy {
    fn from(words: &str) -> Self {
        Self::new(Vec::new(), |_| words.into())
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.command_line)
    }
}

/// A code object that the user is asked to name.
#[derive(Clone, Copy, Default)]
pub(super) struct WantedCode<'a> {
    pub id: Option<u64>,
    pub load_address: Option<u64>,
    pub file: Option<&'a Path>,
}

impl WantedCode<'_> {
    pub fn action(self) -> Action {
        let file = self.file.map(|file| file.display().to_string());
        Action::SupplyCodeObject { id: self.id, load_address: self.load_address, file }
    }

    /// The flag or argument that names it.
    pub fn option(self, front: FrontEnd) -> String {
        let file = self.file.map_or("FILE".into(), |file| match front {
            FrontEnd::CommandLine => shell_word(file),
            FrontEnd::Python => python_string(&file.to_string_lossy()),
        });
        match (front, self.load_address, self.id) {
            (FrontEnd::CommandLine, Some(base), _) => format!("--code-object {base:#x}={file}"),
            (FrontEnd::CommandLine, _, Some(id)) => format!("--code-object {id}={file}"),
            (FrontEnd::CommandLine, ..) => format!("--code-object {file}"),
            (FrontEnd::Python, Some(base), _) => format!("load_addresses={{{base:#x}: {file}}}"),
            (FrontEnd::Python, _, Some(id)) => format!("code_object_ids={{{id}: {file}}}"),
            (FrontEnd::Python, ..) => format!("code_objects={file}"),
        }
    }
}

/// `text` as a string literal of Python.
pub fn python_string(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '\\' | '\'' => format!("\\{character}"),
        _ if character.is_control() => format!("\\x{:02x}", u32::from(character)),
        _ => character.into(),
    });
    format!("'{}'", String::from_iter(escaped))
}
