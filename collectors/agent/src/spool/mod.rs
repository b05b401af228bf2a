//! Sealed blocks on the host's disk: all that the server lacks, and for a while those that it has.

mod places;
mod reader;
mod reserve;
mod segment;

use std::collections::VecDeque;
use std::fs::{self, DirBuilder, File};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub use places::Places;
pub use reader::{Batch, Reader};
use reserve::{RESERVE_BYTES, Reserve};
use sealtrace_evidence::SealedBlock;
use segment::Cursor;

use crate::error::{Error, OnPath, Result};
use crate::state::{private_options, sync_folder};

/// Whole segments are pruned, so each is kept small beside the spool's limits.
const SEGMENT_BYTES: u64 = 4 << 20;
const FEWEST_SEGMENTS: u64 = 8;
const SEGMENT_SPAN: Duration = Duration::from_secs(3600);
/// Room past the limit, for about a day of heartbeats.
const OVERDRAFT_BYTES: u64 = RESERVE_BYTES / 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub bytes: u64,
    /// How long acknowledged blocks stay, room permitting.
    pub keep: Duration,
}

struct Segment {
    first: u64,
    bytes: u64,
    written: SystemTime,
}

pub struct Spool {
    path: PathBuf,
    limits: Limits,
    segments: VecDeque<Segment>,
    bytes: u64,
    /// The last segment, and when this run began it. A run never appends to an earlier run's.
    open: Option<(File, SystemTime)>,
    reserve: Reserve,
    /// A lower limit, while the disk is full.
    squeezed_to: Option<u64>,
    /// The blocks from this one on lack replicas at peers, and so outlive their time while there is room.
    pub replicated: u64,
}

impl Spool {
    /// Opens the spool of a log whose signer stands at block `next`.
    ///
    /// A crash can leave blocks from `next` on. Each whole one is offered to `adopt`; a torn one is cut off,
    /// which loses nothing: it was never shipped, and its lines are read again.
    pub fn open(
        path: &Path,
        limits: Limits,
        next: u64,
        mut adopt: impl FnMut(&SealedBlock) -> Result<()>,
    ) -> Result<Self> {
        let firsts = segment::list(path)?;
        for (index, &first) in firsts.iter().enumerate() {
            if firsts.get(index + 1).is_none_or(|&following| following > next) {
                recover(path, first, next, &mut adopt)?;
            }
        }
        let reserve = Reserve::in_folder(path.parent().expect("the spool lies in the state folder"));
        let (path, segments) = (path.to_owned(), VecDeque::new());
        let mut spool = Self {
            path,
            limits,
            segments,
            bytes: 0,
            open: None,
            reserve,
            squeezed_to: None,
            replicated: u64::MAX,
        };
        spool.start_over()?;
        Ok(spool)
    }

