//! What syslog, the journal, `dmesg` and `grep` put before a message.
//!
//! Prefixes are matched by their structure. Searching a line for an audit record instead would let anyone
//! who can get text into another program's message, say as a user name, forge one.

use super::bytes::{between, is_number, split_once, word};
use super::dates::time_of_day;
use super::header::Header;
use super::reading::BYTE_ORDER_MARK;

#[derive(Default)]
pub struct Envelope<'a> {
    /// The words before the host; empty if there are none.
    pub time: &'a [u8],
    pub host: Option<&'a [u8]>,
    /// The program's name, without its pid.
    pub tag: &'a [u8],
    pub message: &'a [u8],
}

pub fn open(text: &[u8]) -> Option<Envelope<'_>> {
    listing(text).or_else(|| logged(text)).or_else(|| logged(after_file_name(text)?))
}

/// A record after the file name or line number of `grep` or `cat -n`, or the header of `/dev/kmsg`.
fn listing(text: &[u8]) -> Option<Envelope<'_>> {
    let first = word(text).0;
    let end = first.iter().take_while(|&&byte| byte != b'=').enumerate().filter_map(|(at, byte)| {
        (matches!(byte, b':' | b';' | b'\t') && at + 1 < first.len()).then_some(at + 1)
    });
    let message = &text[end.last()?..];
    Header::parse(message).map(|_| Envelope { message, ..Envelope::default() })
}

fn after_file_name(text: &[u8]) -> Option<&[u8]> {
    let (name, rest) = split_once(text, ":").filter(|(name, _)| !name.contains(&b' ') && !name.is_empty())?;
    let numbered = split_once(rest, ":").filter(|(number, _)| is_number(number) && !is_number(name));
    Some(numbered.map_or(rest, |(_, rest)| rest))
}

fn logged(text: &[u8]) -> Option<Envelope<'_>> {
    let priority = split_once(text, ">").filter(|(open, _)| open.strip_prefix(b"<").is_some_and(is_number));
    let text = match priority {
        Some((_, [b'1', b' ', rest @ ..])) => return rfc_5424(rest),
        Some((_, rest)) => rest,
        None => after_facility(text).unwrap_or(text),
    };
    let rest = after_time(text).or(priority.map(|_| text))?;
    let mut envelope =
        Envelope { time: text[..text.len() - rest.len()].trim_ascii_end(), ..Envelope::default() };
    let is_message = |text: &[u8]| text.starts_with(b"{") || Header::parse(text).is_some();
    let mut rest = rest;
    if !is_message(rest) && !word(rest).0.ends_with(b":") {
        let host;
        (host, rest) = word(rest);
        envelope.host = Some(host);
    }
    // BusyBox and OpenWrt print `facility.level` after the host.
    if word(rest).0.contains(&b'.') && word(word(rest).1).0.ends_with(b":") && !word(rest).0.ends_with(b":") {
        rest = word(rest).1;
    }
    if !is_message(rest) {
        let tag;
        (tag, rest) = word(rest);
        envelope.tag = tag.split(|byte| matches!(byte, b'[' | b':')).next()?;
    }
    envelope.message = after_kernel_time(rest);
    Some(envelope)
}

/// `TIME HOST PROGRAM PID MESSAGE-ID DATA MESSAGE`, where a dash stands for nothing.
fn rfc_5424(text: &[u8]) -> Option<Envelope<'_>> {
    let (time, rest) = word(text);
    let (host, rest) = word(rest);
    let (tag, rest) = word(rest);
    let rest = after_structured_data(word(word(rest).1).1)?.trim_ascii_start();
    let message = after_kernel_time(rest.strip_prefix(BYTE_ORDER_MARK).unwrap_or(rest));
    Some(Envelope { time, host: Some(host).filter(|host| *host != b"-"), tag, message })
}

fn after_structured_data(text: &[u8]) -> Option<&[u8]> {
    if let Some(rest) = text.strip_prefix(b"-") {
        return Some(rest);
    }
    let (mut at, mut quoted) = (0, false);
    loop {
        match text.get(at)? {
            b'\\' => at += 1,
            b'"' => quoted = !quoted,
            b']' if !quoted && text.get(at + 1) != Some(&b'[') => return Some(&text[at + 1..]),
            _ => {}
        }
        at += 1;
    }
}

/// `dmesg -x` starts its lines with `kern  :notice: `.
fn after_facility(text: &[u8]) -> Option<&[u8]> {
    Some(split_once(text.strip_prefix(b"kern  :")?, ":")?.1.trim_ascii_start())
}

/// Skips `[  12.345678]`, `[Fri Feb 21 10:00:00 2025]` and the caller's id, `[  T123]`.
fn after_kernel_time(mut text: &[u8]) -> &[u8] {
    while let Some((inside, rest)) = text.strip_prefix(b"[").and_then(|open| split_once(open, "]"))
        && inside.last().is_some_and(|last| last.is_ascii_digit() || *last == b'>')
        && !inside.contains(&b'=')
    {
        text = rest.trim_ascii_start();
    }
    text
}

fn after_time(text: &[u8]) -> Option<&[u8]> {
    let after_brackets = after_kernel_time(text);
    if after_brackets.len() < text.len() {
        return Some(after_brackets);
    }
    let (first, after_first) = word(text);
    let (second, after_second) = word(after_first);
    let (third, after_third) = word(after_second);
    let (fourth, after_fourth) = word(after_third);
    let is_time = |text| time_of_day(text).is_some();
    let is_date = |text: &[u8]| matches!(text, [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, ..]);
    let is_epoch =
        split_once(first, ".").is_some_and(|(whole, fraction)| is_number(whole) && is_number(fraction));
    if is_epoch || (is_date(first) && between(&first[10..], "T", "").is_some()) {
        Some(after_first)
    } else if is_date(first) && is_time(second) {
        Some(after_second)
    } else if is_number(second) && is_time(third) {
        Some(after_third)
    } else if is_time(third) && is_date(second) || is_time(fourth) && is_number(second) && is_number(third) {
        // `Wed 2025-02-19 21:25:11 UTC` and `Feb 19 2025 21:25:11`
        Some(after_fourth)
    } else {
        None
    }
}
