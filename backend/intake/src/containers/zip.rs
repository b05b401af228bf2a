//! Zip archives, read front to back by their local headers.
//!
//! The central directory is only counted, so an archive that has lost its end still gives its members,
//! and members that overlap (the classic zip bomb) are read once.

use std::io::{self, Read};

use super::zip_data::{MemberData, little_endian};
use super::{Compression, Decompressor, Place, Visitor};
use crate::error::Result;
use crate::window::{Tap, Window, drain};

pub(super) const LOCAL_HEADER: &[u8] = b"PK\x03\x04";
pub(super) const CENTRAL_HEADER: &[u8] = b"PK\x01\x02";
/// Also marks the start of an archive that was allowed to span several files.
pub(super) const DESCRIPTOR: &[u8] = b"PK\x07\x08";
const END_OF_DIRECTORY: &[u8] = b"PK\x05\x06";

struct Header {
    name: Vec<u8>,
    encrypted: bool,
    method: u64,
    /// Compressed size and CRC-32, unless they follow the data in a descriptor.
    stated: Option<(u64, u32)>,
}

pub(crate) fn read(input: &mut Window, place: Place, visitor: &mut dyn Visitor) -> Result<()> {
    let (mut found, mut listed) = (0u64, None);
    if input.peek(4)?.starts_with(DESCRIPTOR) {
        input.consume(4);
    }
    while let Some(signature) = next_signature(input, place, listed.is_some())? {
        if signature != LOCAL_HEADER {
            *listed.get_or_insert(0) += count_directory(input)?;
            continue;
        }
        let Some(header) = Header::read(input)? else { break };
        place.account.charge_member()?;
        found += 1;
        read_member(input, &header, place, visitor)?;
    }
    match listed {
        None => place.warn("is a zip archive that is cut short, so members may be missing"),
        Some(listed) if listed != found => {
            place.warn(format!("lists {listed} members in its directory, but {found} were found"));
        }
        Some(_) => {}
    }
    Ok(())
}

/// Moves to the next member or directory. Only the directory's trailer is expected to lie in between.
fn next_signature(input: &mut Window, place: Place, in_trailer: bool) -> Result<Option<&'static [u8]>> {
    let mut passed = 0;
    let signature = loop {
        let ahead = input.peek(4)?;
        let known =
            [LOCAL_HEADER, CENTRAL_HEADER, END_OF_DIRECTORY].into_iter().find(|s| ahead.starts_with(s));
        if known.is_some() || ahead.is_empty() {
            break known;
        }
        let count = memchr::memchr(b'P', &ahead[1..]).map_or(ahead.len(), |at| at + 1);
        passed += input.consume(count).len();
    };
    if passed > 0 && !in_trailer {
        place.warn(format!("has {passed} bytes that belong to no readable member, and were not read"));
    }
    Ok(signature)
}

fn count_directory(input: &mut Window) -> io::Result<u64> {
    let mut count = 0;
    while input.peek(4)?.starts_with(CENTRAL_HEADER) {
        let Some(fixed) = input.exactly(46)? else { break };
        let variable: u64 = fixed[28..34].chunks(2).map(little_endian).sum();
        drain(&mut input.take(variable))?;
        count += 1;
    }
    let signature = input.peek(4)?.len().min(4);
    input.consume(signature);
    Ok(count)
}

fn read_member(input: &mut Window, header: &Header, archive: Place, visitor: &mut dyn Visitor) -> Result<()> {
    let path = archive.member_path(&header.name);
    let place = Place { path: &path, ..archive };
    let mut data = MemberData::new(input, header.stated);
    let mut crc = None;
    match header.compression() {
        _ if header.name.ends_with(b"/") && header.is_small() => {}
        Err(reason) => visitor.skip(&path, &reason),
        Ok(None) => crc = Some(visit_checked(&mut data, place, visitor)?),
        Ok(Some(compression)) => {
            let mut packed = Window::new(&mut data);
            if packed.peek(1)?.is_empty() {
                visitor.member(place, &mut io::empty())?;
            } else {
                let mut content = Decompressor::new(&mut packed, compression, place)?;
                crc = Some(visit_checked(&mut content, Place { expanded: true, ..place }, visitor)?);
            }
        }
    }
    drain(&mut data)?;
    match data.stated_crc() {
        None => place.warn("is cut short"),
        Some(stated) if crc.is_some_and(|crc| crc != stated) => {
            place.warn("does not match its checksum, so what was read from it may be garbled");
        }
        Some(_) => {}
    }
    Ok(())
}

/// Hands a member over, and returns the CRC-32 of all of it.
fn visit_checked(content: &mut dyn Read, place: Place, visitor: &mut dyn Visitor) -> Result<u32> {
    let mut crc = flate2::Crc::new();
    let mut content = Tap {
        source: content,
        observer: |bytes: &[u8]| {
            crc.update(bytes);
            Ok(())
        },
    };
    visitor.member(place, &mut content)?;
    drain(&mut content)?;
    Ok(crc.sum())
}

impl Header {
    /// Flags 6..8, method 8..10, CRC-32 14..18, compressed size 18..22, name and extra lengths 26..30.
    fn read(input: &mut Window) -> io::Result<Option<Self>> {
        let Some(fixed) = input.exactly(30)?.map(<[u8]>::to_vec) else { return Ok(None) };
        let field = |start: usize, end: usize| little_endian(&fixed[start..end]);
        let name_length = field(26, 28) as usize;
        let Some(variable) = input.exactly(name_length + field(28, 30) as usize)? else { return Ok(None) };
        let (name, extra) = variable.split_at(name_length);
        let size = match field(18, 22) {
            0xffff_ffff => zip64_compressed_size(extra).unwrap_or(0xffff_ffff),
            size => size,
        };
        let (encrypted, has_descriptor) = (field(6, 8) & 1 != 0, field(6, 8) & 8 != 0);
        let stated = (!has_descriptor).then_some((size, field(14, 18) as u32));
        Ok(Some(Self { name: name.to_vec(), encrypted, method: field(8, 10), stated }))
    }

    /// A folder's entry holds nothing, or an empty deflate stream.
    fn is_small(&self) -> bool {
        self.stated.is_none_or(|(size, _)| size <= 2)
    }

    fn compression(&self) -> std::result::Result<Option<Compression>, String> {
        match self.method {
            _ if self.encrypted => Err("is encrypted; unpack it with its password first".to_owned()),
            0 => Ok(None),
            8 => Ok(Some(Compression::Deflate)),
            12 => Ok(Some(Compression::Bzip2)),
            93 => Ok(Some(Compression::Zstd)),
            95 => Ok(Some(Compression::Xz)),
            other => Err(format!("uses zip compression method {other}, which is not read; unpack it first")),
        }
    }
}

/// Extra fields are (id, length, data). In a local header, field 1 holds the plain size, then the compressed.
fn zip64_compressed_size(mut extra: &[u8]) -> Option<u64> {
    loop {
        let (id, length) = (little_endian(extra.get(..2)?), little_endian(extra.get(2..4)?));
        let (data, rest) = extra[4..].split_at_checked(length as usize)?;
        if id == 1 {
            return data.get(8..16).or(data.get(..8)).map(little_endian);
        }
        extra = rest;
    }
}
