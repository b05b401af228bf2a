//! Records as text, for whoever decides what to withhold.

use sealtrace_events::monitor::{self, Sealed};
use sealtrace_events::probe::{self, Decoder};
use sealtrace_evidence::{Block, Gap, Kind, Lifecycle};

/// A `REFERENT` that describes a thread begins with one of these.
const TASK: u8 = 1;
const GUEST_TASK: u8 = 3;

/// The probe's entries and monitors' records are audit lines. Of other binary records, only the words in them can be read.
pub fn readable(index: u64, kind: Kind, bytes: &[u8], decoder: &Decoder) -> Vec<u8> {
    match kind {
        Kind::LINE | Kind::LINE_PART | Kind::DOCUMENT | Kind::MANIFEST | Kind::RULES | Kind::REDUCTION => {
            let line = bytes.strip_suffix(b"\n").unwrap_or(bytes);
            line.strip_suffix(b"\r").unwrap_or(line).to_vec()
        }
        Kind::CHUNK => Vec::new(),
        Kind::KEY => b"the statement with which a trusted core began".into(),
        Kind::QUOTE => b"an SGX quote, with the certificate of its platform".into(),
        Kind::GAP => Gap::decode(bytes).map_or_else(|_| words(bytes), |gap| gap_text(&gap).into_bytes()),
        Kind::LIFECYCLE => lifecycle_text(bytes).unwrap_or_else(|| words(bytes)),
        _ => entry_text(index, kind, bytes, decoder).unwrap_or_else(|| words(bytes)),
    }
}

/// The record with the command line of an entry's thread.
pub fn task_of(block: &Block, kind: Kind, bytes: &[u8], decoder: &Decoder) -> Option<u64> {
    let is_task =
        |&index: &u64| matches!(block.record(index), Some((Kind::REFERENT, [TASK | GUEST_TASK, ..])));
    probe::is_entry(kind.0).then(|| decoder.referents(kind.0, bytes))?.into_iter().find(is_task)
}

fn entry_text(index: u64, kind: Kind, bytes: &[u8], decoder: &Decoder) -> Option<Vec<u8>> {
    let lines = match Sealed::decode(kind.0, bytes) {
        Some(sealed) => monitor::lines(&sealed, index),
        None => decoder.entry(kind.0, bytes).map(|(entry, serial)| probe::lines(&entry, serial))?,
    };
    let mut text = Vec::new();
    lines.iter().for_each(|line| line.as_line().write(&mut text));
    text.pop();
    Some(text)
}

fn gap_text(gap: &Gap) -> String {
    let lost = gap.lost.map_or_else(|| "an unknown number".to_owned(), |lost| lost.to_string());
    format!("{lost} lost, as {}. {}", gap.cause.describe(), gap.detail).trim_end().to_owned()
}

fn lifecycle_text(bytes: &[u8]) -> Option<Vec<u8>> {
    let (event, detail) = Lifecycle::decode(bytes).ok()?;
    let name = match event {
        Lifecycle::START => "start",
        Lifecycle::CLEAN_STOP => "clean stop",
        Lifecycle::RECOVERY => "start after an unclean stop",
        Lifecycle::CHALLENGE => "challenge",
        Lifecycle::CHECKPOINT => "checkpoint",
        _ => return None,
    };
    Some([name.as_bytes(), b" ", &words(detail)].concat().trim_ascii_end().to_vec())
}

fn words(bytes: &[u8]) -> Vec<u8> {
    let words: Vec<_> = bytes.split(|&byte| byte <= b' ').filter(|word| !word.is_empty()).collect();
    words.join(&b' ')
}
