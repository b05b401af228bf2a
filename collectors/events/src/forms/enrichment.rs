//! Finds auditd's additions in an ENRICHED line whose separator was escaped, replaced or dropped.

use memchr::memrchr;

use super::bytes::find;
use crate::line::Record;

/// The keys that can open the additions. A key comes before those that it ends with.
const FIRST_KEYS: [&str; 10] =
    ["OLD-AUID", "SAUID", "OAUID", "FSUID", "AUID", "OUID", "UID", "ARCH", "SADDR", "URING_OP"];

/// What rsyslog, `ausearch`, pagers, editors and audisp-syslog put in the separator's place. Terminals put nothing.
const STAND_INS: [&str; 7] = ["#035", "\\035", "\\x1d", "^]", "\u{241d}", "\u{fffd}", " "];

#[inline]
pub fn split_off(record: &mut Record<'_>) {
    let body = record.body;
    let last_key_is_upper_case =
        || matches!(memrchr(b'=', body), Some(at @ 1..) if body[at - 1].is_ascii_uppercase());
    if (last_key_is_upper_case() || record.is("SOCKADDR"))
        && let Some(start) = start_of_additions(body)
    {
        let before = &body[..start];
        record.body =
            STAND_INS.iter().find_map(|mark| before.strip_suffix(mark.as_bytes())).unwrap_or(before);
        record.enriched = &body[start..];
    }
}

/// Quoted values and a program's message are hostile text, so nothing in them counts.
fn start_of_additions(body: &[u8]) -> Option<usize> {
    let from = match find(body, "msg='") {
        Some(open) => memrchr(b'\'', body).filter(|&close| close > open + 4)?,
        None => 0,
    };
    let mut quoted = false;
    (from..body.len()).find_map(|at| {
        quoted ^= body[at] == b'"';
        let keys = if body[at] == b'=' && !quoted { &FIRST_KEYS[..] } else { &[] };
        keys.iter().find(|key| body[..at].ends_with(key.as_bytes())).map(|key| at - key.len())
    })
}
