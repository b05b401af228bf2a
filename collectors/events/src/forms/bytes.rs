//! Small conveniences that `str` has and byte slices lack.

use memchr::memmem;

pub fn split_once<'a>(text: &'a [u8], separator: &str) -> Option<(&'a [u8], &'a [u8])> {
    let at = find(text, separator)?;
    Some((&text[..at], &text[at + separator.len()..]))
}

pub fn find(text: &[u8], needle: &str) -> Option<usize> {
    match needle.as_bytes() {
        &[byte] => memchr::memchr(byte, text),
        needle => memmem::find(text, needle),
    }
}

pub fn rfind(text: &[u8], needle: &str) -> Option<usize> {
    memmem::rfind(text, needle.as_bytes())
}

/// The first word, and what follows the spaces after it.
pub fn word(text: &[u8]) -> (&[u8], &[u8]) {
    let (word, rest) = split_once(text, " ").unwrap_or((text, &[]));
    (word, rest.trim_ascii_start())
}

pub fn between<'a>(text: &'a [u8], before: &str, after: &str) -> Option<&'a [u8]> {
    text.strip_prefix(before.as_bytes())?.strip_suffix(after.as_bytes())
}

pub fn is_number(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

/// For looking up names, none of which is empty or invalid UTF-8.
pub fn as_name(text: &[u8]) -> &str {
    str::from_utf8(text).unwrap_or_default()
}

/// The place of `name` among the space-separated `names`.
pub fn position_in(names: &str, name: &[u8]) -> Option<usize> {
    names.split(' ').position(|known| known.as_bytes() == name)
}

pub fn is_among(names: &str, name: &[u8]) -> bool {
    position_in(names, name).is_some()
}
