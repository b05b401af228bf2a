//! The `struct sockaddr` of a SOCKADDR record.

use std::fmt;
use std::net::{IpAddr, SocketAddr};

use crate::text::lossless;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SocketAddress {
    /// IPv4 addresses that were mapped into IPv6 are IPv4 again.
    Inet(SocketAddr),
    /// A path; an abstract name, which starts with a NUL; or empty for an unnamed socket.
    Unix(Vec<u8>),
    /// Another family, or an address too short for its family.
    Other { family: u16 },
}

impl SocketAddress {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (&[first, second], rest) = bytes.split_first_chunk()?;
        // The family is in the host's byte order. All families are below 256, so one byte is zero.
        let family = if first == 0 { second.into() } else { u16::from_le_bytes([first, second]) };
        let inet = |ip: Option<IpAddr>| {
            let port = u16::from_be_bytes(*rest.first_chunk()?);
            Some(Self::Inet(SocketAddr::new(ip?.to_canonical(), port)))
        };
        let known = match family {
            1 => Some(Self::Unix(unix_name(rest).into())),
            2 => inet(rest.get(2..).and_then(<[u8]>::first_chunk::<4>).map(|&octets| octets.into())),
            10 => inet(rest.get(6..).and_then(<[u8]>::first_chunk::<16>).map(|&octets| octets.into())),
            _ => None,
        };
        Some(known.unwrap_or(Self::Other { family }))
    }
}

/// Callers often pass the whole structure, so padding or stack junk follows the name.
fn unix_name(path: &[u8]) -> &[u8] {
    let end = match path {
        [0, ..] => path.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1),
        _ => memchr::memchr(0, path).unwrap_or(path.len()),
    };
    &path[..end]
}

impl fmt::Display for SocketAddress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Inet(address) => address.fmt(out),
            Self::Unix(name) => match name.split_first() {
                Some((0, name)) => write!(out, "@{}", lossless(name)),
                _ => out.write_str(&lossless(name)),
            },
            Self::Other { family: 16 } => out.write_str("netlink"),
            Self::Other { family: 17 } => out.write_str("packet"),
            Self::Other { family } => write!(out, "address family {family}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::unhex;

    #[test]
    fn each_family_is_read_in_either_byte_order() {
        for (hex, shown) in [
            ("0200C50BC63364C80000000000000000", "198.51.100.200:50443"),
            ("0002C50BC63364C80000000000000000", "198.51.100.200:50443"),
            ("0A0020FB0000000020010DB800000000000000000000002500000000", "[2001:db8::25]:8443"),
            ("0A0000500000000000000000000000000000FFFFC000020100000000", "192.0.2.1:80"),
            ("01002F7300DEAD", "/s"),
            ("01000061620000", "@ab"),
            ("0100", ""),
            ("100000000000000000000000", "netlink"),
            ("0200C5", "address family 2"),
        ] {
            assert_eq!(SocketAddress::parse(&unhex(hex.as_bytes()).unwrap()).unwrap().to_string(), shown);
        }
    }
}
