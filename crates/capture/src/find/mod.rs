//! Turns the user's paths into runs: which traces belong together, and where their code is.

mod decoded;
pub(crate) mod names;
mod objects;
mod scan;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use self::names::{Launch, TraceName};
use self::objects::{Objects, Process};
use self::scan::Files;
use crate::{Capture, Error, Format, Options, Run, Trace, rgp};

pub(crate) fn capture(paths: &[PathBuf], options: &Options) -> Result<Capture, Error> {
    let mut files = Files::below(paths)?;
    let mut folders = Folders::default();
    let mut faults = std::mem::take(&mut files.faults);
    decoded::add_raw_files(paths, &mut files, &mut folders);

    let mut objects = Objects::new(options, &files.objects)?;
    let mut runs = Vec::new();
    for (key, traces) in group(&files.traces) {
        let mut code = objects.code_for(&key.process, &traces[0].path, &mut folders);
        code.traces = traces.into();
        let mut run = Run::new(Format::Att, &key.process.folder, key.process.prefix, code);
        run.launch = key.launch;
        runs.push(run);
    }
    let alone = decoded::link(&mut runs, &files.ui_folders, &mut folders, &mut faults);
    crate::listed::expect_engines(&mut runs, paths);
    runs.extend(alone);
    for path in &files.rgp {
        if let Some(mut run) = rgp::open(path, options, &mut faults) {
            objects.add_given(&mut run.code);
            runs.push(run);
        }
    }

    let mut unnamed = 1..;
    for run in &mut runs {
        let named = run.launch.map(|launch| launch.dispatch);
        run.number = named.or_else(|| unnamed.next()).unwrap_or_default();
    }
    Ok(Capture { runs, faults, choices: options.code_objects.clone() })
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RunKey {
    process: Process,
    launch: Option<Launch>,
    copy: String,
}

fn group(paths: &[PathBuf]) -> BTreeMap<RunKey, Vec<Trace>> {
    let mut runs = BTreeMap::<_, Vec<_>>::new();
    let mut spellings = HashMap::new();
    for path in paths {
        let mut name = TraceName::of(path);
        if name.launch.is_none() && path.is_symlink() {
            let target = TraceName::of(&scan::identity(path));
            name = if target.launch.is_some() { target } else { name };
        }
        // `a/x.att` and `./a/y.att` are in one folder.
        let folder = scan::folder_of(path);
        let folder = *spellings.entry(scan::identity(folder)).or_insert(folder);
        let process =
            Process { folder: folder.into(), prefix: name.prefix, renamed: name.launch.is_none() };
        let trace = Trace { path: path.clone(), engine: 0, embedded: None };
        let trace = Trace {
            engine: name.engine.or_else(|| trace.engine_in_header()).unwrap_or(0),
            ..trace
        };
        runs.entry(RunKey { process, launch: name.launch, copy: name.copy })
            .or_default()
            .push(trace);
    }
    runs.values_mut().for_each(|traces| traces.sort_by_key(|trace| trace.engine));
    runs
}

/// The folders around the user's paths, each listed once.
#[derive(Default)]
struct Folders(HashMap<PathBuf, Rc<Files>>);

impl Folders {
    fn list(&mut self, folder: &Path) -> Rc<Files> {
        Rc::clone(self.0.entry(folder.into()).or_insert_with(|| Rc::new(Files::within(folder))))
    }
}
