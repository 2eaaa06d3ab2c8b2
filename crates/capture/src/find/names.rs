//! What the names of `rocprofv3`'s files say.
//!
//! They are read from the right, because the user's prefix may hold underscores and digits. Text
//! after the last number, as in `…_6 (1).att`, marks a copy. Case does not matter.

use std::path::{Path, PathBuf};

use wavesight_codeobj::{Packing, has_extension};

use super::scan::BY_PRODUCT_EXTENSIONS;

/// The numbers by which `rocprofv3` names a run. They are unique within one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct RunKey {
    pub dispatch: u64,
    pub agent: u64,
}

/// The words with which file managers mark a copy, in several languages.
const COPY_WORDS: &[&str] = &[
    "copy",
    "another copy",
    "kopie",
    "copie",
    "copia",
    "cópia",
    "копия",
    "副本",
    "複製",
    "コピー",
    "복사본",
];

/// `PREFIX_<agent>_shader_engine_<engine>_<dispatch>.att`, or any name that ends in `se<engine>`.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct TraceName {
    pub prefix: String,
    pub run_key: Option<RunKey>,
    pub engine: Option<u32>,
}

impl TraceName {
    pub fn of(path: &Path) -> Self {
        let stem = stem(path);
        let original = without_copy_marks(&stem);
        let known = Self::from_rocprofv3(original).or_else(|| Self::from_engine(original));
        known.unwrap_or(Self { prefix: stem, run_key: None, engine: None })
    }

    fn from_rocprofv3(stem: &str) -> Option<Self> {
        let (left, right) = split_at_last(stem, "_shader_engine_")?;
        let (prefix, agent) = left.rsplit_once('_').unwrap_or(("", left));
        let (engine, rest) = right.split_once('_')?;
        Some(Self {
            prefix: prefix.into(),
            run_key: Some(RunKey { dispatch: leading_number(rest)?.0, agent: agent.parse().ok()? }),
            engine: Some(engine.parse().ok()?),
        })
    }

    fn from_engine(stem: &str) -> Option<Self> {
        let (prefix, last) = stem.rsplit_once(['_', '-', '.']).unwrap_or(("", stem));
        let engine = last.to_ascii_lowercase().strip_prefix("se")?.parse().ok()?;
        Some(Self { prefix: prefix.into(), run_key: None, engine: Some(engine) })
    }
}

/// `x.att` for `x.att.bak` or `x.att~`, and for `x.old` if `x` is a name that `rocprofv3` gives.
pub(super) fn as_trace(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_string_lossy();
    let stem = match split_at_last(&name, ".att") {
        Some((stem, rest)) if !rest.starts_with(char::is_alphabetic) => stem.into(),
        _ if has_extension(path, BY_PRODUCT_EXTENSIONS) => return None,
        _ => TraceName::of(path).run_key.map(|_| stem(path))?,
    };
    Some(path.with_file_name(stem + ".att"))
}

/// `PREFIX_<gfx>_code_object_id_<id>.out`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ObjectName {
    pub prefix: String,
    pub id: u64,
    pub is_copy: bool,
}

impl ObjectName {
    pub fn of(path: &Path) -> Option<Self> {
        let stem = stem(path);
        let original = without_copy_marks(&stem);
        let (left, right) = split_at_last(original, "_code_object_id_")?;
        let prefix = left.rsplit_once('_').map_or("", |(prefix, _gfx)| prefix);
        let (id, rest) = leading_number(right)?;
        Some(Self { prefix: prefix.into(), id, is_copy: !rest.is_empty() || original != stem })
    }
}

/// The launch in `ui_output_agent_<agent>_dispatch_<dispatch>`.
pub(crate) fn ui_run_key(folder: &Path) -> Option<RunKey> {
    let name = folder.file_name()?.to_string_lossy().to_ascii_lowercase();
    let numbers = without_copy_marks(&name).strip_prefix("ui_output_agent_")?;
    let (agent, dispatch) = numbers.split_once("_dispatch_")?;
    Some(RunKey { dispatch: leading_number(dispatch)?.0, agent: agent.parse().ok()? })
}

