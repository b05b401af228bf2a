//! Finds a text's encoding, and turns UTF-16 and UTF-32 into UTF-8.

use std::io::{self, Read};

use crate::window::Window;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    /// UTF-8 or any other superset of ASCII: the bytes are kept as they are.
    Bytes,
    Utf8WithMark,
    Wide(Units),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Units {
    width: usize,
    big_endian: bool,
}

pub(crate) const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";
const BYTE_ORDER_MARK: u32 = 0xfeff;
/// UTF-32 comes first, because its little-endian mark begins like that of UTF-16.
const CANDIDATES: [Units; 4] = [
    Units { width: 4, big_endian: false },
    Units { width: 4, big_endian: true },
    Units { width: 2, big_endian: false },
    Units { width: 2, big_endian: true },
];

impl Encoding {
    pub fn of(head: &[u8]) -> Self {
        if head.starts_with(UTF8_MARK) {
            return Self::Utf8WithMark;
        }
        let marked = CANDIDATES.into_iter().find(|units| units.of(head).next() == Some(BYTE_ORDER_MARK));
        let unmarked = || {
            memchr::memchr(0, head)?;
            CANDIDATES.into_iter().find(|units| units.spell_ascii(head))
        };
        marked.or_else(unmarked).map_or(Self::Bytes, Self::Wide)
    }
}

impl Units {
    pub fn name(self) -> String {
        format!("UTF-{}{}", self.width * 8, if self.big_endian { "BE" } else { "LE" })
    }

    fn of(self, bytes: &[u8]) -> impl Iterator<Item = u32> {
        let append = |unit: u32, &byte: &u8| unit << 8 | u32::from(byte);
        bytes.chunks_exact(self.width).map(move |unit| {
            if self.big_endian { unit.iter().fold(0, append) } else { unit.iter().rev().fold(0, append) }
        })
    }

    /// Logs are mostly ASCII. NULs count for neither side, as a crash leaves runs of them in any encoding.
    fn spell_ascii(self, head: &[u8]) -> bool {
        let ascii = self.of(head).filter(|unit| matches!(unit, 9..=13 | 32..=126)).count();
        let other = self.of(head).filter(|&unit| unit != 0).count() - ascii;
        ascii >= 8 && ascii > other
    }
}

/// Loses nothing: a lone surrogate becomes its three bytes, and any other invalid unit stays as it was.
pub(crate) struct Transcoder<'a, 'source> {
    input: &'a mut Window<'source>,
    units: Units,
    ready: Vec<u8>,
    delivered: usize,
}

impl<'a, 'source> Transcoder<'a, 'source> {
    pub fn new(input: &'a mut Window<'source>, units: Units) -> Self {
        Self { input, units, ready: Vec::new(), delivered: 0 }
    }

    fn refill(&mut self) -> io::Result<()> {
        self.ready.clear();
        self.delivered = 0;
        let width = self.units.width;
        let bytes = self.input.peek(2 * width)?;
        let mut units = self.units.of(bytes).peekable();
        let mut used = 0;
        while let Some(unit) = units.next() {
            let mut code = unit;
            if (0xd800..0xdc00).contains(&unit) {
                if units.peek().is_none() && used > 0 {
                    break; // Its other half may come with the next read.
                }
                if let Some(low) = units.next_if(|low| (0xdc00..0xe000).contains(low)) {
                    code = 0x10000 + ((unit & 0x3ff) << 10 | low & 0x3ff);
                    used += width;
                }
            }
            match char::from_u32(code) {
                Some(ascii) if ascii.is_ascii() => self.ready.push(ascii as u8),
                Some(character) => self.ready.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
                None if code < 0x10000 => {
                    self.ready.extend([0xed, 0x80 | (code >> 6 & 0x3f) as u8, 0x80 | (code & 0x3f) as u8]);
                }
                None => self.ready.extend(&bytes[used..used + width]),
            }
            used += width;
        }
        drop(units);
        if used == 0 {
            self.ready.extend(bytes);
            used = bytes.len();
        }
        self.input.consume(used);
        Ok(())
    }
}

impl Read for Transcoder<'_, '_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        if self.delivered == self.ready.len() {
            self.refill()?;
        }
        let count = (&self.ready[self.delivered..]).read(output)?;
        self.delivered += count;
        Ok(count)
    }
}
