//! The stored bytes of one zip member, also when their length is only written after them.

use std::io::{self, Read};

use super::zip::{CENTRAL_HEADER, DESCRIPTOR, LOCAL_HEADER};
use crate::window::Window;

/// The longest descriptor (signature, CRC-32, two 64-bit sizes) and the signature that follows it.
const LOOKAHEAD: usize = 28;

pub(super) struct MemberData<'a, 'source> {
    input: &'a mut Window<'source>,
    position: u64,
    /// How far the data is known to go.
    known_length: u64,
    /// Set once the end is known: the CRC-32, and the length of a descriptor still to be passed.
    end: Option<(u32, usize)>,
}

impl<'a, 'source> MemberData<'a, 'source> {
    pub fn new(input: &'a mut Window<'source>, stated: Option<(u64, u32)>) -> Self {
        let known_length = stated.map_or(0, |(size, _)| size);
        Self { input, position: 0, known_length, end: stated.map(|(_, crc)| (crc, 0)) }
    }

    /// The archive's checksum for this member, if all of its data was there and has been read.
    pub fn stated_crc(&self) -> Option<u32> {
        self.end.filter(|_| self.position == self.known_length).map(|(crc, _)| crc)
    }

    /// A descriptor is recognised by stating its own distance from the start of the data. Its signature is
    /// optional, so the header that follows it is searched for too.
    fn look_for_descriptor(&mut self) -> io::Result<()> {
        let ahead = self.input.peek(2 * LOOKAHEAD)?;
        let decidable = if ahead.len() < 2 * LOOKAHEAD { ahead.len() } else { ahead.len() - LOOKAHEAD };
        let found = memchr::memmem::find_iter(ahead, b"PK")
            .flat_map(|at| [Some(at), at.checked_sub(20), at.checked_sub(12)])
            .flatten()
            .filter(|&start| start < decidable)
            .find_map(|start| Some((start, descriptor(&ahead[start..], self.position + start as u64)?)));
        self.known_length = self.position + found.map_or(decidable, |(start, _)| start) as u64;
        self.end = found.map(|(_, end)| end);
        Ok(())
    }
}

/// The CRC-32 and length of the descriptor at the start of `bytes`, if it is one for `size` bytes of data.
fn descriptor(bytes: &[u8], size: u64) -> Option<(u32, usize)> {
    let signature = if bytes.starts_with(DESCRIPTOR) { DESCRIPTOR.len() } else { 0 };
    [4, 8].into_iter().find_map(|width| {
        let length = signature + 4 + 2 * width;
        let (fields, after) = bytes.split_at_checked(length)?;
        let fields = &fields[signature..];
        let followed = after.starts_with(LOCAL_HEADER) || after.starts_with(CENTRAL_HEADER);
        (followed && little_endian(&fields[4..4 + width]) == size)
            .then(|| (little_endian(&fields[..4]) as u32, length))
    })
}

impl Read for MemberData<'_, '_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        if self.position == self.known_length && self.end.is_none() {
            self.look_for_descriptor()?;
        }
        let count = self.input.take(self.known_length - self.position).read(output)?;
        self.position += count as u64;
        if let Some((_, descriptor_length)) = &mut self.end
            && self.position == self.known_length
        {
            self.input.exactly(std::mem::take(descriptor_length))?;
        }
        Ok(count)
    }
}

pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
