//! Laurel's events: one key for each type of record, with the kernel's fields in their order.

use super::value::Json;
use super::{decision, is_field_key};
use crate::forms::body::{Body, hex, is_id_key, is_text_key};
use crate::forms::bytes::is_among;
use crate::forms::header::{type_name, type_number};
use crate::forms::reading::name_host;
use crate::forms::socket;
use crate::line::{OwnedLine, OwnedRecord, Stamp};
use crate::text::{unhex, unsigned};
use crate::vocabulary::record_type_number;

pub fn read(json: &Json<'_>) -> Option<Vec<OwnedLine>> {
    let stamp = Stamp::parse(json.text("ID")?)?;
    let mut lines = Vec::new();
    for (name, records) in json.entries() {
        let Some(number) = record_type_number(name).or_else(|| type_number(name.as_bytes())) else {
            continue;
        };
        for fields in records.items().iter().filter(|fields| matches!(fields, Json::Object(_))) {
            lines.push(OwnedLine { node: None, stamp, record: record(type_name(number), fields) });
        }
    }
    name_host(&mut lines, json.text("NODE").map(decoded).as_deref());
    Some(lines)
}

fn record(kind: Vec<u8>, fields: &Json<'_>) -> OwnedRecord {
    let mut body = Body::default();
    match &kind[..] {
        b"EXECVE" => arguments(&mut body, fields),
        b"PROCTITLE" if fields.get("ARGV").is_some() => {
            body.text(b"proctitle", &words(fields, "ARGV").join(&0))
        }
        b"SOCKADDR" => address(&mut body, fields),
        _ => write_fields(&mut body, fields),
    }
    body.finish(kind)
}

fn write_fields(body: &mut Body, fields: &Json<'_>) {
    if let Some(result) =
        ["denied", "granted"].into_iter().find(|key| matches!(fields.get(key), Some(Json::List(_))))
    {
        let permissions = words(fields, result);
        body.prose(&decision(result.as_bytes(), &permissions.iter().map(Vec::as_slice).collect::<Vec<_>>()));
    } else if fields.get("netlabel").is_some() {
        body.prose(b"netlabel:");
    }
    // Laurel can be told to drop the numbers that it translates.
    for (number, name) in [("arch", "ARCH"), ("syscall", "SYSCALL")] {
        if let (None, Some(name)) = (fields.get(number), fields.text(name)) {
            body.value(number.as_bytes(), name);
        }
    }
    let mut registers = words(fields, "ARGV");
    for (key, value) in fields.entries().iter().filter(|(key, _)| is_field_key(key)) {
        if key == "items" {
            for (index, register) in registers.drain(..).take(4).enumerate() {
                body.value(format!("a{index}").as_bytes(), register.strip_prefix(b"0x").unwrap_or(&register));
            }
        }
        write_field(body, key.as_bytes(), value);
    }
}

fn write_field(body: &mut Body, key: &[u8], value: &Json<'_>) {
    match (key, value) {
        (b"netlabel", _) => {}
        ([b'A'..=b'Z', ..], Json::Scalar(name)) if is_id_key(&key.to_ascii_lowercase()) => {
            body.name(key, &decoded(name.as_bytes()));
        }
        (b"ARCH" | b"SYSCALL", Json::Scalar(name)) if is_field_key(name) => {
            body.addition(key, name.as_bytes())
        }
        // The other keys in capitals are Laurel's own findings.
        ([b'A'..=b'Z', ..], _) | (_, Json::List(_)) => {}
        (b"msg", Json::Scalar(message)) => {
            body.raw(key, [b"'", &decoded(message.as_bytes())[..], b"'"].concat())
        }
        (b"msg", Json::Object(_)) => {
            let mut message = Body::default();
            write_fields(&mut message, value);
            body.message(b"", message);
        }
        (_, Json::Object(_)) => {}
        (b"hostname" | b"addr" | b"terminal" | b"grantors" | b"acct", Json::Null) => body.raw(key, "?"),
        (_, Json::Null) => body.raw(key, "(null)"),
        (_, Json::Scalar(text)) if is_text_key(key) => body.text(key, &decoded(text.as_bytes())),
        (_, Json::Scalar(text)) => {
            body.value(key, &number(key, text).unwrap_or_else(|| decoded(text.as_bytes())))
        }
    }
}

/// Laurel marks each number's base, which the kernel does for few fields.
fn number(key: &[u8], text: &str) -> Option<Vec<u8>> {
    const MARKED: &str = "flags ip code ioctlcmd resolve";
    const CAPABILITY_SETS: &str = "cap_fp cap_fi cap_pi cap_pe cap_pp cap_pa fp fi pp pi pe pa old_pp old_pi old_pe old_pa new_pp new_pi new_pe";
    if let Some(digits) = text.strip_prefix("0o") {
        return Some(if digits == "0" { digits.into() } else { format!("0{digits}").into() });
    }
    let digits = text.strip_prefix("0x").filter(|_| !is_among(MARKED, key))?;
    Some(if digits != "0" && is_among(CAPABILITY_SETS, key) {
        format!("{digits:0>16}").into()
    } else {
        digits.into()
    })
}

fn arguments(body: &mut Body, fields: &Json<'_>) {
    let count = fields.text("argc").and_then(|count| unsigned(count, 10));
    let Some(list) = fields.get("ARGV") else {
        // Joined by spaces, the arguments can be told apart only if none holds a space itself.
        let Some(joined) = fields.text("ARGV_STR").map(decoded) else { return };
        let split: Vec<_> = joined.split(|&byte| byte == b' ').collect();
        let arguments = if Some(split.len() as u64) == count { split } else { vec![&joined[..]] };
        return super::beats::write_arguments(body, &arguments);
    };
    if let Some(count) = count {
        body.raw(b"argc", count.to_string());
    }
    let mut index = 0u64;
    for item in list.items() {
        if let Some(argument) = item.as_bytes() {
            body.text(format!("a{index}").as_bytes(), &decoded(argument));
        }
        let skipped = item.text("skipped_args").and_then(|count| unsigned(count, 10));
        index = index.saturating_add(skipped.unwrap_or(1));
    }
}

fn address(body: &mut Body, fields: &Json<'_>) {
    let translated = || {
        let part = |path| fields.get("SADDR")?.text(path);
        let inet = || socket::inet(part("addr")?, part("port")?);
        let unix = || part("path").map(|path| socket::unix(&decoded(path)));
        inet().or_else(unix).or_else(|| socket::bare(part("saddr_fam")?))
    };
    if let Some(address) = fields.text("saddr").map(decoded).or_else(translated) {
        body.raw(b"saddr", hex(&address));
    }
}

fn words(fields: &Json<'_>, key: &str) -> Vec<Vec<u8>> {
    fields.get(key).into_iter().flat_map(Json::items).filter_map(Json::as_bytes).map(decoded).collect()
}

/// Laurel writes awkward bytes as `%` and two hex digits.
fn decoded(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    while let [first, rest @ ..] = text {
        let escaped = rest.get(..2).filter(|_| *first == b'%').and_then(unhex);
        text = &rest[if escaped.is_some() { 2 } else { 0 }..];
        bytes.push(escaped.map_or(*first, |byte| byte[0]));
    }
    bytes
}
