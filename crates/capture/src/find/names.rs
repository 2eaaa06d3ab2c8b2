//! What the names of `rocprofv3`'s files say.
//!
//! They are read from the right, because the user's prefix may hold underscores and digits. Text
//! after the last number, as in `…_6 (1).att`, marks a copy. Case does not matter.

use std::path::Path;

/// A dispatch on a GPU, within one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Launch {
    pub dispatch: u64,
    pub agent: u64,
}

/// `PREFIX_<agent>_shader_engine_<engine>_<dispatch>.att`, or any name that ends in `se<engine>`.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct TraceName {
    pub prefix: String,
    pub launch: Option<Launch>,
    pub engine: Option<u32>,
    pub copy: String,
}

impl TraceName {
    pub fn of(path: &Path) -> Self {
        let stem = stem(path);
        Self::from_rocprofv3(&stem).or_else(|| Self::from_engine(&stem)).unwrap_or(Self {
            prefix: stem,
            launch: None,
            engine: None,
            copy: String::new(),
        })
    }

    fn from_rocprofv3(stem: &str) -> Option<Self> {
        let (left, right) = split_at_last(stem, "_shader_engine_")?;
        let (prefix, agent) = left.rsplit_once('_').unwrap_or(("", left));
        let (engine, rest) = right.split_once('_')?;
        let (dispatch, copy) = leading_number(rest)?;
        Some(Self {
            prefix: prefix.into(),
            launch: Some(Launch { dispatch, agent: agent.parse().ok()? }),
            engine: Some(engine.parse().ok()?),
            copy: copy.into(),
        })
    }

    fn from_engine(stem: &str) -> Option<Self> {
        let (prefix, last) = stem.rsplit_once(['_', '-', '.']).unwrap_or(("", stem));
        let engine = last.to_ascii_lowercase().strip_prefix("se")?.parse().ok()?;
        Some(Self { prefix: prefix.into(), launch: None, engine: Some(engine), copy: "".into() })
    }
}

/// `PREFIX_<gfx>_code_object_id_<id>.out`.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct ObjectName {
    pub prefix: String,
    pub id: u64,
    pub is_copy: bool,
}

impl ObjectName {
    pub fn of(path: &Path) -> Option<Self> {
        let stem = stem(path);
        let (left, right) = split_at_last(&stem, "_code_object_id_")?;
        let prefix = left.rsplit_once('_').map_or("", |(prefix, _gfx)| prefix);
        let (id, copy) = leading_number(right)?;
        Some(Self { prefix: prefix.into(), id, is_copy: !copy.is_empty() })
    }
}

/// The launch in `ui_output_agent_<agent>_dispatch_<dispatch>`.
pub(crate) fn ui_launch(folder: &Path) -> Option<Launch> {
    let name = folder.file_name()?.to_string_lossy().to_ascii_lowercase();
    let (agent, dispatch) = name.strip_prefix("ui_output_agent_")?.split_once("_dispatch_")?;
    Some(Launch { dispatch: leading_number(dispatch)?.0, agent: agent.parse().ok()? })
}

/// The 42 of `codeobj_42.out`, which other producers mean as the id.
pub(crate) fn trailing_number(path: &Path) -> Option<u64> {
    stem(path).rsplit(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

pub(crate) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// What is on either side of the last `word`, which `text` may have in any case.
fn split_at_last<'a>(text: &'a str, word: &str) -> Option<(&'a str, &'a str)> {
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
        assert_eq!(name.launch, Some(Launch { dispatch: 6, agent: 26423 }));
        assert_eq!(name.engine, Some(12));
    }

    #[test]
    fn a_copy_keeps_its_process_and_numbers() {
        let name = TraceName::of(Path::new("382_1_shader_engine_0_6 (1).att"));
        assert_eq!((name.prefix.as_str(), name.copy.as_str()), ("382", " (1)"));
        let object = ObjectName::of(Path::new("382_gfx950_code_object_id_2 copy.out"));
        assert_eq!(object, Some(ObjectName { prefix: "382".into(), id: 2, is_copy: true }));
    }

    #[test]
    fn other_names_give_an_engine_at_most() {
        let numbered = TraceName::of(Path::new("gemm_v0_se3.att"));
        assert_eq!((numbered.prefix.as_str(), numbered.engine), ("gemm_v0", Some(3)));
        let plain = TraceName::of(Path::new("base2.att"));
        assert_eq!((plain.prefix.as_str(), plain.engine, plain.launch), ("base2", None, None));
    }
}
