//! Checks the blocks that were kept as proof against a host.

use std::collections::HashSet;

use sealtrace_evidence::SealedBlock;

use super::Recorded;
use super::batches::Batches;
use super::walk::Walk;
use crate::kept::{self, Offence, Proof};
use crate::segment::{self, LogDir};
use crate::{Head, Result};

pub fn check(dir: &LogDir, head: &Head, recorded: &Recorded, walk: &mut Walk) -> Result<()> {
    let (mut batches, mut sound) = (walk.certified.clone(), HashSet::new());
    for offence in [Offence::Conflict, Offence::Forged] {
        let (files, others) = offence.files(dir)?;
        walk.report.other_files.extend(others);
        let mut headers = Vec::new();
        for file in files {
            let bytes = segment::read_file(&dir.path.join(&file))?;
            let (blocks, mut is_sound) = kept::split(&bytes);
            for block in blocks {
                if proves(offence, &block, dir, &mut batches) {
                    sound.insert(block.header().id());
                    headers.push((file.clone(), block.seal.header));
                } else {
                    // An upload beside this check may have brought keys that are newer than `head`.
                    is_sound &= block.seal.key.batch.first_block > head.blocks;
                }
            }
            if !is_sound {
                walk.report.damaged_proofs.push(file);
            }
        }
        let starts = headers
            .into_iter()
            .filter(|(_, header)| offence == Offence::Forged || !sound.contains(&header.previous));
        walk.report.proofs.extend(starts.map(|(file, header)| Proof::new(offence, file, &header)));
    }
    walk.report.missing_proofs = recorded.proofs.iter().filter(|id| !sound.contains(id)).copied().collect();
    Ok(())
}

fn proves(offence: Offence, block: &SealedBlock, dir: &LogDir, batches: &mut Batches) -> bool {
    let (seal, header) = (&block.seal, block.header());
    if offence == Offence::Forged {
        let certified_from = batches.first_block(seal.key.batch.id());
        return header.log_id == dir.log
            && certified_from.is_some_and(|first| kept::is_signed_by_later_key(seal, first))
            && kept::has_signed_body(block);
    }
    let sound = batches.cover(header) && seal.check().is_ok() && block.check_body().is_ok();
    if sound {
        batches.follow(header);
    }
    sound
}
