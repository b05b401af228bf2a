//! Tells what a stream is from its first bytes. Names are never trusted.

use crate::containers::{Compression, tar};
use crate::text::Encoding;

/// How much of a stream `Format::of` and `Layout::of` look at.
pub(crate) const HEAD: usize = 64 << 10;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Empty,
    Compressed(Compression),
    Tar,
    Zip,
    /// A known binary format, with the reason for skipping it.
    Foreign(&'static str),
    Text(Encoding),
}

/// Text found inside these is no log, even where it looks like one.
const FOREIGN: &[(&[u8], &str)] = &[
    (b"LPKSHHRH", "is a binary systemd journal; convert it with `journalctl --file FILE -o json`"),
    (b"7z\xbc\xaf\x27\x1c", "is a 7-Zip archive; unpack it, or repack it as zip or tar"),
    (b"Rar!\x1a\x07", "is a RAR archive; unpack it, or repack it as zip or tar"),
    (b"\x04\x22\x4d\x18", "is compressed with lz4; decompress it first"),
    (b"LZIP\x01", "is compressed with lzip; decompress it first"),
    (b"\x89LZO\0", "is compressed with lzop; decompress it first"),
    (b"\x1f\x9d", "is compressed with Unix compress; decompress it first"),
    (b"\x5d\0\0", "is compressed with legacy lzma; decompress it first"),
    (b"\x7fELF", "is a program, not a log"),
    (b"%PDF-", "is a PDF document; save the log as plain text"),
    (b"{\\rtf1", "is rich text (RTF); save the log as plain text"),
    (b"\xd0\xcf\x11\xe0", "is an Office document; save the log as plain text"),
    (b"SQLite format 3\0", "is an SQLite database, not a log"),
    (b"\x89PNG", "is an image, not a log"),
    (b"\xff\xd8\xff", "is an image, not a log"),
];

impl Format {
    pub fn of(head: &[u8]) -> Self {
        let head = &head[..head.len().min(HEAD)];
        if head.is_empty() {
            Self::Empty
        } else if tar::starts_with_header(head) {
            // First, because a tar begins with a member's name, which may spell any magic number.
            Self::Tar
        } else if let Some(compression) = Compression::of(head) {
            Self::Compressed(compression)
        } else if matches!(head, [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [b'P', b'K', 7, 8, ..]) {
            Self::Zip
        } else if let Some((_, reason)) = FOREIGN.iter().find(|(magic, _)| head.starts_with(magic)) {
            Self::Foreign(reason)
        } else {
            Self::Text(Encoding::of(head))
        }
    }
}
