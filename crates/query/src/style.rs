//! The colours of a terminal, and text that is safe to print there.

use std::fmt::{self, Display, Write as _};

use anstyle::{AnsiColor, Style};

/// A title.
pub const HEADING: Style = Style::new().bold();
/// A caption or a hint.
pub const FAINT: Style = Style::new().dimmed();
/// Good news.
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
/// A doubt.
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
/// Bad news.
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// `message` made safe to print, with its later lines indented.
pub fn printable(message: impl Display) -> String {
    Vec::from_iter(message.to_string().lines().map(|line| Escaped(line).to_string())).join("\n  ")
}

/// Text from a capture, shown with escapes in place of the characters that steer a terminal.
pub struct Escaped<T>(pub T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut safe = String::new();
        for character in self.0.to_string().chars() {
            let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if character.is_control() || reorders {
                write!(safe, "{}", character.escape_default())?;
            } else {
                safe.push(character);
            }
        }
        f.pad(&safe)
    }
}

#[cfg(test)]
mod tests {
    use super::Escaped;

    #[test]
    fn control_characters_are_spelled_out() {
        let shown = Escaped("ядро\x1b[2J\n\u{202e}").to_string();
        assert_eq!(shown, r"ядро\u{1b}[2J\n\u{202e}");
    }
}
