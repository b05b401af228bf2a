//! Seals records into a new, staged log, with every core hashing and compressing.

use std::io;
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use sealtrace_evidence::{Flags, Kind, LogId, SignerKind};
use sealtrace_signer::{BlockBuilder, PreparedBlock, Sealer, now_micros};
use sealtrace_store::{Head, StagedLog};

use crate::error::Result;
use crate::sink::Sink;

/// The thread that reads and cuts cannot keep more workers than this busy.
const MAX_WORKERS: usize = 6;
/// With the size of a block, this bounds memory.
const BLOCKS_PER_WORKER: usize = 3;

/// Called for each block. An error stops the import, which is how Ctrl-C gets through.
pub type Checkpoint = Box<dyn FnMut() -> io::Result<()>>;

/// Blocks go to the workers in turn and are collected in the same turns, which keeps their order.
/// Dropping this before [`Self::finish`] discards the log.
pub struct LogSealer {
    sealer: Sealer,
    log: StagedLog,
    checkpoint: Checkpoint,
    workers: Vec<Worker>,
    open_block: BlockBuilder,
    records: u64,
    blocks_sent: usize,
    blocks_written: usize,
    reached_manifest: bool,
}

struct Worker {
    jobs: Sender<BlockBuilder>,
    /// The builder comes back, to be filled again.
    results: Receiver<(sealtrace_signer::Result<PreparedBlock>, BlockBuilder)>,
}

impl Worker {
    fn start() -> io::Result<Self> {
        let (jobs, inbox) = channel::<BlockBuilder>();
        let (outbox, results) = channel();
        thread::Builder::new().name("seal".to_owned()).spawn(move || {
            inbox.into_iter().try_for_each(|mut builder| outbox.send((builder.finish(), builder)).ok())
        })?;
        Ok(Self { jobs, results })
    }
}

impl LogSealer {
    /// The log's keys exist only in this value, so nothing can be added to it later.
    pub fn create(evidence_dir: &Path, checkpoint: Checkpoint) -> Result<Self> {
        let sealer = Sealer::generate(SignerKind::Server)?;
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Ok(Self {
            log: StagedLog::create(evidence_dir, sealer.log_id())?,
            sealer,
            checkpoint,
            workers: (0..cores.min(MAX_WORKERS)).map(|_| Worker::start()).collect::<io::Result<_>>()?,
            open_block: BlockBuilder::new(),
            records: 0,
            blocks_sent: 0,
            blocks_written: 0,
            reached_manifest: false,
        })
    }

    /// The number of the block that holds the latest record.
    pub fn latest_block(&self) -> u64 {
        self.blocks_sent as u64
    }

    /// Syncs the log. It counts once the caller has committed its head.
    pub fn finish(mut self) -> Result<(LogId, Head)> {
        self.close_block()?;
        while self.blocks_written < self.blocks_sent {
            let is_last = self.blocks_written + 1 == self.blocks_sent;
            self.write_oldest(if is_last { Flags::SETTLED } else { Flags::NONE })?;
        }
        Ok((self.sealer.log_id(), self.log.finish()?))
    }

    fn close_block(&mut self) -> Result<()> {
        (self.checkpoint)()?;
        let all_busy = self.blocks_sent - self.blocks_written == self.workers.len() * BLOCKS_PER_WORKER;
        let empty = if all_busy { self.write_oldest(Flags::NONE)? } else { BlockBuilder::new() };
        let full = std::mem::replace(&mut self.open_block, empty);
        self.worker(self.blocks_sent).jobs.send(full).expect("a worker lives as long as its channels");
        self.blocks_sent += 1;
        Ok(())
    }

    fn write_oldest(&mut self, flags: Flags) -> Result<BlockBuilder> {
        let worker = self.worker(self.blocks_written);
        let (prepared, builder) = worker.results.recv().expect("a worker lives as long as its channels");
        self.log.append(&self.sealer.seal(prepared?, flags, now_micros())?)?;
        self.blocks_written += 1;
        Ok(builder)
    }

    fn worker(&self, block: usize) -> &Worker {
        &self.workers[block % self.workers.len()]
    }
}

impl Sink for LogSealer {
    #[inline]
    fn push(&mut self, kind: Kind, bytes: &[u8]) -> Result<()> {
        // The manifest gets blocks of its own, so that reading it decompresses nothing else.
        let starts_manifest = kind == Kind::MANIFEST && !std::mem::replace(&mut self.reached_manifest, true);
        if self.open_block.is_full() || starts_manifest {
            self.close_block()?;
        }
        self.open_block.push(kind, bytes)?;
        self.records += 1;
        Ok(())
    }

    fn position(&self) -> u64 {
        self.records
    }
}
