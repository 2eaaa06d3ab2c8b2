//! The files of the page.

use std::borrow::Cow;

use rust_embed::Embed;

/// Filtering these here would take a library of regular expressions, which is slow to compile.
#[derive(Embed)]
#[folder = "web/src"]
#[prefix = "src/"]
struct Sources;

pub const PAGE: &str = "index.html";

pub fn get(path: &str) -> Option<Cow<'static, [u8]>> {
    if path == PAGE {
        return Some(include_bytes!("../web/index.html").into());
    }
    let is_plain = path.split(['/', '\\']).all(|name| !matches!(name, "" | "." | ".."));
    let is_used = path.ends_with(".js") || path.ends_with(".css");
    Some(Sources::get(path).filter(|_| is_plain && is_used)?.data)
}

pub fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("js") => "text/javascript;charset=utf-8",
        Some("css") => "text/css;charset=utf-8",
        _ => "text/html;charset=utf-8",
    }
}
