//! Gathers what is worth keeping of the runs into one flat folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use wavesight_capture::side::Manifest;
use wavesight_capture::{Audience, SourceFinder, Sources, base_name, copy_name};

use super::Session;
use super::attempt::{Attempt, TracedLaunch};
use super::counters::Pass;
use crate::output;

/// How many source files that cannot be copied are named.
const SOURCES_LISTED: usize = 3;

/// Makes the recording, and gives its path.
pub fn save(
    session: &Session<'_>,
    mut attempt: Attempt,
    passes: &[Pass],
) -> anyhow::Result<PathBuf> {
    // An empty trace would only make a capture unsound that has full ones.
    let has_instructions = |launch: &TracedLaunch| launch.health.instructions > 0;
    if attempt.launches.iter().any(has_instructions) {
        attempt.launches.retain(has_instructions);
    }
    say_what_is_kept(&attempt);

    let folder = session.workspace.path().join("recording");
    fs::create_dir(&folder).with_context(|| unwritable(&folder))?;
    let mut manifest = manifest(session, &attempt, passes);
    manifest.sources = copy_sources(&attempt, &session.args.source_root, &folder)?;
    let path = folder.join(Manifest::FILE);
    fs::write(&path, serde_json::to_string_pretty(&manifest)? + "\n")
        .with_context(|| unwritable(&path))?;

    let files = files_of(&attempt);
    drop(attempt);
    let under_own_names = files.iter().filter_map(|file| Some((file, file.file_name()?)));
    for (file, name) in under_own_names.chain(passes.iter().map(|it| (&it.file, it.name.as_ref())))
    {
        fs::rename(file, folder.join(name))
            .with_context(|| format!("{}: cannot move it", file.display()))?;
    }
    session.workspace.commit(&folder)
}

fn unwritable(path: &Path) -> String {
    format!("{}: cannot write it", path.display())
}

fn say_what_is_kept(attempt: &Attempt) {
    let Attempt { choice, process, processes, first, launches, .. } = attempt;
    if *processes > 1 {
        output::step(format_args!(
            "{processes} processes ran the kernel. Keeping process {}: of those that launched it \
             most often with this size, it has the lowest id.",
            process.prefix
        ));
    }
    if first.size != choice.size {
        output::warning(format_args!(
            "the launch had {} workgroups when it was listed, but {} when it was traced",
            choice.size.workgroups(),
            first.size.workgroups()
        ));
    }
    let (kept, asked) = (launches.len(), choice.launches.len());
    if kept < asked {
        output::warning(format_args!("only {kept} of the {asked} launches were caught"));
    }
}

fn manifest(session: &Session<'_>, attempt: &Attempt, passes: &[Pass]) -> Manifest {
    let mut manifest = Manifest::default();
    manifest.format_version = Manifest::VERSION;
    manifest.kernel = attempt.choice.kernel.to_string();
    manifest.launches = attempt.choice.launches.clone();
    manifest.wavesight_version = Some(env!("CARGO_PKG_VERSION").into());
    manifest.rocm_version = session.rocprofv3.rocm_version();
    manifest.program = Some(base_name(&session.args.program[0].to_string_lossy()).into());
    manifest.settings =
        attempt.settings.iter().map(|(name, it)| (name.into(), it.into())).collect();
    for Pass { name, counters, .. } in passes {
        manifest.counters.insert(name.clone(), counters.iter().map(|&it| it.into()).collect());
    }
    manifest
}

/// The traces, the code objects that their waves entered, and the process's side files.
fn files_of(attempt: &Attempt) -> BTreeSet<PathBuf> {
    let mut files = BTreeSet::from([attempt.process.file.path().to_owned()]);
    files.extend(Some(attempt.process.agent_file()).filter(|file| file.exists()));
    for launch in &attempt.launches {
        let run = attempt.run(launch);
        files.extend(run.traces().iter().map(|trace| trace.path().into()));
        for &pc in &launch.visited {
            match run.code().origin(pc) {
                Ok(origin) => drop(files.insert(origin.path.into())),
                // Another disassembler, or a later release, may read what this one cannot.
                Err(_) => files.extend(super::workspace::files(run.path()).filter(|file| {
                    let name = file.file_name().unwrap_or_default().to_string_lossy();
                    name.starts_with(&format!("{}_", run.prefix()))
                        && name.ends_with(&format!("_code_object_id_{}.out", pc.code_object))
                })),
            }
        }
    }
    files
}

/// Copies the source files of the functions that were entered, and gives the name of each copy.
fn copy_sources(
    attempt: &Attempt,
    roots: &[PathBuf],
    recording: &Path,
) -> anyhow::Result<BTreeMap<String, String>> {
    let mut copies = BTreeMap::new();
    // All launches are of one process, and so share their code.
    let Some(run) = attempt.launches.first().map(|it| attempt.run(it)) else { return Ok(copies) };
    let visited = BTreeSet::from_iter(attempt.launches.iter().flat_map(|it| &it.visited).copied());
    let (code, mut sources, mut files) = (run.code(), Sources::default(), BTreeMap::new());
    for function in code.functions_holding(visited).values() {
        for pc in code.instructions(function) {
            let frames = sources.frames(code, pc);
            sources.add_files(code, pc, &frames, &mut files);
        }
    }

    // A relative path is most likely from this folder. For others, a namesake here proves nothing.
    let roots_and_here = [roots, &[".".into()]].concat();
    let for_absolute = SourceFinder::new(run, roots, Audience::User);
    let for_relative = SourceFinder::new(run, &roots_and_here, Audience::User);
    let (folder, mut missing) = (recording.join(Manifest::SOURCES), Vec::new());
    for (original, file) in files {
        let finder = if original.starts_with('/') { &for_absolute } else { &for_relative };
        match finder.find(&file) {
            Ok(text) => {
                let name = copy_name(copies.len(), base_name(&original));
                let path = folder.join(&name);
                let written =
                    fs::create_dir_all(&folder).and_then(|()| fs::write(&path, text.bytes));
                written.with_context(|| unwritable(&path))?;
                copies.insert(original, name);
            }
            Err(cause) => missing.push(format!("{original} is not in the recording. {cause}")),
        }
    }
    missing.iter().take(SOURCES_LISTED).for_each(output::warning);
    if missing.len() > SOURCES_LISTED {
        output::warning(format_args!("{} source files are missing in all", missing.len()));
    }
    Ok(copies)
}
