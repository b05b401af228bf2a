//! Losses that a signer declared itself.

use std::collections::VecDeque;

use sealtrace_evidence::{Block, Gap, GapCause, Kind, Lifecycle};
use serde::Serialize;

use crate::Place;

const MAX_LISTED: usize = 100;
const MAX_DETAIL_CHARS: usize = 500;

/// The newest are listed, so that a host with a long history of gaps still shows its next one.
#[derive(Debug, Default, Serialize)]
pub struct Gaps {
    pub listed: VecDeque<SealedGap>,
    pub earlier: u64,
}

#[derive(Debug, Serialize)]
pub struct SealedGap {
    /// Whether this is a restart after an unclean stop, as opposed to a gap record.
    pub recovery: bool,
    pub description: &'static str,
    pub detail: String,
    pub lost: Option<u64>,
    /// What `lost` counts.
    pub unit: &'static str,
    pub block: u64,
    pub place: Place,
    pub after: Option<i64>,
    pub before: i64,
}

impl Gaps {
    /// Adds those of a block that lies `at` a segment and offset, and follows one that was sealed at `after`.
    pub(crate) fn note(&mut self, block: &Block, at: (u64, u64), after: Option<i64>) {
        for (_, kind, bytes) in block.records() {
            let Some((description, Gap { cause, lost, detail })) = declared_loss(kind, bytes) else {
                continue;
            };
            if self.listed.len() == MAX_LISTED {
                self.listed.pop_front();
                self.earlier += 1;
            }
            self.listed.push_back(SealedGap {
                recovery: kind == Kind::LIFECYCLE,
                description,
                detail: detail.chars().take(MAX_DETAIL_CHARS).collect(),
                lost,
                unit: match cause {
                    GapCause::STREAM_MISSED
                    | GapCause::RING_BUFFER
                    | GapCause::PROBE_SPOOL_FULL
                    | GapCause::MONITOR
                    | GapCause::GUEST_UNWATCHED
                    | GapCause::GUEST_UNREAD => "event",
                    _ => "record",
                },
                block: block.header().number,
                place: Place::in_segment(at),
                after,
                before: block.header().time_micros,
            });
        }
    }
}

fn declared_loss(kind: Kind, bytes: &[u8]) -> Option<(&'static str, Gap)> {
    let unknown = |detail| Gap { cause: GapCause(0), lost: None, detail };
    match kind {
        Kind::GAP => {
            let gap = Gap::decode(bytes).unwrap_or(unknown(String::new()));
            Some((gap.cause.describe(), gap))
        }
        Kind::LIFECYCLE => {
            let Ok((Lifecycle::RECOVERY, detail)) = Lifecycle::decode(bytes) else { return None };
            let detail = String::from_utf8_lossy(detail).into_owned();
            Some(("the agent started again after an unclean stop", unknown(detail)))
        }
        _ => None,
    }
}
