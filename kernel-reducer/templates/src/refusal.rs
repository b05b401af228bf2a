//! Why a template is not taken.

use std::fmt;

/// The reason is printable and short, whatever the input held.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Refusal {
    /// In the template file, from 1.
    pub line: Option<usize>,
    pub reason: String,
}

const LONGEST_REASON: usize = 400;

impl Refusal {
    pub(crate) fn new(reason: impl AsRef<str>) -> Self {
        let mut characters = reason.as_ref().trim_end().chars();
        let mut reason = String::new();
        for character in characters.by_ref().take(LONGEST_REASON) {
            reason.push(if is_plain(character) { character } else { '?' });
        }
        reason.extend(characters.next().map(|_| '…'));
        Self { line: None, reason }
    }

    /// Places it at a byte of the file.
    pub(crate) fn at(self, text: &str, offset: usize) -> Self {
        let breaks = text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Self { line: Some(breaks + 1), ..self }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(out, "line {line}: {}", self.reason),
            None => out.write_str(&self.reason),
        }
    }
}

/// Whether a reviewer sees the character for what it is.
pub(crate) fn is_plain(character: char) -> bool {
    // The Hangul fillers count as letters, and show nothing.
    let is_blank = matches!(character, '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}');
    character == ' ' || character.is_ascii_graphic() || character.is_alphanumeric() && !is_blank
}
