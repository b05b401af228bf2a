//! The records that reduction adds to a log: a template's definition, a match and a deviation.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::line::{OwnedRecord, Record};
use crate::text::unhex;

pub const TEMPLATE: &str = "SEALTRACE_TEMPLATE";
pub const MATCH: &str = "SEALTRACE_MATCH";
pub const DEVIATION: &str = "SEALTRACE_DEVIATION";

/// A match that claims more instances than this is not read as one.
pub const MOST_INSTANCES: u32 = 1 << 24;

/// The SHA-256 of a template's definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TemplateId(pub [u8; 32]);

impl TemplateId {
    pub fn parse(digits: &[u8]) -> Option<Self> {
        Some(Self(unhex(digits)?.try_into().ok()?))
    }
}

impl fmt::Display for TemplateId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(out, "{byte:02x}"))
    }
}

/// A template as it is sealed. Whoever interprets it checks the id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    pub id: TemplateId,
    /// One line of JSON.
    pub text: String,
}

impl Definition {
    pub fn record(&self) -> OwnedRecord {
        OwnedRecord::plain(TEMPLATE, format!("id={} definition={}", self.id, self.text))
    }

    /// The id and the text, which runs to the end of the record.
    pub fn parse<'a>(record: &Record<'a>) -> Option<(TemplateId, &'a str)> {
        let (id, rest) = record.body.strip_prefix(b"id=")?.split_at_checked(64)?;
        Some((TemplateId::parse(id)?, str::from_utf8(rest.strip_prefix(b" definition=")?).ok()?))
    }
}

/// Why an instance was logged in full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reason {
    /// No template allows the call at this step, with its object and its outcome.
    Call,
    /// The thread went to wait, or ended, before any template was complete.
    Unfinished,
    /// The instance took longer than its duration limit.
    Slow,
    /// The instance began later than its interval limit.
    Late,
    /// The descriptor stands for another kernel object than before, under the same name.
    Object,
}

impl Reason {
    pub const ALL: [Self; 5] = [Self::Call, Self::Unfinished, Self::Slow, Self::Late, Self::Object];

    pub fn name(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Unfinished => "unfinished",
            Self::Slow => "slow",
            Self::Late => "late",
            Self::Object => "object",
        }
    }
}

/// Joins the first event of an instance that left its templates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deviation {
    /// The nearest template, and the step of it that was expected, from 0.
    pub template: TemplateId,
    pub step: u32,
    pub reason: Reason,
}

impl Deviation {
    pub fn record(&self) -> OwnedRecord {
        let Self { template, step, reason } = self;
        OwnedRecord::plain(DEVIATION, format!("template={template} step={step} reason={}", reason.name()))
    }

    pub fn parse(record: &Record<'_>) -> Option<Self> {
        let reason = record.value("reason")?.bytes;
        Some(Self {
            template: TemplateId::parse(record.value("template")?.bytes)?,
            step: record.value("step")?.decimal()?,
            reason: Reason::ALL.into_iter().find(|known| known.name().as_bytes() == reason)?,
        })
    }
}

/// Stands where the first event of the matched instances stood, and has its stamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatchRecord<'a> {
    pub template: TemplateId,
    pub count: u32,
    /// The latest time of any of its events, in milliseconds since 1970.
    pub end: i64,
    pub replaced: Option<Replaced<'a>>,
    /// What a SYSCALL record of each event would share: `arch=… ppid=… pid=…` and the rest, without the key.
    pub caller: &'a [u8],
    pub enriched: &'a [u8],
}

/// What a match took the place of in a text, whose serials it hides. The kernel's matches replace none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replaced<'a> {
    pub last_serial: u32,
    pub bytes: u64,
    /// The steps' rule keys, in a form without spaces.
    pub keys: &'a [u8],
    /// Each instance's wait was an event too, as in auditd's text and not in the probe's.
    pub has_waits: bool,
    /// The value of each event's PROCTITLE record, without spaces. Empty if the match does not give it.
    pub title: &'a [u8],
}

