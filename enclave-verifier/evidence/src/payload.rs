//! The bytes of the records that bear on a verdict.

use alloc::string::String;
use alloc::vec::Vec;

use crate::Fault;
use crate::wire::Fields;

/// What dropped events. A cause that a reader does not know is still a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GapCause(pub u16);

impl GapCause {
    pub const SPOOL_FULL: Self = Self(1);
    pub const AUDIT_BACKLOG: Self = Self(2);
    pub const RING_BUFFER: Self = Self(3);
    /// A followed file was cut, replaced or rotated away before all of it was read.
    pub const SOURCE_LOST: Self = Self(4);
    pub const STATE_ALTERED: Self = Self(5);
    pub const STREAM_MISSED: Self = Self(6);
    /// As `SPOOL_FULL`, but of the probe, where one record can stand for many events.
    pub const PROBE_SPOOL_FULL: Self = Self(7);
    /// Events of one of root's sealed monitors. Another user's losses are only counted, in its reports.
    pub const MONITOR: Self = Self(8);
    pub const GUEST_UNWATCHED: Self = Self(9);
    pub const GUEST_UNREAD: Self = Self(10);

    pub fn describe(self) -> &'static str {
        match self {
            Self::SPOOL_FULL | Self::PROBE_SPOOL_FULL => "the agent's spool was full",
            Self::AUDIT_BACKLOG => "the kernel's audit backlog overflowed",
            Self::RING_BUFFER => "the probe's ring buffer overflowed",
            Self::SOURCE_LOST => "the source was cut or replaced before all of it was read",
            Self::STATE_ALTERED => "the agent's spool or key file was deleted or replaced while it ran",
            Self::STREAM_MISSED => "the agent missed part of the audit stream",
            Self::MONITOR => "events of one of root's monitors were not sealed",
            Self::GUEST_UNWATCHED => "no tracer was watching the guest",
            Self::GUEST_UNREAD => "the tracer could not read all of the guest",
            _ => "the cause is not one that this version knows",
        }
    }
}

/// The signer's own statement that events were lost just before this record.
///
/// ```text
/// cause (2) | lost (8; all ones if unknown) | detail (UTF-8, the rest)
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub cause: GapCause,
    /// How many records were lost, where that is known.
    pub lost: Option<u64>,
    pub detail: String,
}

impl Gap {
    pub fn encode(&self) -> Vec<u8> {
        let lost = self.lost.unwrap_or(u64::MAX).to_be_bytes();
        [&self.cause.0.to_be_bytes()[..], &lost, self.detail.as_bytes()].concat()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Fault> {
        let mut fields = Fields(bytes);
        Ok(Self {
            cause: GapCause(fields.u16()?),
            lost: Some(fields.u64()?).filter(|&lost| lost != u64::MAX),
            detail: String::from_utf8_lossy(fields.0).into_owned(),
        })
    }
}

/// Something that happened to the sealing process.
///
/// ```text
/// event (2) | detail (the rest; UTF-8 for all but a challenge)
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lifecycle(pub u16);

impl Lifecycle {
    pub const START: Self = Self(1);
    pub const CLEAN_STOP: Self = Self(2);
    /// A start after a run that did not stop cleanly. What that run had not yet sealed may be lost.
    pub const RECOVERY: Self = Self(3);
    /// The response to a challenge. The detail is the whole signed [`crate::Message`].
    pub const CHALLENGE: Self = Self(4);
    /// The server showed this [`crate::Checkpoint`]. The detail is its signed note.
    pub const CHECKPOINT: Self = Self(5);
    /// This run takes part in audits between hosts. The detail is JSON: its peer key and its address.
    pub const PEER: Self = Self(6);

    pub fn encode(self, detail: &[u8]) -> Vec<u8> {
        [&self.0.to_be_bytes(), detail].concat()
    }

    /// The event and its detail.
    pub fn decode(bytes: &[u8]) -> Result<(Self, &[u8]), Fault> {
        let mut fields = Fields(bytes);
        Ok((Self(fields.u16()?), fields.0))
    }
}
