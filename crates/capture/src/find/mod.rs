//! Turns the user's paths into runs: which traces belong together, and where their code is.

mod archive_names;
mod archives;
pub(crate) mod copies;
mod decoded;
mod folders;
mod group;
mod misnamed;
pub(crate) mod names;
mod objects;
mod opening;
mod owners;
pub(crate) mod scan;
mod side;

use std::path::PathBuf;

pub(crate) use self::folders::Folders;
use self::objects::Objects;
use self::owners::Owners;
use self::scan::Files;
use crate::{Capture, Error, Format, Options, Run, Watch, rgp};

pub(crate) fn capture(
    paths: &[PathBuf],
    options: &Options,
    folders: &mut Folders,
) -> Result<Capture, Error> {
    let mut files = Files::below(paths)?;
    let mut faults = std::mem::take(&mut files.faults);
    decoded::add_raw_files(paths, &mut files, folders);

    let mut objects = Objects::new(options, &files.objects)?;
    let owners = Owners::new(group::runs(&files.traces, folders));
    let mut runs = Vec::new();
    for group in &owners.groups {
        let process = &group.process;
        let mut code = objects.code_for(process, &group.first().path, folders);
        code.traces = group.traces.values().cloned().collect();
        let run = Run::new(Format::Att, &process.folder, process.prefix.clone(), code);
        runs.push(Run { run_key: group.run_key, doubts: group.doubts.clone(), ..run });
    }
    let alone = decoded::link(&mut runs, &owners, &files.ui_folders, folders, &mut faults);
    crate::listed::expect_engines(&mut runs, paths);
    runs.extend(alone);
    for path in copies::distinct_files(&files.rgp) {
        if let Some(mut run) = rgp::open(path, options, &mut faults) {
            objects.add_given(&mut run.code);
            runs.push(run);
        }
    }

    let mut unnamed = 1..;
    for run in &mut runs {
        let named = run.run_key.map(|run_key| run_key.dispatch);
        run.number = named.or_else(|| unnamed.next()).unwrap_or_default();
    }
    let (needed, remarks) = archives::judge(&files, paths, &runs);
    faults.extend(needed);
    faults.extend(misnamed::judge(&files.misnamed, &mut runs));
    let unused_side_files =
        side::attach(&mut runs, (&files.side, paths), &options.counters, folders)?;
    let watch = Watch::new(&runs, objects.into_files());
    let (choices, originals) = (options.code_objects.clone(), Default::default());
    Ok(Capture { runs, faults, remarks, unused_side_files, choices, watch, originals })
}
