//! The offsets of fields, from the kernel's description of its own types (`Documentation/bpf/btf.rst`).

use foldhash::HashMap;

use crate::memory::{Error, Result};

const STRUCT: u32 = 4;
const UNION: u32 = 5;
/// A typedef, `volatile`, `const`, `restrict` and a type tag each stand for another type.
const ALIASES: [u32; 5] = [8, 9, 10, 11, 18];
const HEAD_BYTES: usize = 12;
const MEMBER_BYTES: usize = 12;
const LONGEST_NAME: usize = 256;
const DEEPEST: u32 = 16;
const MOST_STEPS: u32 = 1 << 16;
const MOST_TYPES: usize = 1 << 20;

pub struct Btf {
    bytes: Vec<u8>,
    strings_at: usize,
    /// Where each type starts. The first has the id 1.
    types: Vec<usize>,
    structures: HashMap<Box<[u8]>, u32>,
}

struct Head {
    name: u32,
    kind: u32,
    members: usize,
    has_bit_fields: bool,
    /// Or the size, for a kind that refers to no other type.
    target: u32,
}

impl Btf {
    pub fn parse(bytes: Vec<u8>) -> Result<Self> {
        let mut btf = Self { bytes, strings_at: 0, types: Vec::new(), structures: HashMap::default() };
        btf.index().map(|()| btf).ok_or_else(|| {
            Error::lacking("describes its structures in an unknown form of BTF", "from its distribution")
        })
    }

    fn index(&mut self) -> Option<()> {
        const MAGIC_AND_VERSION: [u8; 3] = [0x9f, 0xeb, 1];
        let field = |at| self.word(at).map(|word| word as usize);
        let header = field(4).filter(|_| self.bytes.starts_with(&MAGIC_AND_VERSION))?;
        let mut at = header + field(8)?;
        let end = at + field(12)?;
        self.strings_at = header + field(16)?;
        while at < end && self.types.len() < MOST_TYPES {
            let head = self.head(at)?;
            self.types.push(at);
            if head.kind == STRUCT && head.name != 0 {
                let name = self.name(head.name)?.into();
                self.structures.entry(name).or_insert(self.types.len() as u32);
            }
            at += HEAD_BYTES + tail_bytes(&head)?;
        }
        (at == end).then_some(())
    }

    fn word(&self, at: usize) -> Option<u32> {
        self.bytes.get(at..)?.first_chunk().copied().map(u32::from_le_bytes)
    }

    fn head(&self, at: usize) -> Option<Head> {
        let (name, info, target) = (self.word(at)?, self.word(at + 4)?, self.word(at + 8)?);
        let (kind, members) = (info >> 24 & 0x7f, (info & 0xff_ffff) as usize);
        Some(Head { name, kind, members, has_bit_fields: info >> 31 != 0, target })
    }

    /// A longer one is cut, and so equals none that is asked for.
    fn name(&self, offset: u32) -> Option<&[u8]> {
        let rest = self.bytes.get(self.strings_at + offset as usize..)?;
        rest[..rest.len().min(LONGEST_NAME)].split(|&byte| byte == 0).next()
    }

    /// `field` may lead through inner structures, with dots. Anonymous ones are looked into, as in C.
    pub fn offset(&self, structure: &str, field: &str) -> Option<u64> {
        let mut steps = MOST_STEPS;
        let bits =
            self.bit_offset(*self.structures.get(structure.as_bytes())?, field, DEEPEST, &mut steps)?;
        (bits % 8 == 0).then_some(bits / 8)
    }

    fn bit_offset(&self, id: u32, field: &str, depth: u32, steps: &mut u32) -> Option<u64> {
        let at = *self.types.get(id.checked_sub(1)? as usize)?;
        let (head, depth) = (self.head(at)?, depth.checked_sub(1)?);
        if ALIASES.contains(&head.kind) {
            return self.bit_offset(head.target, field, depth, steps);
        }
        if !matches!(head.kind, STRUCT | UNION) {
            return None;
        }
        let (first, rest) = field.split_once('.').unwrap_or((field, ""));
        for member in (0..head.members).map(|position| at + HEAD_BYTES + position * MEMBER_BYTES) {
            *steps = steps.checked_sub(1)?;
            let (name, inner) = (self.name(self.word(member)?)?, self.word(member + 4)?);
            let within = match name {
                [] => self.bit_offset(inner, field, depth, steps),
                _ if name != first.as_bytes() => None,
                _ if rest.is_empty() => Some(0),
                _ => self.bit_offset(inner, rest, depth, steps),
            };
            if let Some(within) = within {
                let mask = if head.has_bit_fields { 0xff_ffff } else { u32::MAX };
                return Some(u64::from(self.word(member + 8)? & mask) + within);
            }
        }
        None
    }
}

/// What follows a type's head.
fn tail_bytes(head: &Head) -> Option<usize> {
    Some(match head.kind {
        // An integer, a variable, a declaration's tag.
        1 | 14 | 17 => 4,
        // An array.
        3 => 12,
        // With these, a section and a 64-bit enumeration.
        STRUCT | UNION | 15 | 19 => head.members * MEMBER_BYTES,
        // An enumeration, a prototype.
        6 | 13 => head.members * 8,
        2 | 7..=12 | 16 | 18 => 0,
        _ => return None,
    })
}