    /// Takes stock of the folder, making it if need be. The next block begins a segment.
    pub fn start_over(&mut self) -> Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.path).on("make", &self.path)?;
        sync_folder(&self.path.join(".."))?;
        let mut segments = VecDeque::new();
        for first in segment::list(&self.path)? {
            let file = segment::path_of(&self.path, first);
            let metadata = fs::metadata(&file).on("read", &file)?;
            let written = metadata.modified().on("read", &file)?;
            match metadata.len() {
                0 => fs::remove_file(&file).on("remove", &file)?,
                bytes => segments.push_back(Segment { first, bytes, written }),
            }
        }
        self.bytes = segments.iter().map(|segment| segment.bytes).sum();
        (self.segments, self.open) = (segments, None);
        Ok(())
    }

    /// Whether the segment being written is no longer the one that a reader would find.
    /// An older one is either the server's already, or will be missed there.
    pub fn is_altered(&self) -> bool {
        let (Some((file, _)), Some(last)) = (&self.open, self.segments.back()) else {
            return !self.path.is_dir();
        };
        let (Ok(own), Ok(found)) = (file.metadata(), fs::metadata(segment::path_of(&self.path, last.first)))
        else {
            return true;
        };
        (own.dev(), own.ino()) != (found.dev(), found.ino()) || found.len() < last.bytes
    }

    /// The block is on disk on return. After a failure, the same block may be appended again.
    pub fn append(&mut self, block: &SealedBlock) -> Result<()> {
        let (bytes, now) = (block.encode(), SystemTime::now());
        let most_bytes = SEGMENT_BYTES.min(self.limit() / FEWEST_SEGMENTS);
        if let (Some((file, begun)), Some(last)) = (&self.open, self.segments.back_mut())
            && last.bytes < most_bytes
            && now.duration_since(*begun).is_ok_and(|span| span < SEGMENT_SPAN)
        {
            write_synced(file, &bytes, last.bytes).on("write", &segment::path_of(&self.path, last.first))?;
            (last.bytes, last.written) = (last.bytes + bytes.len() as u64, now);
        } else {
            let first = block.header().number;
            let path = segment::path_of(&self.path, first);
            let file = private_options().truncate(true).open(&path).on("write", &path)?;
            write_synced(&file, &bytes, 0).on("write", &path)?;
            sync_folder(&self.path)?;
            self.segments.push_back(Segment { first, bytes: bytes.len() as u64, written: now });
            self.open = Some((file, now));
        }
        self.bytes += bytes.len() as u64;
        Ok(())
    }

    fn limit(&self) -> u64 {
        self.squeezed_to.unwrap_or(u64::MAX).min(self.limits.bytes)
    }

    pub fn is_at_limit(&self) -> bool {
        self.bytes >= self.limit()
    }

    /// Whether the blocks that the server lacks take half of the room.
    pub fn is_half_unsent(&self, acknowledged: u64) -> bool {
        let sent = self.segments.partition_point(|segment| segment.first <= acknowledged).saturating_sub(1);
        self.segments.iter().skip(sent).map(|segment| segment.bytes).sum::<u64>() >= self.limit() / 2
    }

    pub fn is_overfull(&self) -> bool {
        self.bytes >= self.limit().saturating_add(OVERDRAFT_BYTES)
    }

    /// After a failed write. If it frees anything, lines get a quarter of that, and then the spool is full.
    pub fn spend_reserve(&mut self) -> bool {
        let is_spent = self.reserve.spend();
        if is_spent {
            self.squeezed_to = Some(self.bytes + RESERVE_BYTES / 4);
        }
        is_spent
    }

    /// Sets space aside, and returns to the full limit, once the disk has room.
    pub fn renew_reserve(&mut self) {
        if self.reserve.renew() {
            self.squeezed_to = None;
        }
    }

    /// Deletes acknowledged segments that are old, or whose room is needed.
    pub fn prune(&mut self, acknowledged: u64) -> Result<()> {
        while let Some(oldest) = self.segments.front()
            && (self.is_at_limit() || oldest.written.elapsed().is_ok_and(|age| age >= self.limits.keep))
            && self.remove_oldest(if self.is_at_limit() {
                acknowledged
            } else {
                acknowledged.min(self.replicated)
            })?
        {}
        Ok(())
    }

    /// Deletes the oldest segment if it is acknowledged. The last one stays: it holds the read position.
    pub fn remove_oldest(&mut self, acknowledged: u64) -> Result<bool> {
        if self.segments.get(1).is_none_or(|second| second.first > acknowledged) {
            return Ok(false);
        }
        let path = segment::path_of(&self.path, self.segments[0].first);
        match fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(Error::io("remove", &path, &error));
            }
            _ => self.bytes -= self.segments.pop_front().map_or(0, |segment| segment.bytes),
        }
        Ok(true)
    }
}

fn write_synced(file: &File, bytes: &[u8], offset: u64) -> std::io::Result<()> {
    file.write_all_at(bytes, offset)?;
    file.sync_data()
}

fn recover(
    spool: &Path,
    first: u64,
    next: u64,
    adopt: &mut impl FnMut(&SealedBlock) -> Result<()>,
) -> Result<()> {
    let Some(mut cursor) = Cursor::open(spool, first)? else { return Ok(()) };
    let (mut whole_bytes, mut lacking) = (0, first);
    for extent in cursor.remaining()? {
        if extent.number >= next {
            let Some(block) = cursor.read_checked(&extent)? else { break };
            adopt(&block)?;
        }
        (whole_bytes, lacking) = (extent.end(), extent.number + 1);
    }
    // Damage to a block whose key is already erased is no torn write, and is left for examination.
    if lacking < next {
        return Ok(());
    }
    let path = segment::path_of(spool, first);
    let file = private_options().open(&path).on("open", &path)?;
    if file.metadata().on("read", &path)?.len() > whole_bytes {
        file.set_len(whole_bytes).on("repair", &path)?;
    }
    // After `kill -9`, an adopted block may be only in the page cache, and its key is about to go.
    file.sync_all().on("sync", &path)?;
    sync_folder(spool)
}
