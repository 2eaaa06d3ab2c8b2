//! Keeps the place of a capture on this machine out of a page that others will read.

use std::collections::BTreeSet;
use std::path::{self, Path};

use crate::Subject;

/// Rewrites JSON so that each of a capture's files and folders starts with its own name.
pub struct PathShortener {
    /// Each path with what replaces it, both as they are spelled within a JSON string.
    replacements: Vec<(String, String)>,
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
        // `/a/b/` and `/a/b` are equal as paths, but only the second is a prefix of both as text.
        let spellings = spellings.flat_map(|path| [path.components().as_path().to_owned(), path]);
        let spellings = spellings.filter(|path| path.is_absolute() && path.parent().is_some());
        let spellings = BTreeSet::from_iter(spellings.map(|path| path.display().to_string()));

        let (mut outermost, mut replacements) = (Vec::<(&str, String)>::new(), Vec::new());
        for path in &spellings {
            let within = outermost.iter().find_map(|(folder, name)| {
                let rest = path.strip_prefix(folder)?;
                rest.starts_with(path::is_separator).then(|| format!("{name}{rest}"))
            });
            let short = within.unwrap_or_else(|| {
                let name =
                    Path::new(path).file_name().map_or(".".into(), |it| it.to_string_lossy());
                outermost.push((path, name.to_string()));
                name.into()
            });
            // A remedy quotes a path for the shell, which can break it into pieces.
            if !quoted(path).contains(path) {
                replacements.push((in_json(&quoted(path)), in_json(&quoted(&short))));
            }
        }
        replacements.extend(outermost.iter().map(|(path, name)| (in_json(path), in_json(name))));
        Self { replacements }
    }

    pub fn apply(&self, json: String) -> String {
        self.replacements.iter().fold(json, |json, (path, name)| replace_path(&json, path, name))
    }
}

/// Replaces `path` except where it is only a part of another path's components.
fn replace_path(json: &str, path: &str, name: &str) -> String {
    let is_in_name = |it: char| it.is_alphanumeric() || matches!(it, '_' | '-');
    let (mut replaced, mut copied) = (String::new(), 0);
    for (start, _) in json.match_indices(path) {
        let (before, end) = (&json[..start], start + path.len());
        let follows_escape = ["\\n", "\\t"].iter().any(|escape| before.ends_with(escape));
        let starts_path = follows_escape || !before.ends_with(|it| is_in_name(it) || it == '.');
        if starts_path && !json[end..].starts_with(is_in_name) {
            replaced.extend([&json[copied..start], name]);
            copied = end;
        }
    }
    replaced + &json[copied..]
}

fn quoted(path: &str) -> String {
    // Only a NUL cannot be quoted, and no path has one.
    shlex::try_quote(path).unwrap_or_default().into()
}

fn in_json(text: &str) -> String {
    let string = serde_json::Value::from(text).to_string();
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
