//! The `key=value` pairs of a record.

use std::borrow::Cow;

use memchr::memchr;

use crate::text;

/// A value as it was logged, without its quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawValue<'a> {
    pub bytes: &'a [u8],
    pub quoted: bool,
}

impl<'a> RawValue<'a> {
    /// Decodes a field that the kernel logs as an untrusted string: quoted, in hex, or `(null)`.
    pub fn string(self) -> Option<Cow<'a, [u8]>> {
        match self.bytes {
            bytes if self.quoted => Some(Cow::Borrowed(bytes)),
            b"(null)" => None,
            bytes => Some(text::unhex(bytes).map_or(Cow::Borrowed(bytes), Cow::Owned)),
        }
    }

    #[inline]
    pub fn decimal<N: TryFrom<i64>>(self) -> Option<N> {
        text::signed(self.bytes)?.try_into().ok()
    }

    #[inline]
    pub fn hex(self) -> Option<u64> {
        text::unsigned(self.bytes, 16)
    }
}

/// Iterates over a record's pairs. Words that are no pair are passed over.
///
/// A user-space message, `msg='…'`, is one value; give it to another `Fields` to look inside.
#[derive(Clone)]
pub struct Fields<'a> {
    rest: &'a [u8],
}

impl<'a> Fields<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: text }
    }

    /// The text that has not been read yet.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The first value of `key`.
    pub fn value(mut self, key: &str) -> Option<RawValue<'a>> {
        self.find(|(name, _)| *name == key.as_bytes()).map(|(_, value)| value)
    }

    fn take_quoted(&mut self, end: Option<usize>) -> RawValue<'a> {
        let inside = &self.rest[1..];
        let end = end.unwrap_or(inside.len());
        self.rest = inside.get(end + 1..).unwrap_or_default();
        RawValue { bytes: &inside[..end], quoted: true }
    }

    fn take_plain(&mut self, end: Option<usize>) -> RawValue<'a> {
        let (bytes, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        RawValue { bytes, quoted: false }
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = (&'a [u8], RawValue<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let mut start = 0;
        let mut equals = 0;
        loop {
            match *self.rest.get(equals)? {
                b' ' => start = equals + 1,
                b'=' if equals > start => break,
                _ => {}
            }
            equals += 1;
        }
        let key = &self.rest[start..equals];
        self.rest = &self.rest[equals + 1..];
        let value = match self.rest {
            [b'"', inside @ ..] => self.take_quoted(memchr(b'"', inside)),
            // Programs do not escape quotes inside their message, which ends the record.
            [b'\'', inside @ ..] if key == b"msg" => self.take_quoted(memchr::memrchr(b'\'', inside)),
            [b'\'', inside @ ..] => self.take_quoted(memchr(b'\'', inside)),
            [b'{', b' ', ..] => self.take_plain(memchr(b'}', self.rest).map(|brace| brace + 1)),
            plain => self.take_plain(plain.iter().position(|&byte| byte == b' ')),
        };
        Some((key, value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(text: &str) -> Vec<(&str, &str)> {
        let utf8 = |bytes| str::from_utf8(bytes).unwrap();
        Fields::new(text.as_bytes()).map(|(key, value)| (utf8(key), utf8(value.bytes))).collect()
    }

    #[test]
    fn quotes_keep_spaces_and_prose_is_passed_over() {
        assert_eq!(
            pairs(r#"avc:  denied  { read } for  pid=7 info="a b=c" empty= last="cut"#),
            [("pid", "7"), ("info", "a b=c"), ("empty", ""), ("last", "cut")]
        );
    }

    #[test]
    fn a_message_may_hold_quotes() {
        assert_eq!(pairs("uid=0 msg='op=it's res=1'"), [("uid", "0"), ("msg", "op=it's res=1")]);
    }

    #[test]
    fn only_unquoted_values_are_decoded() {
        let name = |text: &str| Fields::new(text.as_bytes()).value("name")?.string().map(Cow::into_owned);
        assert_eq!(name(r#"name="DEADBEEF""#).unwrap(), b"DEADBEEF");
        assert_eq!(name("name=612062").unwrap(), b"a b");
        assert_eq!(name(r#"name="(null)""#).unwrap(), b"(null)");
        assert_eq!(name("name=(null)"), None);
    }
}
