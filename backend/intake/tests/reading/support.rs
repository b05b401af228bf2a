use std::io::{self, Read, Write};
use std::ops::Range;

use fastrand::Rng;
use sealtrace_evidence::Kind;
use sealtrace_intake::{Intake, Options, Reading, Result, read_in_memory};
use sha2::{Digest, Sha256};

pub fn audit_line(serial: usize) -> String {
    format!("type=CWD msg=audit(1700000000.123:{serial}): cwd=\"/home/{}\"\n", serial * 7919)
}

pub fn audit_log(serials: Range<usize>) -> String {
    serials.map(audit_line).collect()
}

/// Reads a file, and checks that its records give it back byte for byte.
pub fn read(content: impl AsRef<[u8]>) -> Reading {
    let reading = read_in_memory(content.as_ref()).unwrap();
    assert_round_trip(&reading, content.as_ref());
    reading
}

pub fn refusal(content: impl AsRef<[u8]>) -> String {
    read_in_memory(content.as_ref()).err().expect("the file should be refused").to_string()
}

pub fn assert_round_trip(reading: &Reading, content: &[u8]) {
    let file = &reading.manifest.files[0];
    let records = within(reading, &file.records).iter().filter(|(kind, _)| file.sealed_as.includes(*kind));
    assert!(records.map(|(_, bytes)| &bytes[..]).collect::<Vec<_>>().concat() == content);
    assert_eq!((file.size, &file.sha256), (content.len() as u64, &hex::encode(Sha256::digest(content))));
}

fn within<'a>(reading: &'a Reading, range: &Range<u64>) -> &'a [(Kind, Vec<u8>)] {
    &reading.records[range.start as usize..range.end as usize]
}

/// The records of every source.
pub fn records(reading: &Reading) -> Vec<(Kind, String)> {
    let records = reading.manifest.sources.iter().flat_map(|source| within(reading, &source.records));
    records.map(|(kind, bytes)| (*kind, String::from_utf8_lossy(bytes).into_owned())).collect()
}

pub fn texts(reading: &Reading) -> Vec<String> {
    records(reading).into_iter().map(|(_, text)| text).collect()
}

pub fn warnings(reading: &Reading) -> String {
    reading.manifest.warnings.iter().map(|warning| format!("{}\n", warning.reason)).collect()
}

/// Reads a file that arrives in short pieces of random length, as from a pipe.
pub fn read_trickling(content: &[u8], rng: Rng) -> Result<Reading> {
    struct Trickle<'a>(&'a [u8], Rng);
    impl Read for Trickle<'_> {
        fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
            let length = self.1.usize(1..50).min(output.len());
            self.0.read(&mut output[..length])
        }
    }
    let mut intake = Intake::new(Vec::new(), Options::default(), &std::env::temp_dir())?;
    intake.add("input", &mut Trickle(content, rng))?;
    intake.finish().map(|(manifest, records)| Reading { manifest, records })
}

pub type Compressor = fn(&[u8]) -> Vec<u8>;
pub const COMPRESSORS: [(&str, Compressor); 4] =
    [("gzip", gzip), ("xz", xz), ("zstd", zstandard), ("bzip2", bzip)];

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn xz(bytes: &[u8]) -> Vec<u8> {
    liblzma::encode_all(bytes, 0).unwrap()
}

pub fn zstandard(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.include_checksum(true).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn bzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn tar(members: &[&[u8]]) -> Vec<u8> {
    let mut archive = Vec::new();
    for member in members {
        let mut header = [0; 512];
        header[..3].copy_from_slice(b"log");
        header[124..135].copy_from_slice(format!("{:011o}", member.len()).as_bytes());
        header[148..156].fill(b' ');
        let checksum: u32 = header.iter().map(|&byte| u32::from(byte)).sum();
        header[148..154].copy_from_slice(format!("{checksum:06o}").as_bytes());
        archive.extend(header.iter().chain(*member));
        archive.resize(archive.len().next_multiple_of(512), 0);
    }
    archive.extend([0; 1024]);
    archive
}

/// Stored members whose sizes, `width` bytes each, follow them in a descriptor.
pub fn streamed_zip(members: &[&[u8]], signature: &[u8], width: usize) -> Vec<u8> {
    let mut archive = Vec::new();
    for member in members {
        let mut crc = flate2::Crc::new();
        crc.update(member);
        let size = &(member.len() as u64).to_le_bytes()[..width];
        let header = [&b"PK\x03\x04\x14\0\x08\0"[..], &[0; 18], b"\x03\0\0\0log"].concat();
        archive.extend([&header[..], member, signature, &crc.sum().to_le_bytes(), size, size].concat());
    }
    archive.extend([&b"PK\x01\x02"[..], &[0; 42]].concat().repeat(members.len()));
    archive.extend([&b"PK\x05\x06"[..], &[0; 18]].concat());
    archive
}

pub fn utf16(text: &str, big_endian: bool) -> Vec<u8> {
    text.encode_utf16()
        .flat_map(|unit| if big_endian { unit.to_be_bytes() } else { unit.to_le_bytes() })
        .collect()
}
