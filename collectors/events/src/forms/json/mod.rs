//! Other tools' JSON. The original lines are used where a document has them; otherwise they are rebuilt.

mod beats;
mod beats_fields;
mod laurel;
mod value;

use self::value::Json;
use super::Unwrapped;
use super::bytes::word;
use super::damage::Ending;
use super::doubts::Doubt;
use super::header::{type_name, type_number};
use super::reading::{Reading, name_host};
use crate::line::{Line, OwnedLine, Record, Stamp};
use crate::text::unsigned;

/// Laurel's JSON may be the message of a journal entry that Filebeat shipped.
const MOST_ENCLOSING_DOCUMENTS: u8 = 3;

/// Where Beats, Logstash, the journal, Splunk and Fluent Bit keep the line that they read.
const ORIGINALS: [&str; 7] =
    ["event.original", "auditd.messages", "log.original", "message", "MESSAGE", "_raw", "log"];

const HOSTS: &str =
    "auditd.log.node host.name host.hostname _HOSTNAME agent.hostname beat.hostname agent.name host";

pub fn read(reading: &mut Reading<'_>, text: &[u8]) -> Vec<OwnedLine> {
    let text = text.trim_ascii_end();
    let parsed = Json::parse(text.strip_suffix(b",").unwrap_or(text));
    let Some(json) = parsed.filter(|_| reading.documents < MOST_ENCLOSING_DOCUMENTS) else {
        return Vec::new();
    };
    reading.documents += 1;
    let documents = json.get("hits.hits").unwrap_or(&json).items();
    let each: Vec<_> = documents.iter().map(|json| document(reading, json)).collect();
    reading.documents -= 1;
    if each.iter().any(Vec::is_empty) && !each.iter().all(Vec::is_empty) {
        reading.doubts.raise(Doubt::UnreadPart);
    }
    each.into_iter().flatten().collect()
}

fn document(reading: &mut Reading<'_>, json: &Json<'_>) -> Vec<OwnedLine> {
    let hit_fields = || json.get("_index").and(json.get("fields"));
    let search_result = || json.get("result").filter(|result| result.get("_raw").is_some());
    let json = json.get("_source").or_else(hit_fields).or_else(search_result).unwrap_or(json);
    let mut lines = laurel::read(json)
        .or_else(|| journal_entry(reading, json))
        .or_else(|| libaudit_record(reading, json))
        .or_else(|| ORIGINALS.iter().find_map(|path| originals(reading, json.get(path)?)))
        .or_else(|| beats::read(reading, json))
        .unwrap_or_default();
    name_host(&mut lines, json.text(HOSTS));
    lines
}

fn originals(reading: &mut Reading<'_>, value: &Json<'_>) -> Option<Vec<OwnedLine>> {
    let bytes = byte_list(value);
    let texts = match &bytes {
        Some(bytes) => vec![&bytes[..]],
        None => value.items().iter().filter_map(Json::as_bytes).collect(),
    };
    let (mut lines, mut unread) = (Vec::new(), false);
    for text in texts.into_iter().flat_map(|text| text.split(|&byte| byte == b'\n')) {
        let unwrapped = reading.text(text.strip_suffix(b"\r").unwrap_or(text), Ending::Whole);
        unread |= unwrapped == Unwrapped::Unparsed;
        lines.extend(unwrapped.into_lines());
    }
    if unread && !lines.is_empty() {
        reading.doubts.raise(Doubt::UnreadPart);
    }
    Some(lines).filter(|lines| !lines.is_empty())
}

/// `journalctl` gives text with control characters as a list of numbers.
fn byte_list(value: &Json<'_>) -> Option<Vec<u8>> {
    let Json::List(items) = value else { return None };
    items.iter().map(|item| unsigned(item.as_bytes()?, 10)?.try_into().ok()).collect()
}

/// journald moves the stamp and the type into fields, which senders cannot set.
fn journal_entry(reading: &mut Reading<'_>, json: &Json<'_>) -> Option<Vec<OwnedLine>> {
    let number = |paths| unsigned(json.text(paths)?, 10);
    let serial = number("_AUDIT_ID")?.try_into().ok()?;
    let micros = number("_SOURCE_REALTIME_TIMESTAMP __REALTIME_TIMESTAMP")?;
    let stamp = Stamp::new((micros / 1000).try_into().ok()?, serial)?;
    let message = json.get("MESSAGE")?;
    let message = byte_list(message).or_else(|| message.as_bytes().map(Vec::from))?;
    let (named, body) = word(&message);
    let kind = json.text("_AUDIT_TYPE").and_then(type_number).map_or_else(|| named.into(), type_name);
    let line = Line { node: None, stamp, record: Record::new(&kind, body) };
    (!kind.is_empty()).then(|| reading.line(line, Ending::Whole).into_lines())
}

/// go-libaudit's single records keep all of the line but its type.
fn libaudit_record(reading: &mut Reading<'_>, json: &Json<'_>) -> Option<Vec<OwnedLine>> {
    let (raw, kind) = (json.text("raw_msg")?, json.text("record_type")?.to_ascii_uppercase());
    let line = [b"type=", &kind[..], b" msg=", raw].concat();
    Some(reading.text(&line, Ending::Whole).into_lines())
}

/// Whether a document's key can be written as a field's without being read as anything else.
fn is_field_key(key: &str) -> bool {
    !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-[]".contains(&byte))
}

/// How SELinux opens a decision.
fn decision(result: &[u8], permissions: &[&[u8]]) -> Vec<u8> {
    let mut text = [b"avc:  ", result, b"  { ", &permissions.join(&b' '), b" } for "].concat();
    text.retain(|byte| !b"=\"'".contains(byte) && !byte.is_ascii_control());
    text
}
