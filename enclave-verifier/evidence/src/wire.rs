//! Big-endian fields of fixed width.

use crate::Fault;

/// The format version in every header and key record.
pub const VERSION: u8 = 1;
/// SHA-256, and ECDSA over P-256 with SHA-256.
pub const ALGORITHM: u8 = 1;

pub struct Fields<'a>(pub &'a [u8]);

impl Fields<'_> {
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let (field, rest) = self.0.split_first_chunk().ok_or(Fault::Truncated)?;
        self.0 = rest;
        Ok(*field)
    }

    pub fn u8(&mut self) -> Result<u8, Fault> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn u16(&mut self) -> Result<u16, Fault> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Fault> {
        self.array().map(u32::from_be_bytes)
    }

    pub fn u64(&mut self) -> Result<u64, Fault> {
        self.array().map(u64::from_be_bytes)
    }

    /// The domain tag, version and algorithm that open a signed structure.
    pub fn preamble(&mut self, tag: &[u8; 16]) -> Result<(), Fault> {
        if !self.0.iter().zip(tag).all(|(found, expected)| found == expected) {
            return Err(Fault::Malformed);
        }
        self.array::<16>()?;
        if self.array()? != [VERSION, ALGORITHM] {
            return Err(Fault::Unsupported);
        }
        Ok(())
    }
}

/// Joins fields whose widths add up to `N`.
pub fn join<const N: usize>(fields: &[&[u8]]) -> [u8; N] {
    let mut bytes = [0; N];
    let mut end = 0;
    for field in fields {
        bytes[end..end + field.len()].copy_from_slice(field);
        end += field.len();
    }
    assert_eq!(end, N, "the fields fill the layout");
    bytes
}
