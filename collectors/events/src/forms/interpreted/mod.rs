//! Reverses `ausearch -i`, which prints names for numbers and drops the quotes around hostile text.

mod arguments;
mod borders;
mod keystrokes;
mod symbols;
mod values;

use super::body::{Body, id_of_name};
use super::doubts::Doubts;
use crate::line::OwnedRecord;

/// No record but EXECVE comes near this. It bounds the searching that a forged line can cause.
const MOST_FIELDS: usize = 256;

pub fn reverse(kind: Vec<u8>, text: &[u8], doubts: &mut Doubts) -> Option<OwnedRecord> {
    // ausearch ends each value with a space; any further ones belong to the value.
    let text = text.strip_suffix(b" ").unwrap_or(text);
    let body = if kind == b"EXECVE" { arguments::reverse(text, doubts)? } else { fields(&kind, text, true)? };
    Some(body.finish(kind))
}

fn fields(kind: &[u8], mut rest: &[u8], is_outermost: bool) -> Option<Body> {
    let mut body = Body::default();
    let mut call: &[u8] = &[];
    for count in 0..MOST_FIELDS {
        let Some((start, equals)) = borders::next_key(rest) else {
            body.prose(rest.trim_ascii_end());
            return Some(body);
        };
        let (prose, key, after) = (&rest[..start], &rest[start..equals], &rest[equals + 1..]);
        let prose = prose.strip_suffix(b" ").unwrap_or(prose);
        body.prose(if count == 0 { prose.trim_ascii_start() } else { prose });
        if let (b"msg", [b'\'', message @ ..], true) = (key, after, is_outermost) {
            let message = message.strip_suffix(b"'").unwrap_or(message);
            let indent = &message[..message.len() - message.trim_ascii_start().len()];
            body.message(indent, fields(kind, message, false)?);
            return Some(body);
        }
        let value;
        (value, rest) = after.split_at(borders::value_length(kind, key, after));
        if key == b"syscall" {
            call = value;
        }
        if is_outermost || !matches!(key, b"uid" | b"auid") {
            values::reverse(&mut body, kind, call, key, value);
        } else {
            // What a message claims must not become the name of its sender.
            body.raw(key, id_of_name(value).map_or_else(|| value.to_vec(), |id| id.to_string().into()));
        }
    }
    None
}

/// ausearch prints a control character as `\` and three octal digits, and a backslash as it is.
fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let byte;
        (byte, text) = match text {
            [b'\\', b'0', high @ b'0'..=b'3', low @ b'0'..=b'7', rest @ ..]
                if (*high, *low) != (b'0', b'0') =>
            {
                ((high - b'0') * 8 + (low - b'0'), rest)
            }
            [byte, rest @ ..] => (*byte, rest),
            [] => return bytes,
        };
        bytes.push(byte);
    }
}
