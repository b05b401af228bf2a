//! Blocks that are no part of a log, but that only its own keys could have signed. They are kept as proof.

use std::collections::HashMap;

use sealtrace_evidence::{BlockId, Header, Seal, SealedBlock, merkle, sha256};
use serde::Serialize;

use crate::error::At;
use crate::segment::{self, LogDir};
use crate::{Result, durable};

/// For each log and offence, so that a stolen key cannot fill the disk. Any one block fits.
const MAX_KEPT_BYTES: usize = 16 << 20;
/// What a file takes on disk, however short it is.
const MIN_FILE_BYTES: usize = 4096;
const SUFFIX: &str = ".blocks";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Offence {
    /// The right keys signed another history: a clone or rollback.
    Conflict,
    /// A key signed an earlier block than its own.
    Forged,
}

/// A forgery, or the first kept block of another branch.
#[derive(Debug, Serialize)]
pub struct Proof {
    pub offence: Offence,
    /// Its path in the log's folder.
    pub file: String,
    pub block: u64,
    pub id: BlockId,
    pub time_micros: i64,
}

impl Proof {
    pub(crate) fn new(offence: Offence, file: String, header: &Header) -> Self {
        Self { offence, file, block: header.number, id: header.id(), time_micros: header.time_micros }
    }
}

impl Offence {
    fn folder(self) -> &'static str {
        match self {
            Self::Conflict => "conflicts",
            Self::Forged => "forged",
        }
    }

    pub(crate) fn is_folder(name: &str) -> bool {
        [Self::Conflict.folder(), Self::Forged.folder()].contains(&name)
    }

    /// The paths, in the log's folder, of the files of kept blocks, and of whatever else lies among them.
    pub(crate) fn files(self, dir: &LogDir) -> Result<(Vec<String>, Vec<String>)> {
        let names = segment::list(&dir.path.join(self.folder()))?;
        let paths = names.into_iter().map(|name| format!("{}/{name}", self.folder()));
        Ok(paths.partition(|path| path.ends_with(SUFFIX) && dir.path.join(path).is_file()))
    }

    /// Keeps those of `blocks` that are new, as far as there is room. They are one forgery, or a run of one
    /// branch. Returns what `verify` will report of the first, if it or its branch is kept.
    pub(crate) fn keep(self, dir: &LogDir, blocks: &[SealedBlock]) -> Result<Option<Proof>> {
        let (mut kept, mut used) = (HashMap::new(), 0);
        for file in self.files(dir)?.0 {
            let bytes = segment::read_file(&dir.path.join(&file))?;
            used += bytes.len().max(MIN_FILE_BYTES);
            for block in split(&bytes).0 {
                kept.insert(block.header().id(), (file.clone(), block.seal.header));
            }
        }
        let is_new = |block: &&SealedBlock| !kept.contains_key(&block.header().id());
        let fits = |block: &&SealedBlock| {
            used += block.seal.block_len();
            used <= MAX_KEPT_BYTES
        };
        let new: Vec<_> = blocks.iter().filter(is_new).take_while(fits).collect();
        if let Some(first) = new.first().map(|block| block.header()) {
            let file = format!("{}/{:012}-{}{SUFFIX}", self.folder(), first.number, first.id());
            let (path, bytes) = (dir.path.join(&file), new.iter().flat_map(|block| block.encode()));
            durable::create_dir(&dir.path.join(self.folder()))
                .and_then(|()| durable::replace(&path, &bytes.collect::<Vec<_>>()))
                .at(&path)?;
            kept.insert(first.id(), (file, first.clone()));
        }
        let earlier = |header: &Header| kept.get(&header.previous).filter(|_| self == Self::Conflict);
        let offered = blocks.first().map(SealedBlock::header);
        let start = offered.and_then(|header| kept.get(&header.id()).or_else(|| earlier(header)));
        let start = std::iter::successors(start, |(_, header)| earlier(header)).last();
        Ok(start.map(|(file, header)| Proof::new(self, file.clone(), header)))
    }
}

/// The blocks at the start of a file, and whether they are all that it holds.
pub fn split(mut bytes: &[u8]) -> (Vec<SealedBlock<'_>>, bool) {
    let mut blocks = Vec::new();
    while let Ok((block, rest)) = SealedBlock::split_first(bytes) {
        blocks.push(block);
        bytes = rest;
    }
    let is_whole = bytes.is_empty() && !blocks.is_empty();
    (blocks, is_whole)
}

/// Whether the header was signed by a key that its batch, certified from block `certified_from` on, holds
/// for a later block. No honest signer does that, and nobody can make it from public blocks.
pub fn is_signed_by_later_key(seal: &Seal, certified_from: u64) -> bool {
    let (key, leaf) = (&seal.key, merkle::leaf(&seal.key.public_key));
    if seal.check_signature().is_err() {
        return false;
    }
    // The roots that the path leads to from each position, in order of position.
    let roots = key.path.iter().fold(vec![leaf], |nodes, sibling| {
        let as_left = nodes.iter().map(|node| merkle::node(node, sibling));
        as_left.chain(nodes.iter().map(|node| merkle::node(sibling, node))).collect()
    });
    let position = roots.iter().position(|root| *root == key.batch.root);
    position.is_some_and(|at| (key.batch.first_block + at as u64).max(certified_from) > seal.header.number)
}

pub fn has_signed_body(block: &SealedBlock) -> bool {
    sha256(&[&block.body]) == block.header().body_hash
}
