//! What is kept of a log once its records have streamed by.

use std::collections::HashSet;

use sealtrace_events::probe::Observer;
use sealtrace_evidence::{BlockId, Checkpoint, Gap, Kind, Lifecycle, PublicKey, Seal, ServerKey, SignerKind};

use super::Shown;
use crate::finding::excerpt;
use crate::manifest::LogClaim;
use crate::outcome::{BlockTimes, DeclaredGap};
use crate::records::{DisclosedBlock, Shortfall};
use crate::signature::open_checkpoint;
use crate::times::Time;

#[derive(Clone, Copy)]
pub struct Place {
    pub block: u64,
    /// The number of the first block of its run.
    pub run: u64,
}

pub struct SealedCheckpoint {
    pub place: Place,
    pub record: u64,
    pub checkpoint: Checkpoint,
}

/// Blocks with disclosures that one key countersigned, with no other such block between them.
pub struct CoreRun {
    pub key: PublicKey,
    pub first_block: u64,
    pub last_block: u64,
    /// Its key had an earlier run. A core follows its own chain, so the blocks between are of another history.
    pub is_return: bool,
}

/// Each list is in the log's order.
pub struct Summary {
    pub claim: LogClaim,
    pub signer: SignerKind,
    pub records: u64,
    pub withheld: Vec<u64>,
    pub gaps: Vec<DeclaredGap>,
    /// The blocks with disclosures, as yet without their bounds.
    pub blocks: Vec<(Place, BlockTimes)>,
    /// The items that a `log.head` entry names.
    pub(super) heads: Vec<(Place, BlockId)>,
    /// The shown checkpoints that the exhibit's server signed.
    pub checkpoints: Vec<SealedCheckpoint>,
    pub cores: Vec<CoreRun>,
    run_keys: HashSet<PublicKey>,
    /// That of the last block with disclosures.
    last_run_key: Option<PublicKey>,
    /// Whether a block with disclosures has no countersignature.
    pub shows_coreless: bool,
    /// The first that a shown record names; `changes_only` if any says so.
    observer: Option<Observer>,
    unexpanded: Tally,
    undecoded: Tally,
}

#[derive(Default)]
struct Tally {
    count: u64,
    first: Option<u64>,
}

impl Summary {
    pub fn new(claim: &LogClaim) -> Self {
        Self {
            claim: claim.clone(),
            signer: SignerKind::Server,
            records: 0,
            withheld: Vec::new(),
            gaps: Vec::new(),
            blocks: Vec::new(),
            heads: Vec::new(),
            checkpoints: Vec::new(),
            cores: Vec::new(),
            run_keys: HashSet::new(),
            last_run_key: None,
            shows_coreless: false,
            observer: None,
            unexpanded: Tally::default(),
            undecoded: Tally::default(),
        }
    }

    pub fn add(&mut self, place: Place, block: &DisclosedBlock<'_>, server_key: &ServerKey) {
        let (Some(first), Some(last)) = (block.disclosures.first(), block.disclosures.last()) else { return };
        let (first, last, host_clock) =
            (first.index, last.index, Time::at_or_before(block.header.time_micros));
        let times = BlockTimes { block: place.block, first, last, host_clock, earliest: None, latest: None };
        self.blocks.push((place, times));
        for disclosure in block.disclosures {
            let record = disclosure.index;
            let Some(shown) = &disclosure.shown else {
                self.withheld.push(record);
                continue;
            };
            self.records += 1;
            self.gaps.extend(declared_gap(record, shown));
            if shown.kind == Kind::LIFECYCLE
                && let Ok((Lifecycle::CHECKPOINT, note)) = Lifecycle::decode(&shown.bytes)
                && let Ok(checkpoint) = open_checkpoint(note, server_key)
            {
                self.checkpoints.push(SealedCheckpoint { place, record, checkpoint });
            }
            if let Some(observer) = block.observer(shown) {
                let changes_only = observer.changes_only;
                self.observer.get_or_insert(observer).changes_only |= changes_only;
            }
            let tally = match block.shortfall(shown) {
                Some(Shortfall::Template) => &mut self.unexpanded,
                Some(Shortfall::Referent) => &mut self.undecoded,
                None => continue,
            };
            tally.count += 1;
            tally.first.get_or_insert(record);
        }
    }

    pub fn add_signers(&mut self, seal: &Seal) {
        let run_key = seal.countersignature.map(|core| core.run_key);
        let goes_on = std::mem::replace(&mut self.last_run_key, run_key) == run_key;
        let Some(key) = run_key else {
            self.shows_coreless = true;
            return;
        };
        let number = seal.header.number;
        match self.cores.last_mut().filter(|_| goes_on) {
            Some(run) => run.last_block = number,
            None => {
                let is_return = !self.run_keys.insert(key);
                self.cores.push(CoreRun { key, first_block: number, last_block: number, is_return });
            }
        }
    }

    /// The item that ends a log of so many blocks, if a `log.head` entry names it.
    pub fn head(&self, blocks: u64) -> Option<(Place, BlockId)> {
        self.heads.binary_search_by_key(&blocks, |(place, _)| place.block + 1).ok().map(|at| self.heads[at])
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let reasons = [
            (&self.unexpanded, "expanded, as no true definition of the template is shown"),
            (&self.undecoded, "decoded, as it is malformed or what it refers to is not shown"),
        ];
        self.observer_note().into_iter().chain(reasons.into_iter().filter_map(|(tally, reason)| {
            let (first, entry) = (tally.first?, &self.claim.entry);
            let others = match tally.count - 1 {
                0 => String::new(),
                more => format!(" The same holds for {more} more."),
            };
            Some(format!("Record {first} of {entry} is as it was sealed, but cannot be {reason}.{others}"))
        }))
    }

    fn observer_note(&self) -> Option<String> {
        let Observer { hypervisor, changes_only } = self.observer.as_ref()?;
        let extent = if *changes_only {
            " Only the calls that changed what holds classified data were logged."
        } else {
            ""
        };
        let (entry, name) = (&self.claim.entry, excerpt(hypervisor));
        Some(format!(
            "The records of {entry} say that they are of a guest, observed from outside by the hypervisor {name:?}.{extent}"
        ))
    }
}

fn declared_gap(record: u64, shown: &Shown) -> Option<DeclaredGap> {
    let (cause, lost, detail) = match (shown.kind, Lifecycle::decode(&shown.bytes)) {
        (Kind::GAP, _) => match Gap::decode(&shown.bytes) {
            Ok(gap) => (gap.cause.describe(), gap.lost, gap.detail),
            Err(_) => ("the cause cannot be read", None, String::new()),
        },
        (Kind::LIFECYCLE, Ok((Lifecycle::RECOVERY, detail))) => {
            ("the agent started again after an unclean stop", None, String::from_utf8_lossy(detail).into())
        }
        _ => return None,
    };
    Some(DeclaredGap { record, cause, lost, detail: excerpt(&detail) })
}