/// Does what [`ui_run_key`] does for a folder that exists, and that may be given as a link or as
/// `.`.
pub(super) fn ui_folder_run_key(folder: &Path) -> Option<RunKey> {
    ui_run_key(&super::scan::identity(folder)).or_else(|| ui_run_key(folder))
}

/// `x` for `x (1)`, `x - Copy (2)`, `x copy 2`, `x (copy)` and `Copy of x`.
pub(crate) fn without_copy_marks(mut name: &str) -> &str {
    while let Some(shorter) = without_last_copy_mark(name).filter(|rest| !rest.is_empty()) {
        name = shorter;
    }
    name
}

fn without_last_copy_mark(name: &str) -> Option<&str> {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    let is_word = |text: &str| {
        let word = text.trim_end_matches(|last: char| last.is_ascii_digit()).trim_end();
        COPY_WORDS.contains(&word.to_lowercase().as_str())
    };
    if let Some((rest, mark)) = name.strip_suffix(')').and_then(|name| name.rsplit_once('(')) {
        return (is_number(mark) || is_word(mark)).then(|| rest.trim_end());
    }
    let separators = [' ', '-', '_'];
    let suffix = name.rmatch_indices(separators).take(2).find(|&(at, _)| is_word(&name[at + 1..]));
    let prefix = || {
        name.split_once(" of ").filter(|(word, _)| is_word(word.split(' ').next().unwrap_or(word)))
    };
    suffix.map(|(at, _)| name[..at].trim_end_matches(separators)).or_else(|| Some(prefix()?.1))
}

/// The 42 of `codeobj_42.out`, which other producers mean as the id.
pub(crate) fn trailing_number(path: &Path) -> Option<u64> {
    stem(path).rsplit(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

/// `x` for `x.att` and `x.att.gz`.
pub(crate) fn stem(path: &Path) -> String {
    Packing::uncompressed_path(path).file_stem().unwrap_or_default().to_string_lossy().into()
}

/// What is on either side of the last `word`, which `text` may have in any case.
pub(crate) fn split_at_last<'a>(text: &'a str, word: &str) -> Option<(&'a str, &'a str)> {
    let start = text.to_ascii_lowercase().rfind(word)?;
    Some((&text[..start], &text[start + word.len()..]))
}

fn leading_number(text: &str) -> Option<(u64, &str)> {
    let rest = text.trim_start_matches(|character: char| character.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trace_names_are_read_from_the_right() {
        let name =
            TraceName::of(Path::new("d/my_7_shader_engine_run_26423_shader_engine_12_6.att"));
        assert_eq!(name.prefix, "my_7_shader_engine_run");
        assert_eq!(name.run_key, Some(RunKey { dispatch: 6, agent: 26423 }));
        assert_eq!(name.engine, Some(12));
    }

    #[test]
    fn a_copy_keeps_its_process_and_numbers() {
        for original in ["382_1_shader_engine_0_6", "gemm_v0_se3"] {
            let marks = [
                "# (1)",
                "#(2)",
                "# - Copy",
                "# - Copy (2)",
                "# copy 2",
                "# (another copy)",
                "#_copy",
                "# - 副本",
                "Copy of #",
                "Copy (2) of # (1)",
            ];
            for copy in marks.map(|mark| mark.replace('#', original) + ".att") {
                assert_eq!(
                    TraceName::of(Path::new(&copy)),
                    TraceName::of(Path::new(original)),
                    "{copy}"
                );
            }
        }
        let object = ObjectName::of(Path::new("382_gfx950_code_object_id_2 copy.out"));
        assert_eq!(object, Some(ObjectName { prefix: "382".into(), id: 2, is_copy: true }));
    }

    #[test]
    fn other_names_give_an_engine_at_most() {
        let numbered = TraceName::of(Path::new("gemm_v0_se3.att"));
        assert_eq!((numbered.prefix.as_str(), numbered.engine), ("gemm_v0", Some(3)));
        let plain = TraceName::of(Path::new("base2.att"));
        assert_eq!((plain.prefix.as_str(), plain.engine, plain.run_key), ("base2", None, None));
    }
}
