//! Checks every stored byte of a log, and says where it is damaged and what is still provable.

mod report;
mod walk;

use std::fs::File;
use std::path::Path;

pub use report::{Conflict, Damage, Place, Problem, Report, SealedGap};
use sealtrace_evidence::limits::MAX_BLOCK_BYTES;
use sealtrace_evidence::{LogId, SealedBlock};
use walk::Walk;

use crate::accept::CONFLICTS;
use crate::error::At;
use crate::segment::{self, LogDir};
use crate::{Error, Head, Result};

/// Verifies a log up to `head`, and changes nothing. `progress` gets the bytes read after each segment,
/// and stops the work by returning an error.
pub fn verify<E: From<Error>>(
    evidence_dir: impl AsRef<Path>,
    log: LogId,
    head: &Head,
    mut progress: impl FnMut(u64) -> Result<(), E>,
) -> Result<Report, E> {
    let dir = LogDir::new(evidence_dir.as_ref(), log);
    let mut walk = Walk::new(log, *head);
    let mut done = 0;
    for first_block in dir.segments()? {
        let path = dir.segment(first_block);
        // Recovery may have removed a torn segment since the listing.
        let length = path.metadata().ok().filter(|metadata| metadata.is_file()).map_or(0, |file| file.len());
        if first_block >= head.blocks {
            walk.report.unacknowledged_bytes += length;
            continue;
        }
        let bytes = if length == 0 { Vec::new() } else { read(&path, length.min(segment::MAX_BYTES))? };
        walk.segment(first_block, &bytes, length);
        done += length;
        progress(done.min(head.length))?;
    }
    for name in segment::list(&dir.path)? {
        if name == CONFLICTS {
            check_conflicts(&dir, &mut walk)?;
        } else if segment::first_block(&name).is_none() {
            walk.report.other_files.push(name);
        }
    }
    Ok(walk.finish())
}

fn check_conflicts(dir: &LogDir, walk: &mut Walk) -> Result<()> {
    let folder = dir.path.join(CONFLICTS);
    for name in segment::list(&folder)? {
        let (path, file) = (folder.join(&name), format!("{CONFLICTS}/{name}"));
        if !name.ends_with(".block") || !path.is_file() {
            walk.report.other_files.push(file);
            continue;
        }
        let bytes = read(&path, MAX_BLOCK_BYTES as u64 + 1)?;
        let block = SealedBlock::decode(&bytes).ok().filter(|block| {
            walk.certifies(block.header()) && block.seal.check().is_ok() && block.check_body().is_ok()
        });
        let signed = block.map(|block| (block.header().number, block.header().time_micros));
        walk.report.conflicts.push(Conflict { file, signed });
    }
    Ok(())
}

fn read(path: &Path, at_most: u64) -> Result<Vec<u8>> {
    File::open(path).and_then(|file| segment::read(&file, 0, at_most as usize)).at(path)
}
