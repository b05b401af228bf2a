//! Ranges of IP addresses.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use crate::Error;

const MAPPED_IPV4_PREFIX: u8 = 96;

/// A range of IP addresses. An IPv4 range also holds the same addresses mapped into IPv6.
///
/// ```
/// use sealtrace_monitor_client::Network;
///
/// let campus: Network = "137.132.0.0/255.255.0.0".parse()?;
/// assert_eq!(campus.to_string(), "137.132.0.0/16");
/// assert!(campus.contains("::ffff:137.132.1.9".parse()?));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Network {
    first: u128,
    prefix: u8,
}

impl Network {
    /// Every IPv4 and IPv6 address: `::/0`.
    pub const ANY: Self = Self { first: 0, prefix: 0 };

    /// The addresses that share their first `prefix` bits with `address`, if it has that many.
    pub fn new(address: IpAddr, prefix: u8) -> Option<Self> {
        let prefix = prefix.checked_add(if address.is_ipv4() { MAPPED_IPV4_PREFIX } else { 0 })?;
        (prefix <= 128).then(|| Self { first: as_ipv6(address) & mask(prefix), prefix })
    }

    /// Whether the address lies in the range.
    pub fn contains(self, address: IpAddr) -> bool {
        as_ipv6(address) & mask(self.prefix) == self.first
    }

    /// The first address and the prefix length, with IPv4 mapped into IPv6.
    #[doc(hidden)]
    pub fn mapped(self) -> (Ipv6Addr, u8) {
        (self.first.into(), self.prefix)
    }
}

fn as_ipv6(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped().into(),
        IpAddr::V6(address) => address.into(),
    }
}

fn mask(prefix: u8) -> u128 {
    u128::MAX.checked_shl(128 - u32::from(prefix)).unwrap_or(0)
}

fn parse(text: &str) -> Option<Network> {
    let (address, length) = text.split_once('/').map_or((text, None), |(a, l)| (a, Some(l)));
    let address: IpAddr = address.parse().ok()?;
    let prefix = match length {
        None if address.is_ipv4() => 32,
        None => 128,
        Some(netmask) if address.is_ipv4() && netmask.contains('.') => {
            let bits = netmask.parse::<Ipv4Addr>().ok()?.to_bits();
            (bits.leading_ones() == bits.count_ones()).then_some(bits.count_ones() as u8)?
        }
        Some(length) => length.parse().ok()?,
    };
    Network::new(address, prefix)
}

impl FromStr for Network {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self, Error> {
        parse(text).ok_or_else(|| {
            Error::invalid(format!(
                "{text:?} is no address range; write one like 10.0.0.0/8 or 2001:db8::/32"
            ))
        })
    }
}

impl fmt::Display for Network {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first, prefix) = self.mapped();
        match first.to_ipv4_mapped() {
            Some(first) => write!(out, "{first}/{}", prefix - MAPPED_IPV4_PREFIX),
            None => write!(out, "{first}/{prefix}"),
        }
    }
}
