//! Each form against the lines that the kernel logged.

mod damage;
mod documents;
mod interpreted;
mod properties;
mod times;
mod wrappings;

use super::sequence::INEXACT;
use super::{Clock, Findings, Survey, Unwrapped, unwrap};
use crate::line::OwnedLine;
use crate::text::lossless;

const STAMP: &str = "audit(1740000311.250:311)";

/// The record's lines as `[HOST: ]TYPE body[ | additions]`.
fn shown(record: impl AsRef<[u8]>) -> Vec<String> {
    let show = |line: OwnedLine| {
        let node = line.node.map(|node| [&node[..], b": "].concat()).unwrap_or_default();
        let additions = &line.record.enriched[..];
        let additions = additions.strip_prefix(INEXACT).unwrap_or(additions).trim_ascii_start();
        let bar: &[u8] = if additions.is_empty() { b"" } else { b" | " };
        let parts = [&node, &line.record.kind, &b" "[..], &line.record.body, bar, additions];
        lossless(&parts.concat()).into_owned()
    };
    unwrap(record.as_ref(), &Clock::default()).into_lines().into_iter().map(show).collect()
}

fn is_unparsed(record: impl AsRef<[u8]>) -> bool {
    unwrap(record.as_ref(), &Clock::default()) == Unwrapped::Unparsed
}

fn survey(mut survey: Survey, records: &[impl AsRef<[u8]>]) -> Findings {
    records.iter().for_each(|record| drop(survey.observe(record.as_ref())));
    survey.finish()
}

/// What a survey without options says of `records`, as one text.
fn assumptions(records: &[impl AsRef<[u8]>]) -> String {
    survey(Survey::new(None, None).unwrap(), records).assumptions.join("\n")
}
