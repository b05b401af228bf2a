//! `source.*`, `destination.*` and `network.*`.

use std::net::IpAddr;

use super::entries::Entries;
use super::sink::Sink;
use crate::text::lossless;
use crate::{Record, SocketAddress};

const NETLINK: u16 = 16;

/// The fields of a SOCKADDR record, whose address is a peer's only in some calls.
pub(super) fn emit_socket(record: &Record<'_>, call: Option<&str>, sink: &mut Sink<'_>) {
    let Some(logged) = record.value("saddr") else { return };
    let side = match call {
        Some("connect" | "sendto" | "sendmsg" | "sendmmsg") => Some(("destination", "egress")),
        Some("accept" | "accept4" | "recvfrom" | "recvmsg" | "recvmmsg") => Some(("source", "ingress")),
        _ => None,
    };
    sink.optional("network.direction", side.map(|(_, direction)| direction));
    match logged.string().and_then(|bytes| SocketAddress::parse(&bytes)) {
        Some(SocketAddress::Inet(address)) => {
            let ip = address.ip().to_string();
            sink.text("auditd.data.socket.family", if address.is_ipv4() { "ipv4" } else { "ipv6" });
            sink.text("auditd.data.socket.addr", &ip);
            sink.number("auditd.data.socket.port", address.port());
            if let Some((side, _)) = side {
                sink.joined(&[side, ".ip"], &ip);
                sink.number(
                    if side == "source" { "source.port" } else { "destination.port" },
                    address.port(),
                );
            }
        }
        Some(address @ SocketAddress::Unix(_)) => {
            sink.text("auditd.data.socket.family", "unix");
            let path = address.to_string();
            if !path.is_empty() {
                sink.text("auditd.data.socket.path", &path);
                if let Some((side, _)) = side {
                    sink.joined(&[side, ".path"], &path);
                }
            }
        }
        other => {
            if let Some(SocketAddress::Other { family }) = other {
                let name = if family == NETLINK { "netlink".into() } else { family.to_string() };
                sink.text("auditd.data.socket.family", &name);
            }
            sink.text("auditd.data.socket.saddr", &lossless(logged.bytes));
        }
    }
}

/// The addresses that a record gives as text: a login's origin, a packet's ends.
pub(super) fn emit_named(entries: &Entries<'_>, sink: &mut Sink<'_>) {
    let ip = |text: &str| text.parse::<IpAddr>().ok().map(|ip| ip.to_canonical().to_string());
    let port = |keys: [&str; 2]| keys.iter().find_map(|key| entries.get(key)?.parse::<u16>().ok());
    if let Some(origin) = entries.get("addr").and_then(ip) {
        sink.text("source.ip", &origin);
        sink.text("network.direction", "ingress");
        sink.optional("source.domain", entries.get("hostname").filter(|name| ip(name).is_none()));
        if let Some(port) = port(["rport", "port"]) {
            sink.number("source.port", port);
        }
        return;
    }
    for (ip_field, port_field, ip_key, port_keys) in [
        ("source.ip", "source.port", "saddr", ["sport", "src"]),
        ("destination.ip", "destination.port", "daddr", ["dport", "dest"]),
    ] {
        sink.optional(ip_field, entries.logged(ip_key).and_then(ip).as_deref());
        if let Some(port) = port_keys.iter().find_map(|key| entries.logged(key)?.parse::<u16>().ok()) {
            sink.number(port_field, port);
        }
    }
}

/// The call that `socketcall`'s first argument selects, on architectures that have one entry for them all.
#[rustfmt::skip]
pub(super) fn socket_call(selector: u64) -> Option<&'static str> {
    const CALLS: [&str; 20] = [
        "socket", "bind", "connect", "listen", "accept", "getsockname", "getpeername", "socketpair", "send",
        "recv", "sendto", "recvfrom", "shutdown", "setsockopt", "getsockopt", "sendmsg", "recvmsg", "accept4",
        "recvmmsg", "sendmmsg",
    ];
    CALLS.get(usize::try_from(selector).ok()?.checked_sub(1)?).copied()
}
