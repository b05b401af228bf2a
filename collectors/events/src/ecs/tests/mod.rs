mod faults;
mod fixtures;
mod properties;
mod tables;

use serde_json::{Map, Value as Json};

use super::{Derived, document};
use crate::{Event, Line, Record, Stamp};

/// The events of a log, in which each one's records are together.
fn events(log: &[u8]) -> Vec<(Stamp, Vec<Record<'_>>)> {
    let lines: Vec<_> = log.split(|&byte| byte == b'\n').filter_map(Line::parse).collect();
    let events = lines.chunk_by(|one, other| one.stamp == other.stamp);
    events.map(|lines| (lines[0].stamp, lines.iter().map(|line| line.record).collect())).collect()
}

/// The document of one event, whose records are given as `TYPE BODY`.
fn read(lines: &[&str]) -> Json {
    read_with(lines, Derived::default())
}

fn read_with(lines: &[&str], derived: Derived<'_>) -> Json {
    let parts = lines.iter().map(|line| line.split_once(' ').unwrap());
    let records: Vec<_> = parts.map(|(kind, body)| Record::new(kind.as_bytes(), body.as_bytes())).collect();
    document(&Event::new(Stamp { millis: 0, serial: 1 }, &records), derived).into()
}

/// Each value that is not an object, under its dotted name. Arrays of objects are entered.
fn leaves(object: &Map<String, Json>) -> Vec<(String, &Json)> {
    let mut found = Vec::new();
    for (key, value) in object {
        let inner: Vec<_> = match value {
            Json::Array(items) => items.iter().filter_map(Json::as_object).collect(),
            value => value.as_object().into_iter().collect(),
        };
        if inner.is_empty() {
            found.push((key.clone(), value));
        }
        found
            .extend(inner.into_iter().flat_map(leaves).map(|(name, value)| (format!("{key}.{name}"), value)));
    }
    found
}
