//! Turns each interpreted value back into what the kernel logged.

use super::{keystrokes, symbols, unescape};
use crate::fields::Fields;
use crate::forms::body::{Body, KEY_SEPARATOR, hex, id_of_name, is_id_key, is_text_key, needs_hex};
use crate::forms::bytes::{as_name, between, find, is_number, position_in, split_once, word};
use crate::forms::socket;
use crate::text::unsigned;

/// `call` is the value of the record's `syscall` field, if one came before.
pub fn reverse(body: &mut Body, kind: &[u8], call: &[u8], key: &[u8], value: &[u8]) {
    match (key, value) {
        (b"arch" | b"syscall" | b"exit", _) | (b"ses", b"unset") => body.value(key, value),
        (b"a0" | b"a1" | b"a2" | b"a3", _) => match argument(call, key[1] - b'0', value) {
            Some(number) => body.raw(key, format!("{number:x}")),
            None => body.name(key, value),
        },
        // The name of a personality leaves out most of its flags.
        (b"per", _) => body.name(key, value),
        (b"saddr", _) if kind == b"SOCKADDR" => {
            let shown = unescape(value);
            if let Some(address) = address(&shown) {
                body.raw(key, hex(&address));
            }
            body.addition(key, value);
        }
        (b"data", _) => match keystrokes::reverse(value) {
            Some(typed) => body.raw(key, hex(&typed)),
            None => body.raw(key, value),
        },
        // ausearch took auditd's additions for fields, since their separator was lost.
        ([b'A'..=b'Z', ..], _) if kind == b"SYSCALL" => body.addition(key, value),
        (_, b"(null)") | (b"acct" | b"exe", b"?") => body.raw(key, value),
        // It leaves the rest of a line alone once a field has confused it.
        (b"acct" | b"exe", _) if between(value, "\"", "\"").is_some_and(|text| !needs_hex(text)) => {
            body.raw(key, value)
        }
        (b"proctitle", _) => {
            let title: Vec<u8> =
                unescape(value).iter().map(|&byte| if byte == b' ' { 0 } else { byte }).collect();
            body.text(key, &title);
        }
        (b"key", _) => body.text(key, &rule_keys(value)),
        _ if is_text_key(key) => body.text(key, &unescape(value)),
        _ if is_id_key(key) => body.id(key, value),
        _ => match number(key, value) {
            Some(number) => body.raw(key, number),
            None => body.raw(key, value),
        },
    }
}

fn rule_keys(mut text: &[u8]) -> Vec<u8> {
    let mut keys = Vec::new();
    while let Some((key, rest)) = split_once(text, " key=") {
        keys.extend(unescape(key));
        keys.push(KEY_SEPARATOR);
        text = rest;
    }
    keys.extend(unescape(text));
    keys
}

/// `None` leaves the value as it is.
fn number(key: &[u8], value: &[u8]) -> Option<String> {
    let place = |names| position_in(names, value).map(|number| number.to_string());
    match key {
        b"mode" => mode(value).map(|mode| if mode == 0 { "0".into() } else { format!("0{mode:o}") }),
        b"res" | b"result" => place("no yes"),
        b"prom" | b"old_prom" => position_in("no yes", value).map(|on| (on * 256).to_string()),
        b"list" => place("user task entry watch exit exclude filesystem io_uring"),
        b"family" => place("unspecified inet ipv4 arp - netdev - bridge - - ipv6 - decnet"),
        b"capability" => place(symbols::CAPABILITIES),
        b"proto" => symbols::protocol(value).map(|number| number.to_string()),
        b"sig" | b"sigev_signo" => symbols::flags(value).map(|signal| signal.to_string()),
        b"flags" | b"resolve" | b"ioctlcmd" => symbols::flags(value).map(|flags| format!("0x{flags:x}")),
        b"oflag" => symbols::flags(value).map(|flags| format!("0{flags:o}")),
        b"code" => symbols::seccomp_action(value).map(|action| format!("0x{action:x}")),
        b"cap_fp" | b"cap_fi" | b"cap_pi" | b"cap_pe" | b"cap_pp" | b"cap_pa" | b"fp" | b"fi" | b"pp"
        | b"pi" | b"pe" | b"pa" | b"old_pp" | b"old_pi" | b"old_pe" | b"old_pa" | b"new_pp" | b"new_pi"
        | b"new_pe" => capabilities(value),
        _ => None,
    }
}

