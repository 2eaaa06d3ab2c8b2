//! Folds the files of the page into one, for an export and for a server behind a slow tunnel.
//!
//! It inlines each stylesheet and module that `index.html` links, and follows the static imports of
//! those. So the page must not use `import.meta`, workers, or `url()` to other files.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use crate::assets;

const STYLE: &str = r#"<link rel="stylesheet" href=""#;
const SCRIPT: &str = r#"<script type="module" src=""#;

/// The page with its files inside it, in two parts, and the import map that belongs between them.
fn folded() -> [String; 3] {
    let mut modules = BTreeMap::new();
    let page = text(assets::PAGE).expect("the page is embedded");
    let page = replace_links(&page, STYLE, |path| data_url(path, &text(path).unwrap_or_default()));
    let page = replace_links(&page, SCRIPT, |path| {
        gather(path, &mut modules);
        data_url(path, &format!("import \"{path}\";"))
    });
    let (head, rest) = page.split_at(page.find(STYLE).or(page.find(SCRIPT)).unwrap_or(0));
    [head.into(), serde_json::json!({ "imports": modules }).to_string(), rest.into()]
}

/// The page for a server whose policy allows what has `nonce`, with the `key` to its next runs.
pub fn served(nonce: &str, key: &str) -> String {
    let [head, map, rest] = folded();
    let rest = ["<link ", "<script "]
        .into_iter()
        .fold(rest, |rest, tag| rest.replace(tag, &format!("{tag}nonce=\"{nonce}\" ")));
    format!(
        "{head}<meta id=\"key\" name=\"key\" content=\"{key}\">\n\
         <script type=\"importmap\" nonce=\"{nonce}\">{map}</script>\n{rest}"
    )
}

/// The page, with `json` where it looks for the replies of an export.
pub fn exported(json: &str) -> String {
    let [head, map, rest] = folded();
    let policy = format!(
        "default-src 'none'; script-src data: 'sha256-{}'; style-src data:; img-src data:; \
         base-uri 'none'; form-action 'none'",
        STANDARD.encode(Sha256::digest(&map))
    );
    // Only strings have this character, and without it none can end the element.
    let json = json.replace('<', "\\u003c");
    format!(
        "{head}<meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\">\n\
         <script type=\"importmap\">{map}</script>\n\
         <script type=\"application/json\" id=\"embedded\">{json}</script>\n{rest}"
    )
}

fn text(path: &str) -> Option<String> {
    assets::get(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

fn data_url(path: &str, text: &str) -> String {
    format!("data:{};base64,{}", assets::media_type(path), STANDARD.encode(text))
}

/// Replaces what lies between each `opening` and the next quote.
fn replace_links(text: &str, opening: &str, mut replace: impl FnMut(&str) -> String) -> String {
    let mut parts = text.split(opening);
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |done, part| {
        let (link, rest) = part.split_at(part.find('"').unwrap_or(0));
        done + opening + &replace(link) + rest
    })
}

/// Adds the module at `path`, and all that it imports, under their paths. A `data:` URL has no
/// folder, so their imports become those paths too.
fn gather(path: &str, modules: &mut BTreeMap<String, String>) {
    let Some(source) = text(path).filter(|_| !modules.contains_key(path)) else { return };
    modules.insert(path.into(), String::new());
    let source = ["from \"", "import \""].into_iter().fold(source, |source, opening| {
        replace_links(&source, opening, |link| match resolve(path, link) {
            Some(imported) => {
                gather(&imported, modules);
                imported
            }
            None => link.into(),
        })
    });
    // The comment gives the module its name in a stack trace.
    modules.insert(path.into(), data_url(path, &format!("{source}//# sourceURL={path}")));
}

/// The path of the module that the one at `from` knows as `link`.
fn resolve(from: &str, link: &str) -> Option<String> {
    let mut names = Vec::from_iter(from.split('/'));
    names.pop();
    for name in link.split('/').filter(|name| *name != ".") {
        if name == ".." { _ = names.pop()? } else { names.push(name) }
    }
    (link.starts_with('.') && link.ends_with(".js")).then(|| names.join("/"))
}
