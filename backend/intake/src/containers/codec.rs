//! Four compression libraries behind one call that also tells how far it got when it fails.

use std::io;

use liblzma::stream as xz;
use zstd::stream::raw::{self as zstd_raw, Operation};

use crate::limits::MAX_WINDOW_LOG;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Compression {
    Gzip,
    /// Without a header, as in zip members.
    Deflate,
    Xz,
    Zstd,
    Bzip2,
}

impl Compression {
    pub const LONGEST_MAGIC: usize = 10;

    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            // The second is a skippable frame, which pzstd writes first.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..]
                if rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90") =>
            {
                Some(Self::Bzip2)
            }
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Deflate => "deflate",
            Self::Xz => "xz",
            Self::Zstd => "zstd",
            Self::Bzip2 => "bzip2",
        }
    }
}

pub(super) enum Codec {
    Flate(flate2::Decompress),
    Xz(xz::Stream),
    Zstd(zstd_raw::Decoder<'static>),
    Bzip2(bzip2::Decompress),
}

pub(super) struct Step {
    pub consumed: usize,
    pub produced: usize,
    /// Whether the stream ended, or the library's word on what is wrong with it.
    pub ended: Result<bool, String>,
}

impl Codec {
    pub fn new(compression: Compression) -> io::Result<Self> {
        Ok(match compression {
            Compression::Gzip => Self::Flate(flate2::Decompress::new_gzip(15)),
            Compression::Deflate => Self::Flate(flate2::Decompress::new(false)),
            Compression::Bzip2 => Self::Bzip2(bzip2::Decompress::new(false)),
            Compression::Xz => {
                let window_and_tables = (1 << MAX_WINDOW_LOG) + (1 << 20);
                Self::Xz(xz::Stream::new_stream_decoder(window_and_tables, 0)?)
            }
            Compression::Zstd => {
                let mut decoder = zstd_raw::Decoder::new()?;
                decoder.set_parameter(zstd_raw::DParameter::WindowLogMax(MAX_WINDOW_LOG))?;
                Self::Zstd(decoder)
            }
        })
    }

    pub fn step(&mut self, input: &[u8], output: &mut [u8]) -> Step {
        let before = self.totals();
        let ended = match self {
            Self::Flate(flate) => flate
                .decompress(input, output, flate2::FlushDecompress::None)
                .map(|status| status == flate2::Status::StreamEnd)
                .map_err(|error| error.message().unwrap_or("invalid data").to_owned()),
            Self::Xz(stream) => stream
                .process(input, output, xz::Action::Run)
                .map(|status| status == xz::Status::StreamEnd)
                .map_err(|error| error.to_string()),
            Self::Bzip2(stream) => stream
                .decompress(input, output)
                .map(|status| status == bzip2::Status::StreamEnd)
                .map_err(|error| error.to_string()),
            Self::Zstd(decoder) => return zstd_step(decoder, input, output),
        };
        let after = self.totals();
        Step { consumed: (after.0 - before.0) as usize, produced: (after.1 - before.1) as usize, ended }
    }

    fn totals(&self) -> (u64, u64) {
        match self {
            Self::Flate(flate) => (flate.total_in(), flate.total_out()),
            Self::Xz(stream) => (stream.total_in(), stream.total_out()),
            Self::Bzip2(stream) => (stream.total_in(), stream.total_out()),
            Self::Zstd(_) => (0, 0),
        }
    }
}

fn zstd_step(decoder: &mut zstd_raw::Decoder, input: &[u8], output: &mut [u8]) -> Step {
    // A failing call does not report its output, so small bites lose less of what precedes the damage.
    const BITE: usize = 4 << 10;
    match decoder.run_on_buffers(&input[..input.len().min(BITE)], output) {
        Ok(status) => Step {
            consumed: status.bytes_read,
            produced: status.bytes_written,
            ended: Ok(status.remaining == 0),
        },
        Err(error) => Step { consumed: 0, produced: 0, ended: Err(error.to_string()) },
    }
}