fn capabilities(names: &[u8]) -> Option<String> {
    if names == b"none" {
        return Some("0".into());
    }
    let mut bits = names.split(|&byte| byte == b',').map(|name| position_in(symbols::CAPABILITIES, name));
    bits.try_fold(0u64, |set, bit| Some(set | 1 << bit?)).map(|set| format!("{set:016x}"))
}

/// Reads `file,suid,755`, `000,644`, `sticky,0777` and `0644`.
fn mode(text: &[u8]) -> Option<u64> {
    const TYPES: &str = "- fifo character - dir - block - file - link - socket";
    let mut parts = text.rsplit(|&byte| byte == b',');
    let permissions = unsigned(parts.next()?, 8)?;
    parts.try_fold(permissions, |mode, part| {
        let special = position_in("sticky sgid suid", part).map(|bit| 0o1000 << bit);
        let file_type = || position_in(TYPES, part).map(|number| number as u64).or_else(|| unsigned(part, 8));
        Some(mode | special.or_else(|| file_type().map(|number| (number & 15) << 12))?)
    })
}

fn argument(call: &[u8], index: u8, value: &[u8]) -> Option<u64> {
    if let Some(digits) = value.strip_prefix(b"0x") {
        return unsigned(digits, 16);
    }
    if let Some((what, number)) = between(value, "unknown-", ")").and_then(|inner| split_once(inner, "(")) {
        let is_decimal = matches!(what, b"fcntl-command" | b"epoll_ctl-operation");
        return unsigned(number.strip_prefix(b"0x").unwrap_or(number), if is_decimal { 10 } else { 16 });
    }
    let takes_ids = find(call, "chown").is_some() || as_name(call).trim_end_matches("32").ends_with("id");
    match (call, index) {
        _ if takes_ids && value != b"AT_FDCWD" => id_of_name(value).map(u64::from),
        (b"fcntl" | b"fcntl64", 2) if value != b"FD_CLOEXEC" => id_of_name(value).map(u64::from),
        // Releases before 3.1 mistake this pointer for the flags, and so drop some of its bits.
        (b"clone", 2) => None,
        (b"socket", 0) => socket::family_number(value).map(u64::from),
        (b"socket", 2) => symbols::protocol(value),
        (b"setsockopt" | b"getsockopt", 1) => symbols::protocol(value).or_else(|| symbols::flags(value)),
        (b"prctl", 1) if !value.starts_with(b"SIG") => {
            position_in(symbols::CAPABILITIES, value).map(|at| at as u64)
        }
        (_, 0) if call.starts_with(b"socketcall") => {
            position_in(symbols::SOCKET_CALLS, value).map(|at| at as u64)
        }
        _ => symbols::flags(value).or_else(|| mode(value).filter(|_| !is_number(value) || value.len() == 4)),
    }
}

/// Reads `{ saddr_fam=inet laddr=192.0.2.1 lport=80 }`, and the `inet host:192.0.2.1 serv:80` of old releases.
fn address(text: &[u8]) -> Option<Vec<u8>> {
    if let Some(family) =
        between(text, "unknown-family(", ")").or_else(|| between(text, "unknown family(", ")"))
    {
        return socket::bare(family);
    }
    let Some(inside) = text.strip_prefix(b"{ ") else {
        let (family, rest) = word(text);
        let (first, second) = word(rest);
        return match family {
            b"local" => Some(socket::unix(rest)),
            b"inet" | b"inet6" => socket::inet(first.strip_prefix(b"host:")?, second.strip_prefix(b"serv:")?),
            _ => socket::bare(family).filter(|_| !is_number(family)),
        };
    };
    let inside = inside.strip_suffix(b" }").unwrap_or(inside);
    let (family, rest) = word(split_once(inside, "fam=")?.1);
    let field = |key| Fields::new(rest).value(key).map(|value| value.bytes);
    let whole = match family {
        b"local" => rest.strip_prefix(b"path=").map(socket::unix),
        b"inet" | b"inet6" => {
            field("laddr").zip(field("lport")).and_then(|(host, port)| socket::inet(host, port))
        }
        b"netlink" => field("nlnk-pid").and_then(socket::netlink),
        _ => None,
    };
    whole.or_else(|| socket::bare(family))
}
