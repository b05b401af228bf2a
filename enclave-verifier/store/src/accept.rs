//! Taking one block from an agent, or from whoever claims to be one.

use std::fs;
use std::path::Path;

use sealtrace_evidence::{Fault, Header, LogId, SealedBlock, SignerKind};

use crate::error::At;
use crate::segment::{self, LogDir};
use crate::writer::Writer;
use crate::{Error, Head, LogReader, Result, durable, recover};

/// The folder, in a log's own, for validly signed blocks of another branch.
pub const CONFLICTS: &str = "conflicts";
/// One conflicting block proves a fork. The limit keeps a stolen key from filling the disk with them.
const MAX_CONFLICTS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Verified and synced. Acknowledge it once the head is committed.
    Stored,
    /// The log already has it. Acknowledge it once the head is committed.
    Duplicate,
    /// Earlier blocks must come first. Nothing is known about who signed this one.
    Ahead,
    /// This log's own key signed it, yet it is not of the stored branch: a clone or rollback. It is kept.
    Conflict,
    /// Anyone could have sent this, so it says nothing about the host. Nothing is kept.
    Refused(Fault),
}

/// Verifies an encoded block against `head` and stores it. Whatever the outcome, commit the head returned:
/// it also covers blocks that an earlier call stored but whose head was not committed.
pub fn accept(
    evidence_dir: impl AsRef<Path>,
    log: LogId,
    head: &Head,
    bytes: &[u8],
) -> Result<(Outcome, Head)> {
    let evidence = evidence_dir.as_ref();
    let block = match check_alone(log, bytes) {
        Ok(block) => block,
        Err(fault) => return Ok((Outcome::Refused(fault), *head)),
    };
    let (dir, head) = (LogDir::new(evidence, log), recover(evidence, log, head)?);
    let header = block.header();
    if header.number > head.blocks {
        return Ok((Outcome::Ahead, head));
    }
    let stored = (header.number < head.blocks).then(|| stored_header(evidence, log, &head, header.number));
    let stored = stored.transpose()?;
    if header.key_id != stored.as_ref().map_or(head.next_key_id, |stored| stored.key_id) {
        return Ok((Outcome::Refused(Fault::UncertifiedKey), head));
    }
    // Only now, so that a stranger cannot have the server decompress anything.
    if let Err(fault) = block.check_body() {
        return Ok((Outcome::Refused(fault), head));
    }
    if stored.as_ref() == Some(header) {
        return Ok((Outcome::Duplicate, head));
    }
    if head.chain(log).check_link(header).is_err() {
        keep_conflict(&dir, header, bytes)?;
        return Ok((Outcome::Conflict, head));
    }
    Ok((Outcome::Stored, append(dir, head, &block)?))
}

fn check_alone(log: LogId, bytes: &[u8]) -> Result<SealedBlock<'_>, Fault> {
    let block = SealedBlock::decode(bytes)?;
    block.seal.check()?;
    match block.header() {
        header if header.log_id != log => Err(Fault::WrongLog),
        // An agent cannot claim another's assurance.
        header if header.signer != SignerKind::Software => Err(Fault::Unsupported),
        _ => Ok(block),
    }
}

/// Checked, so that damage in the store is not blamed on the host.
fn stored_header(evidence: &Path, log: LogId, head: &Head, number: u64) -> Result<Header> {
    let seal = LogReader::open(evidence, log, head)?.seal(number)?;
    seal.check().map_err(|fault| Error::Damaged { log, number, fault })?;
    Ok(seal.header)
}

fn append(dir: LogDir, head: Head, block: &SealedBlock) -> Result<Head> {
    let length = fs::metadata(dir.segment(head.segment)).map_or(0, |metadata| metadata.len());
    let mut writer = Writer::new(dir, head);
    // Damage to the last segment neither stops the log nor gets overwritten.
    if length != head.segment_length {
        writer.roll()?;
    }
    writer.append(block)?;
    writer.sync()
}

fn keep_conflict(dir: &LogDir, header: &Header, bytes: &[u8]) -> Result<()> {
    let folder = dir.path.join(CONFLICTS);
    let path = folder.join(format!("{:012}-{}.block", header.number, header.id()));
    if path.exists() || segment::list(&folder)?.len() >= MAX_CONFLICTS {
        return Ok(());
    }
    durable::create_dir(&folder).and_then(|()| durable::replace(&path, bytes)).at(&path)
}
