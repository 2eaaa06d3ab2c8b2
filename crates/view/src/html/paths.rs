//! Keeps the place of a capture on this machine out of a page that others will read.

use std::collections::BTreeSet;
use std::path::{self, Path};

use serde_json::Value;
use wavesight_codeobj::shell_word;

use crate::Subject;

/// Rewrites replies so that each of a capture's files and folders starts with its own name.
pub struct PathShortener {
    /// The absolute paths that lie within no other, each with its last component.
    outermost: Vec<(String, String)>,
}

impl PathShortener {
    pub fn new(subject: &Subject<'_>) -> Self {
        let mut paths = subject.capture.paths();
        // The name is usually the first path that the user gave, with an ellipsis if there were more.
        let named = Path::new(subject.name.trim_end_matches(" …"));
        paths.extend(named.exists().then_some(named));
        let spellings = paths.into_iter().flat_map(|path| {
            [Ok(path.to_owned()), path::absolute(path), path.canonicalize()].into_iter().flatten()
        });
        let spellings = spellings.filter(|path| path.is_absolute() && path.parent().is_some());
        // Without a last slash, a folder's path is a prefix of every spelling of it.
        let spellings = spellings.map(|path| path.components().as_path().display().to_string());
        let spellings = BTreeSet::from_iter(spellings);
        let is_outermost = |path: &&String| {
            !path.match_indices(path::is_separator).any(|(end, _)| spellings.contains(&path[..end]))
        };
        let outermost = spellings.iter().filter(is_outermost).map(|path| {
            let name = Path::new(path).file_name().map_or(".".into(), |it| it.to_string_lossy());
            (path.clone(), name.into())
        });
        Self { outermost: outermost.collect() }
    }

    /// Shortens the paths in all the strings of `json`.
    pub fn in_json(&self, json: String) -> String {
        let replace = |json: String, (path, name): &(String, String)| {
            replace_path(&json, &json_escaped(path), &json_escaped(name))
        };
        self.outermost.iter().fold(json, replace)
    }

    /// Shortens the paths that the strings of `value` quote for a shell. Quoting can break a path
    /// into pieces, which [`in_json`](Self::in_json) would not know.
    pub fn in_commands(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.in_command(text),
            Value::Array(all) => all.iter_mut().for_each(|one| self.in_commands(one)),
            Value::Object(all) => all.values_mut().for_each(|one| self.in_commands(one)),
            _ => {}
        }
    }

    fn in_command(&self, text: &str) -> String {
        let (mut shortened, mut copied) = (String::new(), 0);
        for (start, _) in text.match_indices(['\'', '"']) {
            if start < copied || !text[start + 1..].starts_with('/') {
                continue;
            }
            let Some((word, length)) = first_word(&text[start..]) else { continue };
            let paths = self.outermost.iter();
            let short =
                paths.fold(word.clone(), |word, (path, name)| replace_path(&word, path, name));
            if short != word {
                shortened.extend([&text[copied..start], &shell_word(Path::new(&short))]);
                copied = start + length;
            }
        }
        shortened + &text[copied..]
    }
}

/// The word that a shell would read first in `text`, and how many bytes spell it.
fn first_word(text: &str) -> Option<(String, usize)> {
    let mut ends = text.match_indices(char::is_whitespace).map(|(end, _)| end).chain([text.len()]);
    ends.find_map(|end| Some((shlex::split(&text[..end])?.pop()?, end)))
}

/// Replaces `path` except where it is only a part of another path's components.
fn replace_path(text: &str, path: &str, name: &str) -> String {
    let is_in_name = |it: char| it.is_alphanumeric() || matches!(it, '_' | '-');
    let (mut replaced, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(path) {
        let (before, end) = (&text[..start], start + path.len());
        let follows_escape = ["\\n", "\\t"].iter().any(|escape| before.ends_with(escape));
        let starts_path = follows_escape || !before.ends_with(|it| is_in_name(it) || it == '.');
        if starts_path && !text[end..].starts_with(is_in_name) {
            replaced.extend([&text[copied..start], name]);
            copied = end;
        }
    }
    replaced + &text[copied..]
}

fn json_escaped(text: &str) -> String {
    let string = Value::from(text).to_string();
    string[1..string.len() - 1].into()
}

#[cfg(test)]
mod tests {
    use super::replace_path;

    #[test]
    fn only_whole_components_from_the_root_are_replaced() {
        let text = r#""/a/t/x.att, 1=/a/t\n/a/t /b/a/t ../a/t /a/tile.h""#;
        assert_eq!(replace_path(text, "/a/t", "t"), r#""t/x.att, 1=t\nt /b/a/t ../a/t /a/tile.h""#);
    }
}
