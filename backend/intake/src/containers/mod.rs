//! Streaming readers for compressed files and archives.
//!
//! They never seek, so a pipe or an upload reads like a file, and they write nothing to disk. Damaged
//! data ends a stream with a warning; an `io::Error` from them always means that the import must stop.

mod codec;
mod decompressor;
pub(crate) mod tar;
pub(crate) mod zip;
mod zip_data;

use std::io::Read;

pub(crate) use codec::Compression;
pub(crate) use decompressor::Decompressor;
use sealtrace_events::text::lossless;

use crate::error::Result;
use crate::limits::{Account, MAX_MEMBER_NAME};

/// Where a stream sits within a received file.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub path: &'a str,
    pub account: &'a Account,
    pub layers: usize,
    /// Whether the bytes here came out of a decompressor, and so were never received.
    pub expanded: bool,
}

impl Place<'_> {
    pub fn warn(&self, reason: impl Into<String>) {
        self.account.warn(self.path, reason);
    }

    /// A member's name is only ever a label, so `..` and absolute names do no harm and are kept.
    fn member_path(&self, name: &[u8]) -> String {
        let name = name.strip_prefix(b"./").unwrap_or(name);
        match name.split_at_checked(MAX_MEMBER_NAME) {
            Some((kept, [_, ..])) => format!("{}!/{}...", self.path, lossless(kept)),
            _ => format!("{}!/{}", self.path, lossless(name)),
        }
    }
}

/// Takes the members of an archive.
pub(crate) trait Visitor {
    /// Need not read `content` to its end.
    fn member(&mut self, place: Place, content: &mut dyn Read) -> Result<()>;
    fn skip(&mut self, path: &str, reason: &str);
}
