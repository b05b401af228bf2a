//! Packs a decoded address back into a `struct sockaddr`, in little-endian order. Padding is zero.

use std::net::IpAddr;

use super::bytes::{as_name, position_in};
use crate::text::unsigned;

/// In the order of their numbers, as auditd names them.
const FAMILIES: &str = "unspec local inet ax25 ipx appletalk netrom bridge atmpvc x25 inet6 rose decnet netbeui \
    security key netlink packet ash econet atmsvc rds sna irda pppox wanpipe llc ib mpls can tipc bluetooth iucv \
    rxrpc isdn phonet ieee802154 caif alg nfc vsock kcm qipcrtr smc xdp mctp";

pub fn family_number(name: &[u8]) -> Option<u16> {
    let number = position_in(FAMILIES, name).map(|number| number as u64).or_else(|| unsigned(name, 10));
    number?.try_into().ok()
}

/// An address of which only the family is known.
pub fn bare(family: &[u8]) -> Option<Vec<u8>> {
    Some(family_number(family)?.to_le_bytes().into())
}

pub fn inet(address: &[u8], port: &[u8]) -> Option<Vec<u8>> {
    let port = as_name(port).parse::<u16>().ok()?.to_be_bytes();
    let without_scope = as_name(address).split('%').next()?;
    Some(match without_scope.parse().ok()? {
        IpAddr::V4(address) => [&[2, 0][..], &port, &address.octets(), &[0; 8]].concat(),
        IpAddr::V6(address) => [&[10, 0][..], &port, &[0; 4], &address.octets(), &[0; 4]].concat(),
    })
}

/// Tools print an abstract name without its leading NUL. Names that are no absolute path nearly always are one.
pub fn unix(name: &[u8]) -> Vec<u8> {
    match name {
        [] => vec![1, 0],
        [b'/' | b'.', ..] => [&[1, 0][..], name, &[0]].concat(),
        _ => [&[1, 0, 0][..], name.strip_prefix(b"\0").unwrap_or(name)].concat(),
    }
}

pub fn netlink(port: &[u8]) -> Option<Vec<u8>> {
    Some([[16, 0, 0, 0], as_name(port).parse::<u32>().ok()?.to_le_bytes(), [0; 4]].concat())
}