impl<'a> MatchRecord<'a> {
    /// Whether it stands for the template's last step as well.
    pub fn has_waits(&self) -> bool {
        self.replaced.is_some_and(|replaced| replaced.has_waits)
    }

    pub fn record(&self) -> OwnedRecord {
        let Self { template, count, end, .. } = self;
        let mut body = format!("v=1 template={template} count={count} end={end} ").into_bytes();
        if let Some(Replaced { last_serial, bytes, keys, has_waits, title }) = self.replaced {
            body.extend(format!("last={last_serial} bytes={bytes} keys=").bytes());
            body.extend(keys.iter().chain(b" "));
            if !has_waits {
                body.extend(b"waits=no ");
            }
            if !title.is_empty() {
                body.extend([b"proctitle=", title, b" "].concat());
            }
        }
        body.extend(self.caller);
        OwnedRecord { kind: MATCH.into(), body, enriched: self.enriched.into() }
    }

    pub fn parse(record: &Record<'a>) -> Option<Self> {
        let mut rest = record.body.strip_prefix(b"v=1 ")?;
        let mut take = |key: &str| {
            let value = rest.strip_prefix(key.as_bytes())?;
            let space = memchr::memchr(b' ', value)?;
            rest = &value[space + 1..];
            Some(&value[..space])
        };
        let number = |digits| crate::text::unsigned(digits, 10);
        let template = TemplateId::parse(take("template=")?)?;
        let count = u32::try_from(number(take("count=")?)?).ok()?;
        let end = crate::Stamp::new(number(take("end=")?)?.try_into().ok()?, 0)?.millis;
        let replaced = match take("last=") {
            None => None,
            Some(last) => Some(Replaced {
                last_serial: number(last)?.try_into().ok()?,
                bytes: number(take("bytes=")?)?,
                keys: take("keys=")?,
                has_waits: take("waits=").map_or(Some(true), |word| (word == b"no").then_some(false))?,
                title: take("proctitle=").unwrap_or_default(),
            }),
        };
        (1..=MOST_INSTANCES).contains(&count).then_some(Self {
            template,
            count,
            end,
            replaced,
            caller: rest,
            enriched: record.enriched,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: TemplateId = TemplateId([0xab; 32]);

    #[test]
    fn each_record_reads_back() {
        let definition = Definition { id: ID, text: r#"{"program":"/a b=c"}"#.into() };
        assert_eq!(Definition::parse(&definition.record().as_record()), Some((ID, &*definition.text)));
        for reason in Reason::ALL {
            let deviation = Deviation { template: ID, step: 14, reason };
            assert_eq!(Deviation::parse(&deviation.record().as_record()), Some(deviation));
        }
        let audited = Replaced { last_serial: 9, bytes: 6000, keys: b"", has_waits: true, title: b"6162" };
        for replaced in [None, Some(audited), Some(Replaced { has_waits: false, title: b"", ..audited })] {
            let (caller, enriched) = (&b"arch=c000003e pid=7"[..], &b"UID=\"root\""[..]);
            let matched = MatchRecord { template: ID, count: 3, end: 17_025, replaced, caller, enriched };
            assert_eq!(MatchRecord::parse(&matched.record().as_record()), Some(matched));
        }
    }

    #[test]
    fn an_impossible_match_is_not_read() {
        let is_read = |version: u32, count: u64, end: u64| {
            let body = format!("v={version} template={ID} count={count} end={end} arch=c000003e");
            MatchRecord::parse(&Record::new(MATCH.as_bytes(), body.as_bytes())).is_some()
        };
        assert!(is_read(1, 1, 5));
        assert!(!is_read(2, 1, 5) && !is_read(1, 0, 5) && !is_read(1, 1 << 25, 5) && !is_read(1, 1, 1 << 60));
    }
}
