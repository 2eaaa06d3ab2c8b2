//! The files of the page.

use std::borrow::Cow;

use rust_embed::Embed;

#[derive(Embed)]
#[folder = "web/src"]
#[prefix = "src/"]
struct Sources;

pub const PAGE: &str = "index.html";

pub fn get(path: &str) -> Option<Cow<'static, [u8]>> {
    if path == PAGE {
        return Some(include_bytes!("../web/index.html").into());
    }
    Some(Sources::get(path)?.data)
}

pub fn media_type(path: &str) -> &'static str {
    if path.ends_with(".css") { "text/css;charset=utf-8" } else { "text/javascript;charset=utf-8" }
}
