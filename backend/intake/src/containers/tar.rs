//! Tar archives: V7, ustar, GNU and pax.

use std::io::Read;

use super::{Place, Visitor};
use crate::error::Result;
use crate::window::{Window, drain};

const BLOCK: usize = 512;
/// Long names and pax headers are read into memory, so no more than this is looked at.
const MAX_METADATA: u64 = 64 << 10;

/// The fields used: name 0..100, size 124..136, checksum 148..156, type 156, magic 257..263, prefix 345..500.
struct Header([u8; BLOCK]);

/// What metadata members say about the member after them.
#[derive(Default)]
struct Overrides {
    name: Option<Vec<u8>>,
    size: Option<u64>,
}

pub(crate) fn starts_with_header(head: &[u8]) -> bool {
    head.first_chunk().is_some_and(|block| Header(*block).size().is_some())
}

pub(crate) fn read(input: &mut Window, place: Place, visitor: &mut dyn Visitor) -> Result<()> {
    let mut overrides = Overrides::default();
    while let Some((header, size)) = next_header(input, place)? {
        let kind = header.0[156];
        if matches!(kind, b'L' | b'K' | b'x' | b'X' | b'g' | b'V') {
            let mut metadata = Vec::new();
            input.take(size.min(MAX_METADATA)).read_to_end(&mut metadata)?;
            drain(&mut input.take(size - metadata.len() as u64))?;
            skip_padding(input, size)?;
            overrides.learn(kind, &metadata);
            continue;
        }
        place.account.charge_member()?;
        let Overrides { name, size: long_size } = std::mem::take(&mut overrides);
        let path = place.member_path(&name.unwrap_or_else(|| header.name()));
        match kind {
            b'1' => visitor.skip(&path, "is a hard link to another member"),
            b'2' => visitor.skip(&path, "is a symbolic link"),
            b'3' | b'4' => visitor.skip(&path, "is a device"),
            b'5' => {}
            b'6' => visitor.skip(&path, "is a named pipe"),
            _ => {
                if kind == b'S' {
                    skip_sparse_map(input, &header)?;
                }
                let size = long_size.unwrap_or(size);
                let mut content = input.take(size);
                visitor.member(Place { path: &path, ..place }, &mut content)?;
                drain(&mut content)?;
                if content.limit() > 0 {
                    let read = size - content.limit();
                    place.account.warn(&path, format!("is cut short: {read} of its {size} bytes are there"));
                    return Ok(());
                }
                skip_padding(input, size)?;
            }
        }
    }
    Ok(())
}

/// Reads on past end markers, as archives may be concatenated, and past damage, to the next sound header.
fn next_header(input: &mut Window, place: Place) -> Result<Option<(Header, u64)>> {
    let (mut unreadable, mut saw_end_marker) = (0u64, false);
    let found = loop {
        let Some(&block) = input.peek(BLOCK)?.first_chunk::<BLOCK>() else { break None };
        input.consume(BLOCK);
        let header = Header(block);
        if block == [0; BLOCK] {
            saw_end_marker = true;
        } else if let Some(size) = header.size() {
            break Some((header, size));
        } else {
            unreadable += BLOCK as u64;
        }
    };
    if found.is_none() {
        unreadable += input.peek(BLOCK)?.iter().filter(|&&byte| byte != 0).count() as u64;
    }
    if found.is_none() && !saw_end_marker {
        place.warn("is a tar archive that is cut short, so members may be missing");
    } else if unreadable > 0 {
        place.warn(format!("has {unreadable} bytes that belong to no readable member, and were not read"));
    }
    Ok(found)
}

fn skip_padding(input: &mut Window, size: u64) -> Result<()> {
    input.exactly((size.wrapping_neg() % BLOCK as u64) as usize)?;
    Ok(())
}

/// A sparse member is read without its holes, which would hold nothing but NULs.
fn skip_sparse_map(input: &mut Window, header: &Header) -> Result<()> {
    let mut continues = header.0[482] != 0;
    while continues {
        continues = input.exactly(BLOCK)?.is_some_and(|block| block[504] != 0);
    }
    Ok(())
}

impl Header {
    /// The member's size, if this block is a header at all.
    fn size(&self) -> Option<u64> {
        let outside_checksum = || self.0[..148].iter().chain(&[b' '; 8]).chain(&self.0[156..]);
        let stated = i64::try_from(number(&self.0[148..156])?).ok()?;
        // Some old tars summed signed bytes.
        let sound = stated == outside_checksum().map(|&byte| i64::from(byte)).sum::<i64>()
            || stated == outside_checksum().map(|&byte| i64::from(byte as i8)).sum::<i64>();
        if sound { number(&self.0[124..136]) } else { None }
    }

    fn name(&self) -> Vec<u8> {
        let (name, prefix) = (before_nul(&self.0[..100]), before_nul(&self.0[345..500]));
        if &self.0[257..263] == b"ustar\0" && !prefix.is_empty() {
            [prefix, b"/", name].concat()
        } else {
            name.to_vec()
        }
    }
}

impl Overrides {
    fn learn(&mut self, kind: u8, metadata: &[u8]) {
        match kind {
            b'L' => self.name = Some(before_nul(metadata).to_vec()),
            b'x' | b'X' => {
                let mut rest = metadata;
                while let Some((key, value)) = next_pax_record(&mut rest) {
                    match key {
                        b"GNU.sparse.name" => self.name = Some(value.to_vec()),
                        b"path" if self.name.is_none() => self.name = Some(value.to_vec()),
                        b"size" => self.size = str::from_utf8(value).ok().and_then(|size| size.parse().ok()),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
}

/// A pax record is `LENGTH KEY=VALUE\n`, where the length counts all of it.
fn next_pax_record<'a>(rest: &mut &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let space = memchr::memchr(b' ', rest)?;
    let length = str::from_utf8(&rest[..space]).ok()?.parse().ok()?;
    let (record, after) = rest.split_at_checked(length)?;
    let pair = record.get(space + 1..)?.strip_suffix(b"\n")?;
    let equals = memchr::memchr(b'=', pair)?;
    *rest = after;
    Some((&pair[..equals], &pair[equals + 1..]))
}

/// Octal text, or big-endian binary after a first byte of 0x80.
fn number(field: &[u8]) -> Option<u64> {
    if let [0x80, binary @ ..] = field {
        return binary.iter().try_fold(0u64, |sum, &byte| sum.checked_mul(256)?.checked_add(byte.into()));
    }
    match before_nul(field).trim_ascii() {
        [] => Some(0),
        digits => u64::from_str_radix(str::from_utf8(digits).ok()?, 8).ok(),
    }
}

fn before_nul(field: &[u8]) -> &[u8] {
    &field[..memchr::memchr(0, field).unwrap_or(field.len())]
}
