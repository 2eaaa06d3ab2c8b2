//! Cuts LLVM's text into slots: operands, known by position, and modifiers, known by name.

use std::ops::Range;

use wavesight_isa::generator_support::{Format, Word};

use crate::probe::AcceptedWord;

/// Modifiers that may directly follow a mnemonic, where they look like an operand.
const BARE_MODIFIERS: &[&str] =
    &["", "gds", "glc", "slc", "dlc", "sc0", "sc1", "nt", "nv", "scc", "clamp"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Operand(usize),
    Modifier(Box<str>),
}

#[derive(Clone)]
pub struct Sample {
    pub word: Word,
    pub size: u32,
    text: String,
    mnemonic_end: usize,
    /// The range of each token, with the separator before it. Operands come first.
    tokens: Vec<Range<usize>>,
    operands: usize,
}

impl Sample {
    pub fn new(AcceptedWord { word, size, mut text }: AcceptedWord, format: Format) -> Self {
        // The printer derives these remarks from the operands.
        text.truncate(text.find(" ; ").unwrap_or(text.len()));
        let mnemonic_end = text.find(' ').unwrap_or(text.len());
        if format == Format::Sopp {
            // Its one operand may be absent, or hold spaces.
            let tokens = std::iter::once(mnemonic_end..text.len()).collect();
            return Self { word, size, text, mnemonic_end, tokens, operands: 1 };
        }
        let tokens = tokens(&text, mnemonic_end);
        let after_last_comma =
            tokens.iter().rposition(|token| text[token.clone()].starts_with(','));
        let operands = match (after_last_comma, tokens.first()) {
            (Some(last), _) => last + 1,
            (None, Some(first)) => usize::from(!is_modifier(&text[first.clone()])),
            (None, None) => 0,
        };
        Self { word, size, text, mnemonic_end, tokens, operands }
    }

    pub fn mnemonic(&self) -> &str {
        &self.text[..self.mnemonic_end]
    }

    pub fn operands(&self) -> usize {
        self.operands
    }

    /// Whether the two have the same slots, apart from optional modifiers.
    pub fn is_like(&self, other: &Self) -> bool {
        self.operands == other.operands && self.mnemonic() == other.mnemonic()
    }

    pub fn modifier_names(&self) -> impl Iterator<Item = &str> {
        self.modifiers().map(modifier_name)
    }

    fn modifiers(&self) -> impl Iterator<Item = &str> {
        self.tokens[self.operands..].iter().map(|token| &self.text[token.clone()])
    }

    /// The text in `slot`, which is empty for an absent modifier.
    pub fn raw(&self, slot: &Slot) -> &str {
        match slot {
            Slot::Operand(index) => &self.text[self.tokens[*index].clone()],
            Slot::Modifier(name) => {
                self.modifiers().find(|token| modifier_name(token) == &**name).unwrap_or("")
            }
        }
    }

    /// The text in `slot`, unless LLVM marked it as invalid.
    pub fn get(&self, slot: &Slot) -> Option<&str> {
        Some(self.raw(slot)).filter(|text| !text.contains('/'))
    }
}

/// Splits at the spaces that are outside brackets and comments.
fn tokens(text: &str, start: usize) -> Vec<Range<usize>> {
    let (bytes, mut tokens) = (text.as_bytes(), Vec::<Range<usize>>::with_capacity(12));
    let (mut depth, mut in_comment) = (0, false);
    for at in start..bytes.len() {
        match bytes[at] {
            b'/' => {
                in_comment =
                    bytes.get(at + 1) == Some(&b'*') || (in_comment && bytes[at - 1] != b'*')
            }
            _ if in_comment => {}
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth -= 1,
            b' ' if depth == 0 => {
                let start = at - usize::from(bytes[at - 1] == b',');
                if let Some(last) = tokens.last_mut() {
                    last.end = start;
                }
                tokens.push(start..bytes.len());
            }
            _ => {}
        }
    }
    tokens
}

fn is_modifier(token: &str) -> bool {
    let before_brackets = token.split(['[', '(', '/']).next().unwrap_or(token);
    before_brackets.contains(':') || BARE_MODIFIERS.contains(&token.trim_start())
}

/// Modifiers that spell different values of one field share a name.
fn modifier_name(token: &str) -> &str {
    let token = &token[1..];
    match &token[..token.bytes().position(|byte| byte == b':').unwrap_or(token.len())] {
        "mul" | "div" => "omod",
        "dfmt" | "nfmt" => "format",
        name @ ("row_mask" | "row_en") => name,
        name if ["quad_perm", "row_", "wave_", "/*"]
            .iter()
            .any(|prefix| name.starts_with(prefix)) =>
        {
            "dpp_ctrl"
        }
        name => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(text: &str) -> Sample {
        Sample::new(AcceptedWord { word: Word::ZERO, size: 8, text: text.into() }, Format::Vop3)
    }

    #[test]
    fn operands_are_told_from_modifiers() {
        let sample = sample("op v[0:1], [v1, v2], s3/*no, (bad*/ div:2 row_shl:1 ; Warning");
        assert_eq!(sample.operands(), 3);
        assert_eq!(sample.get(&Slot::Operand(1)), Some(", [v1, v2]"));
        assert_eq!(sample.get(&Slot::Operand(2)), None);
        assert_eq!(sample.modifier_names().collect::<Vec<_>>(), ["omod", "dpp_ctrl"]);
        assert_eq!(sample.get(&Slot::Modifier("clamp".into())), Some(""));
    }

    #[test]
    fn a_lone_token_may_be_either() {
        assert_eq!(sample("op s[0:1] gds").operands(), 1);
        assert_eq!(sample("op offset:4 gds").operands(), 0);
        assert_eq!(sample("op gds").operands(), 0);
    }
}
