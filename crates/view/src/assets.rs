//! The files of the page.

use std::borrow::Cow;

use rust_embed::Embed;

#[derive(Embed)]
#[folder = "web"]
#[include = "index.html"]
#[include = "src/*.js"]
#[include = "src/*.css"]
struct Files;

pub const PAGE: &str = "index.html";

pub fn get(path: &str) -> Option<Cow<'static, [u8]>> {
    let is_plain = path.split(['/', '\\']).all(|name| !matches!(name, "" | "." | ".."));
    Some(Files::get(path).filter(|_| is_plain)?.data)
}

pub fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("js") => "text/javascript;charset=utf-8",
        Some("css") => "text/css;charset=utf-8",
        _ => "text/html;charset=utf-8",
    }
}
