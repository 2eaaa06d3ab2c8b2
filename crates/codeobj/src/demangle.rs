//! C++ names, spelled as LLVM's tools and therefore ROCm's spell them.

use std::borrow::Cow;
use std::thread;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

/// Recursion that fits any thread's stack: about ten levels of templates.
const USUAL_DEPTH: u32 = 64;
/// Template libraries nest deeper, so their names get a stack of their own.
const MAX_DEPTH: u32 = 512;
const MAX_DEPTH_STACK_BYTES: usize = 32 << 20;
/// The demangler parses each ambiguous part twice, so nested ones take exponential time.
const MAX_AMBIGUITIES: usize = 10;
/// A name can refer to its own parts, so a short one can stand for gigabytes of text.
const MAX_TEXT_BYTES: usize = 1 << 20;

/// Each pair is GNU's spelling, which the demangler gives, and LLVM's, which replaces it.
const WORDS: &[(&str, &str)] = &[
    ("decltype(nullptr)", "std::nullptr_t"),
    ("decltype (", "decltype("),
    // What an empty parameter pack leaves behind.
    (", >", ">"),
    (", )", ")"),
];

/// GNU casts an integer to its type, where LLVM gives it a suffix.
const SUFFIXES: &[(&str, &str)] = &[
    ("(unsigned int)", "u"),
    ("(long)", "l"),
    ("(unsigned long)", "ul"),
    ("(long long)", "ll"),
    ("(unsigned long long)", "ull"),
];

/// A C++ symbol's name as the programmer wrote it. Any other name comes back unchanged.
///
/// ```
/// assert_eq!(wavesight_codeobj::demangle("_Z4gemmPKfPfi"), "gemm(float const*, float*, int)");
/// assert_eq!(wavesight_codeobj::demangle("f"), "f");
/// ```
pub fn demangle(name: &str) -> Cow<'_, str> {
    let (symbol, suffix) = name.split_at(name.find('.').unwrap_or(name.len()));
    match gnu_spelling(symbol).map(|text| respell(&text)) {
        Some(text) if suffix.is_empty() => text.into(),
        Some(text) => format!("{text} ({suffix})").into(),
        None => name.into(),
    }
}

fn gnu_spelling(name: &str) -> Option<String> {
    // Without the prefix, a kernel called `f` would be read as the type `float`.
    name.strip_prefix("_Z").filter(|name| ambiguities(name) <= MAX_AMBIGUITIES)?;
    to_depth(name, USUAL_DEPTH).or_else(|| {
        thread::scope(|scope| {
            let roomy = thread::Builder::new().stack_size(MAX_DEPTH_STACK_BYTES);
            roomy.spawn_scoped(scope, || to_depth(name, MAX_DEPTH)).ok()?.join().ok()?
        })
    })
}

/// Counts the template parameters with arguments (`T_I`, `T0_I`) after a conversion (`cv`).
fn ambiguities(name: &str) -> usize {
    let conversion = name.split_once("cv").map_or("", |(_, after)| after);
    let before_arguments = conversion.match_indices("_I").map(|(at, _)| &conversion[..at]);
    before_arguments.filter(|it| it.trim_end_matches(char::is_numeric).ends_with('T')).count()
}

fn to_depth(name: &str, depth: u32) -> Option<String> {
    let symbol = Symbol::new_with_options(name, &ParseOptions::default().recursion_limit(depth));
    let mut text = Bounded(String::new());
    let options = DemangleOptions::default().recursion_limit(depth);
    symbol.ok()?.structured_demangle(&mut text, &options).ok()?;
    Some(text.0)
}

struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, part: &str) -> std::fmt::Result {
        self.0.push_str(part);
        if self.0.len() > MAX_TEXT_BYTES { Err(std::fmt::Error) } else { Ok(()) }
    }
}

fn respell(gnu: &str) -> String {
    let mut text = String::with_capacity(gnu.len());
    // Where each open lambda's number goes: GNU writes it after the parameters, LLVM before.
    let mut lambdas = Vec::new();
    let mut rest = gnu;
    while let Some(character) = rest.chars().next() {
        if let Some(after) = rest.strip_prefix("{lambda(") {
            text += "'lambda";
            lambdas.push(text.len());
            text += "'(";
            rest = after;
        } else if let Some((number, after)) = between(rest, "#", "}")
            && let Some(position) = lambdas.pop()
        {
            text.insert_str(position, &ordinal(number));
            rest = after;
        } else if let Some((replacement, after)) = respell_word(rest, text.ends_with('>')) {
            text += &replacement;
            rest = after;
        } else {
            text.push(character);
            rest = &rest[character.len_utf8()..];
        }
    }
    text
}

/// LLVM's spelling of what starts `text`, if it differs, and the text after that.
fn respell_word(text: &str, after_bracket: bool) -> Option<(Cow<'static, str>, &str)> {
    if after_bracket && let Some(after) = text.strip_prefix(" >") {
        return Some((">".into(), after));
    }
    if let Some((length, after)) = between(text, " __vector(", ")") {
        return Some((format!(" vector[{length}]").into(), after));
    }
    if let Some((number, after)) = between(text, "{unnamed type#", "}") {
        return Some((format!("'unnamed{}'", ordinal(number)).into(), after));
    }
    if let Some((_, after)) = between(text, "auto:", "") {
        return Some(("auto".into(), after));
    }
    let integer = |&(cast, suffix): &(&str, &str)| {
        let (value, after) = between(text, cast, "")?;
        Some((format!("{value}{suffix}").into(), after))
    };
    let word = |&(gnu, llvm): &(&str, &'static str)| Some((llvm.into(), text.strip_prefix(gnu)?));
    SUFFIXES.iter().find_map(integer).or_else(|| WORDS.iter().find_map(word))
}

/// If `text` starts with `open`, an integer and `close`: the integer, and the text after them.
fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<(&'a str, &'a str)> {
    let text = text.strip_prefix(open)?;
    let digits = text.strip_prefix('-').unwrap_or(text);
    let after = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = &text[..text.len() - after.len()];
    (after.len() < digits.len()).then_some((number, after.strip_prefix(close)?))
}

/// GNU counts unnamed things 1, 2, 3; LLVM counts them nothing, 0, 1.
fn ordinal(number: &str) -> String {
    let earlier = number.parse::<u64>().ok().and_then(|number| number.checked_sub(2));
    earlier.map(|number| number.to_string()).unwrap_or_default()
}
