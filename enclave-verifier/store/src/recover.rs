//! Dealing with bytes past a head: a torn write, or blocks whose head was never committed or was lost.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use sealtrace_evidence::{Fault, LogId, SealedBlock, sha256};

use crate::error::At;
use crate::segment::{self, LogDir};
use crate::{Head, Result, durable};

/// The folder, in a log's own, for bytes that were past the head and are neither blocks nor a torn write.
const SET_ASIDE: &str = "set-aside";

/// Returns the head after any valid blocks past `head`, and clears away what follows them.
///
/// Only a torn write is deleted. A segment that is damaged before the head is left exactly as it is.
pub fn recover(evidence_dir: impl AsRef<Path>, log: LogId, head: &Head) -> Result<Head> {
    let dir = LogDir::new(evidence_dir.as_ref(), log);
    let mut head = adopt_tail(&dir, *head)?;
    while head.segment != head.blocks && dir.segment(head.blocks).exists() {
        let continued = adopt_tail(&dir, head.rolled())?;
        if continued.blocks == head.blocks {
            break;
        }
        head = continued;
    }
    Ok(head)
}

fn adopt_tail(dir: &LogDir, mut head: Head) -> Result<Head> {
    let path = dir.segment(head.segment);
    let file = match File::open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(head),
        file => file.at(&path)?,
    };
    let extra = file.metadata().at(&path)?.len().saturating_sub(head.segment_length);
    if head.segment_length > 0 && (extra == 0 || !ends_at(&file, &head).at(&path)?) {
        return Ok(head);
    }
    if extra > segment::MAX_BYTES {
        return Ok(head);
    }
    let tail = segment::read(&file, head.segment_length, extra as usize).at(&path)?;
    let mut rest = &tail[..];
    while let Ok((block, after)) = SealedBlock::split_first(rest)
        && head.chain(dir.log).accept(&block).is_ok()
    {
        (head, rest) = (head.after(&block.seal), after);
    }
    if !is_torn(rest) {
        set_aside(dir, head.blocks, rest)?;
    }
    // Truncating also syncs the adopted blocks, which a crash may have left only in the page cache.
    match head.segment_length {
        0 => durable::remove(&path),
        length => durable::truncate(&path, length),
    }
    .at(&path)?;
    Ok(head)
}

/// Whether the head's last block is whole, and ends where the head says. If bytes were inserted before
/// that, what lies past the head's length is acknowledged evidence.
fn ends_at(file: &File, head: &Head) -> std::io::Result<bool> {
    let mut offset = 0;
    while offset < head.segment_length {
        let Some(seal) = segment::seal_at(file, offset)? else { break };
        let end = offset + seal.block_len() as u64;
        if seal.header.id() == head.last_id {
            let bytes = segment::read(file, offset, seal.block_len())?;
            let sound = SealedBlock::decode(&bytes).is_ok_and(|block| block.open().is_ok());
            return Ok(sound && end == head.segment_length);
        }
        offset = end;
    }
    Ok(false)
}

/// The start of one block, or the zeros that some file systems show after a power cut.
fn is_torn(bytes: &[u8]) -> bool {
    let one_block = memchr::memmem::find_iter(bytes, sealtrace_evidence::Header::TAG).nth(1).is_none();
    (one_block && SealedBlock::split_first(bytes).err() == Some(Fault::Truncated))
        || bytes.iter().all(|&byte| byte == 0)
}

fn set_aside(dir: &LogDir, number: u64, bytes: &[u8]) -> Result<()> {
    let folder = dir.path.join(SET_ASIDE);
    let digest: String = sha256(&[bytes])[..8].iter().map(|byte| format!("{byte:02x}")).collect();
    let path = folder.join(format!("{number:012}-{digest}.bin"));
    durable::create_dir(&folder).and_then(|()| durable::replace(&path, bytes)).at(&path)
}
