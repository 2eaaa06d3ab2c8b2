//! When a `ui_output` folder may be replaced. It can be all that is left of a run.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use wavesight_capture::ui_format::{
    CLOCKS_FILE, CODE_FILE, INDEX_FILE, OCCUPANCY_FILE, SNAPSHOTS_FILE,
};
use wavesight_capture::{Run, SourceText, Sources, is_copy_name};

use super::contents::{Contents, Item};
use crate::Error;
use crate::outputs::FolderFormat;

pub(super) const FORMAT: FolderFormat = FolderFormat { is_ours: is_part_of_format, losses };

/// The files that we write, with `#` for each number.
const FILES: [&str; 7] = [
    CODE_FILE,
    INDEX_FILE,
    OCCUPANCY_FILE,
    CLOCKS_FILE,
    "se#_perfcounter.json",
    WAVE_FILE,
    "wstates#.json",
];
const WAVE_FILE: &str = "se#_sm#_sl#_wv#.json";
/// The files among which each tool divides the records in its own way, so their number means
/// nothing.
const BATCH_FILES: [&str; 2] = ["other_simd_se#_#.json", "shaderdata_#_#.json"];

/// `name` in lower case, with one `#` for each run of digits.
fn shape(name: &OsStr) -> String {
    let name = name.to_string_lossy().to_ascii_lowercase();
    let mut shape = Vec::from_iter(name.chars().map(|c| if c.is_ascii_digit() { '#' } else { c }));
    shape.dedup_by(|one, other| *one == '#' && *other == '#');
    String::from_iter(shape)
}

/// Whether we write files like `name` into such a folder. All others outlast a replacement.
fn is_part_of_format(name: &OsStr) -> bool {
    let shape = shape(name);
    is_copy_name(&name.to_string_lossy())
        || FILES.iter().chain(&BATCH_FILES).chain(&[SNAPSHOTS_FILE]).any(|it| *it == shape)
}

/// Whether a file called `name` shows that its folder is a `ui_output` folder.
pub(crate) fn marks_folder(name: &OsStr) -> bool {
    [INDEX_FILE, OCCUPANCY_FILE, WAVE_FILE].contains(&shape(name).as_str())
}

/// A folder that has been read.
struct Held {
    run: Run,
    contents: Contents,
    copies: Vec<PathBuf>,
}

impl Held {
    fn read(folder: &Path) -> io::Result<Self> {
        let run = Run::of_ui_folder(folder).map_err(io::Error::other)?;
        let (mut contents, mut copies) = (Contents::of(&run), Vec::new());
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let name = path.file_name().unwrap_or_default();
            let shape = shape(name);
            if path.is_dir() {
                continue;
            } else if is_copy_name(&name.to_string_lossy()) {
                copies.push(path);
            } else if FILES.contains(&shape.as_str()) {
                // Files that cannot be read count too, since they may be mended.
                contents.add(Item::Files(shape), 1);
            } else if BATCH_FILES.contains(&shape.as_str()) {
                contents.counts.insert(Item::Files(shape), 1);
            }
        }
        copies.sort();
        Ok(Self { run, contents, copies })
    }
}

/// What the folder `old` holds and `new` does not.
fn losses(old: &Path, new: &Path) -> io::Result<Vec<String>> {
    let (old, new) = (Held::read(old)?, Held::read(new)?);
    let fewer = old.contents.counts.iter().filter_map(|(item, &before)| {
        Error::loss(item, before, new.contents.counts.get(item).copied().unwrap_or(0))
    });
    Ok(lost_copies(&old, &new).into_iter().chain(fewer).chain(other_code(&old, &new)).collect())
}

/// The copies of source whose text would be gone, unless an MD5 proves the new text right.
fn lost_copies(old: &Held, new: &Held) -> Vec<String> {
    let lines = |path: &Path| {
        let text = SourceText::read(path).ok()?;
        Some(Vec::from_iter(text.lines()).join("\n"))
    };
    let kept = HashSet::<_>::from_iter(new.copies.iter().filter_map(|path| lines(path)));

    let code = new.run.code();
    let mut sources = Sources::default();
    let mut files = BTreeMap::new();
    for (pc, _) in new.run.recorded_totals().into_iter().flat_map(|recorded| recorded.rows) {
        let frames = sources.frames(code, pc);
        sources.add_files(code, pc, &frames, &mut files);
    }
    // A copy of a file that has an MD5 is written only if it matches.
    let has_md5 = |path: &String| files.get(path).is_some_and(|file| !file.checksums.is_empty());
    let verified = new.run.source_copies().into_iter().map(|(original, _)| original);
    let verified = HashSet::<_>::from_iter(verified.filter(has_md5));
    let outdated = old.run.source_copies().into_iter().filter(|it| verified.contains(&it.0));
    let outdated = HashSet::<_>::from_iter(outdated.map(|(_, copy)| copy));

    let is_kept = |path: &Path| lines(path).is_some_and(|text| kept.contains(&text));
    let lost = old.copies.iter().filter(|&path| !outdated.contains(path) && !is_kept(path));
    let name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
    let mut losses = Vec::from_iter(lost.map(|path| format!("the text of {}", name(path))));
    if let Some(first) = losses.first_mut() {
        first.push_str(" (a --source-root that holds this text would keep it)");
    }
    losses
}

/// A trace gives only the kind of each instruction, so the wrong code object can fit it as well as
/// the right one. Then nothing says which listing is true, and the old one stays.
fn other_code(old: &Held, new: &Held) -> Option<String> {
    let fitting = |held: &Held| {
        let counts = held.contents.counts.iter();
        let is_it = |item: &Item| matches!(item, Item::OfEngine("waves that fit the code", _));
        counts.filter(|(item, _)| is_it(item)).map(|(_, count)| count).sum::<u64>()
    };
    let is_same_run = old.contents.waves.is_subset(&new.contents.waves);
    if !is_same_run || fitting(old) < old.contents.waves.len() as u64 {
        return None;
    }
    // Disassemblers differ in operands, in the suffix of an encoding, and in what they reject.
    let opcode = |held: &Held, pc| {
        let text = held.run.code().text(pc)?;
        let word = text.split_whitespace().next()?;
        let is_known = !word.starts_with('.') && !word.ends_with("_unknown");
        is_known.then(|| word.trim_end_matches("_e32").trim_end_matches("_e64").to_owned())
    };
    old.run.recorded_totals()?.rows.into_iter().find_map(|(pc, _)| {
        let (before, after) = (opcode(old, pc)?, opcode(new, pc)?);
        (before != after).then(|| {
            format!("the code of these waves ({before} at {:#x} is now {after})", pc.address)
        })
    })
}
