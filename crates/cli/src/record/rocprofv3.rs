//! Finds `rocprofv3`, and spells its options. One spelling serves every release from ROCm 7.0 on.

use std::collections::HashSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, bail, ensure};

use super::program;
use super::settings::{self, Settings};

pub const NAME: &str = "rocprofv3";
/// What its help must mention. One version number covers several releases, so that says less.
const NEEDED: [&str; 11] = [
    "--att",
    "--att-library-path",
    settings::UNIT,
    settings::ENGINES,
    settings::BUFFER,
    "--att-simd-select",
    "--kernel-include-regex",
    "--kernel-iteration-range",
    "--kernel-trace",
    "--pmc",
    "csv",
];
/// Builds from before ROCm 7.0 that have this option want another kind of decoder.
const OBSOLETE: &str = "--att-parse";

pub struct Rocprofv3 {
    path: PathBuf,
}

/// The launches that a run traces or counts, as `rocprofv3` reads them.
#[derive(Clone)]
pub struct Filter {
    regex: String,
    launches: Vec<String>,
}

/// What one run of the program is for.
pub enum Job<'a> {
    List,
    Trace { number: usize, filter: Filter, settings: &'a Settings, decoder: &'a Path },
    Count { number: usize, filter: Filter, counters: &'a [&'a str] },
}

impl Rocprofv3 {
    /// The one that is `named`, or else the one that is installed. It must be able to trace.
    pub fn find(named: Option<&Path>) -> anyhow::Result<Self> {
        let rocm = env::var_os("ROCM_PATH").map_or("/opt/rocm".into(), PathBuf::from).join("bin");
        let installed = || program::find(NAME.as_ref()).or_else(|| program::find(&rocm.join(NAME)));
        let path = named.map(PathBuf::from).or_else(installed).with_context(|| {
            format!(
                "{NAME} is neither on the PATH nor in {}. Recording needs ROCm 7.0 or later, with \
                 its package rocprofiler-sdk; if that is elsewhere, give --rocprofv3 FILE",
                rocm.display()
            )
        })?;
        let found = Self { path };
        let (help, path) = (found.ask("--help")?, found.path.display());
        let words = HashSet::<_>::from_iter(help.split(|c: char| !c.is_alphanumeric() && c != '-'));
        let remedy = "Recording needs that of ROCm 7.0 or later; name it with --rocprofv3 FILE";
        if let Some(missing) = NEEDED.iter().find(|word| !words.contains(**word)) {
            bail!("{path}: its help does not mention {missing}. {remedy}");
        }
        ensure!(
            !words.contains(OBSOLETE),
            "{path}: it is an early build, with {OBSOLETE}. {remedy}"
        );
        Ok(found)
    }

    pub fn rocm_version(&self) -> Option<String> {
        let text = self.ask("--version").ok()?;
        let version = text.lines().find_map(|line| line.trim().strip_prefix("rocm_version:"))?;
        Some(version.trim().into())
    }

    fn ask(&self, option: &str) -> anyhow::Result<String> {
        let path = self.path.display();
        let answer = self.bare_command().arg(option).output();
        let answer = answer.with_context(|| format!("{path}: cannot start it"))?;
        let complaint = String::from_utf8_lossy(&answer.stderr);
        let complaint = complaint.lines().last().unwrap_or("it does not say why");
        ensure!(answer.status.success(), "{path} {option} fails: {complaint}");
        Ok(String::from_utf8_lossy(&answer.stdout).into())
    }

    pub fn command(&self, options: Vec<OsString>, program: &[OsString]) -> Command {
        let mut command = self.bare_command();
        command.args(options).arg("--").args(program);
        command
    }

    fn bare_command(&self) -> Command {
        let mut command = Command::new(&self.path);
        for name in cleared_variables() {
            command.env_remove(name);
        }
        command
    }
}

/// The variables that would act as further options. The place for temporary files is the user's.
pub fn cleared_variables() -> impl Iterator<Item = OsString> {
    let names = env::vars_os().map(|(name, _)| name);
    names
        .filter(|name| name.as_encoded_bytes().starts_with(b"ROCPROF_") && name != "ROCPROF_TMPDIR")
}

/// Whether it would write to `path` itself. It expands keys such as `%pid%`, `{pid}` and `$ENV{X}`.
pub fn takes_literally(path: &Path) -> bool {
    !path.to_string_lossy().contains(['%', '{'])
}

impl Filter {
    /// For the kernel of exactly this name.
    pub fn new(kernel: &str, launches: impl IntoIterator<Item = impl ToString>) -> Self {
        let mut regex = String::from("^");
        for character in kernel.chars() {
            regex.extend(r"\^$.|?*+()[]{}".contains(character).then_some('\\'));
            regex.push(character);
        }
        regex.push('$');
        Self { regex, launches: launches.into_iter().map(|it| it.to_string()).collect() }
    }

    fn options(&self) -> Vec<OsString> {
        let words = ["--kernel-include-regex", &self.regex, "--kernel-iteration-range"].into_iter();
        words.chain(self.launches.iter().map(String::as_str)).map(OsString::from).collect()
    }
}

impl Job<'_> {
    /// The name of the folder that it writes to.
    pub fn folder(&self) -> String {
        match self {
            Self::List => "list".into(),
            Self::Trace { number, .. } => format!("trace{number}"),
            Self::Count { number, .. } => format!("pass{number}"),
        }
    }

    /// Its options, for a folder in `workspace`. The default prefix keeps processes apart there.
    pub fn options(&self, workspace: &Path) -> Vec<OsString> {
        let mut options = Vec::<OsString>::new();
        match self {
            Self::List => options.push("--kernel-trace".into()),
            Self::Trace { filter, settings, decoder, .. } => {
                options.extend(["--att".into(), "--att-library-path".into(), decoder.into()]);
                options.extend(settings.iter().flat_map(|(name, it)| [name.into(), it.into()]));
                options.push("--kernel-trace".into());
                options.extend(filter.options());
            }
            Self::Count { filter, counters, .. } => {
                options.push("--pmc".into());
                options.extend(counters.iter().map(OsString::from));
                options.extend(filter.options());
            }
        }
        options.extend(["--output-format", "csv", "-d"].map(OsString::from));
        options.push(workspace.join(self.folder()).into());
        options
    }
}
