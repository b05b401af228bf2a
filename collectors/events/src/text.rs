//! Conversions between logged bytes, numbers and text.

use std::borrow::Cow;
use std::fmt::Write;

/// Turns bytes into text so that no two inputs give the same output.
///
/// An invalid byte becomes `\xNN`. A real backslash changes, to `\x5c`, only where it would read as such
/// an escape, so ordinary names (systemd's `\x2d` among them) stay as they are.
pub fn lossless(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes)
        && !(bytes.contains(&b'\\')
            && memchr::memchr_iter(b'\\', bytes).any(|at| reads_as_escape(&bytes[at..])))
    {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len() + 8);
    for chunk in bytes.utf8_chunks() {
        let valid = chunk.valid();
        for (at, character) in valid.char_indices() {
            if reads_as_escape(&valid.as_bytes()[at..]) {
                text.push_str("\\x5c");
            } else {
                text.push(character);
            }
        }
        for byte in chunk.invalid() {
            write!(text, "\\x{byte:02x}").expect("writing to a string cannot fail");
        }
    }
    Cow::Owned(text)
}

/// The inverse of [`lossless`].
pub fn original_bytes(text: &str) -> Vec<u8> {
    let mut rest = text.as_bytes();
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(&first) = rest.first() {
        if reads_as_escape(rest) {
            bytes.extend(unhex(&rest[2..4]).unwrap_or_default());
            rest = &rest[4..];
        } else {
            bytes.push(first);
            rest = &rest[1..];
        }
    }
    bytes
}

fn reads_as_escape(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [b'\\', b'x', b'5', b'c', ..] | [b'\\', b'x', b'8' | b'9' | b'a'..=b'f', b'0'..=b'9' | b'a'..=b'f', ..]
    )
}

/// Writes a string as the kernel does: in quotes if that is safe, and otherwise in hex.
pub fn push_untrusted(out: &mut Vec<u8>, bytes: &[u8]) {
    if bytes.iter().all(|&byte| byte.is_ascii_graphic() && byte != b'"') {
        out.push(b'"');
        out.extend_from_slice(bytes);
        out.push(b'"');
    } else {
        push_hex(out, bytes);
    }
}

pub fn push_hex(out: &mut Vec<u8>, bytes: &[u8]) {
    let digit = |half: u8| b"0123456789ABCDEF"[usize::from(half)];
    out.extend(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
}

/// Decodes pairs of hex digits; `None` if `digits` holds anything else.
pub fn unhex(digits: &[u8]) -> Option<Vec<u8>> {
    if !digits.len().is_multiple_of(2) {
        return None;
    }
    let (mut bytes, mut seen) = (Vec::with_capacity(digits.len() / 2), 0);
    bytes.extend(digits.as_chunks().0.iter().map(|&[high, low]| {
        seen |= digit(high) | digit(low);
        digit(high) << 4 | digit(low)
    }));
    (seen < 16).then_some(bytes)
}

/// A hex digit's value, or 255. A table takes no branch, which mixed digits and letters would defeat.
#[inline]
fn digit(byte: u8) -> u8 {
    const VALUES: [u8; 256] = {
        let (mut values, mut byte) = ([u8::MAX; 256], 0);
        while byte < 128 {
            if let Some(value) = (byte as u8 as char).to_digit(16) {
                values[byte] = value as u8;
            }
            byte += 1;
        }
        values
    };
    VALUES[usize::from(byte)]
}

/// So many digits cannot overflow, in a radix up to 16.
const SAFE_DIGITS: usize = 16;

/// Reads a whole slice as a number, without sign or prefix. The radix is 16 at most.
#[inline(always)]
pub fn unsigned(digits: &[u8], radix: u32) -> Option<u64> {
    let (number, rest) = leading_number(digits, radix)?;
    rest.iter().try_fold(number, |number, &byte| {
        number.checked_mul(radix.into())?.checked_add(char::from(byte).to_digit(radix)?.into())
    })
}

/// Reads the first one to sixteen digits, and returns what follows them.
#[inline(always)]
pub(crate) fn leading_number(text: &[u8], radix: u32) -> Option<(u64, &[u8])> {
    let values = text.iter().take(SAFE_DIGITS).map(|&byte| u32::from(digit(byte)));
    let (mut number, mut length) = (0, 0);
    for value in values.take_while(|&value| value < radix) {
        (number, length) = (number * u64::from(radix) + u64::from(value), length + 1);
    }
    (length > 0).then(|| (number, &text[length..]))
}

/// Reads a whole slice as a decimal number that may be negative.
#[inline]
pub fn signed(digits: &[u8]) -> Option<i64> {
    match digits.strip_prefix(b"-") {
        Some(magnitude) => 0i64.checked_sub_unsigned(unsigned(magnitude, 10)?),
        None => unsigned(digits, 10)?.try_into().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_names_are_unchanged() {
        for name in ["/srv/back\\slash", "dev-disk-by\\x2duuid", "new\nline", "résumé-日本語"] {
            assert_eq!(lossless(name.as_bytes()), name);
        }
    }

    #[test]
    fn an_invalid_byte_differs_from_its_spelling() {
        assert_eq!(lossless(b"a\xff"), "a\\xff");
        assert_eq!(lossless(b"a\\xff"), "a\\x5cxff");
    }

    #[test]
    fn any_bytes_come_back() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet = b"\\\\xx5cf8\xff\xc3\xa9\x80a";
        for _ in 0..50_000 {
            let bytes: Vec<u8> = (0..random.usize(..12)).map(|_| *random.choice(alphabet).unwrap()).collect();
            assert_eq!(original_bytes(&lossless(&bytes)), bytes);
        }
    }

    #[test]
    fn numbers_out_of_range_are_not_numbers() {
        assert_eq!(unsigned(b"ffffffffffffffff", 16), Some(u64::MAX));
        assert_eq!(unsigned(b"18446744073709551616", 10), None);
        assert_eq!(signed(b"-9223372036854775808"), Some(i64::MIN));
        assert_eq!(signed(b"-"), None);
    }
}
